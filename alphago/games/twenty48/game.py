"""2048 as a `Game`. It ends with the tile 2048, for a reward of 1, or with no move left, for 0.

Actions 0 to 3 are the player's directions. Chance follows each, with the action `4 + 2 * cell` for
a 2 on that cell, and the next for a 4.
"""

import numpy as np

from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.core.jit import brief, inline
from alphago.games.interface import Leaves, Paths, Symmetries
from alphago.games.twenty48.board import (
    CELLS,
    GOAL,
    ODDS_OF_FOUR,
    boards_of,
    is_won,
    slid,
    with_new_tile,
)

#: A game in progress. Its `seed` decides the tiles to come, and only `play` reads it.
STATE = np.dtype([("board", "i8"), ("seed", "u8")])
SHAPE = 4, 4, GOAL

_FIRST_TILE = 4  # The action.
_EXPONENTS = np.arange(1, GOAL + 1, dtype=np.uint8)


@inline
def _encode(board: int, planes: Array) -> None:
    for cell in range(CELLS):
        exponent = board >> 4 * cell & 15
        if 0 < exponent <= GOAL:
            planes[cell // 4, cell % 4, exponent - 1] = 1


@brief
def _encode_all(boards: Array, planes: Array) -> None:
    for i, board in enumerate(boards):
        _encode(board, planes[i])


def planes_of(boards: Array) -> Array:
    """uint8 [board, row, column, plane], with a plane for each tile from 2 to 2048."""
    planes = np.zeros((len(boards), *SHAPE), np.uint8)
    _encode_all(boards, planes)
    return planes


def boards_in(planes: Array) -> Array:
    """The reverse of `planes_of`."""
    return boards_of(planes.reshape(-1, CELLS, GOAL) @ _EXPONENTS)


@brief
def _slide_all(boards: Array, after: Array) -> None:
    for i, board in enumerate(boards):
        for direction in range(4):
            after[i, direction] = slid(board, direction)


def after_moves(boards: Array) -> tuple[Array, Array]:
    """[board, direction]: the board after the move, before the tile; and whether that is legal."""
    after = np.empty((len(boards), 4), np.int64)
    _slide_all(boards, after)
    return after, after != boards[:, None]


@brief
def _find_wins(boards: Array, won: Array) -> None:
    for i in range(len(boards)):
        won[i] = is_won(boards[i])


def are_won(boards: Array) -> Array:
    """Does each have the tile 2048?"""
    won = np.empty(len(boards), bool)
    _find_wins(boards, won)
    return won


@inline
def _list_moves(board: int, legal: Array) -> int:
    count = 0
    for direction in range(4):
        if slid(board, direction) != board:
            legal[count] = direction
            count += 1
    return count


@inline
def _list_tiles(board: int, legal: Array, odds: Array) -> int:
    count = 0
    for cell in range(CELLS):
        if not board >> 4 * cell & 15:
            legal[count], legal[count + 1] = _FIRST_TILE + 2 * cell, _FIRST_TILE + 2 * cell + 1
            count += 2
    for i in range(count):
        odds[i] = (ODDS_OF_FOUR if i % 2 else 1 - ODDS_OF_FOUR) / (count // 2)
    return count


@brief
def _step(states: Array, paths: Paths, leaves: Leaves) -> None:
    for leaf, game in enumerate(paths.games):
        board = states[game].board
        for action in paths.actions[leaf, : paths.lengths[leaf]]:
            tile = action - _FIRST_TILE
            board = slid(board, action) if tile < 0 else board | 1 << 4 * (tile // 2) + tile % 2
        if is_won(board):
            leaves.rewards[leaf] = 1
        elif paths.lengths[leaf] % 2:
            leaves.counts[leaf] = _list_tiles(board, leaves.legal[leaf], leaves.odds[leaf])
        else:
            leaves.counts[leaf] = _list_moves(board, leaves.legal[leaf])
            _encode(board, leaves.planes[leaf])


@brief
def _add_tiles(states: Array, games: Array) -> None:
    for game in games:
        states[game].board = with_new_tile(states[game].board, states[game])


class Twenty48:
    """Its states are an array of `STATE`."""

    shape, actions, max_legal = SHAPE, _FIRST_TILE + 2 * CELLS, 2 * CELLS
    plane_names = tuple(f"tile_{2**exponent}" for exponent in range(1, GOAL + 1))
    plane_units: Array | None = None
    move_planes, discount = 0, 1
    max_moves = 2**GOAL * CELLS // 4  # Each adds 2 or more, and sixteen 1024s would fill the board.
    symmetries = Symmetries.none(CELLS, actions)

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng

    def start(self, count: int) -> Array:
        """Each with two tiles."""
        states = np.zeros(count, STATE)
        states["seed"] = self._rng.integers(2**63, size=count)
        for _ in range(2):
            _add_tiles(states, np.arange(count))
        return states

    def step(self, states: Array, paths: Paths) -> Leaves:
        leaves = Leaves.empty(len(paths.games), self, chance=True)
        _step(states, paths, leaves)
        return leaves

    def legal(self, states: Array, games: Array) -> Array:
        return self.step(states[games], Paths.empty(len(games))).allowed(self.actions)

    def play(self, states: Array, games: Array, actions: Array) -> Array:
        """The player's move, and then the real tile."""
        after, _ = after_moves(states["board"][games])
        states["board"][games] = after[np.arange(len(games)), actions]
        _add_tiles(states, games)
        return self.step(states[games], Paths.empty(len(games))).counts == 0

    def outcomes(self, states: Array) -> Array:
        return are_won(states["board"].copy()).astype(float)

    def owners(self, states: Array, paths: Paths) -> Array:
        raise InputError("network.ownership: nobody owns the cells in 2048")
