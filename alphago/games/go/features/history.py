"""AlphaGo Zero's 17 planes: each colour's stones on the last eight boards, and who is to move."""

from typing import Any

import numpy as np

from alphago.core.arrays import Array
from alphago.core.jit import inline, kernel
from alphago.games.go.board import BOARD, give_turn, play, replay
from alphago.games.go.coords import BLACK, MAX_AREA, POINT_OF, WHITE
from alphago.games.go.features.planes import Workspace, encode, own_workspace
from alphago.games.go.symmetry import index_images

BOARDS, HISTORY_PLANES = 8, 17

History = Any  #: One record of HISTORY.
#: A board with its past. Bit k of `black[index]` says that Black had a stone there k moves ago.
HISTORY = np.dtype(
    [("board", BOARD), ("black", "u1", MAX_AREA), ("white", "u1", MAX_AREA)], align=True
)


@inline
def _remember(history: History) -> None:
    for index in range(history.board.size**2):
        colour = history.board.colour[POINT_OF[history.board.size, index]]
        history.black[index] = history.black[index] << 1 | (colour == BLACK)
        history.white[index] = history.white[index] << 1 | (colour == WHITE)


@kernel
def advance(history: History, point: int) -> None:
    """`play`, for a board with its past."""
    play(history.board, point)
    _remember(history)


@kernel
def recall(history: History, size: int, moves: Array, setup: int, to_move: int) -> None:
    """Fill a zeroed record from a game's setup stones and moves. Before those, boards are empty."""
    oldest = max(len(moves) - BOARDS + 1, setup)
    replay(history.board, size, moves[:oldest], setup)
    _remember(history)
    for move in moves[oldest:]:
        give_turn(history.board, BLACK if move > 0 else WHITE)
        advance(history, abs(move))
    give_turn(history.board, to_move)


@kernel
def encode_history(history: History, image: Array, work: Workspace, out: Array) -> None:
    """Like `encode`. The width of `out` chooses between the 17 planes and the handmade 49."""
    if out.shape[1] != HISTORY_PLANES:
        encode(history.board, image, work, out)
        return
    black = history.board.to_move == BLACK
    for index in range(len(out)):
        planes = out[image[index]]
        own = history.black[index] if black else history.white[index]
        other = history.white[index] if black else history.black[index]
        for age in range(BOARDS):
            planes[2 * age], planes[2 * age + 1] = own >> age & 1, other >> age & 1
        planes[2 * BOARDS] = black


@kernel
def _encode_all(histories: Array, images: Array, turns: Array, work: Workspace, out: Array) -> None:
    for i in range(len(histories)):
        encode_history(histories[i], images[turns[i]], work, out[i])


def history_planes(histories: Array, planes: int, symmetries: Array | int = 0) -> Array:
    """uint8 [position, row, column, plane], each position under its symmetry."""
    size = int(histories["board"]["size"][0])
    out = np.empty((len(histories), size * size, planes), np.uint8)
    turns = np.zeros(len(histories), np.int64) + symmetries
    _encode_all(histories, index_images(size), turns, own_workspace(), out)
    return out.reshape(len(histories), size, size, planes)
