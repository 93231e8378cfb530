"""Where units of work run: on threads, on processes or on a cluster. The work is the same."""

import functools
import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar, cast

import numpy as np

from alphago.compute.threads import Result, Task, map_lasting_processes, map_threads

Function = TypeVar("Function", bound=Callable[..., Any])


UNIT_GAMES = 32  # That one unit of work plays at once, unless a setting says otherwise.
_VERSIONS_KEPT = 32  # Shared functions that a worker keeps built.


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


class Remade:
    """A function that travels as the way to make it, and is made once in each process."""

    def __init__(self, make: Callable[[], Callable[..., Any]]) -> None:
        self._key, self._make = uuid.uuid4(), make

    def __call__(self, *arguments: Any) -> Any:
        if not (slot := _slot(self._key)):
            slot.append(self._make())
        return slot[0](*arguments)


@functools.lru_cache(_VERSIONS_KEPT)
def _slot(key: uuid.UUID) -> list[Any]:
    return []


@dataclass(frozen=True)
class Processes:
    """The `Executor` for this machine, when the work holds Python's lock."""

    count: int

    def shared(self, build: Callable[..., Function], *arguments: Any) -> Function:
        return cast(Function, Remade(functools.partial(build, *arguments)))

    def map(self, work: Callable[[Task], Result], units: Iterable[Task]) -> Iterator[Result]:
        return map_lasting_processes(work, units, self.count)


def units_of(
    games: int, rng: np.random.Generator, at_once: int = UNIT_GAMES
) -> list[tuple[int, np.random.Generator]]:
    """Each unit's number of games, and its own randomness: where it runs changes nothing."""
    counts = [min(at_once, games - start) for start in range(0, games, at_once)]
    return list(zip(counts, rng.spawn(len(counts)), strict=True))
