"""An engine that talks UCI or USI. A search runs on its own thread, so that it can be stopped."""

import math
import threading
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TextIO

from alphago import __version__
from alphago.core.errors import InputError
from alphago.games.spiel.game import Position
from alphago.games.spiel.pieces import PieceGame
from alphago.play.models.game import SIMULATIONS, GameModel
from alphago.play.uci.limits import Limits, read_limits

_INFO_SECONDS, _POLL_SECONDS = 0.5, 0.005
_NO_MOVE = {"uci": "0000", "usi": "resign"}


class UciEngine:
    """Answers one client. A bad command gets an `info string`, and never ends it."""

    def __init__(
        self, game: str, model: str | Path | None, search: Mapping[str, Any], out: TextIO
    ) -> None:
        ours = GameModel.for_game(game, model)
        assert isinstance(ours.game, PieceGame)
        self._game, self._out = ours.game, out
        self._search = ours.search(ours.search_settings(search, "search settings"))
        self._position: Position | None = ours.game.first_position()
        self._words = ["startpos", "moves"]  # That gave the position.
        self._thinker: threading.Thread | None = None
        self._stopped, self._may_answer = threading.Event(), threading.Event()
        self._is_warm = False

    def serve(self, lines: Iterable[bytes]) -> None:
        """Answer until `quit` or the end of the input."""
        for line in lines:
            name, *words = line.decode("utf-8-sig", "replace").split() or [""]
            if name == "quit":
                break
            try:
                self._obey(name, words)
            except InputError as error:
                self._write(f"info string {error}")
        else:
            if self._thinker and self._may_answer.is_set():  # As when commands come from a file.
                self._thinker.join()
        self._stop()

    def _write(self, line: str) -> None:
        self._out.write(line + "\n")
        self._out.flush()

    def _obey(self, name: str, words: list[str]) -> None:
        protocol = self._game.protocol
        if name == protocol:
            self._write(f"id name AlphaZero reproduction {__version__}")
            self._write("id author The AlphaGo reproduction's contributors")
            self._write(f"{protocol}ok")
        elif name == "isready":
            if not (self._is_warm or self._thinker):
                self._search.warm_up()
                self._is_warm = True
            self._write("readyok")
        elif name == "position":
            self._stop()
            self._set_position(words if "moves" in words else [*words, "moves"])
        elif name == "go":
            self._stop()
            self._go(words)
        elif name == "ponderhit":
            self._may_answer.set()
        elif name in ("stop", "gameover", f"{protocol}newgame"):
            self._stop()
        elif name not in ("", "setoption", "debug"):
            raise InputError(f"unknown command {name[:40]!r}")

    def _set_position(self, words: list[str]) -> None:
        """After a bad one there is none, so that no move is given for the wrong board."""
        game, position, self._position = self._game, self._position, None
        known = len(self._words)
        if not position or words[:known] != self._words:
            known = words.index("moves") + 1
            if words[0] not in ("startpos", "fen", "sfen"):
                raise InputError("a position starts with startpos, fen or sfen")
            notation = " ".join(words[1 : known - 1])
            position = game.first_position() if words[0] == "startpos" else game.read(notation)
        for name in words[known:]:
            position = game.going_on(position)
            if (action := game.action_named(position, name)) is None:
                raise InputError(f"illegal move {name[:40]!r}")
            position = game.after(position, action)
        self._position, self._words = game.going_on(position), words

    def _go(self, words: list[str]) -> None:
        started, game, position = time.monotonic(), self._game, self._position
        if "mate" in words and game.protocol == "usi":
            return self._write("checkmate notimplemented")
        self._stopped.clear()
        self._may_answer.clear()
        if not {"infinite", "ponder"} & {*words}:
            self._may_answer.set()
        self._thinker = threading.Thread(target=self._think, args=(position, words, started))
        self._thinker.daemon = True
        return self._thinker.start()

    def _stop(self) -> None:
        self._stopped.set()
        self._may_answer.set()
        if self._thinker:
            self._thinker.join()
        self._thinker = None

    def _think(self, position: Position | None, words: list[str], started: float) -> None:
        game, search, move = self._game, self._search, _NO_MOVE[self._game.protocol]
        if position and len(position.legal):
            names = words[words.index("searchmoves") + 1 :] if "searchmoves" in words else []
            only = {game.action_named(position, name) for name in names}
            search.set_position(position, [action for action in only if action is not None])
            if (action := search.winning_move()) is not None:
                self._write(f"info depth 1 score mate 1 pv {game.move_name(position, action)}")
            else:
                self._search_within(self._limits(position, words), position, started)
                action = search.moves()[0].action
            move = game.move_name(position, action)
        self._may_answer.wait()
        self._write(f"bestmove {move}")

    def _limits(self, position: Position, words: list[str]) -> Limits:
        """The engine's own settings limit a search too, unless it is `infinite`."""
        if "infinite" in words:
            return Limits(None, None)
        settings, colour = self._search.settings, self._game.sides[position.mover][0].lower()
        asked = read_limits(words, colour, settings.lag_seconds)
        limits = Limits(
            min(filter(None, (asked.simulations, settings.simulations)), default=None),
            min((s for s in (asked.seconds, settings.seconds) if s is not None), default=None),
        )
        return Limits(SIMULATIONS, None) if limits == (None, None) else limits

    def _search_within(self, limits: Limits, position: Position, started: float) -> None:
        """The clock runs only once the engine may answer, which after `go ponder` is later."""
        search, seconds = self._search, math.inf if limits.seconds is None else limits.seconds
        deadline, told = started + seconds, started
        search.start(limits.simulations)
        while search.wait(_POLL_SECONDS) and not self._stopped.is_set():
            now = time.monotonic()
            if not self._may_answer.is_set():
                deadline = now + seconds
            elif now >= deadline:
                break
            if now - told > _INFO_SECONDS:
                told = now
                self._tell(position, now - started)
        search.stop()
        self._tell(position, time.monotonic() - started)

    def _tell(self, position: Position, seconds: float) -> None:
        """The score is Q, on the scale on which 400 centipawns mean odds of ten to one."""
        game, search, names = self._game, self._search, []
        best, position = search.moves()[0], position.alone()
        for action in search.variation(best.action):
            names.append(game.move_name(position, action))
            position = game.after(position, action)
        q = min(max(best.q, -0.999), 0.999)
        score, nodes = round(400 * math.log10((1 + q) / (1 - q))), search.simulations
        self._write(
            f"info depth {len(names)} time {round(1000 * seconds)} nodes {nodes} "
            f"nps {round(nodes / max(seconds, 1e-3))} score cp {score} pv {' '.join(names)}"
        )
