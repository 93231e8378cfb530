"""Does a value network need one position a game, and games by p_ρ?

The whole games hold about as many positions as the others. All are tested on the same held-out
positions, one a game, of p_ρ's play. The training error is also on the first example of each game
alone, since later positions are easier.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from alphago.games.go.records.store import Positions
from experiments.harness.claims import Claim, wins_claim
from experiments.harness.intervals import (
    differences_over_seeds,
    paired_over_seeds,
    unpaired_difference,
)
from experiments.harness.lab import Lab
from experiments.harness.measures import value_mse
from experiments.harness.results import Row, row, seeded_rows

BOARD = 9
ONE, WHOLE, BY_SL = "one position a game", "whole games", "one position a game, by p_σ"
WINS, RISE = "Win rate of vp: p_ρ's games against p_σ's", "Rise in MSE"
OVERFIT, WORSE = "whole games: test over train", "test: whole games over one position"
CLAIMS = [
    Claim("A value network overfits whole games", (RISE, "", OVERFIT), 0, 0.05),
    Claim("One position a game tests better than whole games", (RISE, "", WORSE), 0, 0.02),
    wins_claim("Games by p_ρ make a better value network than games by p_σ", (WINS, "", ONE)),
]


def _first_of_each_game(examples: Positions) -> Positions:
    return examples[np.unique(examples.game_numbers, return_index=True)[1]]


def run(lab: Lab) -> Iterator[Row]:
    games, seeds = lab.pick(200, 20_000, 30_000_000), lab.seeds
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
    held_out, train, test = runs[ONE][0].self_play("test"), {}, {}
    for name, trained in runs.items():
        seen = [_first_of_each_game(run.self_play("train")) for run in trained]
        train[name] = [
            value_mse(lab, r.model, own).estimate for r, own in zip(trained, seen, strict=True)
        ]
        test[name] = [value_mse(lab, run.model, held_out) for run in trained]
        yield from seeded_rows("MSE", "train", name, seeds, train[name])
        yield from seeded_rows("MSE", "test", name, seeds, [each.estimate for each in test[name]])
    gaps = [
        unpaired_difference(a.estimate, b) for a, b in zip(test[WHOLE], train[WHOLE], strict=True)
    ]
    yield row(RISE, "", OVERFIT, differences_over_seeds(gaps))
    yield row(RISE, "", WORSE, paired_over_seeds(test[WHOLE], test[ONE]))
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
    yield from seeded_rows(WINS, "", ONE, seeds, wins)
