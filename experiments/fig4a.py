"""How strong is the search beside other programs, with and without a handicap?

GNU Go is fixed at the paper's 431 Elo. Outside programs keep the limits that their commands give.
Ours plays each of them, and GNU Go plays Pachi and plain UCT. The handicap against Pachi is the
paper's four stones on a large board, and two on a small one; komi is unchanged.
"""

from collections.abc import Iterator

from experiments.harness.claims import wins_claim
from experiments.harness.lab import Lab
from experiments.harness.ratings import ladder
from experiments.harness.results import Row, row

BOARD = 19
WINS, OURS, ANCHOR = "Our win rate", "AlphaGo", "GNU Go"
CLAIMS = [
    wins_claim("It beats GNU Go", (WINS, "even", ANCHOR), 1),
    wins_claim("It beats Pachi", (WINS, "even", "Pachi"), 1),
    wins_claim("It beats Pachi while giving stones", (WINS, "giving stones", "Pachi"), 0.99),
]


def run(lab: Lab) -> Iterator[Row]:
    programs, games = {**lab.opponents, ANCHOR: "gnugo"}, lab.pick(1, 20, 200)
    players, search = {OURS: "rvp", **programs, "UCT": "uct"}, {"seconds": lab.pick(0.002, 0.25, 5)}
    pairs = {(OURS, name): games for name in programs}
    if "Pachi" in programs:
        pairs["Pachi", ANCHOR] = games
    pairs[ANCHOR, "UCT"] = lab.pick(1, 6, 200)
    elos, win_rates = ladder(lab, players, pairs, search, ANCHOR, anchor_elo=431)
    for name, elo in elos.items():
        yield row("Elo", "", name, elo)
    for name in programs:
        yield row(WINS, "even", name, win_rates[OURS, name])
    if "Pachi" in programs:
        stones = 2 if lab.model.size < 13 else 4
        given = lab.wins("rvp", programs["Pachi"], games, search, handicap=stones)
        yield row(WINS, "giving stones", "Pachi", given)
