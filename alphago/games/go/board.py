"""The rules: captures, suicide and simple ko, on a board that is one flat record."""

from typing import Any

import numpy as np

from alphago.core.arrays import Array
from alphago.core.jit import inline, kernel, new_record
from alphago.games.go.coords import (
    BLACK,
    DIAGONALS,
    EDGE,
    EMPTY,
    GRID,
    MAX_AREA,
    NOWHERE,
    PASS,
    POINT_OF,
    SIDES,
    STRIDE,
    WHITE,
)

Board = Any  #: One record of BOARD.
BOARD = np.dtype(
    [
        ("hash", "i8"),  # Of the stones alone.
        ("size", "i8"),
        ("to_move", "i8"),
        ("ko", "i8"),  # The point that `to_move` may not retake, or NOWHERE.
        ("last", "i8"),  # The previous move's point, PASS or NOWHERE.
        ("before_last", "i8"),
        ("move_number", "i8"),  # Moves played, passes included.
        ("passes", "i8"),  # Passes in a row.
        ("captured_count", "i8"),
        # See `scoring.komi_at`.
        ("stone_price", "i8"),  # What it costs to play a stone: 1 by territory, and 0 by area.
        ("paid", "i8"),  # Black's stones less White's, captured ones too, at that price.
        # For each point:
        ("colour", "i1", GRID),
        ("chain", "i2", GRID),  # One stone that stands for the whole chain, or NOWHERE.
        ("next_stone", "i2", GRID),  # A ring through the chain.
        ("placed", "i2", GRID),  # `move_number` just after the stone was played.
        # For each chain:
        ("stones", "i2", GRID),
        ("liberties", "i2", GRID),
        ("liberty_xor", "i2", GRID),  # All liberties XORed: in atari, the liberty itself.
        # The points that the previous move emptied.
        ("captured", "i2", MAX_AREA),
    ],
    align=True,
)

LONG_AGO = -100
LEGAL, OCCUPIED, SUICIDE, KO = range(4)
FAULT_NAMES = {OCCUPIED: "on an occupied point", SUICIDE: "suicide", KO: "an illegal ko capture"}

_ZOBRIST = np.random.default_rng(2016).integers(1, 2**63, (3, GRID))  # [colour + 1, point]


def new_board(size: int) -> Board:
    board = new_record(BOARD)
    clear(board, size)
    return board


@kernel
def clear(board: Board, size: int) -> None:
    board.hash = board.move_number = board.passes = board.captured_count = 0
    board.ko = board.last = board.before_last = NOWHERE
    board.stone_price = board.paid = 0
    board.size = size
    board.to_move = BLACK
    for point in range(GRID):
        board.colour[point] = EDGE
        board.chain[point] = NOWHERE
    for index in range(size * size):
        board.colour[POINT_OF[size, index]] = EMPTY


@inline
def liberties_at(board: Board, stone: int) -> int:
    return board.liberties[board.chain[stone]]


@inline
def chains_around(board: Board, point: int) -> tuple[int, int, int, int]:
    """The chains on the four sides, each once, with NOWHERE in the other places."""
    up, left = np.int64(board.chain[point - STRIDE]), np.int64(board.chain[point - 1])
    right, down = np.int64(board.chain[point + 1]), np.int64(board.chain[point + STRIDE])
    down *= (down != up) & (down != left) & (down != right)
    right *= (right != up) & (right != left)
    left *= left != up
    return up, left, right, down  # type: ignore[return-value]


@inline
def touches(board: Board, point: int, chain: int) -> bool:
    """Is a stone of this chain beside the point?"""
    found = False
    for side in SIDES:
        found |= board.chain[point + side] == chain
    return found


@kernel
def fault(board: Board, point: int) -> int:
    """Why the player to move may not play at `point`, or LEGAL. Knows simple ko only."""
    if point == PASS:
        return LEGAL
    if board.colour[point] != EMPTY:
        return OCCUPIED
    if point == board.ko:
        return KO
    for side in SIDES:
        colour = board.colour[point + side]
        if colour == EMPTY:
            return LEGAL
        # A friend with a liberty to spare, or an enemy without one.
        if colour != EDGE and (colour == board.to_move) == (liberties_at(board, point + side) > 1):
            return LEGAL
    return SUICIDE


@inline
def is_legal(board: Board, point: int) -> bool:
    return fault(board, point) == LEGAL


@kernel
def is_eye(board: Board, point: int, colour: int) -> bool:
    """Own stones on all four sides, and at most one enemy diagonal: none at the edge."""
    for side in SIDES:
        if board.colour[point + side] != colour and board.colour[point + side] != EDGE:
            return False
    enemies = at_edge = 0
    for diagonal in DIAGONALS:
        enemies += board.colour[point + diagonal] == -colour
        at_edge |= board.colour[point + diagonal] == EDGE
    return enemies + at_edge < 2


@inline
def is_sensible(board: Board, point: int) -> bool:
    """Is it legal, and does it fill no eye of the player's own?"""
    return is_legal(board, point) and not is_eye(board, point, board.to_move)


