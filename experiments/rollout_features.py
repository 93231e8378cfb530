"""What is each feature of Extended Data Table 4 worth?

The linear policies are trained without one at a time, and then play the rollouts-only search
against those with all. A feature that is left out has weights of zero but is still looked up, so
the times differ only as the games do. Self-atari, last move distance and the diamond pattern are
p_τ's alone. The paper reports no such ablation, so there is no verdict.
"""

from collections.abc import Iterator
from functools import partial
from typing import get_args

import numpy as np

from alphago.classic.rollouts.rollout import roll_out_many
from alphago.classic.rollouts.tables import RolloutPolicy, prepare
from alphago.classic.rollouts.weights import new_rollout
from alphago.classic.training.measures import accuracy
from alphago.games.go.coords import GRID
from alphago.games.go.features.linear import Feature
from alphago.games.go.game import GoGame
from experiments.harness.claims import Claim
from experiments.harness.intervals import timed
from experiments.harness.lab import Lab
from experiments.harness.measures import expert_positions
from experiments.harness.results import Row, row

BOARD = 9
CLAIMS: list[Claim] = []


def _thousands_of_moves(policy: RolloutPolicy, size: int) -> float:
    rollout, leads = new_rollout(0), np.zeros(200, np.int64)
    roll_out_many(rollout, policy, GoGame(size).board, leads, np.zeros(GRID, np.int64))
    return float(rollout["moves_played"] / 1000)


def run(lab: Lab) -> Iterator[Row]:
    features = get_args(Feature)[: lab.pick(2, None, None)]
    arms = {"all features": [], **{f"no {name.replace('_', ' ')}": [name] for name in features}}
    runs = lab.train(["rollout"], [{"rollout.without": without} for without in arms.values()])
    test, works = expert_positions(lab), {}
    for name, trained in zip(arms, runs, strict=True):
        model = trained.model
        yield row("Accuracy", "p_π", name, accuracy(model.rollout, test, lab.threads))
        yield row("Accuracy", "p_τ", name, accuracy(model.tree, test, lab.threads))
        works[name] = partial(_thousands_of_moves, prepare(model.rollout), model.size)
        if trained is not runs[0]:
            players = trained.player("r"), runs[0].player("r")
            wins = lab.wins(*players, lab.pick(1, 300, 1000), lab.equal_simulations)
            yield row("Win rate against all features", "", name, wins)
    for name, cost in timed(works).items():
        yield row("Microseconds a rollout move", "", name, cost)
