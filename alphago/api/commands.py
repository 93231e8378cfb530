"""One function for each command, returning what its `--json` prints.

Each imports what it needs when it is called, which keeps the small commands quick to start.
`force` lets a command replace a file that it did not write.
"""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from alphago.core.errors import InputError

if TYPE_CHECKING:
    from alphago.core.arrays import Array
    from alphago.play.gtp.server import GtpEngine


_Path = str | Path
_Paths = _Path | Sequence[_Path]
_Settings = Mapping[str, Any] | None


def as_paths(paths: _Paths) -> list[Path]:
    return [Path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]


def _check_range(name: str, value: float | None, least: float, most: float) -> None:
    if value is not None and not least <= value <= most:
        raise InputError(f"{name} = {value}: must be from {least:g} to {most:g}")


def run(
    pipeline: _Path = "quick",
    *,
    sgf: _Paths = (),
    out: _Path | None = None,
    until: str | None = None,
    stage: str | None = None,
    settings: _Settings = None,
    minutes: float | None = None,
    estimate: bool = False,
    force: bool = False,
) -> dict[str, Any]:
    """Run a pipeline's stages that are not done yet. `settings` has keys such as "sl.steps"."""
    from alphago.stages.runner import run_pipeline

    changes = {**(settings or {}), **({"sgf": as_paths(sgf)} if sgf else {})}
    _check_range("minutes", minutes, 1, 1e7)
    folder = Path(out) if out else None
    return run_pipeline(pipeline, folder, changes, until, stage, minutes, estimate, force)


def compare(runs: _Paths, *more: _Path) -> dict[str, Any]:
    """The `settings` in which runs differ, and their `metrics` with `intervals`."""
    from alphago.stages.comparing import compare_runs

    return compare_runs(as_paths(runs) + as_paths(more))


def export(
    model: _Path, *, out: _Path, komi: float | None = None, force: bool = False
) -> dict[str, Any]:
    """Write each network as `.onnx` and as `.keras`. A score head gives its value at `komi`."""
    from alphago.play.models.exporting import export_model
    from alphago.play.models.opening import open_model

    _check_range("komi", komi, -400, 400)
    return export_model(open_model(model), Path(out), komi, force)


def ingest(
    paths: _Paths,
    *,
    size: int,
    out: _Path,
    append: bool = False,
    filters: _Settings = None,
    force: bool = False,
) -> dict[str, Any]:
    """Read files, folders and archives into a game store."""
    from alphago.games.go.records import ingest as reading
    from alphago.games.go.records.filters import Filters

    _check_range("size", size, 5, 19)
    return reading.ingest(
        as_paths(paths), size, Path(out), Filters.parse(filters or {}, "filters"), append, force
    )


def inspect(game: _Path) -> dict[str, Any]:
    """How the first record of a file is read."""
    from alphago.games.go.coords import BLACK, WHITE, to_vertex
    from alphago.games.go.records.record import DRAW
    from alphago.games.go.records.sgf import read_game

    record = read_game(Path(game))
    end = record.game()
    black, white = (
        sorted(to_vertex(p, record.size) for p in end.stones(c)) for c in (BLACK, WHITE)
    )
    winner = {BLACK: "B", WHITE: "W", DRAW: "draw", None: None}[record.winner]
    facts = {
        "size": record.size,
        "komi": record.komi,
        "winner": winner,
        "moves": len(record.played),
    }
    return {**facts, "black": black, "white": white}


def features(game: _Path, *, out: _Path | None = None, force: bool = False) -> "Array":
    """uint8 (moves, size, size, 49): the planes before each move. `out` is a .npy or .h5 file."""
    from alphago.games.go.features.export import planes_of_game

    return planes_of_game(Path(game), Path(out) if out else None, force)


def evaluate(
    paths: _Paths,
    *,
    model: _Path,
    positions: int | None = None,
    symmetries: int = 1,
    split: str = "all",
    player: str | None = None,
) -> dict[str, Any]:
    """How well a model predicts the moves and outcomes of games, or of one split of them."""
    import numpy as np

    from alphago.api.checks import split_named
    from alphago.core.settings import core_count
    from alphago.core.statistics import flattened
    from alphago.games.go.records.ingest import moves_of, read_games
    from alphago.play.models.model import PREDICTIONS
    from alphago.play.models.opening import open_model

    _check_range("symmetries", symmetries, 1, 8)
    _check_range("positions", positions, 1, 1e12)
    part = split_named(split)
    ours = open_model(model)
    if player:
        every = moves_of(player, as_paths(paths), ours.size)
    else:
        every = read_games(as_paths(paths), ours.size).positions()
    if part:
        every = every[every.games.in_split(part)[every.game_numbers]]
    if not len(every):
        raise InputError(f"{as_paths(paths)[0]}: no game falls in the {split} split")
    chosen = every.sample(positions or len(every), np.random.default_rng(0))
    return {
        "positions": len(chosen),
        **flattened(
            dict.fromkeys(PREDICTIONS) | ours.predictions(chosen, symmetries, core_count())
        ),
    }


