"""The arguments of `go`, and how long to think under a clock."""

import contextlib
import itertools
from collections.abc import Sequence
from typing import NamedTuple

_MOVES_TO_PLAN_FOR = 30
_SIMULATIONS_A_PLY = 100  # The search has no depth, so `go depth` is taken in these.
_NUMBERS = ("wtime", "btime", "winc", "binc", "byoyomi", "movestogo", "movetime", "nodes", "depth")


class Limits(NamedTuple):
    """None where `go` sets no limit."""

    simulations: int | None
    seconds: float | None


def allowance(left: float, increment: float, byoyomi: float, moves: float, lag: float) -> float:
    """Seconds for this move. `moves` are those until more time is added, or 0 if none will be."""
    share = left / min(moves or _MOVES_TO_PLAN_FOR, _MOVES_TO_PLAN_FOR) + increment + byoyomi
    return max(min(0.9 * share, 0.5 * left + 0.9 * byoyomi) - lag, 0)


def read_limits(words: Sequence[str], colour: str, lag: float) -> Limits:
    """For the player whose clock is "w" or "b". Words that mean nothing here are passed over."""
    given = {}
    for name, number in itertools.pairwise(words):
        with contextlib.suppress(ValueError):
            if name in _NUMBERS:
                given[name] = min(max(int(number), 0), 10**9)
    left, increment, byoyomi, movetime = (
        given.get(name, 0) / 1000
        for name in (f"{colour}time", f"{colour}inc", "byoyomi", "movetime")
    )
    seconds = [max(movetime - lag, movetime / 2)] if "movetime" in given else []
    if f"{colour}time" in given or "byoyomi" in given:
        seconds.append(allowance(left, increment, byoyomi, given.get("movestogo", 0), lag))
    simulations = given.get("nodes") or min(given.get("depth", 0) * _SIMULATIONS_A_PLY, 10**9)
    return Limits(simulations or None, min(seconds, default=None))
