"""What the page may send. It holds the game, and sends it with every request."""

from typing import Annotated

from pydantic import Field

from alphago.core.errors import InputError
from alphago.core.settings import Settings
from alphago.games.go.coords import BLACK, COLOUR_LETTER, WHITE, colour_of, from_vertex, to_vertex
from alphago.games.go.features.planes import PLANES
from alphago.games.go.game import GoGame
from alphago.views.analyst import ViewName

MAX_MOVES = 1500

Text = Annotated[str, Field(max_length=300)]
Vertex = Annotated[str, Field(max_length=4)]
Moves = Annotated[
    list[Annotated[str, Field(pattern=r"^[BW] \w{2,4}$")]], Field(max_length=MAX_MOVES)
]
Komi = Annotated[float, Field(ge=-400, le=400)]


def move_text(move: int, size: int) -> str:
    """Such as "B D4"."""
    return f"{COLOUR_LETTER[colour_of(move)]} {to_vertex(abs(move), size)}"


class NewGame(Settings):
    model: Text
    komi: Komi
    handicap: int


class Position(Settings):
    model: Text
    komi: Komi
    setup: Moves
    moves: Moves
    cursor: Annotated[int, Field(ge=0)]  # How many of the moves are on the board.

    def game(self, size: int, moves: int | None = None) -> GoGame:
        """After that many moves, by default at the cursor."""
        count = self.cursor if moves is None else moves
        try:
            setup, played = (
                [(BLACK if t[0] == "B" else WHITE) * from_vertex(t[2:], size) for t in texts]
                for texts in (self.setup, self.moves)
            )
            if any(text[2:].lower() == "pass" for text in self.setup):
                raise ValueError("a setup stone cannot be a pass")
            game = GoGame(size, self.komi, setup).after(played[:count])
        except ValueError as fault:
            raise InputError(f"not a possible game: {fault}") from None
        if count < len(played):
            game.to_move = colour_of(played[count])
        return game

    def upcoming(self, size: int) -> int | None:
        """The point of the move after the cursor. Call `game` first, which checks it."""
        later = self.moves[self.cursor :]
        return from_vertex(later[0][2:], size) if later else None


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
