"""A position of Go, with the game that led to it."""

import numbers
from pathlib import Path
from typing import Any, Literal, Self

from alphago.api.checks import finite_array, whole_number
from alphago.api.pictures import Picture, picture_of
from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.games.go.coords import (
    BLACK,
    EMPTY,
    MAX_SIZE,
    MIN_SIZE,
    PASS,
    board_points,
    from_vertex,
    point_at,
    row_and_column,
    to_vertex,
)
from alphago.games.go.counting import count
from alphago.games.go.features.planes import PLANE_NAMES, input_planes
from alphago.games.go.game import KOMI, GoGame, IllegalMove, boards_of, handicap_points
from alphago.games.go.records.sgf import read_game
from alphago.games.go.records.writing import write_game
from alphago.games.go.rules import PAPER, split_rules


class Position:
    """It never changes. A move is a vertex such as "Q16", or "pass". Arrays start at the top."""

    #: The names of the `planes`, in order.
    PLANES = PLANE_NAMES
    _game: GoGame

    def __init__(
        self, size: int = 19, komi: float = KOMI, *, rules: str = "paper", handicap: int = 0
    ) -> None:
        """The start of a game."""
        size = whole_number("size", size, MIN_SIZE, MAX_SIZE)
        if not isinstance(komi, numbers.Real) or not -400 <= float(komi) <= 400:
            raise InputError(f"komi = {komi!r}: must be a number from -400 to 400")
        given = whole_number("handicap", handicap, 0, 9)
        try:
            stones = handicap_points(size, given) if given else []
        except ValueError as fault:
            raise InputError(f"handicap: {fault}") from None
        chosen = split_rules({"rules": rules})[0] or PAPER
        self._game = GoGame.with_handicap(size, float(komi), stones, chosen)

    @classmethod
    def _of(cls, game: GoGame) -> Self:
        position = cls.__new__(cls)
        position._game = game
        return position

    @classmethod
    def from_sgf(cls, file: str | Path, move: int | None = None) -> Self:
        """A record's position before the move with this number, from 1; by default, its last."""
        record = read_game(Path(file))
        if move is not None:
            move = whole_number(f"{file}: move", move, 1, len(record.played) + 1) - 1
        return cls._of(record.game(move))

    @property
    def size(self) -> int:
        return self._game.size

    @property
    def komi(self) -> float:
        return self._game.komi

    @property
    def to_move(self) -> Literal["B", "W"]:
        return "B" if self._game.to_move == BLACK else "W"

    @property
    def moves(self) -> list[str]:
        """Those that led here, without any setup stones."""
        return [to_vertex(abs(move), self.size) for move in self._game.moves]

    @property
    def is_over(self) -> bool:
        """Have both players just passed?"""
        return self._game.is_over

    @property
    def board(self) -> Array:
        """int8 (size, size): 1 for a Black stone, -1 for a White one, and otherwise 0."""
        return self._game.board["colour"][board_points(self.size)].reshape(self.size, self.size)

    def play(self, vertex: str) -> Self:
        """The position after the player to move has played there."""
        game = self._game.turned_to(self._game.to_move)
        try:
            game.play_strictly(self._point(vertex))
        except IllegalMove as fault:
            raise InputError(f"{vertex} is illegal: it is {fault}") from None
        return self._of(game)

    def legal_moves(self) -> list[str]:
        """The vertices where a stone may be played. A pass is always legal, and is not listed."""
        sensible = set(self.sensible_moves())  # These need no trial.
        empty = (to_vertex(point, self.size) for point in self._game.stones(EMPTY))
        return [vertex for vertex in empty if vertex in sensible or self._allows(vertex)]

    def _allows(self, vertex: str) -> bool:
        try:
            self.play(vertex)
        except InputError:
            return False
        return True

    def sensible_moves(self) -> list[str]:
        """The legal moves that policies and searches consider: all but those in one's own eyes."""
        return [to_vertex(point, self.size) for point in self._game.sensible_points()]

    def history(self) -> list[Self]:
        """The position before each of `moves`, and then this one."""
        return [self._of(game) for game in self._game.history()]

    def score(self) -> float:
        """Black's lead after komi, if every stone on the board is alive."""
        return float(count(self._game).lead)

    def planes(self) -> Array:
        """uint8 (size, size, 49): the networks' input, from the side of the player to move."""
        return input_planes(boards_of(self._game))[0]

    def index(self, vertex: str) -> tuple[int, int]:
        """A vertex's row and column in an array."""
        if (point := self._point(vertex)) == PASS:
            raise InputError("a pass has no place on the board")
        return row_and_column(point)

    def vertex(self, row: int, column: int) -> str:
        """The name of that place in an array."""
        row = whole_number("row", row, 0, self.size - 1)
        column = whole_number("column", column, 0, self.size - 1)
        return to_vertex(point_at(row, column), self.size)

    def _point(self, vertex: str) -> int:
        try:
            return from_vertex(vertex if isinstance(vertex, str) else repr(vertex), self.size)
        except ValueError as fault:
            raise InputError(str(fault)) from None

    def draw(self, shares: Any = None) -> Picture:
        """The board, with any (size, size) array of numbers from 0 to 1 over it in per cent."""
        if shares is not None:
            shares = finite_array("shares", shares, (self.size, self.size))
        return picture_of(self._game, shares)

    def to_sgf(self) -> str:
        """The game so far."""
        return write_game(self._game).decode()

    def _identity(self) -> tuple[Any, ...]:
        game = self._game
        return (
            game.size,
            game.full_komi,
            game.rules,
            game.setup,
            *game.moves,
            game.to_move,
            int(game.board["hash"]),
        )

    def __eq__(self, other: object) -> bool:
        """The same moves on the same terms. Their order counts, since the planes show it."""
        return isinstance(other, Position) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __str__(self) -> str:
        return str(self._game)

    def __repr__(self) -> str:
        board = f"{self.size}x{self.size}"
        return f"<Position on {board} after {len(self._game.moves)} moves, {self.to_move} to move>"

    def _repr_svg_(self) -> str:
        return self.draw()
