"""2048: what do the search, the value network and the priors each add to the evaluator?"""

import functools
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from typer import Option

from alphago import api
from alphago.cli.running import new_app, run_app
from alphago.core.settings import parse_assignments
from alphago.core.statistics import Estimate
from alphago.play.matches.twenty48 import tile_entrant
from alphago.twenty48.evaluator import Evaluator
from alphago.twenty48.games import play_games
from alphago.twenty48.players import evaluator_player
from alphago.twenty48.settings import ROLLOUTS
from experiments.harness.intervals import timed
from experiments.harness.page import markdown_table
from experiments.harness.plots import plot
from experiments.harness.results import (
    Row,
    claim_results,
    read_results,
    row,
    write_results,
)

app = new_app()

SEED = 2048  # No setting was chosen on these games.
#: Each player, and the share of `--games` that it plays: the slow ones play fewer.
PLAYERS = {
    "Evaluator alone": ("mc", 1),
    "6 simulations": ("vp", 1),
    "6, without the value network": ("vp:value_network=false", 1),
    "6, without the priors": ("vp:priors=uniform,first_play=parent", 1),
    "6, with sharper priors": ("vp:beta=0.1,c_puct=0.5,first_play=parent", 1 / 2),
    "25 simulations": ("vp:simulations=25", 1 / 3),
    "200 simulations": ("vp:simulations=200", 1 / 12),
    "2048-best, no search": ("v:model=2048-best", 1),
    "2048-best, 6 simulations": ("vp:model=2048-best,simulations=6", 1),
    "2048-best": ("vp:model=2048-best", 1),
}
EXPONENTS = (0, 1)  # Beside the shipped model's 9.
_TIMED_BOARDS = 10  # In each round.


def milliseconds(players: dict[str, str]) -> dict[str, Estimate]:
    """For a move of one game on one thread, on boards from all through some games."""
    rng = np.random.default_rng(SEED)
    boards = play_games(evaluator_player(ROLLOUTS, rng), 5, rng).boards

    def moves(player: Any, own: np.random.Generator) -> int:
        for board in own.choice(boards, (_TIMED_BOARDS, 1)):
            player(board)
        return _TIMED_BOARDS

    return timed(
        {
            name: functools.partial(
                moves, tile_entrant(text, None, {})[0](rng), np.random.default_rng(SEED)
            )
            for name, text in players.items()
        }
    )


def evaluator_speed() -> Estimate:
    """Millions of random moves a second, on one thread."""
    rng = np.random.default_rng(SEED)
    boards = play_games(evaluator_player(ROLLOUTS, rng), 1, rng).boards

    def millions_of_moves() -> float:
        evaluator = Evaluator(ROLLOUTS, rng)
        evaluator(boards)
        return evaluator.moves / 1e6

    (ms,) = timed({"evaluator": millions_of_moves}).values()
    value, low, high = (1000 / ms["value"], 1000 / ms["high"], 1000 / ms["low"])
    return Estimate(value=value, low=low, high=high, n=ms["n"])


def run(games: int, out: Path, changes: dict[str, Any]) -> Iterator[Row]:
    players = dict(PLAYERS)
    for exponent in EXPONENTS:  # They learn from the same games, which are played only once.
        api.run("2048", out=out, until="value", settings={**changes, "value.exponent": exponent})
        shutil.copytree(out / "model", folder := out / f"exponent-{exponent}", dirs_exist_ok=True)
        players[f"6, with the exponent at {exponent}"] = f"vp:model={folder}", 1 / 2

    def play(name: str) -> dict[str, Any]:
        text, share = players[name]
        folder = out / "matches" / name.replace(" ", "-").replace(",", "")
        count = max(round(share * games), 1)
        return api.match([text], game="2048", games=count, seed=SEED, out=folder)

    matches = {name: play(name) for name in players}
    # The times of the matches are used, since games in step have the least overhead.
    slower = matches["6 simulations"]["ms_a_move"] / matches["Evaluator alone"]["ms_a_move"]
    control = "Evaluator with the time of 6"
    players[control] = f"mc:rollouts={round(slower * ROLLOUTS)}", 1
    matches[control] = play(control)
    times = milliseconds({name: text for name, (text, _) in players.items()})
    for name, match in matches.items():
        yield row("Win rate", "", name, match["intervals"]["win_rate"])
        yield row("Milliseconds a move", "", name, times[name])
    yield row("Millions of random moves a second", "", "Evaluator alone", evaluator_speed())


@app.command(help=__doc__)
def main(
    games: Annotated[int, Option(min=1)] = 300,
    changes: Annotated[list[str] | None, Option("--set", help="A pipeline setting.")] = None,
    out: Annotated[Path, Option(help="For models, games and results.")] = Path("runs/2048-study"),
    force: Annotated[bool, Option("--force", help="Replace files that no study wrote.")] = False,
) -> None:
    file = out / "2048.csv"
    claim_results(file, "python -m experiments.twenty48", force)
    rows = list(run(games, out, parse_assignments(changes or [])))
    method = {
        "command": f"python -m experiments.twenty48 --games {games}",
        "changes": changes or [],
    }
    write_results(file, rows, method)
    plot(read_results(file), "2048", file.with_suffix(".svg"))
    print(markdown_table(read_results(file)))


if __name__ == "__main__":
    run_app(app, "python -m experiments.twenty48")
