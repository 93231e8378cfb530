"""A match of 2048, in which one player plays many games."""

import functools
import json
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from alphago.compute.hardware import executor_for
from alphago.core.errors import DamagedFile, InputError
from alphago.core.files import append_bytes, write_bytes
from alphago.core.locks import locked
from alphago.core.progress import progress
from alphago.core.settings import Count, Settings, core_count, parse_assignments
from alphago.core.statistics import agresti_coull, flattened, mean_by_game
from alphago.games.twenty48.board import DIRECTIONS, GOAL, tile_values
from alphago.play.matches.folders import claim_folder, folder_for
from alphago.play.models.twenty48 import TileModel
from alphago.twenty48.games import Games, Player, play_games
from alphago.twenty48.players import TileSearch, evaluator_player, greedy_player, random_player
from alphago.twenty48.settings import GAME, ROLLOUTS, Rollouts

IN_STEP = 25  # Games that are played at once, so that the network sees a leaf of each.
_GAMES = "games.jsonl"

NewPlayer = Callable[[np.random.Generator], Player]


class TileMatchSettings(Settings):
    """The options of `alphago match --game 2048`, apart from the player."""

    games: Annotated[int, Field(ge=1, le=1_000_000)]
    seed: Annotated[int, Field(ge=0)] = 0
    parallel: Count | None = None
    cluster: str | None = None


class _EvaluatorOptions(Settings):
    rollouts: Rollouts = ROLLOUTS


def tile_entrant(
    text: str, model: str | Path | None, search: Mapping[str, Any]
) -> tuple[NewPlayer, Any]:
    """A way to make the player, and what makes it this player."""
    kind, _, rest = text.partition(":")
    options = parse_assignments(filter(None, rest.split(",")))
    if kind == "random":
        Settings.parse(options, text)
        return random_player, kind
    if kind == "mc":
        rollouts = _EvaluatorOptions.parse({**search, **options}, text).rollouts
        return functools.partial(evaluator_player, rollouts), [kind, rollouts]
    if kind not in ("vp", "v"):
        raise InputError(f"{text}: the players of {GAME} are vp, v, mc and random")
    ours = TileModel(str(options.pop("model")) if "model" in options else model or GAME)
    settings = ours.search_settings({**search, **options}, text)
    if kind == "v":
        if not ours.network.after_move:
            raise InputError(f"{text}: needs a model made with value.after_move, such as 2048-best")
        return lambda rng: greedy_player(ours.network), [kind, ours.digest]
    identity = [kind, ours.digest, settings.model_dump(mode="json", exclude_defaults=True)]
    return functools.partial(TileSearch, ours.network, settings, IN_STEP), identity


def _lines(games: Games, seconds: float) -> bytes:
    """Each game has its share of the `seconds`."""
    ends, lines = np.cumsum(games.lengths), []
    for start, end, last in zip(ends - games.lengths, ends, games.last_boards, strict=True):
        game = {
            "moves": "".join(DIRECTIONS[move] for move in games.moves[start:end]),
            "seconds": round(float(seconds * (end - start) / ends[-1]), 6),
            "boards": tile_values(np.append(games.boards[start:end], last)).tolist(),
        }
        lines.append(json.dumps(game, separators=(",", ":")) + "\n")
    return "".join(lines).encode()


def _play(new_player: NewPlayer, settings: TileMatchSettings, first: int) -> bytes:
    """The games from this one on. Every player meets the same random numbers in its tiles."""
    tiles, own = np.random.default_rng([settings.seed, first]).spawn(2)
    player = new_player(own)
    player(np.ones(1, np.int64))  # This loads the kernels, which is not to be timed.
    started = time.thread_time()
    games = play_games(player, min(IN_STEP, settings.games - first), tiles)
    return _lines(games, time.thread_time() - started)


def _stored_lines(file: Path, games: int) -> list[bytes]:
    """Games that were played in step stay or go together, unless the match has all it needs."""
    lines = file.read_bytes().splitlines(keepends=True) if file.exists() else []
    lines = [line for line in lines if line.endswith(b"\n")]
    return lines if len(lines) >= games else lines[: len(lines) // IN_STEP * IN_STEP]


def _tally(file: Path, count: int) -> dict[str, Any]:
    rows = []
    with file.open("rb") as lines:
        for number in range(count):
            try:
                game = json.loads(next(lines))
                rows.append((max(game["boards"][-1]), len(game["moves"]), float(game["seconds"])))
            except (ValueError, KeyError, TypeError, IndexError):
                raise DamagedFile(file, f"line {number + 1} is not a game") from None
    tiles, moves, seconds = np.array(rows).T
    wins = int((tiles >= 2**GOAL).sum())
    figures = {
        "win_rate": agresti_coull(wins, count),
        "moves": mean_by_game(moves, np.arange(count)),
    }
    speed = {"ms_a_move": float(1000 * seconds.sum() / moves.sum())}
    return {"games": count, "wins": wins, **flattened(figures), **speed}


def run_tile_match(
    players: Sequence[str],
    settings: TileMatchSettings,
    out: Path | None,
    model: str | Path | None,
    search: Mapping[str, Any],
    force: bool = False,
) -> dict[str, Any]:
    """Play the games that `out` does not hold yet, and tally all. By default it is in `runs`."""
    if len(players) != 1:
        raise InputError(f"{GAME} has one player, but {len(players)} are named")
    new_player, identity = tile_entrant(players[0], model, search)
    stored = {"game": GAME, "seed": settings.seed}
    terms = {"players": [*players], "identities": [identity], "settings": stored}
    folder = out or folder_for(terms, Path("runs"))
    executor = executor_for(settings.cluster, settings.parallel or core_count())
    with locked(folder):
        claim_folder(folder, terms, force)
        lines = _stored_lines(folder / _GAMES, settings.games)
        write_bytes(folder / _GAMES, b"".join(lines))
        firsts = range(len(lines), settings.games, IN_STEP)
        with progress("match", settings.games, min(len(lines), settings.games)) as advance:
            for played in executor.map(functools.partial(_play, new_player, settings), firsts):
                append_bytes(folder / _GAMES, played)
                advance(played.count(b"\n"))
        return {**_tally(folder / _GAMES, settings.games), "folder": str(folder)}
