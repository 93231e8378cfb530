"""The value network's error by phase of the game, beside that of rollouts, on even test games."""

import json
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from typer import Argument, Option

from alphago.classic.networks.policies import values
from alphago.classic.rollouts.rollout import roll_out_many
from alphago.classic.rollouts.tables import prepare
from alphago.classic.rollouts.weights import new_rollout
from alphago.classic.training.measures import over_positions
from alphago.classic.training.value_examples import even_games
from alphago.cli.running import new_app, run_app
from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.core.settings import core_count
from alphago.core.statistics import mean_by_game
from alphago.games.go.coords import GRID, MAX_AREA
from alphago.games.go.records.ingest import read_games
from alphago.games.go.records.store import Games, Positions
from alphago.play.models.classic import ClassicModel

PHASE_STARTS = (30, 80, 130, 180)  # Move numbers on 19x19. They scale with the board's area.

app = new_app()


def drawn_positions(games: Games, per_game: int) -> Positions:
    """So many from each game, evenly over its moves from the first phase on."""
    first = round(PHASE_STARTS[0] * games.size**2 / MAX_AREA)
    moves = np.random.default_rng(0).integers(first, games.table["length"].repeat(per_game))
    return games.positions(games.starts.repeat(per_game) + moves)


def by_rollouts(model: ClassicModel, positions: Positions, count: int) -> Array:
    """The mean outcome of `count` rollouts by p_π, at each game's komi."""
    policy = prepare(model.rollout)

    def outcomes(part: Positions) -> Array:
        rollout, leads = new_rollout(int(part.offsets[0])), np.zeros((len(part), count), np.int64)
        for board, row in zip(part.boards(), leads, strict=True):
            roll_out_many(rollout, policy, board, row, np.zeros(GRID, np.int64))
        return np.sign(leads - part.komis[:, None]).mean(axis=1) * part.to_move

    return over_positions(positions, outcomes, core_count())


def by_network(model: ClassicModel, positions: Positions) -> Array:
    value = model.value()
    return over_positions(
        positions, lambda part: values(value, part.boards(), part.komis), core_count()
    )


def errors_by_phase(positions: Positions, network: Array, rollouts: Array) -> dict[str, Any]:
    """For all positions, and for each phase by the move that it starts at."""
    outcomes, numbers = positions.outcomes, positions.game_numbers
    errors = {
        "network": (outcomes - network) ** 2,
        "rollouts": (outcomes - rollouts) ** 2,
        "mixed": (outcomes - (network + rollouts) / 2) ** 2,
    }
    errors["network_less_rollouts"] = errors["network"] - errors["rollouts"]
    starts = [round(start * positions.games.size**2 / MAX_AREA) for start in PHASE_STARTS]
    phase = np.searchsorted(starts, positions.offsets - positions.starts[numbers], "right") - 1
    parts = {"all": phase >= 0} | {f"from move {s}": phase == n for n, s in enumerate(starts)}
    return {
        label: {name: mean_by_game(error[part], numbers[part]) for name, error in errors.items()}
        for label, part in parts.items()
        if part.any()
    }


@app.command(help=__doc__)
def main(
    paths: Annotated[list[Path], Argument(metavar="GAMES...", help="SGF files, or stores.")],
    name: Annotated[str, Option("--model")] = "19x19",
    rollouts: Annotated[int, Option(min=1, max=10_000)] = 32,
    per_game: Annotated[int, Option(min=1, max=1000, help="Positions from each game.")] = 4,
) -> None:
    model = ClassicModel(name)
    games = even_games(read_games(paths, model.size).split("test"))
    if not games:
        raise InputError(f"{paths[0]}: no test game is even, decided and long enough")
    positions = drawn_positions(games, per_game)
    guesses = by_network(model, positions), by_rollouts(model, positions, rollouts)
    print(json.dumps({"games": len(games), **errors_by_phase(positions, *guesses)}, indent=1))


if __name__ == "__main__":
    run_app(app, "python -m experiments.value_phases")
