"""The networks' input planes (Extended Data Table 2), seen from the player to move.

To add a plane, add a row to `FEATURES`. New networks then read it, and stored ones are unaffected.
"""

import functools
import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from alphago.core.arrays import Array
from alphago.core.jit import inline, kernel
from alphago.games.go.board import Board, is_eye, is_legal, liberties_at
from alphago.games.go.coords import BLACK, EMPTY, GRID, POINT_OF
from alphago.games.go.ladders import (
    MAX_DEFENCES,
    is_ladder_capture,
    is_ladder_escape,
    new_ladder_stack,
)
from alphago.games.go.symmetry import index_images
from alphago.games.go.tactics import (
    capture_size,
    chain_size_after,
    defences,
    liberties_after,
    two_liberties,
)

BUCKETS = 8  # The planes of a feature that counts. The last takes all the larger counts too.
NONE = -1  # As a count: no plane is set.


class Point(NamedTuple):
    """A point of the board, with the facts about it that are too slow to work out twice."""

    board: Board
    point: int
    is_stone: bool
    is_legal: bool
    liberties_after: int  # Of a stone played here, up to BUCKETS; 0 if that is illegal.
    captures_ladder: bool
    escapes_ladder: bool


class PlaneFeature(NamedTuple):
    """A row of Table 2. `value` is compiled as a kernel, and gives True, False or a count."""

    name: str
    value: Callable[[Point], int]
    counts_from: int | None = None  # With this, it has BUCKETS planes instead of one.
    for_policy: bool = True

    @property
    def plane_names(self) -> list[str]:
        if self.counts_from is None:
            return [self.name]
        names = [f"{self.name}_{self.counts_from + bucket}" for bucket in range(BUCKETS)]
        return [*names[:-1], f"{names[-1]}+"]


def _turns_since(at: Point) -> int:
    return at.board.move_number - at.board.placed[at.point] if at.is_stone else NONE


def _liberties(at: Point) -> int:
    return liberties_at(at.board, at.point) if at.is_stone else NONE


def _capture_size(at: Point) -> int:
    return capture_size(at.board, at.point) if at.is_legal else NONE


def _self_atari_size(at: Point) -> int:
    return chain_size_after(at.board, at.point) if at.liberties_after == 1 else NONE


def _is_sensible(at: Point) -> bool:
    return at.is_legal and not is_eye(at.board, at.point, at.board.to_move)


FEATURES = (
    PlaneFeature("own_stones", lambda at: at.board.colour[at.point] == at.board.to_move),
    PlaneFeature("opponent_stones", lambda at: at.board.colour[at.point] == -at.board.to_move),
    PlaneFeature("empty", lambda at: not at.is_stone),
    PlaneFeature("ones", lambda at: True),
    PlaneFeature("turns_since", _turns_since, counts_from=0),
    PlaneFeature("liberties", _liberties, counts_from=1),
    PlaneFeature("capture_size", _capture_size, counts_from=0),
    PlaneFeature("self_atari_size", _self_atari_size, counts_from=1),
    PlaneFeature("liberties_after_move", lambda at: at.liberties_after, counts_from=1),
    PlaneFeature("ladder_capture", lambda at: at.captures_ladder),
    PlaneFeature("ladder_escape", lambda at: at.escapes_ladder),
    PlaneFeature("sensibleness", _is_sensible),
    PlaneFeature("zeros", lambda at: False),
    PlaneFeature("black_to_move", lambda at: at.board.to_move == BLACK, for_policy=False),
)

PLANE_NAMES = tuple(name for feature in FEATURES for name in feature.plane_names)
PLANES = len(PLANE_NAMES)
#: The number of each feature's first plane.
FIRST_PLANE = {feature.name: PLANE_NAMES.index(feature.plane_names[0]) for feature in FEATURES}

Marker = Callable[[Point, Array], None]


def _marking_also(mark_earlier: Marker, feature: PlaneFeature) -> Marker:
    """A kernel cannot loop over functions, so the table is folded into one, a row at a time."""
    value_at, first = inline(feature.value), FIRST_PLANE[feature.name]
    least = 1 if feature.counts_from is None else feature.counts_from
    last_bucket = len(feature.plane_names) - 1

    @inline
    def mark(at: Point, planes: Array) -> None:
        mark_earlier(at, planes)
        bucket = value_at(at) - least
        if last_bucket == 0:  # Stored either way, since a branch here cannot be predicted.
            planes[first] = bucket >= 0
        elif bucket >= 0:
            planes[first + min(bucket, last_bucket)] = 1

    return mark


