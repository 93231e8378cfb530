"""How well is the winner of an expert game foreseen, move by move?

The value network is set against the mean outcome of 100 rollouts by each policy. The positions are
drawn evenly from all the moves of even test games, and judged at each game's own komi. Rollouts by
a network are slow, so they get fewer positions, and eight rollouts each; the error that 100 would
have is worked out from their spread. The shipped value networks have learned from other expert
games, which the paper's had not.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from alphago.classic.networks.policies import Policy, network_policy, values
from alphago.classic.rollouts.linear import LinearPolicy
from alphago.classic.rollouts.rollout import roll_out_many
from alphago.classic.rollouts.tables import RolloutPolicy, prepare
from alphago.classic.rollouts.weights import new_rollout
from alphago.classic.training.selfplay import play_out
from alphago.classic.training.value_examples import even_games
from alphago.compute.threads import map_threads
from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.core.progress import progress
from alphago.core.statistics import mean_by_game
from alphago.games.go.coords import GRID
from alphago.games.go.records.store import Positions
from experiments.harness.claims import Claim
from experiments.harness.lab import Lab
from experiments.harness.results import Row, row

BOARD = 19
ROLLOUTS = 100
GROUP = 50  # The positions that are judged and saved together.
VALUE, UNIFORM, FAST = "value network", "uniform rollouts", "p_π rollouts"
SL, RL, GAIN = "p_σ rollouts", "p_ρ rollouts", "Fall in MSE, paired"
#: The judge that each is compared with.
_AGAINST = {FAST: UNIFORM, VALUE: FAST, SL: FAST, RL: FAST}
CLAIMS = [
    Claim(text, (GAIN, "", f"{name} against {_AGAINST[name]}"), 0, 0.02)
    for text, name in [
        ("The value network is more accurate than rollouts by p_π", VALUE),
        ("Rollouts by p_π are more accurate than uniform ones", FAST),
        ("Rollouts by p_ρ are more accurate than those by p_π", RL),
    ]
]

#: From one position to its rollouts' outcomes, or to its one value, for the player to move.
Judge = Callable[[Positions], Array]


def _fast(policy: RolloutPolicy, count: int, position: Positions) -> Array:
    leads, rollout = np.zeros(count, np.int64), new_rollout(int(position.offsets[0]))
    roll_out_many(rollout, policy, position.boards()[0], leads, np.zeros(GRID, np.int64))
    return np.sign(leads - position.komis) * position.to_move


def _slow(policy: Policy, count: int, position: Positions) -> Array:
    boards, rng = position.boards().repeat(count), np.random.default_rng(position.offsets)
    return play_out(boards, float(position.komis[0]), policy, rng) * position.to_move


def squared_error(outcome: float, guesses: Array) -> float:
    """Of one value, or an unbiased estimate for the mean of ROLLOUTS rollouts from any number.

    The mean of k rollouts adds their variance over k to the error.
    """
    error = (outcome - guesses.mean()) ** 2
    if len(guesses) > 1:
        error -= guesses.var(ddof=1) * (1 / len(guesses) - 1 / ROLLOUTS)
    return float(error)


def judged(lab: Lab, name: str, judge: Judge, positions: Positions) -> list[list[float]]:
    """Each position's squared error, and the milliseconds of one rollout or evaluation."""

    def one(position: Positions) -> list[float]:
        started, guesses = time.thread_time(), judge(position)
        milliseconds = 1000 * (time.thread_time() - started) / len(guesses)
        return [squared_error(position.outcomes[0], guesses), milliseconds]

    def measure(group: Positions) -> list[list[float]]:
        return list(map_threads(one, group.chunks(1), lab.threads))

    one(positions[:1])  # The first call loads the kernels.
    figures = []
    with progress(name, len(positions)) as advance:
        for group in positions.chunks(GROUP):
            cause = [name, lab.scale, group.offsets.tolist(), lab.model.manifest["search"]]
            figures += lab.cached("fig2b", cause, partial(measure, group))
            advance(len(group))
    return figures


def _judges(lab: Lab, few: int) -> dict[str, Judge]:
    model, settings, many = lab.model, lab.model.manifest["search"], lab.pick(2, ROLLOUTS, ROLLOUTS)
    guards = settings.get("keep_seki", False), settings.get("kill_nakade", False)
    how = {"int8": settings.get("int8", False), "gpu": lab.settings.hardware.gpu}
    value = model.value(**how)
    return {
        UNIFORM: partial(_fast, prepare(LinearPolicy.uniform(), False, False), many),
        FAST: partial(_fast, prepare(model.rollout, *guards), many),
        VALUE: lambda position: values(value, position.boards(), position.komis),
        SL: partial(_slow, network_policy(model.evaluator("sl", **how)), few),
        RL: partial(_slow, network_policy(model.evaluator("rl", **how)), few),
    }


def run(lab: Lab) -> Iterator[Row]:
    games, few = even_games(lab.expert_games.split("test")), lab.pick(2, 8, ROLLOUTS)
    if not games:
        raise InputError(f"{lab.settings.sgf[0]}: no test game is even, decided and long enough")
    drawn = games.positions().sample(lab.pick(6, 3000, 20_000), np.random.default_rng(0))
    width, last = (10, 5) if lab.model.size < 13 else (50, 4)
    errors = {}
    for name, judge in _judges(lab, few).items():
        positions = drawn[: lab.pick(4, 500, None)] if name in (SL, RL) else drawn
        errors[name], costs = np.transpose(judged(lab, name, judge, positions))
        numbers = positions.game_numbers
        stage = np.minimum((positions.offsets - positions.starts[numbers]) // width, last)
        for at in np.unique(stage).tolist():
            estimate = mean_by_game(errors[name][stage == at], numbers[stage == at])
            yield row("MSE by move number", name, at * width + width // 2, estimate)
        yield row("MSE", "", name, mean_by_game(errors[name], numbers))
        yield row("Milliseconds a rollout or evaluation", "", name, mean_by_game(costs, numbers))
        if other := _AGAINST.get(name):
            gain = errors[other][: len(positions)] - errors[name]
            yield row(GAIN, "", f"{name} against {other}", mean_by_game(gain, numbers))
