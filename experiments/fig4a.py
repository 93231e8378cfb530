"""How strong is the search beside other programs, with and without a handicap?

GNU Go is fixed at the paper's 431 Elo. Outside programs keep the limits that their commands give.
The handicap is the paper's four stones on a large board, and two on a small one; komi is unchanged.
"""

from collections.abc import Iterator

from experiments.harness.claims import Claim
from experiments.harness.lab import Lab
from experiments.harness.results import Row, row

CLAIMS = [
    Claim(text, ("Our win rate", terms, name), 0.5, effect, None if name == "GNU Go" else name)
    for text, terms, name, effect in [
        ("It beats GNU Go (every game)", "even", "GNU Go", 0.3),
        ("It beats Pachi (every game)", "even", "Pachi", 0.3),
        ("It beats Pachi while giving stones (99% at four)", "giving stones", "Pachi", 0.2),
    ]
]


def run(lab: Lab) -> Iterator[Row]:
    others, games = {**lab.opponents, "GNU Go": "gnugo"}, lab.pick(1, 30, 200)
    search, players = (
        {"seconds": lab.pick(0.002, 0.25, 5)},
        {"AlphaGo": "rvp", "UCT": "uct", **others},
    )
    for name, elo in lab.ratings(players, games, search, anchor_elo=431):
        yield row("Elo", "", name, elo)
    even = lab.match(list(players.values()), games, search, anchor_elo=431)["pairs"]
    yield row("Our win rate", "even", "UCT", even[0]["win_rate"])
    for (name, command), pair in zip(others.items(), even[1:], strict=False):
        yield row("Our win rate", "even", name, pair["win_rate"])
        stones = 2 if lab.model.size < 13 else 4
        given = lab.match(["rvp", command], games, search, handicap=stones, anchor="rvp")
        yield row("Our win rate", "giving stones", name, given["pairs"][0]["win_rate"])
        yield row("Elo when given stones, ours being 0", "", name, given["players"][1]["elo"])
