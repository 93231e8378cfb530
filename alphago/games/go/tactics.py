"""What a move would do, worked out without playing it. Moves are those of the player to move."""

from alphago.core.arrays import Array
from alphago.core.jit import inline, kernel
from alphago.games.go.board import Board, chains_around, liberties_at
from alphago.games.go.coords import EMPTY, SIDES

_POINT_BITS = 9
_POINT_MASK = (1 << _POINT_BITS) - 1


@inline
def capture_size(board: Board, point: int) -> int:
    """How many stones a legal move would capture."""
    captured = 0
    for chain in chains_around(board, point):
        if board.colour[chain] == -board.to_move and board.liberties[chain] == 1:
            captured += board.stones[chain]
    return captured


@inline
def chain_size_after(board: Board, point: int) -> int:
    """How many stones would be in the chain that a legal move makes."""
    stones = 1
    for chain in chains_around(board, point):
        if board.colour[chain] == board.to_move:
            stones += board.stones[chain]
    return stones


@inline
def _is_liberty_after(board: Board, place: int, point: int) -> bool:
    if board.colour[place] == EMPTY:
        return place != point
    chain = board.chain[place]
    in_atari = board.colour[place] == -board.to_move and board.liberties[chain] == 1
    return in_atari and board.liberty_xor[chain] == point


@inline
def _holds(packed: int, point: int) -> bool:
    while packed and packed & _POINT_MASK != point:
        packed >>= _POINT_BITS
    return packed != 0


@kernel
def liberties_after(board: Board, point: int, enough: int) -> int:
    """Liberties of the new chain after captures, counted up to `enough`, which is at most 8."""
    count = found = 0  # `found` packs the points counted so far into one integer.
    for side in SIDES:
        beside = point + side
        if board.colour[beside] == board.to_move and liberties_at(board, beside) > enough:
            return enough
        if _is_liberty_after(board, beside, point):
            count += 1
            found = found << _POINT_BITS | beside
    if count >= enough:
        return enough
    for chain in chains_around(board, point):
        if board.colour[chain] != board.to_move:
            continue
        stone = chain
        for _ in range(board.stones[chain]):
            for side in SIDES:
                beside = stone + side
                if _is_liberty_after(board, beside, point) and not _holds(found, beside):
                    count += 1
                    if count == enough:
                        return enough
                    found = found << _POINT_BITS | beside
            stone = board.next_stone[stone]
    return count


@inline
def is_self_atari(board: Board, point: int) -> bool:
    """Would a legal move leave its chain with one liberty?"""
    return liberties_after(board, point, 2) == 1


@kernel
def two_liberties(board: Board, chain: int) -> tuple[int, int]:
    """The liberties of a chain that has exactly two."""
    stone = chain
    while True:
        for side in SIDES:
            if board.colour[stone + side] == EMPTY:
                return stone + side, (stone + side) ^ board.liberty_xor[chain]
        stone = board.next_stone[stone]


@inline
def append_once(points: Array, count: int, point: int) -> int:
    """Add `point` to the first `count` of `points` if it is new and fits; return the new count."""
    for i in range(count):
        if points[i] == point:
            return count
    if count == len(points):
        return count
    points[count] = point
    return count + 1


@kernel
def defences(board: Board, chain: int, points: Array, count: int) -> int:
    """Append the tries of a chain in atari: capturing a neighbour, then extending.

    They may be illegal. Returns the new count of `points`.
    """
    stone = chain
    for _ in range(board.stones[chain]):
        for side in SIDES:
            beside = stone + side
            if board.colour[beside] == -board.colour[chain] and liberties_at(board, beside) == 1:
                count = append_once(points, count, board.liberty_xor[board.chain[beside]])
        stone = board.next_stone[stone]
    return append_once(points, count, board.liberty_xor[chain])
