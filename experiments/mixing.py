"""Which mix of value network (λ = 0) and rollouts (λ = 1) is strongest?

Each constant λ plays at equal time, and the even mix is 0 Elo. The verdicts on mixing are those of
`fig4b`, which has more games at the two ends.
"""

from collections.abc import Iterator

from experiments.harness.claims import Claim
from experiments.harness.lab import Lab
from experiments.harness.ratings import ladder
from experiments.harness.results import Row, row

BOARD = 19
CLAIMS: list[Claim] = []
MIXES, EVEN = ("0", "0.25", "0.5", "0.75", "1"), "0.5"


def run(lab: Lab) -> Iterator[Row]:
    players = {mixing: f"rvp:lambda={mixing},late_lambda=0" for mixing in MIXES}
    games = {(mixing, EVEN): lab.pick(1, 40, 400) for mixing in MIXES if mixing != EVEN}
    elos, _ = ladder(lab, players, games, lab.equal_time_in_parallel, anchor=EVEN)
    for mixing, elo in elos.items():
        yield row("Elo by λ", "", mixing, elo)