def match(
    players: Sequence[str],
    *,
    size: int | None = None,
    games: int,
    game: str = "go",
    model: _Path | None = None,
    out: _Path | None = None,
    search: _Settings = None,
    force: bool = False,
    **terms: Any,
) -> dict[str, Any]:
    """A round robin. `terms` are the command's other options, such as `komi` and `main_time`.

    With `sprt=(0, 50)`, two players play until either of those is accepted as the first one's
    lead in Elo, and `games` is the most that they play. Go needs a `size`; any other `game` is one
    of OpenSpiel's, or "2048", which has a single player.
    """
    terms |= {"games": games} | ({} if size is None else {"size": size})
    how = Path(out) if out else None, model, dict(search or {})
    if game == "2048":
        from alphago.play.matches.twenty48 import TileMatchSettings, run_tile_match

        return run_tile_match(list(players), TileMatchSettings.parse(terms, game), *how, force)
    if game != "go":
        from alphago.play.matches.game_match import GameMatchSettings, run_game_match

        for name in {"size", "komi", "handicap"} & {*terms}:
            raise InputError(f"{name}: is for Go, and not for {game}")
        others = GameMatchSettings.parse({**terms, "game": game}, "match")
        return run_game_match(list(players), others, *how, force=force)
    from alphago.play.matches.match import MatchSettings, run_match

    if size is None:
        raise InputError("match: give the board's size with --size, or another game with --game")
    return run_match(list(players), MatchSettings.parse(terms, "match"), *how, force=force)


def gtp(
    model: _Path | None = None, *, search: _Settings = None, seed: int = 0, force: bool = False
) -> "GtpEngine":
    """An engine to talk to: `api.gtp("9x9").send("genmove b")`."""
    from alphago.play.gtp.commands import Commands
    from alphago.play.gtp.server import GtpEngine

    _check_range("seed", seed, 0, 2**63)
    return GtpEngine(Commands(model, dict(search or {}), seed, force))


def _serve_engine(game: str, model: _Path | None, search: _Settings) -> None:
    from alphago.play.uci.server import UciEngine

    if not (sys.stdin and sys.stdout):
        raise InputError("an engine talks on standard input and output, but one of them is closed")
    UciEngine(game, model, search or {}, sys.stdout).serve(sys.stdin.buffer)


def uci(model: _Path | None = None, *, search: _Settings = None) -> None:
    """Be a chess engine on standard input and output, until the client quits."""
    _serve_engine("chess", model, search)


def usi(model: _Path | None = None, *, search: _Settings = None) -> None:
    """Be a shogi engine on standard input and output, until the client quits."""
    _serve_engine("shogi", model, search)


def review(
    game: _Path,
    *,
    out: _Path,
    model: _Path | None = None,
    mistakes: int = 6,
    search: _Settings = None,
    force: bool = False,
) -> dict[str, Any]:
    """Search every position of a game, and write what was found to an .html or .sgf file."""
    from alphago.views.review import write_review

    _check_range("mistakes", mistakes, 0, 1000)
    return write_review(Path(game), Path(out), model, dict(search or {}), mistakes, force)


def serve(models: _Paths = (), *, port: int = 8765, browser: bool = True) -> None:
    """Serve the board on loopback until interrupted, with these models and the shipped ones."""
    import webbrowser

    from alphago.core.progress import say
    from alphago.web.app import HOST, new_server

    _check_range("port", port, 0, 65_535)
    server = new_server([str(path) for path in as_paths(models)], port)
    say(f"Serving http://{HOST}:{server.port}/ until you press Ctrl-C")
    if browser:
        webbrowser.open(f"http://{HOST}:{server.port}/")
    server.serve_forever()


def bench(
    size: int = 19,
    *,
    model: _Path | None = None,
    sgf: _Paths = (),
    pachi: str | None = None,
    seconds: float = 1,
    search: _Settings = None,
) -> dict[str, Any]:
    """Measure speeds, for `seconds` each in each round. `pachi` is a command to compare with."""
    from alphago.games.go.records.ingest import read_games
    from alphago.play.models.opening import model_for_size
    from alphago.stages.bench import run_bench

    _check_range("seconds", seconds, 0.01, 3600)
    ours = model_for_size(size, model)
    return run_bench(
        ours, dict(search or {}), read_games(as_paths(sgf), size) if sgf else None, pachi, seconds
    )


def download(
    name: str | None = None,
    *,
    out: _Path = "downloads",
    mirror: str | None = None,
    files: Sequence[str] = (),
    force: bool = False,
) -> dict[str, Any]:
    """Fetch a public collection; with no name, list them."""
    from alphago.games.go.records import download as fetching

    return (
        fetching.download(name, Path(out), mirror, files, force) if name else fetching.catalogue()
    )
