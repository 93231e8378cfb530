"""The networks' input planes (Extended Data Table 2), seen from the player to move."""

import threading
from typing import NamedTuple

import numpy as np

from alphago.core.arrays import Array
from alphago.core.jit import inline, kernel
from alphago.games.go.board import Board, is_eye, is_legal, liberties_at
from alphago.games.go.coords import BLACK, EMPTY, INDEX_OF, POINT_OF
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

# The first plane of each feature.
OWN, OPPONENT, VACANT, ONES = 0, 1, 2, 3
TURNS_SINCE = 4
LIBERTIES = 12
CAPTURE_SIZE = 20
SELF_ATARI_SIZE = 28
LIBERTIES_AFTER_MOVE = 36
LADDER_CAPTURE, LADDER_ESCAPE, SENSIBLENESS, ZEROS = 44, 45, 46, 47
COLOUR = 48  # For the value network only.

PLANES = 49
BUCKETS = 8


def _counted(feature: str, least: int) -> list[str]:
    return [f"{feature} {least + n}{'+' * (n == BUCKETS - 1)}" for n in range(BUCKETS)]


PLANE_NAMES = (
    *("own stones", "opponent's stones", "empty", "ones"),
    *_counted("turns since", 0),
    *_counted("liberties", 1),
    *_counted("capture size", 0),
    *_counted("self-atari size", 1),
    *_counted("liberties after move", 1),
    *("ladder capture", "ladder escape", "sensibleness", "zeros", "Black to move"),
)


class Workspace(NamedTuple):
    """What one thread needs to compute planes."""

    ladder_stack: Array
    tries: Array


_local = threading.local()


def new_workspace() -> Workspace:
    return Workspace(new_ladder_stack(), np.zeros(MAX_DEFENCES, np.int16))


def own_workspace() -> Workspace:
    if not hasattr(_local, "workspace"):
        _local.workspace = new_workspace()
    return _local.workspace


@inline
def _bucket(first_plane: int, count: int) -> int:
    return first_plane + min(count, BUCKETS - 1)


@inline
def _mark_stone(board: Board, point: int, planes: Array) -> None:
    planes[OWN if board.colour[point] == board.to_move else OPPONENT] = 1
    planes[_bucket(TURNS_SINCE, board.move_number - board.placed[point])] = 1
    planes[_bucket(LIBERTIES, liberties_at(board, point) - 1)] = 1


@inline
def _mark_move(board: Board, point: int, planes: Array) -> None:
    liberties = liberties_after(board, point, BUCKETS)
    planes[_bucket(CAPTURE_SIZE, capture_size(board, point))] = 1
    planes[_bucket(LIBERTIES_AFTER_MOVE, liberties - 1)] = 1
    if liberties == 1:
        planes[_bucket(SELF_ATARI_SIZE, chain_size_after(board, point) - 1)] = 1
    planes[SENSIBLENESS] = not is_eye(board, point, board.to_move)


@kernel
def _mark_ladders(board: Board, chain: int, image: Array, work: Workspace, out: Array) -> None:
    if board.colour[chain] != board.to_move and board.liberties[chain] == 2:
        for point in two_liberties(board, chain):
            if is_legal(board, point) and is_ladder_capture(board, point, chain, work.ladder_stack):
                out[image[INDEX_OF[board.size, point]], LADDER_CAPTURE] = 1
    elif board.colour[chain] == board.to_move and board.liberties[chain] == 1:
        for i in range(defences(board, chain, work.tries, 0)):
            point = work.tries[i]
            if is_legal(board, point) and is_ladder_escape(board, point, chain, work.ladder_stack):
                out[image[INDEX_OF[board.size, point]], LADDER_ESCAPE] = 1


@kernel
def encode(board: Board, image: Array, work: Workspace, out: Array) -> None:
    """Fill `out[image[index], plane]`, where `image` is a row of `index_images`."""
    for index in range(len(out)):
        for plane in range(PLANES):
            out[index, plane] = 0
    for index in range(len(out)):
        point = POINT_OF[board.size, index]
        planes = out[image[index]]
        planes[ONES] = 1
        planes[COLOUR] = board.to_move == BLACK
        if board.colour[point] == EMPTY:
            planes[VACANT] = 1
            if is_legal(board, point):
                _mark_move(board, point, planes)
        else:
            _mark_stone(board, point, planes)
        if board.chain[point] == point and board.liberties[point] <= 2:
            _mark_ladders(board, point, image, work, out)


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
    buckets = np.ascontiguousarray(planes[..., CAPTURE_SIZE : CAPTURE_SIZE + BUCKETS])
    return buckets.view(np.uint64).reshape(len(planes), -1) != 0


def sensible_moves(planes: Array) -> Array:
    """bool [board, index]."""
    return planes[..., SENSIBLENESS].reshape(len(planes), -1) != 0
