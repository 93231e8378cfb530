"""Does strength rise with the policy's accuracy?

Networks of several widths, each trained for several lengths, give the search its priors against
the unchanged search. Each length is a run of its own, since a cosine schedule leaves the
checkpoints of one run unlike finished networks.
"""

from collections.abc import Iterator

from experiments.harness.claims import Claim
from experiments.harness.lab import Lab
from experiments.harness.measures import policy_accuracy
from experiments.harness.results import Row, row

WINS = "Search win rate by test accuracy in per cent"
CLAIMS = [
    Claim(
        "A more accurate policy makes the search stronger (Figure 2a)",
        ("Search win rate", "", "most accurate"),
        ("Search win rate", "", "least accurate"),
        0.1,
    )
]


def run(lab: Lab) -> Iterator[Row]:
    widths = lab.pick([4], [16, 32, 64], [128, 192, 256, 384])
    lengths = [
        max(lab.settings.sl.steps // part, 1) for part in lab.pick([4, 1], [16, 4, 1], [16, 4, 1])
    ]
    arms = [{"sl.filters": filters, "sl.steps": steps} for filters in widths for steps in lengths]
    points = []
    for arm, trained in zip(arms, lab.train(["sl"], arms), strict=True):
        series, accuracy = f"{arm['sl.filters']} filters", policy_accuracy(lab, trained.model)
        wins = lab.wins(trained.player("rvp"), "rvp", lab.pick(1, 60, 400), lab.equal_simulations)
        points.append((accuracy["value"], wins))
        yield row("Test accuracy by steps", series, arm["sl.steps"], accuracy)
        yield row(WINS, series, round(100 * accuracy["value"], 2), wins)
    points.sort(key=lambda point: point[0])
    yield row("Search win rate", "", "least accurate", points[0][1])
    yield row("Search win rate", "", "most accurate", points[-1][1])
