"""The board of 2048 as one 64-bit number, and its moves as kernels.

Cell `4 * row + column` is bits `4 * cell` to `4 * cell + 3`. They hold the tile's exponent, or 0 if
there is no tile. Row 0 is the top. Boards are signed, so every shift to the right is masked.
"""

from typing import Any

import numpy as np

from alphago.core.arrays import Array
from alphago.core.jit import inline, uniform

DIRECTIONS = "UDLR"
UP, DOWN, LEFT, RIGHT = range(4)
CELLS = 16
GOAL = 11  # The exponent of 2048.
ODDS_OF_FOUR = 0.1

_ONES = 0x1111_1111_1111_1111  # The lowest bit of every cell.
_ALL_GOALS = GOAL * _ONES - 2**64  # As a signed number.
_SHIFTS = 4 * np.arange(CELLS)


def exponents(boards: Array) -> Array:
    """[..., cell]"""
    return boards[..., None] >> _SHIFTS & 15


def boards_of(cells: Array) -> Array:
    """From the exponents [..., cell]."""
    return (cells.astype(np.int64) << _SHIFTS).sum(axis=-1)


def tile_values(boards: Array) -> Array:
    """[..., cell]: 2, 4, 8 and so on, or 0."""
    return 1 << exponents(boards) & ~1


def _slid_left(rows: Array) -> Array:
    """Of the exponents [row, 4]. Four bits hold no more than 32,768, so two of those stay apart."""

    def closed_up(rows: Array) -> Array:
        return np.take_along_axis(rows, np.argsort(rows == 0, axis=1, kind="stable"), axis=1)

    rows = closed_up(rows)
    for column in range(3):
        first, second = rows[:, column], rows[:, column + 1]
        merges = (first == second) & (first > 0) & (first < 15)
        first[merges], second[merges] = first[merges] + 1, 0
    return closed_up(rows)


def _row_table() -> Array:
    rows = exponents(np.arange(2**16))[:, :4]
    slid = _slid_left(rows), _slid_left(rows[:, ::-1])[:, ::-1]
    return np.column_stack([row @ 16 ** np.arange(4) for row in slid]).astype(np.int32)


ROWS = _row_table()  #: [row, (slid left, slid right)]


@inline
def transposed(board: int) -> int:
    """Swap cells across the diagonal within each 2x2 block, and then swap two of the blocks."""
    differing = (board ^ board >> 12) & 0x0000_F0F0_0000_F0F0
    board ^= differing ^ differing << 12
    differing = (board ^ board >> 24) & 0x0000_0000_FF00_FF00
    return board ^ differing ^ differing << 24


@inline
def slid_rows(board: int, side: int) -> int:
    """Every row goes to the left (`side` 0) or to the right (1)."""
    slid = 0
    for shift in range(0, 64, 16):
        slid |= ROWS[board >> shift & 0xFFFF, side] << shift
    return slid


@inline
def slid(board: int, direction: int) -> int:
    """The board after a move and before the new tile. A move that changes nothing is illegal."""
    if direction >= LEFT:
        return slid_rows(board, direction - LEFT)
    return transposed(slid_rows(transposed(board), direction))


@inline
def empty_cells(board: int) -> int:
    """The lowest bit of each cell that is zero."""
    return ~(board | board >> 1 | board >> 2 | board >> 3) & _ONES


@inline
def any_empty_cell(board: int, draw: float) -> int:
    """Its lowest bit, for a `draw` in [0, 1), or 0 if there is none. The board must have a tile."""
    empty = empty_cells(board)
    so_far = empty * _ONES  # Each cell now counts the empty ones up to itself.
    chosen = 1 + int(draw * (so_far >> 60 & 15))
    return empty & empty_cells(so_far ^ chosen * _ONES)


@inline
def with_new_tile(board: int, dice: Any) -> int:
    """`dice` is a record with a `seed`."""
    cell = any_empty_cell(board, uniform(dice)) if board else 1 << 4 * int(uniform(dice) * CELLS)
    return board | cell << (uniform(dice) < ODDS_OF_FOUR)


@inline
def is_stuck(board: int) -> bool:
    """Is the board full, with no tile like its neighbour to the right or below?"""
    across = empty_cells(board ^ board >> 4) & 0x0111_0111_0111_0111
    down = empty_cells(board ^ board >> 16) & 0x0000_1111_1111_1111
    return not (empty_cells(board) | across | down)


@inline
def is_won(board: int) -> bool:
    return empty_cells(board ^ _ALL_GOALS) != 0


@inline
def points(board: int) -> int:
    """The score for making these tiles from 2s: each merge gives the value of the new tile."""
    total = 0
    for shift in range(0, 64, 4):
        exponent = board >> shift & 15
        total += max(exponent - 1, 0) << exponent
    return total
