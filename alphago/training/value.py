"""The value network v_θ: Δθ ∝ ∂v_θ(s) / ∂θ · (z - v_θ(s)) on self-play positions (equation 3)."""

import functools
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from alphago.features.planes import input_planes
from alphago.go.coords import POINT_OF
from alphago.go.scoring import area
from alphago.go.symmetry import SYMMETRIES, index_images
from alphago.jit import Array
from alphago.models.architecture import value_from_policy, value_network, with_ownership
from alphago.models.backend import keras
from alphago.models.network import Network
from alphago.models.runtime import evaluator
from alphago.records.store import Games, Positions
from alphago.training.learner import NetworkLearner, ready_for_int8, seed_weights
from alphago.training.loop import Curve, Job, train
from alphago.training.measures import value_error
from alphago.training.settings import ValueSettings
from alphago.training.value_data import load_examples


def _ownership_scale(size: int, settings: ValueSettings) -> float:
    """So that the sum of squared errors holds the mean over the points, times its weight."""
    return float(settings.ownership**0.5 / size)


def new_model(size: int, policy: Network | None, settings: ValueSettings) -> keras.Model:
    shape = (settings.filters, settings.layers, settings.units, settings.batch_norm)
    model = value_from_policy(policy, settings.units) if policy else value_network(size, *shape)
    return with_ownership(model, _ownership_scale(size, settings)) if settings.ownership else model


def final_owners(positions: Positions, symmetries: Array) -> Array:
    """[position, index]: 1 where the player to move owns the point in the end, -1 if the other."""
    games, numbers = positions.games, positions.game_numbers
    ends = positions.starts[numbers] + games.table["length"][numbers] - 1  # Before the last pass.
    points = POINT_OF[games.size, : games.size**2]
    grids = [area(board)[points] for board in Positions(games, positions.starts, ends).boards()]
    owners = np.zeros((len(positions), len(points)), np.float32)
    np.put_along_axis(owners, index_images(games.size)[symmetries], np.array(grids), axis=1)
    return owners * positions.to_move[:, None]


def train_value_network(
    job: Job, shards: Sequence[Path], policy: Network | None, settings: ValueSettings
) -> tuple[Network, Curve]:
    """Starts from the layers of `policy`, if there is one."""
    first = Games.load(shards[0])
    at_once = max(settings.games_in_memory // len(first), 1)

    @functools.lru_cache(2)
    def window(number: int) -> Positions:
        """Data that does not fit in memory is visited a random handful of shards at a time."""
        chosen = sorted(job.rng(0, number).permutation(len(shards))[:at_once])
        return load_examples([shards[shard] for shard in chosen], "train")

    steps_in_window = (
        max(len(window(0)) // settings.batch, 1) if at_once < len(shards) else settings.steps
    )
    samples = {
        "train": window(0).sample(settings.curve_positions, job.rng()),
        "validation": load_examples(shards[:at_once], "validation").sample(
            settings.curve_positions, job.rng()
        ),
    }
    if not len(samples["validation"]):  # A trial on a few games.
        del samples["validation"]
    seed_weights(job.seed)
    learner = NetworkLearner(
        lambda: new_model(first.size, policy, settings), settings, job.hardware
    )
    loading = threading.Lock()
    chosen_file = job.folder / "chosen.checkpoint.h5"

    def prepare(step: int) -> tuple[Array, Array]:
        with loading:
            rng, examples = job.rng(step), window(step // steps_in_window)
        batch = examples[rng.integers(len(examples), size=settings.batch)]
        symmetries, targets = rng.integers(SYMMETRIES, size=len(batch)), batch.outcomes[:, None]
        if settings.ownership:
            owners = final_owners(batch, symmetries) * _ownership_scale(first.size, settings)
            targets = np.hstack([targets, owners], dtype=np.float32)
        return input_planes(batch.boards(), symmetries), targets

    def take_step(step: int, batch: tuple[Array, Array]) -> None:
        learner.step(step, *batch)

    def measure(curve: Curve) -> dict[str, float]:
        network = learner.network()
        run = evaluator(network, gpu=job.hardware.gpu)
        errors = {
            name: value_error(run, part, job.threads)["value"] for name, part in samples.items()
        }
        choosing = settings.keep_best and "validation" in errors
        if not choosing or all(errors["validation"] < at["validation"] for at in curve):
            network.save(chosen_file)
        return errors

    curve = train(job, learner, settings.steps, prepare, take_step, measure, settings.curve_points)
    return ready_for_int8(Network.load(chosen_file), samples["train"]), curve
