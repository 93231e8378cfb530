"""Where units of work run: on this machine's threads, or on a cluster. The work is the same."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np

from alphago.compute.threads import Result, Task, map_threads

Function = TypeVar("Function", bound=Callable[..., Any])


UNIT_GAMES = 32  # That one unit of work plays at once, unless a setting says otherwise.


class Executor(Protocol):
    """Runs units of work, wherever that is."""

    def shared(self, build: Callable[..., Function], *arguments: Any) -> Function:
        """`build(*arguments)`, for units to call. Each worker gets the arguments once."""

    def map(self, work: Callable[[Task], Result], units: Iterable[Task]) -> Iterator[Result]:
        """Each unit's result, once and in order.

        A unit may be run twice, so it carries its own seed and leaves the writing to the caller.
        """


@dataclass(frozen=True)
class Threads:
    """The `Executor` for this machine."""

    count: int

    def shared(self, build: Callable[..., Function], *arguments: Any) -> Function:
        return build(*arguments)

    def map(self, work: Callable[[Task], Result], units: Iterable[Task]) -> Iterator[Result]:
        return map(work, units) if self.count == 1 else map_threads(work, units, self.count)


def units_of(
    games: int, rng: np.random.Generator, at_once: int = UNIT_GAMES
) -> list[tuple[int, np.random.Generator]]:
    """Each unit's number of games, and its own randomness: where it runs changes nothing."""
    counts = [min(at_once, games - start) for start in range(0, games, at_once)]
    return list(zip(counts, rng.spawn(len(counts)), strict=True))
