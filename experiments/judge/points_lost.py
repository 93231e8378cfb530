"""Points lost a move: each player's choice against the best of the reference moves."""

import hashlib
import itertools
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from alphago.core.errors import InputError
from alphago.core.locks import locked
from alphago.core.progress import progress
from alphago.core.statistics import mean_by_game
from alphago.games.go.coords import to_vertex
from alphago.games.go.game import GoGame, IllegalMove
from alphago.play.engine.players import RESIGN, Forfeit
from alphago.play.matches.entrants import NewPlayer, entrant
from experiments.judge.engine import Judge
from experiments.judge.positions import (
    FILE_NAME,
    PHASES,
    SAVE_EVERY,
    JudgedPositions,
    Phase,
    Position,
)

MOST_POINTS = 15.0  # One blunder, or one misjudgement by the judge, counts for no more.


def points_lost(position: Position, vertex: str) -> float:
    """It is negative for a move that the judge likes better than all the reference moves."""
    if vertex == "resign":
        return MOST_POINTS
    best = max(position.leads[reference] for reference in position.references)
    return float(np.clip(best - position.leads[vertex], -MOST_POINTS, MOST_POINTS))


def judge_players(
    folder: Path,
    players: Sequence[str],
    judge: Judge,
    model: str | None,
    search: dict[str, Any],
    phases: Sequence[Phase],
    again: bool,
    timeout: float,
) -> dict[str, Any]:
    """Have each player move in the folder's positions, and compare them phase by phase.

    A player whose moves are stored is not asked again, unless `again` says so.
    """
    if len(set(players)) < len(players):
        raise InputError("a player is named twice")
    if not (folder / FILE_NAME).is_file():
        raise InputError(f"{folder / FILE_NAME}: no such file; `prepare` makes it")
    with locked(folder):
        judged = JudgedPositions.load(folder)
        size = judged.terms.size
        if judge.command != judged.terms.judge:
            raise InputError(f"{folder / FILE_NAME}: its judge is {judged.terms.judge!r}")
        positions = [position for position in judged.positions if position.phase in phases]
        if not positions:
            raise InputError(f"{folder / FILE_NAME}: holds no {' or '.join(phases)} position")
        entrants = {name: entrant(name, size, model, search, timeout) for name in players}
        keys = {name: _key(name, entrants[name].identity) for name in players}
        loaded = {
            name: entrants[name].load()
            for name in players
            if again or any(keys[name] not in position.choices for position in positions)
        }
        if again:
            for position, key in itertools.product(positions, keys.values()):
                position.choices.pop(key, None)
        with judged.saving(folder), progress("judging moves", len(positions)) as advance:
            # The players take turns at each position, so that a busy spell slows them all alike.
            for number, position in enumerate(positions, 1):
                missing = [name for name in players if keys[name] not in position.choices]
                for name in missing:
                    seed = _seed(position)
                    vertex = _choice(name, loaded[name], position.game(size), seed)
                    if vertex != "resign":
                        position.judge_move(vertex, size, judge)
                    position.choices[keys[name]] = vertex
                advance(1)
                if missing and number % SAVE_EVERY == 0:
                    judged.save(folder)
    held = [phase for phase in PHASES if phase in phases and judged.of_phase(phase)]
    return {phase: _comparison(judged.of_phase(phase), keys) for phase in held}


def _key(name: str, identity: Any) -> str:
    """The same name with other weights or search settings is another player."""
    return f"{name} {hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:8]}"


def _seed(position: Position) -> int:
    """It depends on the position alone, and not on which others are judged with it."""
    rng = np.random.default_rng([int(position.game_hash, 16), len(position.moves)])
    return int(rng.integers(1, 2**31))


def _choice(name: str, new_player: NewPlayer, game: GoGame, seed: int) -> str:
    """The vertex that a fresh player chooses, or "resign"."""
    try:
        player = new_player(seed)
        try:
            point = player.move(game)
        finally:
            player.close()
        if point == RESIGN:
            return "resign"
        game.play(point)
    except Forfeit as fault:
        raise InputError(f"player {name!r}: {fault}") from None
    except IllegalMove as fault:
        vertex = to_vertex(point, game.size)
        raise InputError(f"player {name!r}: played {vertex}, which is {fault}") from None
    return to_vertex(point, game.size)


def _comparison(positions: list[Position], keys: dict[str, str]) -> dict[str, Any]:
    """Each player's mean loss, and each later player's less each earlier one's, with intervals."""
    games = np.array([position.game_hash for position in positions])
    losses = {
        name: np.array([points_lost(position, position.choices[key]) for position in positions])
        for name, key in keys.items()
    }
    return {
        "points_lost": {name: mean_by_game(lost, games) for name, lost in losses.items()},
        "differences": [
            {
                "player": later,
                "less": earlier,
                **mean_by_game(losses[later] - losses[earlier], games),
            }
            for earlier, later in itertools.combinations(losses, 2)
        ],
    }