_mark_nothing: Marker = inline(lambda at, planes: None)
_mark_planes = functools.reduce(_marking_also, FEATURES, _mark_nothing)


class Workspace(NamedTuple):
    """What one thread needs to compute planes."""

    ladder_stack: Array
    tries: Array
    ladder_moves: Array  # For each point, the sum of _CAPTURES and _ESCAPES as they apply.


_CAPTURES, _ESCAPES = 1, 2
_local = threading.local()


def new_workspace() -> Workspace:
    return Workspace(new_ladder_stack(), np.zeros(MAX_DEFENCES, np.int16), np.zeros(GRID, np.int8))


def own_workspace() -> Workspace:
    """The calling thread's."""
    if not hasattr(_local, "workspace"):
        _local.workspace = new_workspace()
    return _local.workspace


@kernel
def _read_ladders(board: Board, chain: int, work: Workspace) -> None:
    if board.colour[chain] != board.to_move and board.liberties[chain] == 2:
        for point in two_liberties(board, chain):
            if is_legal(board, point) and is_ladder_capture(board, point, chain, work.ladder_stack):
                work.ladder_moves[point] |= _CAPTURES
    elif board.colour[chain] == board.to_move and board.liberties[chain] == 1:
        for i in range(defences(board, chain, work.tries, 0)):
            point = work.tries[i]
            if is_legal(board, point) and is_ladder_escape(board, point, chain, work.ladder_stack):
                work.ladder_moves[point] |= _ESCAPES


@kernel
def encode(board: Board, image: Array, work: Workspace, out: Array) -> None:
    """Fill `out[image[index], plane]`, where `image` is a row of `index_images`."""
    for point in range(GRID):
        work.ladder_moves[point] = 0
    for index in range(len(out)):
        for plane in range(PLANES):
            out[index, plane] = 0
    for index in range(len(out)):
        point = POINT_OF[board.size, index]
        if board.chain[point] == point and board.liberties[point] <= 2:
            _read_ladders(board, point, work)
    for index in range(len(out)):
        point = POINT_OF[board.size, index]
        planes, ladder = out[image[index]], work.ladder_moves[point]
        # Three calls, so that the compiler drops from each the rows that cannot apply.
        if board.colour[point] != EMPTY:
            _mark_planes(Point(board, point, True, False, 0, False, False), planes)
        elif not is_legal(board, point):
            _mark_planes(Point(board, point, False, False, 0, False, False), planes)
        else:
            liberties = liberties_after(board, point, BUCKETS)
            captures, escapes = ladder & _CAPTURES > 0, ladder & _ESCAPES > 0
            _mark_planes(Point(board, point, False, True, liberties, captures, escapes), planes)


@kernel
def _encode_all(boards: Array, images: Array, turns: Array, work: Workspace, out: Array) -> None:
    for i in range(len(boards)):
        encode(boards[i], images[turns[i]], work, out[i])


def input_planes(boards: Array, symmetries: Array | int = 0) -> Array:
    """uint8 [board, row, column, plane] for boards of one size, each under its symmetry."""
    size = int(boards["size"][0])
    out = np.empty((len(boards), size * size, PLANES), np.uint8)
    turns = np.zeros(len(boards), np.int64) + symmetries
    _encode_all(boards, index_images(size), turns, own_workspace(), out)
    return out.reshape(len(boards), size, size, PLANES)


def legal_moves(planes: Array) -> Array:
    """bool [board, index]. Every legal point has some capture size, if only zero."""
    first = FIRST_PLANE["capture_size"]
    buckets = np.ascontiguousarray(planes[..., first : first + BUCKETS])
    return buckets.view(np.uint64).reshape(len(planes), -1) != 0


def sensible_moves(planes: Array) -> Array:
    """bool [board, index]."""
    return planes[..., FIRST_PLANE["sensibleness"]].reshape(len(planes), -1) != 0
