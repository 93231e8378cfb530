"""What do more filters, more symmetries and more input planes buy? (Extended Data Table 3)

The narrow network has two thirds of the middle one's filters, and the wide one four thirds. Wins
are against the middle one with one symmetry and 48 planes. As in the paper, the search always takes
one random symmetry.
"""

from collections.abc import Iterator
from functools import partial

from alphago.classic.networks.policies import Policy, network_policy
from alphago.core.arrays import Array
from experiments.harness.claims import Claim
from experiments.harness.intervals import paired_over_seeds, timed
from experiments.harness.lab import Lab, Trained
from experiments.harness.measures import expert_positions, policy_accuracy
from experiments.harness.results import Row, row, seeded_rows

BOARD = 19
GAIN = "Gain in test accuracy, paired"
#: The lines that are compared, and the gain between them in the paper.
_GAINS = {
    "Wider networks predict better": ("wide", "narrow", 0.013),
    "Averaging eight symmetries predicts better": ("wide, 8 symmetries", "wide", 0.011),
    "The handmade planes predict better than the stones alone": ("middle", "4 planes", 0.078),
}
CLAIMS = [
    Claim(text, (GAIN, "", f"{better} over {worse}"), 0, 0.005, paper)
    for text, (better, worse, paper) in _GAINS.items()
]


def _lines(lab: Lab) -> Iterator[tuple[str, list[Trained], int]]:
    """Each line of the table: its name, its network from each seed, and its symmetries."""
    filters = lab.settings.sl.filters
    arms: dict[str, dict[str, int]] = {
        "middle": {},
        "narrow": {"sl.filters": filters * 2 // 3},
        "wide": {"sl.filters": filters * 4 // 3},
        **{f"{n} planes": {"sl.planes": n} for n in lab.pick([4], [4, 12, 20], [4, 12, 20])},
    }
    for name, arm in arms.items():
        runs = lab.train(["sl"], [{**arm, "seed": seed} for seed in lab.seeds])
        yield name, runs, 1
        for symmetries in lab.pick([8], [8], [2, 4, 8]) * (name == "wide"):
            yield f"wide, {symmetries} symmetries", runs, symmetries


def _win_rates(
    lab: Lab, name: str, runs: list[Trained], middles: list[Trained], symmetries: int
) -> Iterator[Row]:
    """Searches on 19x19 are too slow for the scale `cpu`."""
    searches = symmetries == 1 and not (lab.scale == "cpu" and lab.model.size == 19)
    raw, searching = [], []
    for seed, ours, middle in zip(lab.seeds, runs, middles, strict=True):
        players = ours.player("sl", f"symmetries={symmetries}"), middle.player("sl")
        raw.append(lab.wins(*players, lab.pick(1, 100, 1000), {}, seed=seed, opening_moves=4))
        if searches:
            players, games = (ours.player("rvp"), middle.player("rvp")), lab.pick(1, 30, 400)
            searching.append(lab.wins(*players, games, lab.equal_simulations, seed=seed))
    yield from seeded_rows("Raw win rate", "", name, lab.seeds, raw)
    if searches:
        yield from seeded_rows("Search win rate", "", name, lab.seeds, searching)


def _evaluations(policy: Policy, board: Array) -> int:
    return len([policy(board) for _ in range(20)])


def run(lab: Lab) -> Iterator[Row]:
    lines, board = list(_lines(lab)), expert_positions(lab)[:1].boards()
    middles, tests, works = lines[0][1], {}, {}
    for name, runs, symmetries in lines:
        tests[name] = [policy_accuracy(lab, run.model, "test", symmetries) for run in runs]
        trains = [policy_accuracy(lab, run.model, "train", symmetries) for run in runs]
        for measure, found in (("Test accuracy", tests[name]), ("Train accuracy", trains)):
            yield from seeded_rows(measure, "", name, lab.seeds, [each.estimate for each in found])
        if name != "middle":
            yield from _win_rates(lab, name, runs, middles, symmetries)
        policy = network_policy(runs[0].model.evaluator("sl"), symmetries)
        works[name] = partial(_evaluations, policy, board)
    for better, worse, _ in _GAINS.values():
        yield row(
            GAIN, "", f"{better} over {worse}", paired_over_seeds(tests[better], tests[worse])
        )
    for name, cost in timed(works).items():
        yield row("Milliseconds", "", name, cost)
