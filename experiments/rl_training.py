"""In the paper's plain REINFORCE, do the pool of opponents and the value baseline matter?

Each arm trains from the same SL policy, and then plays it. The baseline is the model's own value
network, as in the paper's second pass.
"""

from collections.abc import Iterator

from experiments.harness.claims import Claim
from experiments.harness.curves import curve_rows
from experiments.harness.intervals import Measured, paired_over_seeds
from experiments.harness.lab import Changes, Lab
from experiments.harness.measures import SAMPLING
from experiments.harness.results import Row, row, seeded_rows

BOARD = 9
WINS, GAIN = "Win rate against SL", "Gain in win rate, both sampling"
POOL, LATEST, BASELINE = "pool", "latest opponent only", "pool, value baseline"
ARMS: dict[str, tuple[str, Changes]] = {
    POOL: ("rl", {}),
    LATEST: ("rl", {"rl.opponents": "latest"}),
    BASELINE: ("rl-2", {"passes": 2}),
}
CLAIMS = [
    Claim("A pool of opponents helps", (GAIN, "", "from the pool"), 0, 0.03),
    Claim("The value baseline gives a small gain", (GAIN, "", "from the baseline"), 0, 0.02),
]


def run(lab: Lab) -> Iterator[Row]:
    games, sl, sampling = lab.pick(1, 2000, 2000), f"sl:{SAMPLING}", {}
    for name, (stage, changes) in ARMS.items():
        runs = lab.train([stage], [{**changes, "seed": seed} for seed in lab.seeds])
        yield from curve_rows(stage, name, runs, lab.settings)
        wins, greedy = [], []
        for seed, trained in zip(lab.seeds, runs, strict=True):
            player = trained.player("rl", SAMPLING)
            wins.append(lab.wins(player, sl, games, {}, seed=seed, opening_moves=0))
            greedy.append(
                lab.wins(trained.player("rl"), "sl", games, {}, seed=seed, opening_moves=4)
            )
        yield from seeded_rows(WINS, "both sampling", name, lab.seeds, wins)
        yield from seeded_rows(WINS, "both greedy", name, lab.seeds, greedy)
        sampling[name] = [Measured(each) for each in wins]
    yield row(GAIN, "", "from the pool", paired_over_seeds(sampling[POOL], sampling[LATEST]))
    yield row(GAIN, "", "from the baseline", paired_over_seeds(sampling[BASELINE], sampling[POOL]))
