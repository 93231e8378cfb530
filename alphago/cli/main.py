"""Options in, `alphago.api`, results out."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from alphago import __version__, api
from alphago.cli.output import (
    show,
    show_collections,
    show_comparison,
    show_estimate,
    show_facts,
    show_match,
    show_review,
)
from alphago.cli.running import new_app, run_app
from alphago.play.gtp.greetings import greet

app = new_app()

Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Force = Annotated[bool, Option("--force", help="Replace files that this command did not write.")]
Sources = Annotated[list[Path], Argument(help="SGF files, folders or archives.")]
GameFile = Annotated[Path, Argument(help="An SGF file; of a collection, the first game.")]
Size = Annotated[int, Option(help="Board size, 5 to 19.")]
_MODEL_HELP = "A model folder, or 9x9, 19x19 or zero-9x9."
ModelName = Annotated[str | None, Option("--model", help=_MODEL_HELP)]
GameModelName = Annotated[
    str | None, Option("--model", help="A model's folder, a run's, or a shipped name.")
]
Seconds = Annotated[float | None, Option(help="Time for each move.")]
Simulations = Annotated[int | None, Option(help="Simulations for each move.")]
Threads = Annotated[int | None, Option(help="Search threads.")]
SearchChanges = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="A search setting, or rules=NAME.")
]
GameSearchChanges = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="A search setting.")
]


def _given(assignments: list[str] | None = None, **options: Any) -> dict[str, Any]:
    from alphago.core.settings import parse_assignments

    chosen = {name: value for name, value in options.items() if value is not None}
    return {**parse_assignments(assignments or []), **chosen}


@app.callback(invoke_without_command=True)
def _top(context: typer.Context, version: Annotated[bool, Option("--version")] = False) -> None:
    """AlphaGo (Silver et al., Nature 2016): train it, measure it, play it."""
    if version or not context.invoked_subcommand:
        print(__version__ if version else context.get_help())
        raise typer.Exit


@app.command()
def run(
    pipeline: Annotated[
        str, Argument(help="A TOML file, or a bundled name such as quick or paper.")
    ],
    sgf: Annotated[
        list[Path] | None, Option(metavar="PATH", help="Games to learn from instead.")
    ] = None,
    out: Annotated[Path | None, Option(help="The run's folder.  [default: runs/PIPELINE]")] = None,
    until: Annotated[str | None, Option(help="Stop after this stage.")] = None,
    stage: Annotated[
        str | None, Option(help="Run only this stage and those that it needs.")
    ] = None,
    changes: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Such as sl.steps=500.")
    ] = None,
    minutes: Annotated[
        float | None, Option(help="Scale every stage's length so that the run takes about this.")
    ] = None,
    estimate: Annotated[
        bool, Option("--estimate", help="Only say how much time, disk and memory it would take.")
    ] = False,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Run a pipeline, from games to a model and a report."""
    options = _given(sgf=sgf, out=out, until=until, stage=stage, minutes=minutes)
    result = api.run(pipeline, settings=_given(changes), estimate=estimate, force=force, **options)
    show(result, as_json, show_estimate if estimate else show_facts)


@app.command()
def compare(
    runs: Annotated[list[Path], Argument(help="The folders of two or more runs.")],
    as_json: Json = False,
) -> None:
    """Show the settings in which runs differ, and their metrics side by side."""
    show(api.compare(runs), as_json, show_comparison)


