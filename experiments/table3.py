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
from experiments.harness.lab import Lab, Trained
from experiments.harness.measures import expert_positions, policy_accuracy
from experiments.harness.results import Row, row, timed

TEST = "Test accuracy"
CLAIMS = [
    Claim("Width helps (54.6% to 55.9%)", (TEST, "", "wide"), (TEST, "", "narrow"), 0.005),
    Claim(
        "Symmetries help (55.9% to 57.0%)",
        (TEST, "", "wide, 8 symmetries"),
        (TEST, "", "wide"),
        0.005,
    ),
    Claim(
        "Four planes are far too few (47.6% against 55.4%)",
        (TEST, "", "middle"),
        (TEST, "", "4 planes"),
        0.02,
    ),
    Claim(
        "The last 28 planes win games (38% without them)",
        ("Raw win rate", "", "middle"),
        ("Raw win rate", "", "20 planes"),
        0.05,
    ),
]


def _networks(lab: Lab) -> dict[str, Trained]:
    filters = lab.settings.sl.filters
    arms = {
        "narrow": {"sl.filters": filters * 2 // 3},
        "middle": {},
        "wide": {"sl.filters": filters * 4 // 3},
        **{
            f"{planes} planes": {"sl.planes": planes}
            for planes in lab.pick([4, 20], [4, 12, 20], [4, 12, 20])
        },
    }
    return dict(zip(arms, lab.train(["sl"], list(arms.values())), strict=True))


def _lines(lab: Lab, networks: dict[str, Trained]) -> Iterator[tuple[str, Trained, int]]:
    for name, trained in networks.items():
        yield name, trained, 1
        for symmetries in lab.pick([8], [2, 4, 8], [2, 4, 8]) * (name == "wide"):
            yield f"wide, {symmetries} symmetries", trained, symmetries


def _evaluations(policy: Policy, board: Array) -> int:
    return len([policy(board) for _ in range(20)])


def run(lab: Lab) -> Iterator[Row]:
    networks, board = _networks(lab), expert_positions(lab)[:1].boards()
    middle, works = networks["middle"], {}
    for name, trained, symmetries in _lines(lab, networks):
        yield row(TEST, "", name, policy_accuracy(lab, trained.model, "test", symmetries))
        yield row(
            "Train accuracy", "", name, policy_accuracy(lab, trained.model, "train", symmetries)
        )
        raw = trained.player("sl", f"symmetries={symmetries}"), middle.player("sl")
        yield row(
            "Raw win rate", "", name, lab.wins(*raw, lab.pick(1, 600, 1000), {}, opening_moves=4)
        )
        if symmetries == 1 and trained is not middle:
            players = trained.player("rvp"), middle.player("rvp")
            wins = lab.wins(*players, lab.pick(1, 80, 400), lab.equal_simulations)
            yield row("Search win rate", "", name, wins)
        policy = network_policy(trained.model.evaluator("sl"), symmetries)
        works[name] = partial(_evaluations, policy, board)
    for name, cost in timed(works).items():
        yield row("Milliseconds", "", name, cost)
    if lab.scale == "cpu":
        large = lab.on_19x19()
        for name, trained, symmetries in _lines(large, _networks(large)):
            yield row(
                "Test accuracy on 19x19",
                "",
                name,
                policy_accuracy(large, trained.model, "test", symmetries),
            )
