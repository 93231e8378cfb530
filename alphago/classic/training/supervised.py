"""The SL policy network p_σ: Δσ ∝ ∂ log p_σ(a | s) / ∂σ on expert moves (equation 1)."""

import numpy as np

from alphago.classic.networks.architecture import model_from, policy_network, unfolded
from alphago.classic.networks.network import Network
from alphago.classic.networks.policies import Policy, network_policy
from alphago.classic.networks.runtime import evaluator
from alphago.classic.training.learner import ClassicLearner, curve_samples, in_parts, typical_planes
from alphago.classic.training.measures import (
    WATCHED_POSITIONS,
    accuracy,
    constant_accuracy,
    policy_figures,
)
from alphago.classic.training.moves import MOVE_OBJECTIVE, move_examples
from alphago.classic.training.settings import SupervisedSettings
from alphago.compute.hardware import Hardware
from alphago.games.go.features.plane_choice import picked
from alphago.games.go.records.store import Games, Positions
from alphago.networks.backend import keras
from alphago.networks.bits import packed
from alphago.training.context import WorkContext
from alphago.training.learner import seed_weights
from alphago.training.loop import Curve, train, with_intervals
from alphago.training.objective import Batch
from alphago.training.watcher import Report


def policy_learner(
    examples: Positions, start: Network | None, settings: SupervisedSettings, hardware: Hardware
) -> ClassicLearner:
    """With random weights, or those of `start`."""
    planes = settings.plane_names

    def build() -> keras.Model:
        if not start:
            shape = (len(planes), settings.filters, settings.layers, settings.batch_norm)
            return policy_network(examples.games.size, *shape)
        if settings.batch_norm:
            return unfolded(start.reading(planes), typical_planes(examples))
        return model_from(start.reading(planes))

    return ClassicLearner(build, planes, MOVE_OBJECTIVE, settings, hardware)


def policy_batch(
    positions: Positions, settings: SupervisedSettings, rng: np.random.Generator
) -> Batch:
    """The positions and the moves played in them, under random symmetries."""
    planes, moves = move_examples(positions, rng)
    return {"planes": packed(picked(planes, settings.plane_names)), "moves": moves}


def train_sl_policy(
    context: WorkContext, games: Games, settings: SupervisedSettings, start: Network | None = None
) -> tuple[Network, Curve]:
    """Trains on from `start`, if there is one."""
    examples = games.split("train").positions()
    measured = {"train": examples, "validation": games.split("validation").positions()}
    samples = curve_samples(context, measured, settings.curve_positions)
    held_out = samples.get("validation", samples["train"])
    constant = constant_accuracy(samples["train"], held_out, context.threads)
    seed_weights(context.seed)
    learner = policy_learner(examples, start, settings, context.hardware)

    def prepare(step: int) -> Batch:
        rng = context.rng(step)
        drawn = examples[rng.integers(len(examples), size=settings.batch)]
        return in_parts(lambda part: policy_batch(part, settings, rng), drawn)

    def policy() -> Policy:
        network = evaluator(learner.network(), gpu=context.hardware.gpu)
        return network_policy(network, fill_eyes=True)

    def measure(_: Curve) -> dict[str, float]:
        now = policy()
        found = {name: accuracy(now, part, context.threads) for name, part in samples.items()}
        return {**with_intervals(found), "constant": constant["value"]}

    def report() -> Report:
        return learner.report(**policy_figures(policy(), held_out[:WATCHED_POSITIONS]))

    terms = prepare, learner.step, measure, settings.curve_points, report
    curve = train(context, learner, settings.steps, *terms)
    return learner.network(examples), curve
