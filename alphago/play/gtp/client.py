"""Another program, played through GTP."""

import json
from collections.abc import Sequence

from alphago.games.go.coords import COLOUR_LETTER, colour_of, from_vertex, to_vertex
from alphago.games.go.game import GoGame
from alphago.games.go.rules import PAPER, Rules, nearest_kgs_name, to_katago
from alphago.play.engine.clock import Clock
from alphago.play.engine.players import RESIGN, Forfeit
from alphago.play.gtp.process import MAX_RESPONSE, LineProgram


class Refusal(Forfeit):
    """A failure response."""


class GtpProgram(LineProgram):
    """A running program that talks GTP."""

    def send(self, command: str, extra_seconds: float = 0) -> str:
        replies = self.replies(command, extra_seconds)
        lines: list[str] = []
        length = 0
        while not lines or lines[-1]:
            line = next(replies)
            if (length := length + len(line)) > MAX_RESPONSE:
                raise Forfeit(f"answered {command!r} with over {MAX_RESPONSE >> 20} MB")
            if lines or line.startswith((b"=", b"?")):  # Some programs print a banner first.
                lines.append(line.decode(errors="replace").strip())
        response = "\n".join(lines)[1:].strip()
        if lines[0][0] == "?":
            raise Refusal(f"refused {command!r}: {response[:100]}")
        return response

    def offer(self, command: str, extra_seconds: float = 0) -> str | None:
        """Send a command that the program need not know."""
        try:
            return self.send(command, extra_seconds)
        except Refusal:
            return None


class GtpPlayer:
    """Plays one game."""

    def __init__(self, command: Sequence[str], timeout: float) -> None:
        self._program = GtpProgram(command, timeout)
        self._told: int | None = None  # How many moves it knows of.
        self._counts_stones = False  # It was told of byo-yomi as one stone to a period.

    def prepare(self, game: GoGame, clock: Clock | None) -> None:
        """Set up its board. This is not on the clock."""
        program = self._program
        for command in (f"boardsize {game.size}", "clear_board", f"komi {game.komi:g}"):
            program.send(command)
        if game.rules != PAPER:
            self._tell_rules(game.rules)
        vertices = [to_vertex(abs(stone), game.size) for stone in game.setup]
        is_handicap = game.setup and game.handicap
        if not is_handicap or program.offer(f"set_free_handicap {' '.join(vertices)}") is None:
            self._play(game.setup, game.size)
        if clock:
            main, period = round(clock.main), round(clock.period)
            if (
                not clock.periods
                or program.offer(f"kgs-time_settings byoyomi {main} {period} {clock.periods}")
                is None
            ):
                program.offer(
                    f"time_settings {main} {period} {clock.stones or min(clock.periods, 1)}"
                )
                self._counts_stones = True
        self._told = 0

    def _tell_rules(self, rules: Rules) -> None:
        """KataGo's command can say any rules. KGS's has names for only a few."""
        if self._program.offer(f"kata-set-rules {json.dumps(to_katago(rules))}") is None:
            self._program.offer(f"kgs-rules {nearest_kgs_name(rules)}")

    def _play(self, moves: Sequence[int], size: int) -> None:
        for move in moves:
            self._program.send(
                f"play {COLOUR_LETTER[colour_of(move)]} {to_vertex(abs(move), size)}"
            )

    def _catch_up(self, game: GoGame) -> None:
        if self._told is None:
            self.prepare(game, None)
        self._play(game.moves[self._told :], game.size)
        self._told = len(game.moves)

    def move(self, game: GoGame, clock: Clock | None = None, cleanup: bool = False) -> int:
        self._catch_up(game)
        colour, program = COLOUR_LETTER[game.to_move], self._program
        if clock:
            count = min(clock.count, 1) if clock.periods and self._counts_stones else clock.count
            program.offer(f"time_left {colour} {int(clock.left)} {count}")
        thinking, vertex = clock.left + clock.period if clock else 0, None
        if cleanup or game.rules.must_capture:
            vertex = program.offer(f"kgs-genmove_cleanup {colour}", thinking)
        if vertex is None:
            vertex = program.send(f"genmove {colour}", thinking)
        self._told = len(game.moves) + 1
        try:
            return RESIGN if vertex.lower() == "resign" else from_vertex(vertex, game.size)
        except ValueError:
            raise Forfeit(f"answered {vertex[:40]!r}, which is not a move") from None

    def ponder(self, game: GoGame) -> None:
        pass

    def dead_stones(self, game: GoGame) -> frozenset[int] | None:
        self._catch_up(game)
        listed = self._program.offer("final_status_list dead")
        try:
            return (
                None
                if listed is None
                else frozenset(from_vertex(v, game.size) for v in listed.split())
            )
        except ValueError:
            return None

    def close(self) -> None:
        self._program.close()
