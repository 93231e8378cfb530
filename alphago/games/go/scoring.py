"""Area scoring, as searches and training use it. `counting.py` counts under any rules."""

from collections.abc import Iterable

import numpy as np

from alphago.core.arrays import Array
from alphago.core.jit import inline, kernel
from alphago.games.go.board import Board
from alphago.games.go.coords import BLACK, EDGE, EMPTY, GRID, POINT_OF, SIDES, WHITE

_FLOODED = 3


@kernel
def claim_area(grid: Array, size: int, region: Array) -> int:
    """Turn a grid of stones into a grid of owners, in place. Returns Black's area less White's.

    An empty region belongs to a colour if it touches that colour only. `region` is scratch.
    """
    lead = 0
    for index in range(size * size):
        start = POINT_OF[size, index]
        if grid[start] == EMPTY:
            region[0], grid[start] = start, _FLOODED
            count, done, black, white = 1, 0, False, False
            while done < count:
                for side in SIDES:
                    beside = region[done] + side
                    black |= grid[beside] == BLACK
                    white |= grid[beside] == WHITE
                    if grid[beside] == EMPTY:
                        region[count], grid[beside] = beside, _FLOODED
                        count += 1
                done += 1
            if black != white:
                for i in range(count):
                    grid[region[i]] = BLACK if black else WHITE
        if grid[start] != _FLOODED:
            lead += grid[start]
    for point in range(GRID):
        if grid[point] == _FLOODED:
            grid[point] = EMPTY
    return lead


@inline
def komi_at(board: Board, komi: float) -> float:
    """The lead in area that Black needs to draw, if the game goes on from this board.

    Territory is area less the stones played. While play goes on, the player to move will have to
    play one stone more than the opponent half of the time.
    """
    return komi + board.paid + board.stone_price * (board.passes < 2) * board.to_move / 2


def area(board: Board, dead: Iterable[int] = ()) -> Array:
    """For each point: BLACK, WHITE or EMPTY (nobody's), once the `dead` stones are taken off."""
    grid = board["colour"].copy()
    grid[list(dead)] = EMPTY
    claim_area(grid, board["size"], np.empty(GRID, np.int16))
    grid[grid == EDGE] = EMPTY
    return grid


def score(board: Board, komi: float, dead: Iterable[int] = ()) -> float:
    """Black's lead in points."""
    return float(area(board, dead).sum()) - komi


def result_text(lead: float) -> str:
    """Black's lead as SGF and GTP write it."""
    return "0" if lead == 0 else f"{'B' if lead > 0 else 'W'}+{abs(lead):g}"
