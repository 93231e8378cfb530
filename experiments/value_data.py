"""Does a value network need one position a game, and games by p_ρ?

The whole games hold about as many positions as the others. All are tested on the same held-out
positions, one a game, of p_ρ's play. The training error is also on the first example of each game
alone, since later positions are easier.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from alphago.games.go.records.store import Positions
from experiments.harness.claims import Claim
from experiments.harness.lab import Lab
from experiments.harness.measures import value_mse
from experiments.harness.results import Row, over_seeds, row

ONE, WHOLE, BY_SL = "one position a game", "whole games", "one position a game, by p_σ"
WINS = "Win rate of vp: p_ρ's games against p_σ's"
CLAIMS = [
    Claim(
        "Whole games overfit (MSE 0.19 in training, 0.37 in the test)",
        ("MSE", "test", WHOLE),
        ("MSE", "train", WHOLE),
        0.1,
    ),
    Claim(
        "One position a game tests better (0.234)",
        ("MSE", "test", WHOLE),
        ("MSE", "test", ONE),
        0.05,
    ),
    Claim("Games by p_ρ make a better value network than games by p_σ", (WINS, "", ONE), 0.5, 0.05),
]


def _first_of_each_game(examples: Positions) -> Positions:
    return examples[np.unique(examples.game_numbers, return_index=True)[1]]


def run(lab: Lab) -> Iterator[Row]:
    games, seeds = lab.pick(200, 20_000, 30_000_000), lab.pick([1], [1, 2, 3], [1])
    one = {"value_data.games": games, "value_data.positions_per_game": 1, "value.keep_best": False}
    later_positions = lab.model.size**2 * 2 // 3
    whole = {
        "value_data.games": max(games // later_positions, 4),
        "value_data.positions_per_game": 10_000,
    }
    arms: dict[str, dict[str, Any]] = {
        ONE: one,
        WHOLE: one | whole,
        BY_SL: one | {"value_data.policy": "sl"},
    }
    runs = {
        name: lab.train(["value-data", "value"], [{**arm, "seed": seed} for seed in seeds])
        for name, arm in arms.items()
    }
    test = runs[ONE][0].self_play("test")
    for name, trained in runs.items():
        errors = [
            value_mse(lab, run.model, _first_of_each_game(run.self_play("train")))
            for run in trained
        ]
        yield row("MSE", "train", name, over_seeds(errors))
        yield row("MSE", "test", name, over_seeds([value_mse(lab, r.model, test) for r in trained]))
    wins = [
        lab.wins(
            by_rl.player("vp"),
            by_sl.player("vp"),
            lab.pick(1, 60, 400),
            lab.equal_simulations,
            seed=seed,
        )
        for seed, by_rl, by_sl in zip(seeds, runs[ONE], runs[BY_SL], strict=True)
    ]
    yield row(WINS, "", ONE, over_seeds(wins, games=True))
