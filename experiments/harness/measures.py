"""Measures that several studies take of a model."""

from alphago.classic.networks.policies import network_policy
from alphago.classic.training.measures import accuracy, value_error
from alphago.core.statistics import Estimate
from alphago.games.go.records.store import Positions, Split
from alphago.play.models.classic import ClassicModel
from experiments.harness.lab import Lab

SAMPLING = "temperature=1"


def expert_positions(lab: Lab, split: Split = "test") -> Positions:
    return lab.expert(split, lab.pick(40, 20_000, 1_000_000))


def policy_accuracy(
    lab: Lab, model: ClassicModel, split: Split = "test", symmetries: int = 1
) -> Estimate:
    network = model.evaluator("sl", gpu=lab.settings.hardware.gpu)
    policy = network_policy(network, symmetries, fill_eyes=True)
    return accuracy(policy, expert_positions(lab, split), lab.threads)


def value_mse(lab: Lab, model: ClassicModel, positions: Positions) -> Estimate:
    decided = positions[abs(positions.outcomes) <= 1][: lab.pick(200, 20_000, 1_000_000)]
    return value_error(model.value(gpu=lab.settings.hardware.gpu), decided, lab.threads)
