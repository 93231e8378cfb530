"""How well is the winner of an expert game foreseen, move by move?

The value network is set against the mean outcome of 100 rollouts by each policy. It also meets
those by p_π on new self-play, the kind of position that it learned from.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from alphago.classic.networks.policies import Policy, network_policy, values
from alphago.classic.rollouts.linear import LinearPolicy
from alphago.classic.rollouts.rollout import RolloutPolicy, new_rollout, prepare, roll_out_many
from alphago.classic.training.selfplay import play_out
from alphago.compute.threads import map_threads
from alphago.core.arrays import Array
from alphago.core.statistics import mean_by_game
from alphago.games.go.coords import GRID
from alphago.games.go.records.store import Positions
from experiments.harness.claims import Claim
from experiments.harness.lab import Lab
from experiments.harness.measures import expert_positions
from experiments.harness.results import Row, row

VALUE, FAST, RL = "value network", "p_π rollouts", "p_ρ rollouts"
GAIN, EXPERT, OWN = "MSE of p_π rollouts less v_θ's", "expert games", "self-play"
CLAIMS = [
    Claim("v_θ is more accurate than rollouts by p_π", (GAIN, "", EXPERT), 0, 0.03),
    Claim("It is so on self-play too", (GAIN, "", OWN), 0, 0.03),
    Claim(
        "p_π is more accurate than uniform rollouts",
        ("MSE", "", "uniform rollouts"),
        ("MSE", "", FAST),
        0.03,
    ),
    Claim(
        "Rollouts by p_ρ are more accurate than those by p_π",
        ("MSE", "", FAST),
        ("MSE", "", RL),
        0.03,
    ),
]

_UNUSED_SEED = 1000

#: From one board, in an array, to the expected outcome for the player to move.
Judge = Callable[[Array], float]


def _fast(policy: RolloutPolicy, count: int, komi: float, board: Array) -> float:
    leads = np.zeros(count, np.int64)
    roll_out_many(new_rollout(0), policy, board[0], leads, np.zeros(GRID, np.int64))
    return float(np.sign(leads - komi).mean() * board["to_move"][0])


def _slow(policy: Policy, count: int, komi: float, board: Array) -> float:
    winners = play_out(board.repeat(count), komi, policy, np.random.default_rng(0))
    return float(winners.mean() * board["to_move"][0])


def _judged(judge: Judge, positions: Positions, threads: int) -> list[list[float]]:
    """Each position's squared error, and milliseconds."""

    def one(position: Positions) -> list[float]:
        board, started = position.boards(), time.thread_time()
        error = (float(position.outcomes[0]) - judge(board)) ** 2
        return [error, 1000 * (time.thread_time() - started)]

    one(positions[:1])
    return list(map_threads(one, positions.chunks(1), threads))


def run(lab: Lab) -> Iterator[Row]:
    model, rollouts, settings = lab.model, lab.pick(2, 100, 100), lab.model.manifest["search"]
    positions = expert_positions(lab)
    positions = positions[abs(positions.outcomes) == 1][: lab.pick(6, 900, 20_000)]
    guards = settings.get("keep_seki", False), settings.get("kill_nakade", False)
    how = {"int8": settings.get("int8", False), "gpu": lab.settings.hardware.gpu}
    terms, value = (rollouts, model.komi), model.value(**how)
    judges: dict[str, Judge] = {
        "uniform rollouts": partial(_fast, prepare(LinearPolicy.uniform(), False, False), *terms),
        FAST: partial(_fast, prepare(model.rollout, *guards), *terms),
        "p_σ rollouts": partial(_slow, network_policy(model.evaluator("sl", **how)), *terms),
        RL: partial(_slow, network_policy(model.evaluator("rl", **how)), *terms),
        VALUE: lambda board: float(values(value, board, model.komi)[0]),
    }

    def errors_and_costs(name: str, judged: Positions) -> Array:
        cause = [name, rollouts, judged.offsets.tolist(), settings]
        measure = partial(_judged, judges[name], judged, lab.threads)
        return np.transpose(lab.cached("fig2b", cause, measure))

    games, width = positions.game_numbers, 10 if model.size < 13 else 30
    numbers = positions.offsets - positions.starts[games]
    stage = np.minimum(numbers // width, 5 if model.size < 13 else 9) * width + width // 2
    for name in judges:
        errors, costs = errors_and_costs(name, positions)
        for middle in np.unique(stage).tolist():
            estimate = mean_by_game(errors[stage == middle], games[stage == middle])
            yield row("MSE by move number", name, middle, estimate)
        yield row("MSE", "", name, mean_by_game(errors, games))
        yield row("Milliseconds a position", "", name, mean_by_game(costs, games))
    unseen = {"games": lab.pick(40, 4000, 20_000), "positions_per_game": 1}
    (played,) = lab.train(["value-data"], [{"seed": _UNUSED_SEED, "value_data": unseen}])
    own = played.self_play("train")  # The largest split. No network has learned from it.
    for name in (FAST, VALUE):
        errors, _ = errors_and_costs(name, own)
        yield row(f"MSE on {OWN}", "", name, mean_by_game(errors, own.game_numbers))
    for name, judged in ((EXPERT, positions), (OWN, own)):
        gain = errors_and_costs(FAST, judged)[0] - errors_and_costs(VALUE, judged)[0]
        yield row(GAIN, "", name, mean_by_game(gain, judged.game_numbers))
