"""Colours, and the names of a place on the board.

| Name   | Top left of 9x9 | Pass   | Used by                                              |
|--------|-----------------|--------|------------------------------------------------------|
| point  | 44              | PASS   | boards and stores: a cell of a grid with a border    |
| index  | 0               | (none) | planes and network outputs: row * size + column      |
| vertex | "A9"            | "pass" | people and GTP                                       |

Row 0 is the top row. A *move* is `colour * point`: positive for Black, negative for White.
"""

import re

import numpy as np

BLACK, WHITE, EMPTY, EDGE = 1, -1, 0, 2
COLOUR_LETTER = {BLACK: "B", WHITE: "W"}
COLOUR_NAME = {BLACK: "Black", WHITE: "White"}

MIN_SIZE, MAX_SIZE = 5, 19
MAX_AREA = MAX_SIZE * MAX_SIZE

# The border is two cells thick, so that a 12-point diamond never needs a bounds check.
BORDER = 2
STRIDE = MAX_SIZE + BORDER
GRID = 496
NOWHERE, PASS = 0, 1  # Two cells of the border.

SIDES = (-STRIDE, -1, 1, STRIDE)
DIAGONALS = (-STRIDE - 1, -STRIDE + 1, STRIDE - 1, STRIDE + 1)

COLUMN_LETTERS = "ABCDEFGHJKLMNOPQRST"


def point_at(row: int, column: int) -> int:
    return (row + BORDER) * STRIDE + column + BORDER


def row_and_column(point: int) -> tuple[int, int]:
    row, column = divmod(int(point), STRIDE)
    return row - BORDER, column - BORDER


#: POINT_OF[size, index], and its inverse INDEX_OF[size, point], which is -1 off the board.
POINT_OF = np.zeros((MAX_SIZE + 1, MAX_AREA), np.int16)
INDEX_OF = np.full((MAX_SIZE + 1, GRID), -1, np.int16)
for _size in range(MIN_SIZE, MAX_SIZE + 1):
    _points = [point_at(row, column) for row in range(_size) for column in range(_size)]
    POINT_OF[_size, : len(_points)] = _points
    INDEX_OF[_size, _points] = range(len(_points))


def board_points(size: int) -> list[int]:
    """Every point, in the order of the indices."""
    return POINT_OF[size, : size * size].tolist()


def colour_of(move: int) -> int:
    return BLACK if move > 0 else WHITE


def to_vertex(point: int, size: int) -> str:
    if point == PASS:
        return "pass"
    row, column = row_and_column(point)
    return f"{COLUMN_LETTERS[column]}{size - row}"


def from_vertex(vertex: str, size: int) -> int:
    """Raises ValueError unless `vertex` is "pass" or on the board. Case does not matter."""
    if vertex.lower() == "pass":
        return PASS
    found = re.fullmatch(f"([{COLUMN_LETTERS[:size]}])([0-9]{{1,2}})", vertex.upper())
    if not found or not 1 <= int(found[2]) <= size:
        raise ValueError(f"{vertex!r} is not a vertex of the {size}x{size} board")
    return point_at(size - int(found[2]), COLUMN_LETTERS.index(found[1]))
