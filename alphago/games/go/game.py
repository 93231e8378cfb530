"""A game in progress: a board, its history, komi and superko."""

import copy
from collections.abc import Collection, Iterable
from typing import Self

import numpy as np

from alphago.core.arrays import Array
from alphago.games.go.board import (
    BOARD,
    FAULT_NAMES,
    LEGAL,
    fault,
    give_turn,
    mark_sensible,
    new_board,
    play,
    repeats,
    replay,
)
from alphago.games.go.coords import (
    BLACK,
    COLUMN_LETTERS,
    EMPTY,
    GRID,
    PASS,
    WHITE,
    colour_of,
    point_at,
)

KOMI = 7.5


class IllegalMove(ValueError):
    pass


def move_limit(size: int) -> int:
    """Games and rollouts that have not ended by now are scored as they stand."""
    return 3 * size * size


class GoGame:
    """`setup` and `moves` hold moves, `colour * point`. White starts after a handicap."""

    def __init__(self, size: int, komi: float = KOMI, setup: Iterable[int] = ()) -> None:
        self.size = size
        self.komi = komi
        self.setup = tuple(int(stone) for stone in setup)
        self.moves: list[int] = []
        self.board = new_board(size)
        if replay(self.board, size, np.array(self.setup, np.int16), len(self.setup))[1] != LEGAL:
            raise IllegalMove("the setup stones overlap or have no liberties")
        if self.handicap:
            give_turn(self.board, WHITE)
        self._hashes = [self.board["hash"]]

    @property
    def to_move(self) -> int:
        return int(self.board["to_move"])

    @to_move.setter
    def to_move(self, colour: int) -> None:
        give_turn(self.board, colour)

    @property
    def handicap(self) -> int:
        return len(self.setup) if len(self.setup) > 1 and min(self.setup) > 0 else 0

    @property
    def is_over(self) -> bool:
        return bool(self.board["passes"] >= 2)

    def play(self, point: int, colour: int | None = None) -> None:
        """Raises IllegalMove and changes nothing, or plays. Superko is left to the players."""
        board = self.board.copy()
        colour = colour or self.to_move
        give_turn(board, colour)
        if (why := fault(board, int(point))) != LEGAL:
            raise IllegalMove(FAULT_NAMES[why])
        play(board, int(point))
        self.board = board
        self.moves.append(colour * int(point))
        self._hashes.append(board["hash"])

    def after(self, moves: Iterable[int]) -> Self:
        """A new game with the same start, and these moves instead."""
        game = type(self)(self.size, self.komi, self.setup)
        for move in moves:
            game.play(abs(move), colour_of(move))
        return game

    def turned_to(self, colour: int) -> Self:
        """A copy with this colour to move."""
        game = copy.copy(self)
        game.board, game.moves, game._hashes = self.board.copy(), [*self.moves], [*self._hashes]
        game.to_move = colour
        return game

    def continues(self, earlier: "GoGame") -> bool:
        """Is this the same game, at the same move or a later one?"""
        same_terms = (self.setup, self.komi) == (earlier.setup, earlier.komi)
        return same_terms and self.moves[: len(earlier.moves)] == earlier.moves

    def points_since(self, earlier: "GoGame") -> list[int] | None:
        """What was played since then; None unless this continues it, with the players in turn."""
        moves = self.moves[len(earlier.moves) :]
        colours = [*map(colour_of, moves), self.to_move]
        in_turn = colours == [earlier.to_move * (-1) ** ply for ply in range(len(colours))]
        return [abs(move) for move in moves] if in_turn and self.continues(earlier) else None

    def choices(self, only: Collection[int] | None = None) -> list[int]:
        """The sensible points and the pass; or else just these, unless there are none."""
        return [*self.sensible_points(), PASS] if only is None else list(only) or [PASS]

    def repeats(self, point: int) -> bool:
        """Would this legal move repeat a whole-board position?"""
        return point != PASS and repeats(self.board, point, np.array(self._hashes))

    def sensible_points(self) -> list[int]:
        """Where a player may move: legal, not an own eye, and no repetition."""
        marks = np.zeros(GRID, bool)
        mark_sensible(self.board, np.array(self._hashes), marks)
        return np.flatnonzero(marks).tolist()

    def stones(self, colour: int) -> list[int]:
        return np.flatnonzero(self.board["colour"] == colour).tolist()

    def move_array(self) -> Array:
        """The setup stones, then the moves."""
        return np.array([*self.setup, *self.moves], np.int16)

    def __str__(self) -> str:
        symbols = {BLACK: "X", WHITE: "O", EMPTY: "."}
        lines = ["   " + " ".join(COLUMN_LETTERS[: self.size])]
        for row in range(self.size):
            colours = self.board["colour"][point_at(row, 0) : point_at(row, self.size)]
            lines.append(f"{self.size - row:2} " + " ".join(symbols[c] for c in colours))
        return "\n".join(lines)


def boards_of(*games: GoGame) -> Array:
    """The games' positions, as the array that planes and policies take."""
    boards = np.zeros(len(games), BOARD)
    for i, game in enumerate(games):
        boards[i] = game.board
    return boards


def most_fixed_handicap(size: int) -> int:
    return 0 if size < 7 else 9 if size % 2 and size > 7 else 4


def handicap_points(size: int, stones: int) -> list[int]:
    """GTP's fixed placement. Raises ValueError if the board has none for that many stones."""
    if not 2 <= stones <= most_fixed_handicap(size):
        raise ValueError(f"a {size}x{size} board has no fixed handicap of {stones}")
    near = 3 if size >= 13 else 2
    middle, far = size // 2, size - 1 - near
    places = [(far, near), (near, far), (near, near), (far, far)]
    places += [(middle, near), (middle, far), (far, middle), (near, middle)]
    if stones >= 5 and stones % 2:
        places[stones - 1 :] = [(middle, middle)]
    return [point_at(row, column) for row, column in places[:stones]]
