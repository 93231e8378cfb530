"""Sets of points, for the questions that are asked once a game and need no kernel."""

from collections.abc import Collection, Iterable

import numpy as np

from alphago.core.arrays import Array
from alphago.games.go.coords import SIDES, point_at, row_and_column


def points_where(marks: Array) -> set[int]:
    return set(np.flatnonzero(marks).tolist())


def border(points: Collection[int]) -> set[int]:
    """The points beside these. Some may be off the board."""
    return {point + side for point in points for side in SIDES}.difference(points)


def regions(points: Iterable[int]) -> list[set[int]]:
    """The connected parts of a set of points."""
    left, found = set(points), []
    while left:
        region = fringe = {min(left)}
        while fringe:
            left -= fringe
            fringe = border(fringe) & left
            region = region | fringe
        found.append(region)
    return found


def rectangle(corners: Collection[int]) -> list[int]:
    """The points that these span, row by row."""
    rows, columns = zip(*map(row_and_column, corners), strict=True)
    return [
        point_at(row, column)
        for row in range(min(rows), max(rows) + 1)
        for column in range(min(columns), max(columns) + 1)
    ]
