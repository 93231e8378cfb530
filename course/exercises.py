"""The checks of the course's exercises. `@exercise` tries a function as soon as it is defined."""

import random
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from alphago import api


class Case(NamedTuple):
    """What a function is given, what it should return, and how to speak of that."""

    arguments: tuple[Any, ...]
    expected: Any
    about: str


def _played(moves: str, size: int = 9) -> api.Position:
    position = api.Position(size)
    for move in moves.split():
        position = position.play(move)
    return position


def _crowded() -> api.Position:
    chooser, position = random.Random(3), api.Position(7)
    for _ in range(34):
        position = position.play(chooser.choice(position.sensible_moves()))
    return position


def _count_liberties() -> Iterator[Case]:
    position = _crowded()
    first = api.Position.PLANES.index("liberties_1")
    counts = position.planes()[:, :, first : first + 8].argmax(axis=2) + 1
    for row, column in np.argwhere((position.board != 0) & (counts < 8)).tolist():
        about = f"the chain at {position.vertex(row, column)} of\n{position}\n"
        yield Case((position.board, row, column), counts[row, column], about)


def _capturing_moves() -> Iterator[Case]:
    for moves, expected in [
        ("E5", []),
        ("E5 E4 D4 C7 F4 G7", ["E3"]),
        ("B9 A9 H1 J1", ["A8", "J2"]),
    ]:
        yield Case((_played(moves),), set(expected), f"the position after {moves}")


def _tempered() -> Iterator[Case]:
    yield Case((np.array([0.75, 0.25]), 1), [0.75, 0.25], "(0.75, 0.25) at β = 1")
    yield Case((np.array([0.75, 0.25]), 0.5), [0.9, 0.1], "(0.75, 0.25) at β = 0.5")


def _most_visited_line() -> Iterator[Case]:
    tree = api.load("9x9").search(_played("E5"), simulations=100)
    yield Case((tree,), tree.variation(), "a search after E5")


def _mirrored() -> Iterator[Case]:
    planes, expected = _played("B7 C3").planes(), _played("H7 G3").planes()
    yield Case((planes[None], np.array([10])), (expected[None], [16]), "B7 C3, with the move B8")


def _advantages() -> Iterator[Case]:
    yield Case((1, np.array([0, 0.5, 0.8])), [1, -1.5, 0.2], "z = 1 and values (0, 0.5, 0.8)")
    yield Case((-1, np.array([0.5, 0.5])), [-1.5, 0.5], "z = -1 and values (0.5, 0.5)")


def _surprises() -> Iterator[Case]:
    model = api.load("9x9")
    chances = model.policy(_played(""))[4, 4], model.policy(_played("E5"))[8, 1]
    yield Case((model, _played("E5 B1")), -np.log2(chances), "E5 B1 on 9x9")


def _simulations_before_a_try() -> Iterator[Case]:
    yield Case((0.01, 0.1, 5), 4, "P = 0.01, a gap of 0.1 and c = 5")
    yield Case((0.0001, 0.1, 2), 250_000, "P = 0.0001, a gap of 0.1 and c = 2")


def _win_rate_interval() -> Iterator[Case]:
    yield Case((60, 100), (0.502, 0.691), "60 wins of 100")
    yield Case((3, 10), (0.103, 0.608), "3 wins of 10")


def _games_needed() -> Iterator[Case]:
    yield Case((100,), 48.9, "100 Elo")
    yield Case((20,), 1162, "20 Elo")


CASES = {
    cases.__name__.lstrip("_"): cases
    for cases in (
        *(_count_liberties, _capturing_moves, _tempered, _most_visited_line, _mirrored),
        *(_advantages, _surprises, _simulations_before_a_try, _win_rate_interval, _games_needed),
    )
}


def _agrees(found: Any, expected: Any) -> bool:
    if isinstance(expected, set):
        return set(found) == expected
    if isinstance(expected, tuple):
        return len(found) == len(expected) and all(map(_agrees, found, expected))
    if np.shape(found) != np.shape(expected):
        return False
    if np.asarray(expected).dtype.kind == "U":
        return list(found) == expected
    return bool(np.allclose(found, expected, rtol=0.01, atol=0.002))


def verdict(function: Callable[..., Any]) -> str:
    """Whether an exercise has been solved, in a sentence."""
    for arguments, expected, about in CASES[function.__name__]():
        try:
            found = function(*arguments)
        except NotImplementedError:
            return "Not done yet."
        if found is None or not _agrees(found, expected):
            return f"Not right yet: for {about} it gives {found}, and not {expected}."
    return "Right."


def exercise(function: Callable[..., Any]) -> Callable[..., Any]:
    """Print the verdict on a function."""
    print(verdict(function))
    return function
