"""The players of OpenSpiel's games, as a match names them."""

import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Protocol

import numpy as np
from pydantic import Field

from alphago.core.errors import InputError
from alphago.core.settings import Settings, parse_assignments
from alphago.games.spiel.game import SpielGame
from alphago.games.spiel.pieces import PieceGame
from alphago.games.spiel.records import Played
from alphago.mcts.settings import LIMITS, Simulations
from alphago.play.engine.clock import Clock
from alphago.play.matches.entrants import program_for, unless_limited
from alphago.play.matches.round_robin import Entrant
from alphago.play.models.game import SIMULATIONS, GameModel
from alphago.play.uci.client import UciPlayer
from alphago.play.uci.limits import allowance
from alphago.zero.settings import GameSearchSettings

_OURS = ("vp", "p", "uct", "material", "random")


class GamePlayer(Protocol):
    """One side of one game."""

    def move(self, played: Played, clocks: Sequence[Clock]) -> int:
        """One of the last position's actions, or RESIGN. There is a clock a side, or none."""

    def close(self) -> None: ...


class UctSettings(Settings):
    """The options of `uct`."""

    c_puct: Annotated[float, Field(gt=0)] = 1  # UCB1's constant C.
    simulations: Simulations | None = None
    seconds: Annotated[float, Field(gt=0)] | None = None
    solve: bool = False  # Back up proven wins and losses, as OpenSpiel's examples do.


class _OwnPlayer:
    def close(self) -> None:
        pass


class _Searcher(_OwnPlayer):
    def __init__(
        self, model: GameModel, settings: GameSearchSettings, kind: str, seed: int
    ) -> None:
        self._search, self._kind = model.search(settings, seed), kind
        self._position, self._followed = model.game.first_position(), 0

    def move(self, played: Played, clocks: Sequence[Clock]) -> int:
        search, settings = self._search, self._search.settings
        # It follows the game for itself, since its planes may show a longer history.
        for action in played.actions[self._followed :]:
            self._position = search.game.after(self._position, action)
        self._followed = len(played.actions)
        search.set_position(self._position)
        if self._kind == "p":
            return search.moves()[0].action
        if (win := search.winning_move()) is not None:
            return win
        seconds = settings.seconds
        if clocks:
            clock = clocks[self._position.mover]
            left = 0 if clock.count else clock.left
            seconds = min(
                seconds or np.inf, allowance(left, 0, clock.period, 0, settings.lag_seconds)
            )
        search.run(settings.simulations or (SIMULATIONS if seconds is None else None), seconds)
        return search.moves()[0].action


class _Uct(_OwnPlayer):
    def __init__(self, game: SpielGame, settings: UctSettings, seed: int) -> None:
        simulations = settings.simulations or (10**9 if settings.seconds else SIMULATIONS)
        terms = settings.c_puct, simulations, settings.seconds or 0, settings.solve
        self._game, self._bot = game, game.uct_bot(*terms, seed)

    def move(self, played: Played, clocks: Sequence[Clock]) -> int:
        position = played.positions[-1]
        if len(position.legal) == 1:
            return int(position.legal[0])
        return self._game.action_for(position, self._bot.step(position.state))


class _Random(_OwnPlayer):
    def __init__(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)

    def move(self, played: Played, clocks: Sequence[Clock]) -> int:
        return int(self._rng.choice(played.positions[-1].legal))


class _Material(_OwnPlayer):
    """Takes any of the moves that leave it the most material."""

    def __init__(self, game: SpielGame, seed: int) -> None:
        assert isinstance(game, PieceGame)
        self._game, self._rng = game, np.random.default_rng(seed)

    def move(self, played: Played, clocks: Sequence[Clock]) -> int:
        game, position = self._game, played.positions[-1].alone()
        actions = self._rng.permutation(position.legal).tolist()
        return int(min(actions, key=lambda action: game.material(game.after(position, action))))


def _searchers(model: GameModel, settings: GameSearchSettings, kind: str) -> Callable[[int], Any]:
    model.search(settings).warm_up()
    return functools.partial(_Searcher, model, settings, kind)


def _programs(game: PieceGame, command: str, limit: str, timeout: float) -> Callable[[int], Any]:
    words = program_for(command, _OURS)
    return lambda seed: UciPlayer(game, words(seed), limit, timeout)


def _limits(search: Mapping[str, Any]) -> dict[str, Any]:
    return {key: search[key] for key in LIMITS if key in search}


def _program(text: str, game: SpielGame, search: Mapping[str, Any], timeout: float) -> Entrant:
    if not isinstance(game, PieceGame):
        raise InputError(f"{text}: the players of {game.name} are vp, p, uct and random")
    program_for(text, _OURS)
    limits = UctSettings.parse(_limits(search), "match")
    limit = f"nodes {limits.simulations or SIMULATIONS}"
    if limits.seconds:
        limit = f"movetime {max(round(1000 * limits.seconds), 1)}"
    return Entrant(functools.partial(_programs, game, text, limit, timeout), [text, limit], 1)


def game_entrant(
    text: str, game: SpielGame, model: str | Path | None, search: Mapping[str, Any], timeout: float
) -> Entrant:
    """`model` and the `search` settings hold for our players unless their own options differ."""
    kind, _, rest = text.partition(":")
    if kind not in _OURS or (kind == "material" and not isinstance(game, PieceGame)):
        return _program(text, game, search, timeout)
    options = parse_assignments(filter(None, rest.split(",")))
    if kind in ("random", "material"):
        Settings.parse(options, text)
        new_player = _Random if kind == "random" else functools.partial(_Material, game)
        return Entrant(lambda: new_player, kind, None)
    search = unless_limited(search, options)
    if kind == "uct":
        uct = UctSettings.parse(_limits(search) | options, text)
        identity = [kind, uct.model_dump(mode="json", exclude_defaults=True)]
        return Entrant(
            lambda: functools.partial(_Uct, game, uct), identity, 1 if uct.seconds else None
        )
    ours = GameModel.for_game(game.name, str(options.pop("model")) if "model" in options else model)
    settings = ours.search_settings({**search, **options}, text)
    is_timed = kind == "vp" and (settings.seconds or settings.thread_count > 1)
    return Entrant(
        functools.partial(_searchers, ours, settings, kind),
        [kind, ours.digest(), settings.model_dump(mode="json", exclude_defaults=True)],
        settings.thread_count if is_timed else None,
    )
