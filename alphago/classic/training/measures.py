"""How well models predict moves and outcomes."""

from collections.abc import Callable

import numpy as np

from alphago.classic.networks.policies import Policy, values
from alphago.classic.networks.runtime import ValueFunction
from alphago.classic.rollouts.tables import RolloutPolicy
from alphago.classic.training.selfplay import duel
from alphago.compute.executor import UNIT_GAMES, Executor, units_of
from alphago.compute.threads import map_threads
from alphago.core.arrays import Array, cross_entropy, softmax
from alphago.core.statistics import Estimate, agresti_coull, mean_by_game
from alphago.games.go.coords import EMPTY, board_points
from alphago.games.go.records.store import Games, Positions
from alphago.games.go.symmetry import index_images

_POPULARITY_POSITIONS = 100_000
WATCHED_POSITIONS = 256  # On which the log follows a network. They are too few to judge it by.


def over_positions(
    positions: Positions, function: Callable[[Positions], Array], threads: int, chunk: int = 64
) -> Array:
    """What `function` gives for all the positions, which it gets `chunk` at a time."""
    return np.concatenate(list(map_threads(function, positions.chunks(chunk), threads)))


def hits(policy: Policy, positions: Positions, threads: int) -> Array:
    """For each position, whether the policy's first choice is the move that was played."""
    chosen = over_positions(positions, lambda part: policy(part.boards()).argmax(axis=1), threads)
    return chosen == positions.played


def accuracy(policy: Policy, positions: Positions, threads: int) -> Estimate:
    """How often it is."""
    estimate = mean_by_game(hits(policy, positions, threads), positions.game_numbers)
    return {**estimate, "high": min(estimate["high"], 1)}


def policy_figures(policy: Policy, positions: Positions) -> dict[str, float]:
    """Its accuracy on a few positions, and its entropy."""
    chances = softmax(policy(positions.boards()))
    right = chances.argmax(axis=1) == positions.played
    return {"accuracy": float(right.mean()), "entropy": cross_entropy(chances, chances)}


def constant_accuracy(training: Positions, positions: Positions, threads: int) -> Estimate:
    """The same for always choosing the free point that is most often played in `training`."""
    size = positions.games.size
    sample = training.sample(_POPULARITY_POSITIONS, np.random.default_rng(0))
    popularity = np.bincount(sample.played, minlength=size**2)[index_images(size)].sum(axis=0)

    def policy(boards: Array) -> Array:
        return np.where(boards["colour"][:, board_points(size)] == EMPTY, popularity, -1)

    return accuracy(policy, positions, threads)


def squared_errors(
    value: ValueFunction, positions: Positions, threads: int, symmetries: int = 1
) -> Array:
    """(z - v)² for each of these positions, whose outcomes are known."""
    predicted = over_positions(
        positions, lambda part: values(value, part.boards(), part.komis, symmetries), threads
    )
    return (positions.outcomes - predicted) ** 2


def value_error(
    value: ValueFunction, positions: Positions, threads: int, symmetries: int = 1
) -> Estimate:
    """Their mean."""
    errors = squared_errors(value, positions, threads, symmetries)
    return mean_by_game(errors, positions.game_numbers)


def constant_error(positions: Positions) -> Estimate:
    """The same for the best constant v."""
    outcomes = positions.outcomes
    return mean_by_game((outcomes - outcomes.mean()) ** 2, positions.game_numbers)


def duel_in_parallel(
    size: int,
    komi: float,
    first: Policy,
    second: Policy,
    count: int,
    rng: np.random.Generator,
    executor: Executor,
    at_once: int = UNIT_GAMES,
    settle_by: RolloutPolicy | None = None,
) -> tuple[Games, Array]:
    """`duel`, in units of `at_once` games."""
    units = units_of(count, rng, at_once)
    parts = list(
        executor.map(lambda unit: duel(size, komi, first, second, *unit, settle_by), units)
    )
    return Games.joined([games for games, _ in parts]), np.concatenate([side for _, side in parts])


def win_rate(games: Games, colours: Array) -> Estimate:
    """Of the player who had these colours. A repeated game counts once."""
    _, distinct = np.unique(
        games.table["hash"] ^ (colours > 0).astype(np.uint64), return_index=True
    )
    outcomes = (games.table["winner"] * colours)[distinct]
    return agresti_coull(float((outcomes + 1).sum() / 2), len(outcomes))
