"""Nakade: the small shapes whose capture leaves one eye only, if the vital point is then taken."""

from alphago.core.arrays import Array
from alphago.core.jit import inline, kernel
from alphago.games.go.board import Board, chains_around, liberties_at
from alphago.games.go.coords import EDGE, EMPTY, NOWHERE, SIDES, STRIDE
from alphago.games.go.tactics import (
    capture_size,
    chain_size_after,
    is_self_atari,
    liberties_after,
)

SMALLEST_NAKADE, LARGEST_NAKADE = 3, 6
NAKADE_PATTERNS = 8192


@inline
def distance(first: int, second: int) -> int:
    """Manhattan distance between two points."""
    return abs(first // STRIDE - second // STRIDE) + abs(first % STRIDE - second % STRIDE)


@kernel
def _reach(shape: Array, count: int, point: int) -> tuple[int, int]:
    """How many points of the shape touch `point`, and the sum of the distances to all of them."""
    touching = total = 0
    for i in range(count):
        apart = distance(point, shape[i])
        touching += apart == 1
        total += apart
    return touching, total


@kernel
def _survey(shape: Array, count: int) -> tuple[int, int, int, int]:
    """A shape's loops (negative if in pieces), spread, best-connected point and its neighbours."""
    contacts = spread = hub = most = 0
    for i in range(count):
        touching, total = _reach(shape, count, shape[i])
        contacts += touching
        spread += total
        if touching > most:
            hub, most = shape[i], touching
    return contacts // 2 - (count - 1), spread // 2, hub, most


@kernel
def vital_point(shape: Array, count: int) -> int:
    """The point that keeps this eye space to one eye, or NOWHERE if it has none."""
    if not SMALLEST_NAKADE <= count <= LARGEST_NAKADE:
        return NOWHERE
    loops, _, hub, touching = _survey(shape, count)
    if loops == 0 and touching == count - 1:  # Three in a row or bent, pyramid four, crossed five.
        return hub
    if loops == 1 and touching == count - 2:  # Square four, bulky five, rabbity six.
        return hub
    return NOWHERE


@inline
def _bit_of(point: int) -> int:
    """Points that are under ten steps apart differ modulo 55, so a word can hold a set of them."""
    return 1 << point % 55


@inline
def _is_too_large(board: Board, point: int) -> bool:
    """Is this a stone of the player to move, whose chain and liberties no small eye could hold?"""
    chain = board.chain[point]
    is_large = board.stones[chain] + board.liberties[chain] > LARGEST_NAKADE
    return is_large & (board.colour[point] == board.to_move)


@inline
def _enclosed_region(board: Board, start: int, region: Array) -> int:
    """List the points around `start` that the opponent's stones enclose; 0 if they are many."""
    region[0], count, done, listed = start, 1, 0, _bit_of(start)
    while done < count:
        point, is_open = region[done], False
        for side in SIDES:
            colour, bit = board.colour[point + side], _bit_of(point + side)
            is_new = ((colour == EMPTY) | (colour == board.to_move)) & (listed & bit == 0)
            region[count] = point + side  # It stays only if it is counted.
            count += is_new
            listed |= bit
            is_open |= _is_too_large(board, point + side)
        if is_open | (count > LARGEST_NAKADE):
            return 0
        done += 1
    return count


@kernel
def eye_splitting_point(board: Board, region: Array) -> int:
    """Where the previous move threatens to cut a small eye space in two, or NOWHERE.

    `region` is scratch for ten points.
    """
    best, most = bent_four_point(board, board.captured, board.captured_count), 1
    if best != NOWHERE:
        return best
    for side in SIDES:
        colour = board.colour[board.last + side]
        if (colour != EMPTY) & (colour != board.to_move) | _is_too_large(board, board.last + side):
            continue
        count = _enclosed_region(board, board.last + side, region)
        for i in range(count if count >= SMALLEST_NAKADE else 0):
            touching, _ = _reach(region, count, region[i])
            if board.colour[region[i]] == EMPTY and touching > most:
                region[i], region[count - 1] = region[count - 1], region[i]
                in_pieces = _survey(region, count - 1)[0] < 0
                region[i], region[count - 1] = region[count - 1], region[i]
                if in_pieces or touching > 2:
                    best, most = region[i], touching
    return best


@kernel
def nakade_pattern(board: Board, point: int) -> int:
    """Which of the NAKADE_PATTERNS a just-captured `point` is, or -1.

    The number is made of measures of the shape and of the point's place in it that no
    rotation or reflection changes.
    """
    count = board.captured_count
    if not SMALLEST_NAKADE <= count <= LARGEST_NAKADE:
        return -1
    loops, spread, _, _ = _survey(board.captured, count)
    touching, total = _reach(board.captured, count, point)
    if loops < 0 or touching == 0:
        return -1
    shape = ((count - SMALLEST_NAKADE) * 4 + loops) * 8 + spread % 8
    return (shape * 4 + touching - 1) * 16 + total % 16


@inline
def _gives_two_eyes(board: Board, point: int) -> bool:
    """Would one move take this lone stone together with another chain, leaving two holes?"""
    for side in SIDES:
        if board.colour[point + side] == EMPTY:
            for chain in chains_around(board, point + side):
                if board.colour[chain] == board.to_move and board.liberties[chain] == 1:
                    return True
    return False


@inline
def _is_corner(board: Board, point: int) -> bool:
    edges = 0
    for side in SIDES:
        edges += board.colour[point + side] == EDGE
    return edges == 2


@kernel
def bent_four_point(board: Board, shape: Array, count: int) -> int:
    """If four points bend round a corner of the board, the one that starts a ko; else NOWHERE."""
    corner = NOWHERE
    for i in range(count if count == 4 else 0):
        if _is_corner(board, shape[i]) and _reach(shape, count, shape[i]) == (2, 4):
            corner = shape[i]
    if corner != NOWHERE and _survey(shape, count)[0] == 0:
        for i in range(count):
            if distance(corner, shape[i]) == 1 and _reach(shape, count, shape[i])[0] == 2:
                return shape[i]
    return NOWHERE


@inline
def _ataris_its_captor(board: Board, shape: Array, count: int) -> bool:
    """Would the last liberty of these stones be an enemy chain's last too? `shape[0]` is the move.

    If not, whoever captures them has another eye or liberty, and so is not harmed.
    """
    point, last = shape[0], NOWHERE
    for i in range(count):
        for side in SIDES:
            if board.colour[shape[i] + side] == EMPTY and shape[i] + side != point:
                last = shape[i] + side
    found = False
    for chain in chains_around(board, point):
        is_short = board.colour[chain] == -board.to_move and board.liberties[chain] == 2
        found |= is_short and board.liberty_xor[chain] == point ^ last
    return found


@inline
def _connects_too_soon(board: Board, point: int) -> bool:
    """Would this fill a false eye beside no atari, and leave its chain only two liberties?"""
    for side in SIDES:
        colour = board.colour[point + side]
        if colour != EDGE and (colour != board.to_move or liberties_at(board, point + side) == 1):
            return False
    return liberties_after(board, point, 3) < 3


@kernel
def throws_away_stones(board: Board, point: int, shape: Array) -> bool:
    """Is this a self-atari that does not kill, or a false eye filled too soon? That is how a seki
    or a kill is lost. `shape` is scratch for LARGEST_NAKADE points."""
    if _connects_too_soon(board, point):
        return True
    if not is_self_atari(board, point) or capture_size(board, point):
        return False
    count = chain_size_after(board, point)
    if count == 1:
        return _gives_two_eyes(board, point)
    if count > LARGEST_NAKADE:
        return True
    shape[0], filled = point, 1
    for chain in chains_around(board, point):
        if board.colour[chain] == board.to_move:
            stone = chain
            for _ in range(board.stones[chain]):
                shape[filled], stone = stone, board.next_stone[stone]
                filled += 1
    if not _ataris_its_captor(board, shape, count):
        return True
    kills = count <= SMALLEST_NAKADE or vital_point(shape, count) != NOWHERE
    return not kills and bent_four_point(board, shape, count) == NOWHERE
