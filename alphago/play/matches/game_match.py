"""Matches of OpenSpiel's games: their openings, their referee, and each game's record."""

import functools
import hashlib
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from alphago.games.spiel.game import SpielGame
from alphago.games.spiel.opening import open_game
from alphago.games.spiel.records import Played, written
from alphago.play.engine.clock import Clock
from alphago.play.engine.players import RESIGN, Forfeit
from alphago.play.matches.game_players import GamePlayer, game_entrant
from alphago.play.matches.round_robin import Fixture, MatchTerms, round_robin


class GameMatchSettings(MatchTerms):
    """The options of `alphago match --game`, apart from the players."""

    game: str


def run_game_match(
    players: Sequence[str],
    settings: GameMatchSettings,
    out: Path | None,
    model: str | Path | None,
    search: Mapping[str, Any],
    force: bool = False,
) -> dict[str, Any]:
    """Play the games that `out` does not hold yet, and tally all. By default it is in `runs`."""
    game = open_game(settings.game, history=1)
    settings = settings.model_copy(update={"game": game.name})
    entrant = functools.partial(
        game_entrant, game=game, model=model, search=search, timeout=settings.timeout
    )
    play = functools.partial(_play, game, settings)
    return round_robin(players, entrant, settings, play, out, Path("runs"), force, in_python=True)


def _extended(game: SpielGame, played: Played, action: int) -> Played:
    positions = [*played.positions, game.after(played.positions[-1], action)]
    return played._replace(positions=positions, actions=[*played.actions, action])


def referee(
    game: SpielGame,
    played: Played,
    seats: Sequence[Callable[[], GamePlayer]],
    clocks: Sequence[Clock],
) -> tuple[Played, str | None]:
    """Play on to the end. Returns the game, and why the loser forfeited if it did."""
    with ExitStack() as stack:
        players, mover = [], 0
        try:
            for mover in range(2):
                players.append(seats[mover]())
                stack.callback(players[-1].close)
            while len((position := played.positions[-1]).legal):
                if position.plies >= game.max_moves:
                    return played._replace(ending="move limit"), None
                started, mover = time.monotonic(), position.mover
                action = players[mover].move(played, clocks)
                if clocks and not clocks[mover].spend(time.monotonic() - started):
                    return played._replace(outcome=2 * mover - 1, ending="time"), "lost on time"
                if action == RESIGN:
                    return played._replace(outcome=2 * mover - 1, ending="resignation"), None
                played = _extended(game, played, action)
        except Forfeit as reason:
            return played._replace(outcome=2 * mover - 1, ending="forfeit"), str(reason)
    return played._replace(outcome=int(game.outcomes([position])[0])), None


def _play(
    game: SpielGame,
    settings: GameMatchSettings,
    names: list[str],
    seats: list[Callable[[int], GamePlayer]],
    fixture: Fixture,
) -> tuple[bytes, dict[str, Any]]:
    """A game's record and summary. Each opening is played twice, once from each side."""
    order = (fixture.second, fixture.first) if fixture.number % 2 else fixture[:2]
    played = Played([names[player] for player in order], [game.first_position()], [], 0, "rules")
    rng = np.random.default_rng([settings.seed, fixture.number // 2])
    while len(played.actions) < settings.opening_moves and len(played.positions[-1].legal):
        played = _extended(game, played, int(rng.choice(played.positions[-1].legal)))
    seeds = fixture.seeds(settings.seed)
    starts = [functools.partial(seats[order[side]], seeds[side]) for side in range(2)]
    played, forfeit = referee(game, played, starts, settings.clocks())
    suffix, record = written(game, played)
    black = int(game.sides[1] == "Black")  # In a game without colours, it is the first player.
    return record, {
        "record": f"{fixture.name}.{suffix}",
        "black": played.players[black],
        "white": played.players[1 - black],
        "black_score": (played.outcome * (-1) ** black + 1) / 2,
        "result": played.result,
        "forfeit": forfeit and f"{played.players[played.outcome > 0]}: {forfeit}",
        "hash": hashlib.sha256(str(played.actions).encode()).hexdigest()[:16],
    }
