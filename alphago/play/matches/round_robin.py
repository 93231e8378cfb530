"""Round robins of any game: the schedule, the stored games, and the tally."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Collection, Generator, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field, field_validator

from alphago.compute.executor import Executor
from alphago.compute.hardware import executor_for
from alphago.core.errors import InputError
from alphago.core.files import read_json, write_bytes, write_json
from alphago.core.locks import locked
from alphago.core.progress import progress, say
from alphago.core.settings import Settings, core_count
from alphago.core.statistics import agresti_coull, elo_ratings
from alphago.play.engine.clock import Clock
from alphago.play.matches.folders import claim_folder, folder_for
from alphago.play.matches.sprt import MOST_ELO, SequentialTest

_LONGEST = 9e9  # Seconds. Python cannot wait for longer.
Seconds = Annotated[int, Field(ge=0, le=_LONGEST)]


class MatchTerms(Settings):
    """The options of `alphago match` that every game has, apart from the players."""

    games: Annotated[int, Field(ge=1)]  # For each pair of players.
    opening_moves: Annotated[int, Field(ge=0, le=8)] = 2
    seed: Annotated[int, Field(ge=0)] = 0
    main_time: Seconds = 0
    byoyomi: Seconds = 0
    periods: Annotated[int, Field(ge=1)] = 1
    timeout: Annotated[float, Field(gt=0, le=_LONGEST)] = 120  # For an outside program's response.
    parallel: Annotated[int, Field(ge=1)] | None = None
    cluster: str | None = None  # A Ray cluster's address, to play the games on.
    anchor: str | None = None  # The player whose Elo is fixed; by default the last.
    anchor_elo: float = 0
    sprt: tuple[float, float] | None = None  # Two hypotheses on the first player's lead in Elo.

    @field_validator("sprt", mode="before")
    @classmethod
    def _two_hypotheses(cls, given: Any) -> tuple[float, float] | None:
        if given is None:
            return None
        try:
            low, high = map(float, given.split(",") if isinstance(given, str) else given)
        except (TypeError, ValueError):
            raise ValueError("must be two Elo differences, such as 0,50") from None
        if not -MOST_ELO <= low < high <= MOST_ELO:
            raise ValueError(f"the first must be below the second, and both within ±{MOST_ELO}")
        return low, high

    def clocks(self) -> list[Clock]:
        """A new one for each player; or none, if the games are not on a clock."""
        periods = self.periods * bool(self.byoyomi)
        clocks = [Clock(self.main_time, self.byoyomi, periods=periods) for _ in range(2)]
        return clocks if clocks[0].left else []


#: The settings that do not alter any game, and so may differ when a match is resumed.
_MAY_CHANGE = {"games", "timeout", "parallel", "cluster", "anchor", "anchor_elo", "sprt"}


class Fixture(NamedTuple):
    """One game of a round robin: its two players' numbers, and which of their games it is."""

    first: int
    second: int
    number: int

    @property
    def name(self) -> str:
        return f"{self.first + 1}-{self.second + 1}-{self.number + 1:04}"

    def seeds(self, seed: int) -> list[int]:
        """For its two players."""
        return np.random.default_rng([seed, *self, 1]).integers(1, 2**31, size=2).tolist()


@dataclass(frozen=True)
class Entrant:
    """A player that is named for a match, but not yet loaded."""

    #: Gives a way to make the player for one game, from a seed. It may be called on a worker.
    load: Callable[[], Callable[[int], Any]]
    identity: Any  # What makes it this player, so that a resumed match is the same match.
    cores: int | None  # That it needs to itself; None if it plays the same on a busy machine.


#: From the players' names, their loaded entrants and a fixture, to its record and its summary.
PlayFixture = Callable[[list[str], list[Any], Fixture], tuple[bytes, dict[str, Any]]]


def round_robin(
    players: Sequence[str],
    entrant: Callable[[str], Entrant],
    settings: MatchTerms,
    play_fixture: PlayFixture,
    out: Path | None,
    home: Path,
    force: bool,
    unsaid: Collection[str] = (),
    in_python: bool = False,
) -> dict[str, Any]:
    """Play the games that `out` does not hold yet, and tally all. By default it is in `home`.

    The `unsaid` settings are left out of the stored terms.
    """
    if len(players) < 2:
        raise InputError("a match needs at least two players")
    if settings.sprt and len(players) > 2:
        raise InputError(f"sprt: compares two players, but {len(players)} are named")
    names = [f"{p} #{i + 1}" if players.count(p) > 1 else p for i, p in enumerate(players)]
    anchor = settings.anchor or names[-1]
    if anchor not in names:
        raise InputError(f"anchor {anchor!r}: not one of the players")
    entrants = [entrant(player) for player in players]
    terms = {
        "players": names,
        "identities": [e.identity for e in entrants],
        "settings": settings.model_dump(mode="json", exclude={*_MAY_CHANGE, *unsaid}),
    }
    folder = out or folder_for(terms, home)
    pairs = list(itertools.combinations(range(len(players)), 2))
    fixtures = [Fixture(*pair, number) for number in range(settings.games) for pair in pairs]
    timed = settings.main_time or settings.byoyomi or any(e.cores for e in entrants)
    at_once = settings.parallel or (1 if timed else core_count())
    cores = max(e.cores or 1 for e in entrants)
    executor = executor_for(settings.cluster, at_once, cores=cores, in_python=in_python)
    seats = [executor.shared(e.load) for e in entrants]
    with locked(folder):
        claim_folder(folder, terms, force)
        play = functools.partial(play_fixture, names, seats)
        with contextlib.closing(_summaries(fixtures, folder, executor, play)) as summaries:
            test = SequentialTest(*settings.sprt) if settings.sprt else None
            games = _until_decided(summaries, names[0], test) if test else list(summaries)
    result = {**tally(names, games, anchor, settings.anchor_elo), "folder": str(folder)}
    return {**result, "sprt": test.report()} if test else result


