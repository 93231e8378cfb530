"""The value network v_θ: Δθ ∝ ∂v_θ(s) / ∂θ · (z - v_θ(s)) on self-play positions (equation 3)."""

import functools
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from alphago.classic.networks.architecture import (
    export,
    unfolded,
    value_network,
    value_starting_from,
    with_ownership,
)
from alphago.classic.networks.graphs import calibrated
from alphago.classic.networks.network import Network
from alphago.classic.networks.runtime import network_runner, value_function
from alphago.classic.training.expert_counts import counted_by
from alphago.classic.training.learner import ClassicLearner, curve_samples, in_parts, typical_planes
from alphago.classic.training.measures import WATCHED_POSITIONS, constant_error, value_error
from alphago.classic.training.score_targets import score_batch, score_terms
from alphago.classic.training.settings import ValueSettings
from alphago.classic.training.value_data import load_examples
from alphago.classic.training.value_examples import Examples, even_games
from alphago.compute.hardware import Hardware
from alphago.core.errors import InputError
from alphago.core.progress import say
from alphago.games.go.features.plane_choice import picked
from alphago.games.go.features.planes import input_planes
from alphago.games.go.records.store import Games, Positions
from alphago.games.go.symmetry import SYMMETRIES
from alphago.networks.backend import keras
from alphago.networks.bits import packed
from alphago.training.context import WorkContext
from alphago.training.learner import seed_weights
from alphago.training.loop import Curve, stored_curve, train, with_intervals
from alphago.training.objective import Batch, Forward, Objective, Tensors, squared_error
from alphago.training.watcher import Report


def value_terms(forward: Forward, batch: Tensors) -> Tensors:
    """(z - v_θ(s))², and the same for the owners if the network has that output."""
    outputs = forward(batch["planes"])
    return {name: squared_error(batch[name], output) for name, output in outputs.items()}


def value_learner(
    examples: Positions, start: Network | None, settings: ValueSettings, hardware: Hardware
) -> ClassicLearner:
    """`start` is a policy or value network whose layers it begins with."""
    size, planes, score_head = examples.games.size, settings.plane_names, settings.head == "score"

    def build() -> keras.Model:
        if start:
            model = value_starting_from(start.reading(planes), settings.units, score_head)
            if settings.batch_norm and start.kind == "value":
                model = unfolded(export(model, planes), typical_planes(examples))
        else:
            shape = (settings.filters, settings.layers, settings.units, settings.batch_norm)
            model = value_network(size, len(planes), *shape, score_head)
        return with_ownership(model) if settings.ownership and not score_head else model

    terms = functools.partial(score_terms, size=size) if score_head else value_terms
    objective = Objective(terms, {"owners": settings.ownership / size**2})
    return ClassicLearner(build, planes, objective, settings, hardware)


def value_batch(examples: Examples, settings: ValueSettings, rng: np.random.Generator) -> Batch:
    """Planes under random symmetries, and a target for each of the network's outputs."""
    if settings.head == "score":
        return score_batch(examples, settings, rng)
    positions = examples.positions
    symmetries = rng.integers(SYMMETRIES, size=len(positions))
    planes = picked(input_planes(positions.boards(), symmetries), settings.plane_names)
    batch = {"planes": packed(planes), "value": positions.outcomes[:, None]}
    if settings.ownership:
        batch["owners"] = examples.final_owners(symmetries)
    return batch


def train_value_network(
    context: WorkContext,
    shards: Sequence[Path],
    start: Network | None,
    settings: ValueSettings,
    expert_games: Games | None = None,
) -> tuple[Network, Curve]:
    """The curve's errors are on self-play, and with `expert_games` also on theirs."""
    first = Games.load(shards[0])
    at_once = max(settings.games_in_memory // len(first), 1)

    @functools.lru_cache(2)
    def window(number: int) -> Examples:
        """Data that does not fit in memory is visited a random handful of shards at a time."""
        chosen = sorted(context.rng(0, number).permutation(len(shards))[:at_once])
        counted = bool(settings.ownership) or settings.head == "score"
        return Examples.of_self_play([shards[shard] for shard in chosen], counted)

    steps_in_window = (
        max(len(window(0)) // settings.batch, 1) if at_once < len(shards) else settings.steps
    )
    measured = {
        "train": window(0).positions,
        "validation": load_examples(shards[:at_once], "validation"),
    }
    experts, expert_batch = None, round(settings.expert_share * settings.batch)
    if expert_games and expert_batch:
        even = even_games(expert_games)
        experts = Examples(even.split("train").positions())
        measured["expert validation"] = even.split("validation").positions()
        if not len(experts):
            raise InputError("value.expert_share: no game is even, decided and long enough")
        if start and settings.expert_counts:
            counter = network_runner(start, gpu=context.hardware.gpu)
            experts = counted_by(counter, even.split("train"), context.threads)
    samples = curve_samples(context, measured, settings.curve_positions)
    held_out = samples.get("validation", samples["train"])
    seed_weights(context.seed)
    learner = value_learner(samples["train"], start, settings, context.hardware)
    loading = threading.Lock()
    chosen_file = context.folder / "chosen.checkpoint.h5"
    if settings.keep_best and not chosen_file.exists() and stored_curve(context):
        say(f"{context.name}: the best network so far, {chosen_file}, is missing: starting again")
        context.checkpoint.unlink()

    def prepare(step: int) -> Batch:
        with loading:
            rng, own = context.rng(step), window(step // steps_in_window)
        drawn = [own[rng.integers(len(own), size=settings.batch - expert_batch)]]
        if experts:
            drawn.append(experts[rng.integers(len(experts), size=expert_batch)])
        return in_parts(lambda part: value_batch(part, settings, rng), *drawn)

    def measure(curve: Curve) -> dict[str, float]:
        network = learner.network()
        value = value_function(network, gpu=context.hardware.gpu)
        errors = with_intervals(
            {name: value_error(value, part, context.threads) for name, part in samples.items()}
        )
        beaten = "validation" in errors and any(
            at["validation"] <= errors["validation"] for at in curve
        )
        if settings.keep_best and not beaten:
            network.save(chosen_file)
        return {**errors, "constant": constant_error(held_out)["value"]}

    def report() -> Report:
        value = value_function(learner.network(), gpu=context.hardware.gpu)
        return learner.report(mse=value_error(value, held_out[:WATCHED_POSITIONS], 1)["value"])

    terms = prepare, learner.step, measure, settings.curve_points, report
    curve = train(context, learner, settings.steps, *terms)
    network = Network.load(chosen_file) if settings.keep_best else learner.network()
    return calibrated(network, typical_planes(samples["train"])), curve
