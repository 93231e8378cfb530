"""What do rollouts (r), the value network (v) and the policy's priors (p) each add?

A round robin of the seven variants at equal time. The full search is 0 Elo.
"""

from collections.abc import Iterator

from experiments.harness.claims import Claim
from experiments.harness.lab import Lab
from experiments.harness.results import Row, row

VARIANTS = ("rvp", "rp", "vp", "rv", "v", "p", "r", "uct")
CLAIMS = [
    Claim(f"{better} is {gap} Elo above {worse}", ("Elo", "", better), ("Elo", "", worse), gap / 4)
    for better, worse, gap in [
        ("rvp", "rp", 474),
        ("rvp", "vp", 713),
        ("rvp", "rv", 813),
        ("rp", "vp", 239),
        ("vp", "p", 660),
        ("v", "r", 198),
    ]
]


def run(lab: Lab) -> Iterator[Row]:
    result = lab.match(VARIANTS, lab.pick(1, 40, 400), lab.equal_time, anchor="rvp")
    for player in result["players"]:
        yield row("Elo", "", player["name"], player["elo"])
    for pair in result["pairs"]:
        yield row("Win rate", "", f"{pair['player']} against {pair['opponent']}", pair["win_rate"])
