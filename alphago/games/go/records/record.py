"""One game as a record tells it, and the reasons for refusing one."""

from dataclasses import dataclass, field

from alphago.core.arrays import Array
from alphago.games.go.coords import colour_of
from alphago.games.go.game import HANDICAP_KOMI, KOMI, Edit, GoGame
from alphago.games.go.rules import PAPER, Rules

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
    rules: Rules | None = None
    handicap: int = 0
    first: int | None = None  # Who is to move at the start, if the record says.
    edits: dict[int, Edit] = field(default_factory=dict)  # By the number of moves played.

    @property
    def played(self) -> Array:
        return self.moves[self.setup :]

    def start(self, komi: float = KOMI, rules: Rules = PAPER) -> GoGame:
        """The game before its first move. `komi` and `rules` serve where the record has none."""
        if self.komi is not None:
            komi = self.komi
        elif self.handicap or self.info.get("HA") == "1":
            komi = HANDICAP_KOMI
        first = colour_of(self.played[0]) if len(self.played) else self.first
        setup = self.moves[: self.setup]
        return GoGame(self.size, komi, setup, self.rules or rules, self.handicap, first)

    def game(self, moves: int | None = None, komi: float = KOMI, rules: Rules = PAPER) -> GoGame:
        """The game after that many moves, by default all."""
        game = self.start(komi, rules).after(self.played[:moves].tolist(), self.edits)
        if len(game.moves) < len(self.played):
            game.to_move = colour_of(self.played[len(game.moves)])
        return game