@app.command()
def export(
    model: Annotated[str, Option(help=_MODEL_HELP)],
    out: Annotated[Path, Option(help="The folder to write into.")],
    komi: Annotated[
        float | None, Option(help="That the value is for.  [default: the model's]")
    ] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write a model's networks as ONNX and Keras files, which need nothing of this package."""
    show(api.export(model, out=out, komi=komi, force=force), as_json)


@app.command()
def ingest(
    paths: Sources,
    size: Size,
    out: Annotated[Path, Option(help="The game store to write (.h5).")],
    append: Annotated[
        bool, Option("--append", help="Add to the store, instead of replacing it.")
    ] = False,
    min_rank: Annotated[str | None, Option(help="Of both players, such as 6d.")] = None,
    min_rating: Annotated[int | None, Option(help="Of both players.")] = None,
    since: Annotated[str | None, Option(help="A year, or YYYY-MM-DD.")] = None,
    until: Annotated[str | None, Option(help="A year, or YYYY-MM-DD.")] = None,
    max_handicap: Annotated[int | None, Option(help="Most setup stones.")] = None,
    exclude_player: Annotated[
        list[str] | None, Option(metavar="NAME", help="A name; * stands for any text.")
    ] = None,
    min_moves: Annotated[int | None, Option(help="Least length, passes aside.")] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Read games into a store, and list the ones left out."""
    filters = _given(min_rank=min_rank, min_rating=min_rating, since=since, until=until)
    filters |= _given(
        max_handicap=max_handicap, exclude_players=exclude_player, min_moves=min_moves
    )
    show(
        api.ingest(paths, size=size, out=out, append=append, filters=filters, force=force), as_json
    )


@app.command()
def inspect(game: GameFile, as_json: Json = False) -> None:
    """Show how a record is read."""
    show(api.inspect(game), as_json)


@app.command()
def features(
    game: GameFile,
    out: Annotated[Path, Option(help="A .npy or .h5 file.")],
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write the 49 planes of every position of a game."""
    show({"out": str(out), "shape": list(api.features(game, out=out, force=force).shape)}, as_json)


@app.command()
def evaluate(
    paths: Annotated[list[Path], Argument(help="SGF files, folders, archives or game stores.")],
    model: Annotated[str, Option(help=_MODEL_HELP)],
    positions: Annotated[int | None, Option(help="Sample this many.  [default: all]")] = None,
    symmetries: Annotated[int, Option(help="How many to average, 1 to 8.")] = 1,
    split: Annotated[str, Option(help="all, train, validation or test.")] = "all",
    player: Annotated[str | None, Option(help="Only the moves of this player.")] = None,
    as_json: Json = False,
) -> None:
    """Measure how well a model predicts moves and outcomes."""
    options = _given(positions=positions, symmetries=symmetries, split=split, player=player)
    show(api.evaluate(paths, model=model, **options), as_json)


@app.command()
def gtp(
    model: ModelName = None,
    variant: Annotated[str | None, Option(help="rvp, rp, vp, rv, r, v or p.")] = None,
    seconds: Seconds = None,
    simulations: Simulations = None,
    threads: Threads = None,
    ponder: Annotated[bool | None, Option(help="Think on the opponent's time.")] = None,
    seed: int = 0,
    changes: SearchChanges = None,
    force: Annotated[bool, Option("--force", help="Let printsgf replace any file.")] = False,
) -> None:
    """Be a GTP engine, for Sabaki, Lizzie or a server."""
    search = _given(
        changes,
        variant=variant,
        seconds=seconds,
        simulations=simulations,
        threads=threads,
        ponder=ponder,
    )
    if not (sys.stdin and sys.stdout):
        raise api.InputError("gtp: talks on standard input and output, but one of them is closed")
    # Its own handle on the input: Python cannot exit while a thread is reading sys.stdin.
    lines = greet(os.fdopen(os.dup(sys.stdin.fileno()), "rb"), sys.stdout)
    api.gtp(model, search=search, seed=seed, force=force).serve(lines, sys.stdout)


@app.command()
def uci(
    model: GameModelName = None,
    seconds: Seconds = None,
    simulations: Simulations = None,
    changes: GameSearchChanges = None,
) -> None:
    """Be a chess engine, for any program that speaks UCI."""
    api.uci(model, search=_given(changes, seconds=seconds, simulations=simulations))


@app.command()
def usi(
    model: GameModelName = None,
    seconds: Seconds = None,
    simulations: Simulations = None,
    changes: GameSearchChanges = None,
) -> None:
    """Be a shogi engine, for any program that speaks USI."""
    api.usi(model, search=_given(changes, seconds=seconds, simulations=simulations))


@app.command()
def match(
    players: Annotated[
        list[str],
        Argument(help="Such as rvp, rp:c_puct=3, sl, uct, gnugo, or an engine's command."),
    ],
    games: Annotated[int, Option(help="For each pair of players.")],
    size: Annotated[int | None, Option(help="Of the Go board, 5 to 19.")] = None,
    game: Annotated[str, Option(help="Or 2048, or one of OpenSpiel's, such as chess.")] = "go",
    model: ModelName = None,
    seconds: Seconds = None,
    simulations: Simulations = None,
    threads: Threads = None,
    changes: SearchChanges = None,
    komi: Annotated[float | None, Option(help="[default: 7.5]")] = None,
    handicap: Annotated[
        int | None, Option(help="Stones that the earlier-named player gives.")
    ] = None,
    opening_moves: Annotated[
        int | None, Option(help="Random moves that vary the games.  [default: 2]")
    ] = None,
    main_time: Annotated[int | None, Option(help="Seconds on each player's clock.")] = None,
    byoyomi: Annotated[int | None, Option(help="Seconds in a period of overtime.")] = None,
    periods: Annotated[int | None, Option(help="Periods of overtime.  [default: 1]")] = None,
    timeout: Annotated[
        float | None, Option(help="Seconds after which a silent program forfeits.  [default: 120]")
    ] = None,
    parallel: Annotated[int | None, Option(help="Games at once.")] = None,
    cluster: Annotated[str | None, Option(help="A Ray cluster to play them on.")] = None,
    anchor: Annotated[
        str | None, Option(help="The player whose Elo is fixed.  [default: the last]")
    ] = None,
    anchor_elo: Annotated[float | None, Option(help="[default: 0]")] = None,
    sprt: Annotated[
        str | None,
        Option(
            metavar="LOW,HIGH",
            help="Stop once either is accepted as the first player's lead in Elo, such as 0,50. "
            "--games is then the most.",
        ),
    ] = None,
    seed: int = 0,
    out: Annotated[
        Path | None, Option(help="Folder for the games; a match found there is resumed.")
    ] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Play a round robin, and rate the players."""
    search = _given(changes, seconds=seconds, simulations=simulations, threads=threads)
    terms = _given(
        komi=komi, handicap=handicap, opening_moves=opening_moves, seed=seed, parallel=parallel
    )
    terms |= _given(main_time=main_time, byoyomi=byoyomi, periods=periods, timeout=timeout)
    terms |= _given(cluster=cluster, anchor=anchor, anchor_elo=anchor_elo, sprt=sprt, game=game)
    result = api.match(
        players, size=size, games=games, model=model, out=out, search=search, force=force, **terms
    )
    show(result, as_json, show_match if "pairs" in result else show_facts)


@app.command()
def review(
    game: GameFile,
    out: Annotated[Path, Option(help="An .html or .sgf file.")] = Path("review.html"),
    model: ModelName = None,
    seconds: Seconds = None,
    simulations: Simulations = None,
    threads: Threads = None,
    mistakes: Annotated[int, Option(help="How many to show.")] = 6,
    changes: SearchChanges = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Review a game: win rates, the largest mistakes, and better lines."""
    search = _given(changes, seconds=seconds, simulations=simulations, threads=threads)
    result = api.review(game, out=out, model=model, mistakes=mistakes, search=search, force=force)
    show(result, as_json, show_review)


@app.command()
def serve(
    model: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="A model folder, to offer beside the shipped ones."),
    ] = None,
    port: Annotated[int, Option(help="0 takes any free one.")] = 8765,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
) -> None:
    """Play, and watch the search think, in a browser."""
    api.serve(model or (), port=port, browser=browser)
    raise typer.Abort  # Only Ctrl-C ends it.


@app.command()
def bench(
    size: Size = 19,
    threads: Threads = None,
    model: ModelName = None,
    sgf: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="Games for the planes.  [default: self-play]"),
    ] = None,
    pachi: Annotated[str | None, Option(help="Pachi's command, to measure beside ours.")] = None,
    seconds: Annotated[float, Option(help="For each figure in each round.")] = 1,
    changes: SearchChanges = None,
    as_json: Json = False,
) -> None:
    """Measure the speed of planes, rollouts and the search."""
    search = _given(changes, threads=threads)
    show(
        api.bench(size, model=model, sgf=sgf or (), pachi=pachi, seconds=seconds, search=search),
        as_json,
    )


@app.command()
def download(
    name: Annotated[str | None, Argument(help="Leave it out to list the collections.")] = None,
    out: Annotated[Path, Option(help="The collection becomes a folder in this one.")] = Path(
        "downloads"
    ),
    file: Annotated[
        list[str] | None, Option(metavar="NAME", help="Fetch just this file, listed or not.")
    ] = None,
    mirror: Annotated[str | None, Option(help="Another address that has the same files.")] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Fetch a public collection of games."""
    show(
        api.download(name, out=out, mirror=mirror, files=file or (), force=force),
        as_json,
        show_facts if name else show_collections,
    )


def main() -> None:
    run_app(app, "alphago")
