"""Another program, played through UCI or USI."""

import re
from collections.abc import Sequence

from alphago.games.spiel.pieces import PieceGame
from alphago.games.spiel.records import Played
from alphago.play.engine.clock import Clock
from alphago.play.engine.players import RESIGN, Forfeit
from alphago.play.gtp.process import LineProgram

_OPTION = re.compile(r"option\.([^=\n]+)=(.*)")
_LIMIT = re.compile(r"(nodes|depth|movetime)=(\d+)")


class UciPlayer:
    """Plays one game. Words of its command such as `option.Hash=16` or `nodes=100` are taken out,
    and sent as the protocol has them."""

    def __init__(self, game: PieceGame, command: Sequence[str], limit: str, timeout: float) -> None:
        """`limit` is what follows `go` if there is no clock, and the command has none."""
        self._game, protocol = game, game.protocol
        options = list(filter(None, map(_OPTION.fullmatch, command)))
        limits = list(filter(None, map(_LIMIT.fullmatch, command)))
        taken = {found[0] for found in options + limits}
        self._own_limit, self._limit = " ".join(" ".join(found.groups()) for found in limits), limit
        self._program = LineProgram([word for word in command if word not in taken], timeout)
        try:
            self._ask(protocol, f"{protocol}ok")
            for option in options:
                self._program.tell(f"setoption name {option[1]} value {option[2]}")
            self._ask("isready", "readyok")
        except Forfeit:
            self.close()
            raise
        self._program.tell(f"{protocol}newgame")

    def _ask(self, command: str, answer: str, extra_seconds: float = 0) -> list[str]:
        """The words that follow the answer."""
        replies = self._program.replies(command, extra_seconds)
        lines = (line.decode(errors="replace").split() for line in replies)
        return next(words[1:] for words in lines if words[:1] == [answer])

    def _times(self, clocks: Sequence[Clock], mover: int) -> str:
        """UCI has no byo-yomi, so a period is told as the time for one move."""
        own, is_usi = clocks[mover], self._game.protocol == "usi"
        words = [
            f"{side[0].lower()}time {0 if clock.count and is_usi else round(1000 * clock.left)}"
            for side, clock in zip(self._game.sides, clocks, strict=True)
        ]
        if is_usi:
            words.append(f"byoyomi {round(1000 * own.period)}")
        elif own.count:
            words.append("movestogo 1")
        return " ".join(words)

    def move(self, played: Played, clocks: Sequence[Clock]) -> int:
        game, position = self._game, played.positions[-1]
        moves = list(map(game.move_name, played.positions, played.actions))
        self._program.tell(" ".join(["position startpos", *["moves"] * bool(moves), *moves]))
        limit, thinking = self._own_limit or self._limit, 0.0
        if clocks:
            limit = f"{self._times(clocks, position.mover)} {self._own_limit}".strip()
            thinking = clocks[position.mover].left + clocks[position.mover].period
        name, *_ = self._ask(f"go {limit}", "bestmove", thinking) or [""]
        action = RESIGN if name == "resign" else game.action_named(position, name)
        if action is None:
            raise Forfeit(f"answered {name[:40]!r}, which is not a legal move")
        return action

    def close(self) -> None:
        self._program.close()
