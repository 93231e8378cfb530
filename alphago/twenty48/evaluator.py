"""The Monte Carlo evaluator: a move is worth the mean score of random games that begin with it."""

from typing import Any

import numpy as np

from alphago.core.arrays import Array
from alphago.core.jit import inline, kernel, new_record, uniform
from alphago.games.twenty48.board import (
    ODDS_OF_FOUR,
    any_empty_cell,
    is_stuck,
    points,
    slid,
    slid_rows,
    transposed,
)

_DICE = np.dtype([("seed", "u8"), ("moves", "i8")])


@inline
def _total_score(after: int, boards: Array, dice: Any) -> int:
    """Of a random game in each of `boards`, from just after a move.

    The games take turns, since the processor can then work on several at once. Products stand in
    for choices, which it would often guess wrongly.
    """
    fours, total, going, i = 0, 0, len(boards), 0
    for game in range(going):
        is_four = uniform(dice) < ODDS_OF_FOUR
        boards[game] = after | any_empty_cell(after, uniform(dice)) << is_four
        fours += is_four
    while going:
        # One number gives the direction, the tile and its cell.
        draw = int(uniform(dice) * 2**52)
        is_vertical, side, is_four = draw & 1, draw >> 1 & 1, draw >> 26 < ODDS_OF_FOUR * 2**26
        # A random game is as good turned over, so after up or down it is not turned back.
        board = boards[i] + (transposed(boards[i]) - boards[i]) * is_vertical
        moved = slid_rows(board, side)
        is_legal = moved != board
        tile = any_empty_cell(moved, (draw >> 2 & 0xFF_FFFF) * 2.0**-24) << is_four
        boards[i] = moved | tile * is_legal
        fours += is_four & is_legal
        dice.moves += is_legal
        if is_stuck(board):
            total, going = total + points(board), going - 1
            boards[i] = boards[going]
        i = (i + 1) * (i + 1 < going)
    return total - 4 * fours  # `points` takes every 4 for a merge.


@kernel
def _evaluate(boards: Array, games: Array, dice: Any, scores: Array) -> None:
    for i in range(len(boards)):
        for direction in range(4):
            after = slid(boards[i], direction)
            if after != boards[i]:
                total = _total_score(after, games, dice)
                scores[i, direction] = total / len(games) - points(boards[i])


class Evaluator:
    """It plays so many random `games` for each direction. It serves one thread."""

    def __init__(self, games: int, rng: np.random.Generator) -> None:
        self._games = np.zeros(games, np.int64)
        self._dice = new_record(_DICE)
        self._dice["seed"] = rng.integers(2**63)

    def __call__(self, boards: Array) -> Array:
        """[board, direction]: the mean of the points still to come, or -inf for an illegal move."""
        scores = np.full((len(boards), 4), -np.inf)
        _evaluate(boards, self._games, self._dice, scores)
        return scores

    @property
    def moves(self) -> int:
        """How many random moves it has made."""
        return int(self._dice["moves"])
