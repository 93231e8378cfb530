"""Measures that several studies take of a model."""

import numpy as np

from alphago.classic.networks.policies import Policy, network_policy
from alphago.classic.training.measures import hits, squared_errors
from alphago.games.go.records.store import Positions, Split
from alphago.play.models.classic import ClassicModel
from experiments.harness.intervals import Measured
from experiments.harness.lab import Lab

SAMPLING = "temperature=1"


def expert_positions(lab: Lab, split: Split = "test") -> Positions:
    """The same ones every time, so that models can be compared position by position."""
    count = lab.pick(40, 20_000, 1_000_000)
    return lab.expert_games.split(split).positions().sample(count, np.random.default_rng(0))


def expert_accuracy(lab: Lab, policy: Policy, split: Split = "test") -> Measured:
    positions = expert_positions(lab, split)
    return Measured.mean_of(hits(policy, positions, lab.threads), positions.game_numbers)


def policy_accuracy(
    lab: Lab, model: ClassicModel, split: Split = "test", symmetries: int = 1
) -> Measured:
    """Of the model's p_σ."""
    network = model.evaluator("sl", gpu=lab.settings.hardware.gpu)
    return expert_accuracy(lab, network_policy(network, symmetries, fill_eyes=True), split)


def value_mse(lab: Lab, model: ClassicModel, positions: Positions) -> Measured:
    decided = positions[abs(positions.outcomes) <= 1][: lab.pick(200, 20_000, 1_000_000)]
    errors = squared_errors(model.value(gpu=lab.settings.hardware.gpu), decided, lab.threads)
    return Measured.mean_of(errors, decided.game_numbers)
