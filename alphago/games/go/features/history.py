"""AlphaGo Zero's 17 planes: each colour's stones on the last eight boards, and who is to move."""

from typing import Any

import numpy as np

from alphago.core.arrays import Array
from alphago.core.jit import inline, kernel
from alphago.games.go.board import BOARD, give_turn, play, replay
from alphago.games.go.coords import BLACK, MAX_AREA, POINT_OF, WHITE
from alphago.games.go.game import GoGame
from alphago.games.go.records.store import Positions

BOARDS = 8
HISTORY_PLANES = (
    *(f"{side}_stones_{age}_ago" for age in range(BOARDS) for side in ("own", "opponent")),
    "black_to_move",
)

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
def encode_history(history: History, out: Array) -> None:
    """Fill `out[index, plane]`."""
    black = history.board.to_move == BLACK
    for index in range(len(out)):
        planes = out[index]
        own = history.black[index] if black else history.white[index]
        other = history.white[index] if black else history.black[index]
        for age in range(BOARDS):
            planes[2 * age], planes[2 * age + 1] = own >> age & 1, other >> age & 1
        planes[2 * BOARDS] = black


def histories_of(*games: GoGame) -> Array:
    """An array of HISTORY, with the present position of each game."""
    histories = np.zeros(len(games), HISTORY)
    for history, game in zip(histories, games, strict=True):
        recall(history, game.size, *game.replayable(), game.to_move)
        history["board"] = game.board  # It has the price of stones, too.
    return histories


@kernel
def _recall_all(
    histories: Array, size: int, moves: Array, starts: Array, setups: Array, ends: Array
) -> None:
    for i in range(len(histories)):
        recall(histories[i], size, moves[starts[i] : ends[i]], setups[i], np.sign(moves[ends[i]]))


def histories_at(positions: Positions) -> Array:
    """An array of HISTORY, with these positions of recorded games."""
    games, numbers = positions.games, positions.game_numbers
    histories, setups = np.zeros(len(positions), HISTORY), games.table["setup"][numbers]
    _recall_all(
        histories, games.size, games.moves, positions.starts[numbers], setups, positions.offsets
    )
    return histories
