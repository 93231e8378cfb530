"""What the Go page may send. It holds the game, and sends a line of it with every request."""

from typing import Annotated, Literal

from pydantic import Field

from alphago.core.errors import InputError
from alphago.core.settings import Settings
from alphago.games.go.coords import BLACK, WHITE
from alphago.games.go.features.planes import PLANES
from alphago.games.go.game import GoGame
from alphago.games.go.records.record import Unusable
from alphago.games.go.records.tree import MAX_NODES, record_along
from alphago.games.go.rules import PAPER, Rules
from alphago.views.analyst import ViewName

MAX_MOVES = 1500

Text = Annotated[str, Field(max_length=300)]
Vertex = Annotated[str, Field(max_length=4)]
Colour = Literal["B", "W"]


class NewGame(Settings):
    model: Text
    komi: Annotated[float, Field(ge=-100, le=100, multiple_of=0.5)]
    handicap: int
    rules: Rules = PAPER


class Position(Settings):
    """The SGF properties of each node, from the root to the position."""

    line: Annotated[list[dict[str, list[str]]], Field(min_length=1, max_length=MAX_NODES)]
    turn: Colour

    def game(self) -> GoGame:
        if sum(len(node.get(colour, ())) for node in self.line for colour in "BW") > MAX_MOVES:
            raise InputError(f"the game has over {MAX_MOVES:,} moves")
        try:
            game = record_along(self.line).game()
        except Unusable as refusal:
            raise InputError(str(refusal)) from None
        game.to_move = BLACK if self.turn == "B" else WHITE
        return game


class Play(Position):
    vertex: Vertex


class FromTab(Position):
    tab: Annotated[str, Field(max_length=64)]
    model: Text


class Reply(FromTab):
    level: Text


class Score(FromTab):
    toggled: Annotated[list[Vertex], Field(max_length=400)]  # Stones whose status the user flipped.


class Look(FromTab):
    view: ViewName | None
    plane: Annotated[int, Field(ge=0, lt=PLANES)] = 0
    mixing: Annotated[float, Field(ge=0, le=1)] | None = None
    territory: bool = False
    played: Vertex | None = None  # The record's next move.


class Review(FromTab):
    #: The positions to search: each one's place in the line, and who is to move there.
    wanted: Annotated[list[tuple[Annotated[int, Field(ge=0)], Colour]], Field(max_length=MAX_NODES)]
