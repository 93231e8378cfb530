"""The commands of the Go Text Protocol, version 2, with those of KGS, Leela Zero and KataGo."""

import copy
import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from alphago.core.errors import InputError
from alphago.core.files import write_bytes
from alphago.core.outputs import claim
from alphago.games.go.coords import BLACK, PASS, WHITE, colour_of, from_vertex, to_vertex
from alphago.games.go.counting import count
from alphago.games.go.game import KOMI, GoGame, IllegalMove, handicap_points, most_fixed_handicap
from alphago.games.go.records.sgf import read_game
from alphago.games.go.records.writing import is_bare_game, write_game
from alphago.games.go.restrictions import Restrictions
from alphago.games.go.rules import PAPER, Rules, from_katago, rules_called, split_rules, to_katago
from alphago.games.go.scoring import result_text
from alphago.play.engine.clock import Clock
from alphago.play.engine.endings import chains_by_status
from alphago.play.engine.engine import Engine
from alphago.play.engine.players import RESIGN
from alphago.play.gtp.analysis import Analysis, KataAnalysis
from alphago.play.gtp.analysis_options import read_options
from alphago.play.gtp.arguments import MOST, Failure, read_colour, read_integer, read_number
from alphago.play.gtp.greetings import GREETINGS
from alphago.play.models.model import Model, shipped_models
from alphago.play.models.opening import model_for_size, open_model


