"""Ladder reading: a depth-first search in which the hunter gives atari and the prey answers.

The prey escapes at three liberties, when a ko arises in its defence, or at the node budget.
"""

import numpy as np

from alphago.core.arrays import Array
from alphago.core.jit import copy_record, kernel
from alphago.games.go.board import BOARD, Board, is_legal, liberties_at, play
from alphago.games.go.coords import NOWHERE
from alphago.games.go.tactics import defences, two_liberties

NODE_BUDGET = 500  # A ladder across the whole board takes some 150.
MAX_DEFENCES = 16

_PLY = np.dtype(
    [("board", BOARD), ("tries", "i2", MAX_DEFENCES), ("count", "i8"), ("tried", "i8")], align=True
)
_OPEN, _CAUGHT, _ESCAPED = range(3)


def new_ladder_stack() -> Array:
    """Working memory for one thread. Only the plies that are reached are ever touched."""
    return np.zeros(NODE_BUDGET + 1, _PLY)


@kernel
def _judge(ply: Board, prey: int) -> int:
    """Settle a position at a glance, or list the moves to try in it."""
    board = ply.board
    chain = board.chain[prey]
    ply.tried = 0
    if board.to_move == board.colour[prey]:
        ply.count = defences(board, chain, ply.tries, 0)
        for i in range(ply.count):
            if ply.tries[i] == board.ko:
                return _ESCAPED
        return _OPEN
    if board.liberties[chain] >= 3 or board.ko != NOWHERE:
        return _ESCAPED
    if board.liberties[chain] == 1:
        return _CAUGHT
    ply.tries[0], ply.tries[1] = two_liberties(board, chain)
    ply.count = 2
    return _OPEN


@kernel
def _is_caught(stack: Array, prey: int) -> bool:
    """Read out the ladder on the stone `prey` from the position in `stack[0]`."""
    depth = nodes = 0
    verdict = _judge(stack[0], prey)
    while True:
        if verdict != _OPEN:  # Of the position at `depth`: hand it to the one before.
            if depth == 0:
                return verdict == _CAUGHT
            depth -= 1
        ply = stack[depth]
        preys_turn = ply.board.to_move == ply.board.colour[prey]
        if verdict == (_ESCAPED if preys_turn else _CAUGHT):
            continue  # The player to move has found what they wanted.
        while ply.tried < ply.count and not is_legal(ply.board, ply.tries[ply.tried]):
            ply.tried += 1
        if ply.tried == ply.count:
            verdict = _CAUGHT if preys_turn else _ESCAPED
            continue
        if nodes == NODE_BUDGET:
            return False
        nodes += 1
        depth += 1
        copy_record(stack[depth].board, ply.board)
        play(stack[depth].board, ply.tries[ply.tried])
        ply.tried += 1
        verdict = _judge(stack[depth], prey)


@kernel
def is_ladder_capture(board: Board, point: int, prey: int, stack: Array) -> bool:
    """Does a legal move on one of the two liberties of the enemy stone `prey` catch it?"""
    copy_record(stack[0].board, board)
    play(stack[0].board, point)
    return _is_caught(stack, prey)


@kernel
def is_ladder_escape(board: Board, point: int, prey: int, stack: Array) -> bool:
    """Does a legal move get the own stone `prey` out of atari, with no ladder to catch it?"""
    copy_record(stack[0].board, board)
    play(stack[0].board, point)
    return liberties_at(stack[0].board, prey) > 1 and not _is_caught(stack, prey)
