"""Nakade: the small shapes whose capture leaves one eye only, if the vital point is then taken."""

from alphago.core.arrays import Array
from alphago.core.jit import inline, kernel
from alphago.games.go.board import Board, chains_around
from alphago.games.go.coords import EMPTY, NOWHERE, SIDES, STRIDE
from alphago.games.go.tactics import append_once, capture_size, chain_size_after, is_self_atari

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
def _enclosed_region(board: Board, start: int, region: Array) -> int:
    """List the points around `start` that the opponent's stones enclose; 0 if they are many."""
    region[0], count, done = start, 1, 0
    while done < count:
        chain = board.chain[region[done]]
        if chain != NOWHERE and board.stones[chain] + board.liberties[chain] > LARGEST_NAKADE:
            return 0
        for side in SIDES:
            colour = board.colour[region[done] + side]
            if colour == EMPTY or colour == board.to_move:
                count = append_once(region, count, region[done] + side)
        if count > LARGEST_NAKADE:
            return 0
        done += 1
    return count


@kernel
def eye_splitting_point(board: Board, region: Array) -> int:
    """Where the previous move threatens to cut a small eye space in two, or NOWHERE.

    `region` is scratch for ten points.
    """
    best, most = NOWHERE, 1
    for side in SIDES:
        colour = board.colour[board.last + side]
        if colour != EMPTY and colour != board.to_move:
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


@kernel
def throws_away_stones(board: Board, point: int, shape: Array) -> bool:
    """Is this a self-atari in a shape that does not kill? That is how a seki or a kill is lost.

    `shape` is scratch for LARGEST_NAKADE points.
    """
    if not is_self_atari(board, point) or capture_size(board, point):
        return False
    count = chain_size_after(board, point)
    if count <= SMALLEST_NAKADE:
        return count == 1 and _gives_two_eyes(board, point)
    if count > LARGEST_NAKADE:
        return True
    shape[0], filled = point, 1
    for chain in chains_around(board, point):
        if board.colour[chain] == board.to_move:
            stone = chain
            for _ in range(board.stones[chain]):
                shape[filled], stone = stone, board.next_stone[stone]
                filled += 1
    return vital_point(shape, count) == NOWHERE