class Commands:
    """One method for each command. It takes the arguments as text, and returns the response."""

    def __init__(
        self, model: str | Path | None, settings: dict[str, object], seed: int, force: bool = False
    ) -> None:
        """With no `model`, the shipped ones. Raises InputError for bad models and settings."""
        rules, self._settings = split_rules(settings)
        self._rules = rules or PAPER  # Of every new game. A record may have its own.
        self._fixed_model, self._seed = model, seed
        self._models: dict[int, Model] = {}
        self._engines: dict[int, Engine] = {}
        self._ready, self._force = False, force
        self._controls: Clock | None = None
        self._clocks: dict[int, Clock] = {}
        size = open_model(model).size if model else 19
        self._load(size)
        self.game = GoGame(size, KOMI, rules=self._rules)
        self.table: dict[str, Callable[..., str | Analysis | None]] = {
            **GREETINGS,
            "quit": self.rest,
            "boardsize": self.boardsize,
            "clear_board": lambda: self._clear(self.game.size),
            "komi": self.komi,
            "play": self.play,
            "genmove": lambda colour: self._generate(read_colour(colour)),
            "reg_genmove": lambda colour: self._generate(read_colour(colour), play=False),
            "undo": self.undo,
            "showboard": lambda: f"\n{self.game}",
            "loadsgf": self.loadsgf,
            "printsgf": self.printsgf,
            "fixed_handicap": self.fixed_handicap,
            "place_free_handicap": self.place_free_handicap,
            "set_free_handicap": self.set_free_handicap,
            "time_settings": self.time_settings,
            "time_left": self.time_left,
            "kgs-time_settings": self.kgs_time_settings,
            "final_score": self.final_score,
            "final_status_list": self.final_status_list,
            "kgs-genmove_cleanup": lambda colour: self._generate(read_colour(colour), cleanup=True),
            "kgs-game_over": self.rest,
            "kgs-rules": self.kgs_rules,
            "kata-get-rules": lambda: json.dumps(to_katago(self.game.rules), separators=(",", ":")),
            "kata-set-rules": self.kata_set_rules,
            "kata-set-rule": lambda key, value: self.kata_set_rules(json.dumps({key: value})),
            "lz-analyze": partial(self._analyze, False),
            "lz-genmove_analyze": partial(self._genmove_analyze, False),
            "kata-analyze": partial(self._analyze, True),
            "kata-genmove_analyze": partial(self._genmove_analyze, True),
        }

    def _load(self, size: int) -> None:
        if size not in self._engines:
            model = model_for_size(size, self._fixed_model)
            settings = model.search_settings(self._settings, "search settings")
            self._models[size], self._engines[size] = model, Engine.of(model, settings, self._seed)

    def get_ready(self) -> None:
        """Load the kernels, once. Clients set the board up before any clock runs."""
        if not self._ready:
            self.engine.warm_up(self.game.size)
            self._ready = True

    @property
    def engine(self) -> Engine:
        return self._engines[self.game.size]

    def rest(self) -> None:
        self.engine.close()

    def _new_game(self, game: GoGame) -> None:
        """Raises Failure, and changes nothing, if there is no model of the game's size."""
        if game.size != self.game.size:
            if self._fixed_model or f"{game.size}x{game.size}" not in shipped_models():
                raise Failure("unacceptable size")
            self._load(game.size)
        self.rest()
        self.game = game
        self._set_controls(self._controls)

    def _clear(self, size: int) -> None:
        self._new_game(GoGame(size, self.game.komi, rules=self._rules))

    def boardsize(self, size: str) -> None:
        if not 5 <= read_integer(size) <= 19:
            raise Failure("unacceptable size")
        self._clear(read_integer(size))

    def komi(self, points: str) -> None:
        self.game.komi = read_number(points, -1000, 1000)

    def _set_rules(self, rules: Rules | None) -> None:
        if not rules:
            raise Failure("unknown rules")
        self.rest()
        self._rules, self.game = rules, self.game.under(rules)

    def kgs_rules(self, name: str) -> None:
        self._set_rules(rules_called(name))

    def kata_set_rules(self, first: str, *rest: str) -> None:
        """A name, or a JSON object of the fields to change."""
        text = " ".join((first, *rest))
        if not text.startswith("{"):
            return self.kgs_rules(text)
        try:
            fields = json.loads(text)
        except (ValueError, RecursionError):
            raise Failure("syntax error") from None
        return self._set_rules(from_katago(fields, self.game.rules))

    def _point(self, vertex: str) -> int:
        try:
            return from_vertex(vertex, self.game.size)
        except ValueError:
            well_formed = vertex[:1].isalpha() and vertex[1:].isdigit() and vertex[0] not in "iI"
            raise Failure("illegal move" if well_formed else "syntax error") from None

    def play(self, colour: str, vertex: str) -> None:
        side = read_colour(colour)
        if vertex.lower() != "resign":
            try:
                self.game.play(self._point(vertex), side)
            except IllegalMove:
                raise Failure("illegal move") from None
        self.rest()

    def undo(self) -> None:
        if not self.game.moves:
            raise Failure("cannot undo")
        self.rest()
        *earlier, last = self.game.moves
        self.game = self.game.after(earlier)
        self.game.to_move = colour_of(last)

    def _generate(
        self,
        colour: int,
        play: bool = True,
        cleanup: bool = False,
        watch: Callable[..., None] | None = None,
        restrictions: Restrictions | None = None,
    ) -> str:
        started, clock, view = (
            time.monotonic(),
            self._clocks.get(colour),
            self.game.turned_to(colour),
        )
        point = self.engine.move(view, clock, cleanup, watch, restrictions)
        if watch:
            watch(True)
        if clock and play:
            clock.spend(time.monotonic() - started)
        if point == RESIGN:
            return "resign"
        if play:
            self.game.play(point, colour)
            self.engine.ponder(self.game)
        return to_vertex(point, self.game.size)

    def loadsgf(self, file: str, move_number: str | None = None) -> str:
        before = None if move_number is None else max(read_integer(move_number) - 1, 0)
        try:
            record = read_game(Path(file))
        except (InputError, OSError) as error:
            raise Failure(f"cannot load file: {error}") from None
        game = record.game(before, self.game.komi, self._rules)
        self._new_game(game)
        return "black" if game.to_move == BLACK else "white"

    def printsgf(self, file: str = "-") -> str:
        record = write_game(self.game)
        if file == "-":
            return record.decode().strip()
        try:
            claim(Path(file), "printsgf", lambda old: is_bare_game(old.read_bytes()), self._force)
            write_bytes(Path(file), record)
        except (InputError, OSError, ValueError) as error:
            raise Failure(f"cannot save file: {error}") from None
        return ""

    def _place(self, points: list[int]) -> str:
        if self.game.moves or self.game.setup:
            raise Failure("board not empty")
        if not 2 <= len(points) == len(set(points) - {PASS}) < self.game.size**2:
            raise Failure("bad vertex list")
        self.rest()
        self.game = GoGame.with_handicap(self.game.size, self.game.komi, points, self.game.rules)
        return " ".join(to_vertex(point, self.game.size) for point in points)

    def fixed_handicap(self, stones: str) -> str:
        try:
            return self._place(handicap_points(self.game.size, read_integer(stones)))
        except ValueError:
            raise Failure("invalid number of stones") from None

    def place_free_handicap(self, stones: str) -> str:
        """The fixed points as far as they go, then the policy's choices. GTP allows fewer."""
        wanted, size = read_integer(stones), self.game.size
        if not 2 <= wanted < size * size:
            raise Failure("invalid number of stones")
        fixed = min(wanted, most_fixed_handicap(size))
        points = handicap_points(size, fixed) if fixed else []
        while len(points) < min(wanted, size * size // 4):
            self.engine.look_at(GoGame(size, self.game.komi, points))
            points.append(next(m.action for m in self.engine.search.moves() if m.action != PASS))
        return self._place(points)

    def set_free_handicap(self, *vertices: str) -> None:
        try:
            self._place([from_vertex(vertex, self.game.size) for vertex in vertices])
        except ValueError:
            raise Failure("bad vertex list") from None

    def _set_controls(self, controls: Clock | None) -> None:
        self._controls = controls
        self._clocks = (
            {colour: copy.copy(controls) for colour in (BLACK, WHITE)} if controls else {}
        )

    def time_settings(self, main: str, period: str, stones: str) -> None:
        clock = Clock(read_number(main), read_number(period), stones=read_integer(stones))
        unlimited = (clock.period and not clock.stones) or not (clock.main or clock.period)
        self._set_controls(None if unlimited else clock)

    def kgs_time_settings(self, system: str, *numbers: str) -> None:
        match system.lower(), numbers:
            case "none", _:
                self._set_controls(None)
            case "absolute", (main,):
                self._set_controls(Clock(read_number(main)))
            case "canadian", (main, period, stones):
                self.time_settings(main, period, stones)
            case "byoyomi", (main, period, periods):
                seconds = read_number(period) if read_integer(periods) else 0
                self._set_controls(Clock(read_number(main), seconds, periods=read_integer(periods)))
            case _:
                raise Failure("syntax error")

    def time_left(self, colour: str, seconds: str, stones: str) -> None:
        side, left, units = (
            read_colour(colour),
            max(read_number(seconds, -MOST), 0),
            read_integer(stones),
        )
        if left or units or side in self._clocks:  # Some clients send "0 0" for no limit.
            clock = self._clocks.setdefault(side, Clock(left))
            in_main_time = 0 < clock.period < left  # Some clients count the periods even then.
            clock.left, clock.count = left, 0 if in_main_time else units
            clock.spend(0, moved=False)

    def final_score(self) -> str:
        return result_text(count(self.game, self.engine.dead_stones(self.game)).lead)

    def final_status_list(self, status: str) -> str:
        if status.lower() not in ("alive", "dead", "seki"):
            raise Failure("syntax error")
        chains = chains_by_status(self.game, self.engine.dead_stones(self.game))[status.lower()]
        return "\n".join(" ".join(to_vertex(s, self.game.size) for s in chain) for chain in chains)

    def _analysis(self, for_katago: bool, words: tuple[str, ...]) -> Analysis:
        options = read_options(words, self.game, for_katago)
        game = self.game.turned_to(options.colour)
        if for_katago:
            return KataAnalysis(self.engine, game, options, self._models[game.size])
        return Analysis(self.engine, game, options)

    def _analyze(self, for_katago: bool, *words: str) -> Analysis:
        analysis = self._analysis(for_katago, words)
        self.engine.look_at(analysis.game, None, analysis.options.restrictions)
        return analysis

    def _genmove_analyze(self, for_katago: bool, *words: str) -> Analysis:
        analysis = self._analysis(for_katago, words)
        colour, restrictions = analysis.options.colour, analysis.options.restrictions
        analysis.generate = lambda watch: self._generate(
            colour, watch=watch, restrictions=restrictions
        )
        return analysis
