"""Does strength rise with the policy's accuracy?

Networks of several widths, each trained for several lengths, give the search its priors against
the unchanged search. Each length is a run of its own, since a cosine schedule leaves the
checkpoints of one run unlike finished networks. The claim is tested by a match between the widest
and the narrowest network at full length, whose accuracies differ by a few points.
"""

from collections.abc import Iterator, Sequence

from alphago.core.statistics import Estimate
from experiments.harness.claims import wins_claim
from experiments.harness.intervals import over_seeds
from experiments.harness.lab import Lab, Trained
from experiments.harness.measures import policy_accuracy
from experiments.harness.results import Row, seeded_rows

BOARD = 9
CURVE, DUEL = "Search win rate by test accuracy in per cent", "widest against narrowest"
CLAIMS = [
    wins_claim("A more accurate policy makes the search stronger", ("Search win rate", "", DUEL))
]


def _wins(
    lab: Lab, runs: Sequence[Trained], opponents: Sequence[str], games: int
) -> list[Estimate]:
    return [
        lab.wins(trained.player("rvp"), opponent, games, lab.equal_simulations, seed=seed)
        for seed, trained, opponent in zip(lab.seeds, runs, opponents, strict=True)
    ]


def run(lab: Lab) -> Iterator[Row]:
    widths, runs = lab.pick([2, 4], [16, 32, 64], [128, 192, 256, 384]), {}
    for filters in widths:
        for part in lab.pick([1], [16, 4, 1], [16, 4, 1]):
            series, steps = f"{filters} filters", max(lab.settings.sl.steps // part, 1)
            arms = [{"sl.filters": filters, "sl.steps": steps, "seed": seed} for seed in lab.seeds]
            runs[filters] = lab.train(["sl"], arms)
            accuracies = [policy_accuracy(lab, each.model).estimate for each in runs[filters]]
            yield from seeded_rows("Test accuracy by steps", series, steps, lab.seeds, accuracies)
            wins = _wins(lab, runs[filters], ["rvp"] * len(arms), lab.pick(1, 20, 200))
            percent = round(100 * over_seeds(accuracies)["value"], 2)
            yield from seeded_rows(CURVE, series, percent, lab.seeds, wins)
    narrowest = [trained.player("rvp") for trained in runs[widths[0]]]
    wins = _wins(lab, runs[widths[-1]], narrowest, lab.pick(1, 100, 400))
    yield from seeded_rows("Search win rate", "", DUEL, lab.seeds, wins)
