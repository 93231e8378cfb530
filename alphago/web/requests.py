"""What the page may send. It holds the game, and sends it with every request."""

from typing import Annotated, Literal

from pydantic import Field

from alphago.core.errors import InputError
from alphago.core.settings import Settings
from alphago.games.go.coords import (
    COLOUR_LETTER,
    EMPTY,
    MAX_AREA,
    colour_of,
    from_vertex,
    to_vertex,
)
from alphago.games.go.features.planes import PLANES
from alphago.games.go.game import Edit, GoGame
from alphago.games.go.rules import PAPER, Rules
from alphago.views.analyst import ViewName

MAX_MOVES = 1500

_LETTERS = {**COLOUR_LETTER, EMPTY: "E"}
_COLOURS = {letter: colour for colour, letter in _LETTERS.items()}

Text = Annotated[str, Field(max_length=300)]
Vertex = Annotated[str, Field(max_length=4)]
_PLACE = r"[A-Za-z]\d{1,2}"
_TURN = rf"^[BW] \w{{2,4}}(, [BWE] {_PLACE})*(, PL [BW])?$"
Stones = Annotated[
    list[Annotated[str, Field(pattern=rf"^[BW] {_PLACE}$")]], Field(max_length=MAX_AREA)
]
Turns = Annotated[
    list[Annotated[str, Field(pattern=_TURN, max_length=8 * MAX_AREA)]], Field(max_length=MAX_MOVES)
]
Komi = Annotated[float, Field(ge=-400, le=400)]


def move_text(move: int, size: int) -> str:
    """Such as "B D4"."""
    return f"{COLOUR_LETTER[colour_of(move)]} {to_vertex(abs(move), size)}"


def turn_text(game: GoGame, number: int) -> str:
    """The move with this number, from 1, and any edit after it: "W C7, B G3, E A1, PL B"."""
    edit = game.edits.get(number, Edit({}))
    parts = [move_text(game.moves[number - 1], game.size)]
    parts += [f"{_LETTERS[c]} {to_vertex(point, game.size)}" for point, c in edit.points.items()]
    parts += [f"PL {_LETTERS[edit.to_move]}"] if edit.to_move else []
    return ", ".join(parts)


def _move(text: str, size: int) -> int:
    return _COLOURS[text[0]] * from_vertex(text[2:], size)


def _edit(parts: list[str], size: int) -> Edit:
    pairs = [part.split() for part in parts]
    points = {from_vertex(place, size): _COLOURS[kind] for kind, place in pairs if kind != "PL"}
    return Edit(points, next((_COLOURS[who] for kind, who in pairs if kind == "PL"), None))


class NewGame(Settings):
    model: Text
    komi: Komi
    handicap: int
    rules: Rules = PAPER


class Position(Settings):
    model: Text
    komi: Komi
    rules: Rules = PAPER
    setup: Stones
    handicap: Annotated[int, Field(ge=0, le=MAX_AREA)] = 0
    first: Literal["B", "W"] = "B"
    moves: Turns
    cursor: Annotated[int, Field(ge=0)]  # How many of the moves are on the board.

    def game(self, size: int, moves: int | None = None) -> GoGame:
        """After that many moves, by default at the cursor."""
        count = self.cursor if moves is None else moves
        turns = [text.split(", ") for text in self.moves]
        try:
            setup = [_move(text, size) for text in self.setup]
            played = [_move(turn[0], size) for turn in turns]
            edits = {n: _edit(turn[1:], size) for n, turn in enumerate(turns, 1) if turn[1:]}
            first = _COLOURS[self.first]
            start = GoGame(size, self.komi, setup, self.rules, self.handicap, first)
            game = start.after(played[:count], edits)
        except ValueError as fault:
            raise InputError(f"not a possible game: {fault}") from None
        if count < len(played):
            game.to_move = colour_of(played[count])
        return game

    def upcoming(self, size: int) -> int | None:
        """The point of the move after the cursor. Call `game` first, which checks it."""
        later = self.moves[self.cursor :]
        return abs(_move(later[0].partition(",")[0], size)) if later else None


class AboutGame(Settings):
    game: Position


class Play(AboutGame):
    vertex: Vertex


class Save(AboutGame):
    black: Text
    white: Text
    result: Text
    comments: dict[int, str] = Field(default_factory=dict)


class FromTab(AboutGame):
    tab: Annotated[str, Field(max_length=64)]


class Reply(FromTab):
    level: Text


class Score(FromTab):
    toggled: Annotated[list[Vertex], Field(max_length=400)]  # Stones whose status the user flipped.


class Look(FromTab):
    view: ViewName
    plane: Annotated[int, Field(ge=0, lt=PLANES)] = 0
    mixing: Annotated[float, Field(ge=0, le=1)] | None = None
