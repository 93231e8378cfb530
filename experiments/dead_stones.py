"""How often do we name the same dead stones as GNU Go, in games that were played to a count?"""

import json
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument, Option

from alphago.classic.rollouts.tables import prepare
from alphago.cli.running import new_app, run_app
from alphago.compute.threads import map_threads
from alphago.core.errors import InputError
from alphago.core.settings import core_count
from alphago.core.statistics import agresti_coull, mean_by_game
from alphago.games.go.coords import BLACK, WHITE
from alphago.games.go.game import GoGame
from alphago.play.engine.endings import dead_stones
from alphago.play.matches.entrants import entrant
from alphago.play.models.classic import ClassicModel
from experiments.counting import counted_records

app = new_app()


def gnugo_dead(game: GoGame) -> frozenset[int]:
    player = entrant("gnugo", game.size, None, {}, timeout=600).load()(1)
    try:
        return player.dead_stones(game) or frozenset()
    finally:
        player.close()


@app.command(help=__doc__)
def main(
    archive: Annotated[Path, Argument(help="SGF files, as a folder or an archive.")],
    count: Annotated[int, Option("--games", min=1)] = 200,
    name: Annotated[str, Option("--model")] = "19x19",
) -> None:
    model = ClassicModel(name)
    policy = prepare(model.rollout)
    games = [record.game() for _, record in counted_records([archive], model.size)[:count]]
    if not games:
        raise InputError(f"{archive}: no counted {model.size}x{model.size} game")

    def verdicts(game: GoGame) -> list[tuple[bool, bool]]:
        ours, theirs = dead_stones(game, policy), gnugo_dead(game)
        return [
            (stone in ours, stone in theirs) for stone in game.stones(BLACK) + game.stones(WHITE)
        ]

    by_game = list(map_threads(verdicts, games, core_count()))
    ours, theirs = np.concatenate(by_game).T
    numbers = np.repeat(np.arange(len(games)), [len(stones) for stones in by_game])
    same, either = ours == theirs, ours | theirs
    figures = {
        "all_stones": mean_by_game(same, numbers),
        "stones_that_either_calls_dead": mean_by_game(same[either], numbers[either]),
        "identical_lists": agresti_coull(len(games) - len(set(numbers[~same])), len(games)),
    }
    figures = {name: {**e, "high": min(e["high"], 1)} for name, e in figures.items()}
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    run_app(app, "python -m experiments.dead_stones")
