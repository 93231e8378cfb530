"""Matches of Go: their settings, their openings, and each game's record."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from alphago.games.go.board import is_legal
from alphago.games.go.coords import BLACK, MAX_SIZE, MIN_SIZE, WHITE, point_at
from alphago.games.go.game import KOMI, GoGame, handicap_points
from alphago.games.go.records.writing import write_game
from alphago.games.go.rules import PAPER, Rules, split_rules
from alphago.games.go.symmetry import canonical_hash
from alphago.play.matches.entrants import NewPlayer, entrant
from alphago.play.matches.referee import play_game
from alphago.play.matches.round_robin import Fixture, MatchTerms, round_robin


class MatchSettings(MatchTerms):
    """The options of `alphago match` for Go, apart from the players."""

    size: Annotated[int, Field(ge=MIN_SIZE, le=MAX_SIZE)]
    komi: Annotated[float, Field(ge=-400, le=400)] = KOMI
    rules: Rules = PAPER
    handicap: int = 0  # Given by the player named first in a pair, who is then always White.

    @model_validator(mode="after")
    def _handicap_fits(self) -> Self:
        if self.handicap:
            handicap_points(self.size, self.handicap)
        return self


def run_match(
    players: Sequence[str],
    settings: MatchSettings,
    out: Path | None,
    model: str | Path | None = None,
    search: dict[str, Any] | None = None,
    home: Path = Path("runs"),
    force: bool = False,
) -> dict[str, Any]:
    """Play the games that `out` does not hold yet, and tally all. By default it is in `home`."""
    rules, search = split_rules(search or {})
    settings = settings.model_copy(update={"rules": rules or settings.rules})
    unsaid = {"rules"} if settings.rules == PAPER else set()  # As in matches that predate them.
    terms = settings.size, model, search, settings.timeout, settings.rules
    play = functools.partial(_play, settings)
    return round_robin(
        players, lambda p: entrant(p, *terms), settings, play, out, home, force, unsaid
    )


def opening(settings: MatchSettings, rng: np.random.Generator) -> GoGame:
    """The handicap, then a few random moves on the third line or above."""
    size = settings.size
    stones = handicap_points(size, settings.handicap) if settings.handicap else []
    game = GoGame.with_handicap(size, settings.komi, stones, settings.rules)
    lines = range(2, size - 2) if size >= 7 else range(1, size - 1)
    for point in rng.permutation(
        [point_at(row, column) for row in lines for column in lines]
    ).tolist():
        if len(game.moves) < settings.opening_moves and is_legal(game.board, point):
            game.play(point)
    return game


def _play(
    settings: MatchSettings, names: list[str], seats: list[NewPlayer], fixture: Fixture
) -> tuple[bytes, dict[str, Any]]:
    """A game's record and summary. Each opening is played twice, once from each side."""
    swapped = bool(settings.handicap or fixture.number % 2)
    black, white = (fixture.second, fixture.first) if swapped else fixture[:2]
    which = fixture.number if settings.handicap else fixture.number // 2
    game = opening(settings, np.random.default_rng([settings.seed, which]))
    seeds = fixture.seeds(settings.seed)
    outcome = play_game(
        game,
        {
            BLACK: lambda: seats[black](seeds[0]),
            WHITE: lambda: seats[white](seeds[1]),
        },
        dict(zip((BLACK, WHITE), settings.clocks(), strict=False)),
    )
    info = {"PB": names[black], "PW": names[white], "RE": outcome.result}
    if outcome.forfeit:
        info["GC"] = f"{names[white if outcome.winner == BLACK else black]}: {outcome.forfeit}"
    return write_game(game, info), {
        "sgf": f"{fixture.name}.sgf",
        "black": names[black],
        "white": names[white],
        "black_score": (outcome.winner + 1) / 2,
        "result": outcome.result,
        "forfeit": info.get("GC"),
        "hash": f"{canonical_hash(game.size, game.move_array(), len(game.setup)):016x}",
    }
