"""How does strength grow with threads, and with simulations?

Threads play at equal time, up to as many as the machine has.
"""

from collections.abc import Iterator

from experiments.harness.claims import Claim
from experiments.harness.lab import Lab
from experiments.harness.results import Row, row

THREADS, SIMULATIONS = "Elo by threads", "Elo by simulations"
CLAIMS = [
    Claim(
        "More threads are stronger (190 Elo from one to two)",
        (THREADS, "", 0),
        (THREADS, "", -1),
        50,
    ),
    Claim("More search is stronger", (SIMULATIONS, "", 0), (SIMULATIONS, "", -1), 100),
]


def run(lab: Lab) -> Iterator[Row]:
    most = max(lab.threads, 2)
    counts = sorted({most, *(2**power for power in range(most.bit_length()))}, reverse=True)
    players = {count: f"rvp:threads={count}" for count in counts}
    for count, elo in lab.ratings(players, lab.pick(1, 200, 200), lab.equal_time):
        yield row(THREADS, "", count, elo)
    counts = lab.pick([4, 2], [1600, 400, 100, 25], [100_000, 25_000, 6400, 1600, 400])
    players = {count: f"rvp:simulations={count}" for count in counts}
    for count, elo in lab.ratings(players, lab.pick(1, 40, 200), {}):
        yield row(SIMULATIONS, "", count, elo)
