"""Does policy gradient learning beat the SL policy, and do the pool and the baseline matter?

Sharpening a policy wins games by itself, so the controls are the SL policy at lower temperatures,
and both policies playing their first choices.
"""

from collections.abc import Iterator

from alphago.core.statistics import agresti_coull
from experiments.harness.claims import Claim
from experiments.harness.lab import Lab
from experiments.harness.measures import SAMPLING
from experiments.harness.results import Row, over_seeds, row

FINAL, CONTROL = "Final win rate against SL", "Win rate of the controls"
POOL, LATEST, BASELINE = "pool", "latest opponent only", "pool, value baseline"
CLAIMS = [
    Claim("RL wins over 80% against SL", (CONTROL, "", "RL against SL"), 0.8, 0),
    Claim(
        "RL learns more than to be sharp", (CONTROL, "", "greedy RL against greedy SL"), 0.5, 0.05
    ),
    Claim("A pool of opponents helps", (FINAL, "", POOL), (FINAL, "", LATEST), 0.03),
    Claim("The value baseline gives a small gain", (FINAL, "", BASELINE), (FINAL, "", POOL), 0.02),
]


def run(lab: Lab) -> Iterator[Row]:
    games, seeds, sl = lab.pick(1, 1000, 1000), lab.pick([1], [1, 2, 3], [1]), f"sl:{SAMPLING}"
    for name, stage, changes in (
        (POOL, "rl", {}),
        (LATEST, "rl", {"rl.opponents": "latest"}),
        (BASELINE, "rl-2", {"passes": 2}),
    ):
        runs = lab.train([stage], [{**changes, "seed": seed} for seed in seeds])
        n = lab.settings.rl.curve_games
        for points in zip(*(run.curve(stage) for run in runs), strict=True):
            wins = over_seeds([agresti_coull(at["win_rate"] * n, n) for at in points], games=True)
            yield row("Win rate against SL by iteration", name, points[0]["step"], wins)
        finals = [
            lab.wins(run.player("rl", SAMPLING), sl, games, {}, opening_moves=0) for run in runs
        ]
        yield row(FINAL, "", name, over_seeds(finals, games=True))
    controls = {
        "RL against SL": f"rl:{SAMPLING}",
        "SL at temperature 0.5 against SL": "sl:temperature=0.5",
        "greedy SL against SL": "sl",
    }
    for name, player in controls.items():
        yield row(CONTROL, "", name, lab.wins(player, sl, games, {}, opening_moves=0))
    yield row(
        CONTROL, "", "greedy RL against greedy SL", lab.wins("rl", "sl", games, {}, opening_moves=4)
    )