def _is_stored(folder: Path, fixture: Fixture) -> bool:
    """A game whose summary is missing or damaged is played again."""
    with contextlib.suppress(InputError):
        return bool(read_json(folder / f"{fixture.name}.json", "match game"))
    return False


def _summaries(
    fixtures: list[Fixture],
    folder: Path,
    executor: Executor,
    play: Callable[[Fixture], tuple[bytes, dict[str, Any]]],
) -> Generator[dict[str, Any], None, None]:
    """Each fixture's summary in turn. A game that the folder lacks is played and stored first."""
    stored = {f for f in fixtures if _is_stored(folder, f)}
    played = executor.map(play, [f for f in fixtures if f not in stored])
    try:
        with progress("match", len(fixtures), len(stored)) as advance:
            for fixture in fixtures:
                if fixture not in stored:
                    record, summary = next(played)
                    if summary["forfeit"]:
                        say(f"game {fixture.name} forfeited by {summary['forfeit']}")
                    write_bytes(folder / summary[_record_key(summary)], record)
                    write_json(folder / f"{fixture.name}.json", "match game", summary)
                    advance(1)
                yield read_json(folder / f"{fixture.name}.json", "match game")
    finally:
        if isinstance(played, Generator):
            played.close()  # Games that are queued but not begun are dropped.


def _until_decided(
    summaries: Iterable[dict[str, Any]], player: str, test: SequentialTest
) -> list[dict[str, Any]]:
    """The games up to the test's verdict, which is sought once each opening has had both sides.

    They are taken in the schedule's order, so the verdict does not depend on which games were
    quickest, nor on where the match was interrupted.
    """
    games, seen = [], set()
    scores: list[float] = []
    for game in summaries:
        games.append(game)
        if game_key(game) not in seen:
            seen.add(game_key(game))
            scores.append(score_of(player, game))
        if len(games) % 2 == 0:
            test.add(scores)
            scores = []
            if test.accepted is not None:
                break
    return games


def _record_key(game: dict[str, Any]) -> str:
    """Under which a game's summary has the name of its record."""
    return "sgf" if "sgf" in game else "record"


def game_key(game: dict[str, Any]) -> tuple[str, str, str]:
    """What a game's summary shares with those of its repeats. A forfeit repeats nothing."""
    return (
        game["black"],
        game["white"],
        game[_record_key(game)] if game["forfeit"] else game["hash"],
    )


def score_of(player: str, game: dict[str, Any]) -> float:
    """A player's score in one of its games: 1 for a win, 0.5 for a draw and 0 for a loss."""
    return game["black_score"] if game["black"] == player else 1 - game["black_score"]


def tally(
    names: list[str], games: list[dict[str, Any]], anchor: str, anchor_elo: float
) -> dict[str, Any]:
    """A game that repeats an earlier one of the same players, even rotated, is no new evidence."""
    distinct = {game_key(game): game for game in games}.values()
    results = [(game["black"], game["white"], game["black_score"]) for game in distinct]

    def scores(player: str, opponents: Sequence[str]) -> list[float]:
        as_black = [s for black, white, s in results if black == player and white in opponents]
        return as_black + [
            1 - s for black, white, s in results if white == player and black in opponents
        ]

    def record(points: list[float]) -> dict[str, Any]:
        counts = {"wins": points.count(1), "losses": points.count(0), "draws": points.count(0.5)}
        return {**counts, "win_rate": agresti_coull(sum(points), len(points))}

    elos = elo_ratings(names, results, anchor, anchor_elo)
    return {
        "games": len(games),
        "repeated": len(games) - len(distinct),
        "anchor": anchor,
        "players": [
            {"name": name, **record(scores(name, names)), "elo": elos[name]} for name in names
        ],
        "pairs": [
            {"player": first, "opponent": second, **record(scores(first, [second]))}
            for first, second in itertools.combinations(names, 2)
        ],
        "forfeits": [
            {_record_key(g): g[_record_key(g)], "reason": g["forfeit"]}
            for g in games
            if g["forfeit"]
        ],
    }
