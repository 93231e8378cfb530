"""One game as a record tells it, and the reasons for refusing one."""

from dataclasses import dataclass, field

from alphago.core.arrays import Array
from alphago.games.go.coords import colour_of
from alphago.games.go.game import KOMI, GoGame

MAX_RECORD_BYTES = 8 * 2**20
MAX_NESTING = 20_000
MAX_MOVES = 5_000

DRAW = 0


class Unusable(Exception):
    """A record or file that gives no game. `reason` is one of a few phrases, fit for counting."""

    def __init__(self, reason: str, detail: str = "", move: int | None = None) -> None:
        super().__init__(reason, detail, move)
        self.reason = reason
        self.detail = detail
        self.move = move

    def __str__(self) -> str:
        return self.detail or self.reason


@dataclass(frozen=True, eq=False)
class Record:
    """The main line of a game. Every move in it is legal."""

    size: int
    moves: Array  # int16 `colour * point`: the setup stones, then the moves.
    setup: int  # How many of `moves` are setup stones.
    komi: float | None
    winner: int | None  # BLACK, WHITE or DRAW.
    info: dict[str, str] = field(default_factory=dict)  # SGF game information, such as PB and DT.
    comments: dict[int, str] = field(default_factory=dict)  # By the number of moves played.

    @property
    def played(self) -> Array:
        return self.moves[self.setup :]

    def game(self, moves: int | None = None) -> GoGame:
        """The game after that many moves, by default all."""
        start = GoGame(
            self.size, KOMI if self.komi is None else self.komi, self.moves[: self.setup]
        )
        game = start.after(self.played[:moves].tolist())
        if len(game.moves) < len(self.played):
            game.to_move = colour_of(self.played[len(game.moves)])
        return game
