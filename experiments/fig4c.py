"""How does strength grow with threads, and with simulations?

Threads play at equal time, up to as many as the machine has. The fewest threads, and the fewest
simulations, are 0 Elo.
"""

import itertools
from collections.abc import Iterator, Sequence

from experiments.harness.claims import Claim
from experiments.harness.lab import Changes, Lab
from experiments.harness.ratings import ladder
from experiments.harness.results import Row, row

BOARD = 19
CLAIMS = [
    Claim("Two threads are stronger than one", ("Elo by threads", "", "2"), 0, 50, 190),
    Claim("More search is stronger", ("Elo by simulations", "", 0), 0, 50),
]


def _rungs(lab: Lab, key: str, counts: Sequence[int], games: int, search: Changes) -> Iterator[Row]:
    """Each count, from the largest down, plays the next."""
    players = {str(count): f"rvp:{key}={count}" for count in counts}
    pairs = dict.fromkeys(itertools.pairwise(players), games)
    elos, _ = ladder(lab, players, pairs, search, anchor=str(counts[-1]))
    for count, elo in elos.items():
        yield row(f"Elo by {key}", "", count, elo)


def run(lab: Lab) -> Iterator[Row]:
    most = max(lab.threads, 2)
    threads = sorted({most, *(2**power for power in range(most.bit_length()))}, reverse=True)
    yield from _rungs(lab, "threads", threads, lab.pick(1, 60, 200), lab.equal_time)
    simulations = lab.pick([4, 2], [400, 100, 25], [100_000, 25_000, 6400, 1600, 400])
    yield from _rungs(lab, "simulations", simulations, lab.pick(1, 24, 200), {})
