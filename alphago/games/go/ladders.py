"""Ladder reading: a depth-first search in which the hunter gives atari and the prey answers.

The prey escapes at three liberties, when a ko arises in its defence, or at the node budget.
"""

import numpy as np

from alphago.core.arrays import Array
from alphago.core.jit import copy_record, kernel
from alphago.games.go.board import BOARD, Board, is_legal, liberties_at, play
from alphago.games.go.coords import NOWHERE, PASS, POINT_OF
from alphago.games.go.tactics import defences, two_liberties

NODE_BUDGET = 500  # A ladder across the whole board takes some 150.
MAX_DEFENCES = 16
LONG_LADDER = 6  # Moves. Shorter ones end in sight, and are often good sacrifices.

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
def _read(stack: Array, prey: int) -> tuple[bool, int]:
    """Read out the ladder on the stone `prey` from the position in `stack[0]`.

    Returns whether it is caught, and the number of moves in the longest line.
    """
    depth = nodes = longest = 0
    verdict = _judge(stack[0], prey)
    while True:
        if verdict != _OPEN:  # Of the position at `depth`: hand it to the one before.
            if depth == 0:
                return verdict == _CAUGHT, longest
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
            return False, longest
        nodes += 1
        depth += 1
        longest = max(longest, depth)
        copy_record(stack[depth].board, ply.board)
        play(stack[depth].board, ply.tries[ply.tried])
        ply.tried += 1
        verdict = _judge(stack[depth], prey)


@kernel
def is_ladder_capture(board: Board, point: int, prey: int, stack: Array) -> bool:
    """Does a legal move on one of the two liberties of the enemy stone `prey` catch it?"""
    copy_record(stack[0].board, board)
    play(stack[0].board, point)
    return _read(stack, prey)[0]


@kernel
def is_ladder_escape(board: Board, point: int, prey: int, stack: Array) -> bool:
    """Does a legal move get the own stone `prey` out of atari, with no ladder to catch it?"""
    copy_record(stack[0].board, board)
    play(stack[0].board, point)
    return liberties_at(stack[0].board, prey) > 1 and not _read(stack, prey)[0]


@kernel
def lost_run(board: Board, stack: Array) -> int:
    """The move that runs out the longest lost ladder, or NOWHERE."""
    run, most = NOWHERE, LONG_LADDER - 1
    for index in range(board.size**2):
        prey = POINT_OF[board.size, index]
        is_own_chain = board.chain[prey] == prey and board.colour[prey] == board.to_move
        if is_own_chain and board.liberties[prey] == 1 and is_legal(board, board.liberty_xor[prey]):
            copy_record(stack[0].board, board)
            play(stack[0].board, board.liberty_xor[prey])
            caught, length = _read(stack, prey)
            if caught and length > most:
                run, most = board.liberty_xor[prey], length
    return run


@kernel
def give_up_run(board: Board) -> None:
    """The stones that have just run a lost ladder are captured, while their owner passes."""
    atari, capture = two_liberties(board, board.chain[board.last])
    if not is_legal(board, atari):
        atari, capture = capture, atari
    for point in (atari, PASS, capture, PASS):
        play(board, point)


@kernel
def failed_chase(board: Board, stack: Array) -> int:
    """The atari that chases stones which have just run, if they get away; or else NOWHERE."""
    prey = board.last
    if prey <= PASS or board.colour[prey] != -board.to_move or liberties_at(board, prey) != 2:
        return NOWHERE
    chase, most = NOWHERE, 1
    for point in two_liberties(board, board.chain[prey]):
        if board.stones[board.chain[prey]] >= 3 and is_legal(board, point):
            copy_record(stack[0].board, board)
            play(stack[0].board, point)
            caught, length = _read(stack, prey)
            if caught:
                return NOWHERE
            if length > most:
                chase, most = point, length
    return chase if most >= LONG_LADDER else NOWHERE