@inline
def _merge(board: Board, first: int, second: int) -> None:
    large, small = (
        (first, second) if board.stones[first] >= board.stones[second] else (second, first)
    )
    stone = small
    for _ in range(board.stones[small]):
        for side in SIDES:
            beside = stone + side
            is_new = (board.colour[beside] == EMPTY) & (not touches(board, beside, large))
            board.liberties[large] += is_new
            board.liberty_xor[large] ^= beside * is_new
        board.chain[stone] = large
        stone = board.next_stone[stone]
    board.stones[large] += board.stones[small]
    after_large = board.next_stone[large]
    board.next_stone[large] = board.next_stone[small]
    board.next_stone[small] = after_large


@inline
def _change_liberty(board: Board, point: int, change: int) -> None:
    """Tell the chains around `point` that it has been filled (-1) or emptied (+1)."""
    for chain in chains_around(board, point):  # NOWHERE takes the updates that are not needed.
        board.liberties[chain] += change
        board.liberty_xor[chain] ^= point


@kernel
def _capture(board: Board, chain: int) -> None:
    stone = chain
    for _ in range(board.stones[chain]):
        board.hash ^= _ZOBRIST[board.colour[stone] + 1, stone]
        board.colour[stone] = EMPTY
        board.chain[stone] = NOWHERE
        _change_liberty(board, stone, 1)
        board.captured[board.captured_count] = stone
        board.captured_count += 1
        stone = board.next_stone[stone]


@inline
def _add_stone(board: Board, point: int, colour: int) -> None:
    _change_liberty(board, point, -1)
    board.hash ^= _ZOBRIST[colour + 1, point]
    board.colour[point] = colour
    board.chain[point] = board.next_stone[point] = point
    board.stones[point] = 1
    liberties = liberty_xor = 0
    for side in SIDES:
        empty = board.colour[point + side] == EMPTY
        liberties += empty
        liberty_xor ^= (point + side) * empty
    board.liberties[point] = liberties
    board.liberty_xor[point] = liberty_xor
    for side in SIDES:
        if board.colour[point + side] == colour and board.chain[point + side] != board.chain[point]:
            _merge(board, board.chain[point + side], board.chain[point])


@kernel
def play(board: Board, point: int) -> None:
    """The player to move plays at `point`, or passes. The move must be legal: nothing checks."""
    colour = board.to_move
    board.to_move = -colour
    board.before_last, board.last = board.last, point
    board.move_number += 1
    board.captured_count = 0
    board.ko = NOWHERE
    if point == PASS:
        board.passes += 1
        return
    board.passes = 0
    board.paid += colour * board.stone_price
    board.placed[point] = board.move_number
    _add_stone(board, point, colour)
    for side in SIDES:
        if (board.colour[point + side] == -colour) & (liberties_at(board, point + side) == 0):
            _capture(board, board.chain[point + side])
    chain = board.chain[point]
    if board.captured_count == 1 and board.stones[chain] == 1 and board.liberties[chain] == 1:
        board.ko = board.captured[0]


@kernel
def give_turn(board: Board, colour: int) -> None:
    """Records and GTP may have one colour move twice running."""
    if colour != board.to_move:
        board.to_move = colour
        board.ko = NOWHERE


@kernel
def replay(board: Board, size: int, moves: Array, setup: int) -> tuple[int, int]:
    """Start afresh, place the first `setup` entries of `moves` as setup stones, and play the rest.

    Returns how many entries were applied, and the fault of the next one or LEGAL.
    """
    clear(board, size)
    for done in range(setup):
        point = abs(moves[done])
        if board.colour[point] != EMPTY:
            return done, OCCUPIED
        _add_stone(board, point, BLACK if moves[done] > 0 else WHITE)
        board.placed[point] = LONG_AGO
    for done in range(setup):
        if liberties_at(board, abs(moves[done])) == 0:
            return done, SUICIDE
    for done in range(setup, len(moves)):
        give_turn(board, BLACK if moves[done] > 0 else WHITE)
        why = fault(board, abs(moves[done]))
        if why != LEGAL:
            return done, why
        play(board, abs(moves[done]))
    return len(moves), LEGAL


@kernel
def mark_sensible(board: Board, seen: Array, marks: Array) -> None:
    """Mark the points that are sensible, and repeat no position in `seen`."""
    for index in range(board.size**2):
        point = POINT_OF[board.size, index]
        marks[point] = is_sensible(board, point) and not repeats(board, point, seen)


@kernel
def repeats(board: Board, point: int, seen: Array) -> bool:
    """Positional superko: would this legal move recreate a position whose hash is in `seen`?"""
    after = board.hash ^ _ZOBRIST[board.to_move + 1, point]
    for chain in chains_around(board, point):
        if board.colour[chain] == -board.to_move and board.liberties[chain] == 1:
            stone = chain
            for _ in range(board.stones[chain]):
                after ^= _ZOBRIST[1 - board.to_move, stone]
                stone = board.next_stone[stone]
    found = False
    for earlier in range(len(seen)):
        found |= seen[earlier] == after
    return found
