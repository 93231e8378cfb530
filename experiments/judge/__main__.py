"""The judge's three commands: `prepare` positions, judge `players` in them, and judge a `match`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from alphago.cli.output import show
from alphago.cli.running import new_app, run_app
from alphago.core.errors import InputError
from alphago.core.settings import parse_assignments
from alphago.play.models.classic import ClassicModel
from experiments.judge import choosing
from experiments.judge.engine import started_judge
from experiments.judge.leads import judge_match
from experiments.judge.points_lost import judge_players
from experiments.judge.positions import PHASES, Phase
from experiments.judge.tables import show_leads, show_points_lost

SECONDS = 0.35  # For a player's move, unless another limit is given.
TIMEOUT = 600  # Seconds after which a silent program is given up.

app = new_app()

Command = Annotated[str, Option("--judge", help="The judge's GTP command, or gnugo.")]
Folder = Annotated[Path, Option("--positions", help="The folder for positions and verdicts.")]
Count = Annotated[int, Option(min=0, help="How many positions of this phase.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]


@app.command()
def prepare(
    games: Annotated[list[Path], Argument(help="SGF files, folders, archives or game stores.")],
    command: Command,
    folder: Folder,
    reference: Annotated[str, Option(help="The model whose p_σ gives the reference moves.")],
    opening: Count = 0,
    middle: Count = 600,
    late: Count = 200,
    within: Annotated[int, Option(min=1, help="The greatest lead in a chosen position.")] = 10,
    uneven: Annotated[
        bool, Option("--uneven", help="Also take games with a handicap or another komi.")
    ] = False,
    seed: Annotated[int, Option(min=0)] = 0,
    as_json: Json = False,
) -> None:
    """Choose close positions from the games' test split, and judge the reference moves."""
    model = ClassicModel(reference)
    wanted: dict[Phase, int] = {"middle": middle, "late": late, "opening": opening}
    with started_judge(command, TIMEOUT) as judge:
        held_out = choosing.held_out_games(games, model, uneven)
        show(choosing.prepare(folder, held_out, model, judge, wanted, within, seed), as_json)


@app.command()
def players(
    names: Annotated[list[str], Argument(help="Players, as `alphago match` names them.")],
    command: Command,
    folder: Folder,
    model: Annotated[str | None, Option(help="For our players that name none.")] = None,
    changes: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="KEY=VALUE",
            help=f"A search setting.  [default: seconds={SECONDS}, threads=1]",
        ),
    ] = None,
    phase: Annotated[str | None, Option(help="Only opening, middle or late.")] = None,
    again: Annotated[
        bool, Option("--again", help="Replace these players' stored moves with new ones.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Measure the points that each player loses a move, in the prepared positions."""
    phases = [known for known in PHASES if phase in (None, known)]
    if not phases:
        raise InputError(f"phase = {phase!r}: must be one of {', '.join(PHASES)}")
    search: dict[str, Any] = {"threads": 1, "resign_below": -1, **parse_assignments(changes or [])}
    if "simulations" not in search:
        search.setdefault("seconds", SECONDS)
    with started_judge(command, TIMEOUT) as judge:
        result = judge_players(folder, names, judge, model, search, phases, again, TIMEOUT)
    show(result, as_json, show_points_lost)


@app.command()
def match(
    folder: Annotated[Path, Argument(help="The folder of an `alphago match`.")],
    command: Command,
    every: Annotated[
        int | None, Option(min=1, help="Moves between verdicts.  [default: 40 on 19x19, 9 on 9x9]")
    ] = None,
    as_json: Json = False,
) -> None:
    """Give the first player's lead by move number, and the games that it led and lost."""
    with started_judge(command, TIMEOUT) as judge:
        show(judge_match(folder, judge, every), as_json, show_leads)


if __name__ == "__main__":
    run_app(app, "python -m experiments.judge")
