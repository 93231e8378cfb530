"""What `zero/` needs to know about a game, and all that it does know.

An action is a number below `actions`, and a cell is `row * columns + column`. The methods work on
many positions at once, so that a game can be one kernel. `PythonGame` is the easy way to write one.
"""

from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from alphago.core.arrays import Array

States = Any  #: The positions of some games in progress, in a form of the game's own choosing.
_NO_ODDS = np.zeros((0, 0))


class Symmetries(NamedTuple):
    """Where each symmetry puts each cell and each action. The first changes nothing."""

    cells: Array
    actions: Array

    @classmethod
    def none(cls, cells: int, actions: int) -> "Symmetries":
        return cls(np.arange(cells, dtype=np.int16)[None], np.arange(actions, dtype=np.int16)[None])


def turned(array: Array, images: Array) -> Array:
    """Move `array[example, i]` to `[example, images[example, i]]`. One row of images serves all."""
    result = np.empty_like(array)
    result[np.arange(len(array))[:, None], images] = array
    return result


def turned_planes(planes: Array, cells: Array) -> Array:
    """`turned`, for planes [example, row, column, plane]."""
    return turned(planes.reshape(len(planes), -1, planes.shape[-1]), cells).reshape(planes.shape)


class Paths(NamedTuple):
    """Lines of play. Path i starts in the state of `games[i]`, and is `actions[i, :lengths[i]]`."""

    games: Array
    lengths: Array
    actions: Array  # int16

    @classmethod
    def empty(cls, games: int, room: int = 0) -> "Paths":
        """A path of no moves for each of so many games, with room for that many moves."""
        return cls(np.arange(games), np.zeros(games, np.int64), np.zeros((games, room), np.int16))


class Leaves(NamedTuple):
    """The positions at the ends of some paths, as the player to move sees them."""

    planes: Array  # uint8 [leaf, row, column, plane]; see `Game.plane_units`.
    legal: Array  # int16 [leaf, max_legal]: the legal actions, up to `counts`, and then zeros.
    counts: Array  # Zero where the game is over.
    rewards: Array  # From -1 to 1, where the game is over.
    #: [leaf, max_legal]: each legal action's probability where chance moves next, and zeros where a
    #: player does. A game without chance has no rows.
    odds: Array = _NO_ODDS

    @classmethod
    def empty(cls, count: int, game: "Game", chance: bool = False) -> "Leaves":
        """So many finished games, all drawn, for `step` to fill in."""
        planes = np.zeros((count, *game.shape), np.uint8)
        legal = np.zeros((count, game.max_legal), np.int16)
        odds = np.zeros(legal.shape) if chance else _NO_ODDS
        return cls(planes, legal, np.zeros(count, np.int64), np.zeros(count), odds)

    def taken(self, rows: Array | slice) -> "Leaves":
        return Leaves(*(array[rows] if len(array) else array for array in self))

    def allowed(self, actions: int) -> Array:
        """bool [leaf, action]: is it legal?"""
        allowed = np.zeros((len(self.counts), actions), bool)
        leaves, places = np.nonzero(np.arange(self.legal.shape[1]) < self.counts[:, None])
        allowed[leaves, self.legal[leaves, places]] = True
        return allowed


class Game(Protocol):
    """A game of perfect information, in which the players move in turn.

    With a single player, chance may make one move after each of theirs. In `step` that is an
    action like any other, and `play` makes both moves.
    """

    shape: tuple[int, int, int]  # Rows, columns and planes.
    plane_names: tuple[str, ...]
    #: What a count of one is worth to the network in each plane; None if all hold only 0 and 1.
    plane_units: Array | None
    actions: int
    move_planes: int  # If an action is `cell * move_planes + plane`; otherwise 0.
    max_legal: int  # In any one position.
    max_moves: int  # A game that lasts so long is stopped.
    discount: int  # Turns a value into one for whoever moved before: -1 with two players, or 1.
    symmetries: Symmetries

    def start(self, count: int) -> States:
        """So many new games."""

    def step(self, states: States, paths: Paths) -> Leaves:
        """Look ahead, changing nothing. It may overlook a rule that depends on the whole past."""

    def legal(self, states: States, games: Array) -> Array:
        """bool [game, action], by all the rules."""

    def play(self, states: States, games: Array, actions: Array) -> Array:
        """Make a move in each of these games. Returns whether each is now over."""

    def outcomes(self, states: States) -> Array:
        """z for the first player in every game, whether it is over or was stopped."""

    def owners(self, states: States, paths: Paths) -> Array:
        """[path, cell]: 1 where the first player owns the cell at the path's end, and -1 where the
        other does. Only `network.ownership` needs it."""


@runtime_checkable
class FindsWins(Protocol):
    """A game that can tell a winning move much faster than `step` can describe its result."""

    def wins(self, states: States, games: Array, actions: Array) -> Array:
        """For each of these games and its legal action: does that end the game with a win?"""
