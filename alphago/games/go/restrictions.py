"""Moves that a search is told to leave out, as an analysis program's `avoid` and `allow` ask."""

from collections.abc import Collection

import numpy as np

from alphago.core.arrays import Array
from alphago.core.jit import inline
from alphago.games.go.coords import GRID

#: [0 for Black or 1 for White, point]: the move is left out of the search's first so many plies.
Restrictions = Array


def no_restrictions() -> Restrictions:
    return np.zeros((2, GRID), np.int32)


def restrict(restrictions: Restrictions, colour: int, points: Collection[int], plies: int) -> None:
    """Leave out these moves too."""
    row, where = restrictions[int(colour < 0)], list(points)
    row[where] = np.maximum(row[where], plies)


@inline
def is_left_out(restrictions: Restrictions, colour: int, point: int, ply: int) -> bool:
    """The root's moves are at ply 0."""
    return ply < restrictions[int(colour < 0), point]


def allowed_at_root(restrictions: Restrictions, colour: int, points: Collection[int]) -> list[int]:
    """Those of the points that are not left out. The last cell, -1, stands for resigning."""
    return [point for point in points if not restrictions[int(colour < 0), point]]
