"""What do rollouts (r), the value network (v) and the policy's priors (p) each add?

The paper's seven variants and plain UCT play at equal time, and the full search is 0 Elo. A claim
is tested by the games between its two players. The paper's figure is the win rate that its Elo
ratings imply.
"""

import itertools
from collections.abc import Iterator

from experiments.harness.claims import win_rate_at, wins_claim
from experiments.harness.lab import Lab
from experiments.harness.ratings import ladder
from experiments.harness.results import Row, row

BOARD = 19
VARIANTS = ("rvp", "rp", "vp", "rv", "v", "p", "r", "uct")
CLAIMS = [
    wins_claim(text, ("Win rate", "", pair), win_rate_at(elo))
    for text, pair, elo in [
        ("Mixing beats rollouts alone", "rvp against rp", 474),
        ("Mixing beats the value network alone", "rvp against vp", 713),
        ("In the search, rollouts alone beat the value network alone", "rp against vp", 239),
        ("The policy network's priors beat the tree policy's", "rvp against rv", 813),
        ("Searching with the value network beats the policy alone", "vp against p", 660),
    ]
]
#: The games of each pair. The pairs after those of the claims tie the weaker players to the scale.
_LADDER = {
    ("rvp", "rp"): 40,
    ("rvp", "vp"): 200,  # They are close, so a verdict takes more games.
    ("rp", "vp"): 40,
    ("rvp", "rv"): 12,
    ("vp", "p"): 40,
    ("rp", "p"): 24,
    ("p", "rv"): 24,
    ("rv", "v"): 12,
    ("rv", "r"): 12,
    ("v", "r"): 12,
    ("r", "uct"): 8,
}


def run(lab: Lab) -> Iterator[Row]:
    all_pairs = dict.fromkeys(itertools.combinations(VARIANTS, 2), 400)
    games = lab.pick(dict.fromkeys(_LADDER, 1), _LADDER, all_pairs)
    players = {name: name for name in VARIANTS}
    elos, win_rates = ladder(lab, players, games, lab.equal_time_in_parallel, anchor="rvp")
    for name, elo in elos.items():
        yield row("Elo", "", name, elo)
    for (first, second), wins in win_rates.items():
        yield row("Win rate", "", f"{first} against {second}", wins)
