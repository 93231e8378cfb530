"""Which mix of value network (λ = 0) and rollouts (λ = 1) is strongest?

A round robin at equal time. The even mix is 0 Elo.
"""

from collections.abc import Iterator

from experiments.harness.claims import Claim
from experiments.harness.lab import Lab
from experiments.harness.results import Row, row

ELO = "Elo by λ"
CLAIMS = [
    Claim(
        "An even mix beats the value network alone (713 Elo)", (ELO, "", "0.5"), (ELO, "", "0"), 100
    ),
    Claim("An even mix beats rollouts alone (474 Elo)", (ELO, "", "0.5"), (ELO, "", "1"), 100),
]


def run(lab: Lab) -> Iterator[Row]:
    players = {mixing: f"rvp:lambda={mixing}" for mixing in ("0", "0.25", "0.5", "0.75", "1")}
    games = lab.pick(1, 60, 400)
    for mixing, elo in lab.ratings(players, games, lab.equal_time, anchor=players["0.5"]):
        yield row(ELO, "", mixing, elo)
