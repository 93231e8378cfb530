"""The value network learns z (t / T)⁹ from the evaluator's games, and then perhaps from its own."""

import numpy as np

from alphago.compute.hardware import Hardware
from alphago.core.arrays import Array
from alphago.core.jit import kernel
from alphago.core.statistics import Estimate, agresti_coull, mean_by_game
from alphago.games.interface import turned_planes
from alphago.games.twenty48.game import SHAPE, planes_of
from alphago.networks.backend import keras, layers
from alphago.networks.bits import packed
from alphago.networks.layers import Layer
from alphago.training.context import WorkContext
from alphago.training.learner import NetworkLearner, seed_weights
from alphago.training.loop import Curve, train, with_intervals
from alphago.training.objective import Batch, Forward, Objective, Tensors, squared_error
from alphago.training.settings import Optimisation
from alphago.twenty48.games import Games, play_games
from alphago.twenty48.network import TileNetwork
from alphago.twenty48.players import greedy_player
from alphago.twenty48.settings import OwnGamesSettings, TileValueSettings

HELD_OUT = 10  # One game in so many, starting with the first, is kept for validation.

_GRID = np.arange(16).reshape(4, 4)
_SYMMETRIES = np.array([np.rot90(grid, n).flatten() for grid in (_GRID, _GRID.T) for n in range(4)])


def value_network(filters: int, units: int) -> keras.Model:
    flow = planes = keras.Input(SHAPE)
    for _ in range(2):
        flow = layers.Conv2D(filters, 2, activation="relu", kernel_initializer="he_normal")(flow)
    flow = layers.Dense(units, "relu")(layers.Flatten()(flow))
    small = keras.initializers.RandomNormal(stddev=0.01)
    value = layers.Dense(1, "tanh", kernel_initializer=small, dtype="float32")(flow)
    return keras.Model(planes, {"value": value})


def _value_terms(forward: Forward, batch: Tensors) -> Tensors:
    return {"value": squared_error(batch["value"], forward(batch["planes"])["value"])}


def targets_of(games: Games, exponent: float) -> Array:
    """z (t / T) to this power, for each position, with z = ±1."""
    numbers, t = games.locate()
    return np.where(games.won[numbers], 1, -1) * (t / games.lengths[numbers]) ** exponent


@kernel
def _trace_back(targets: Array, t: Array, values: Array, exponent: float, trace: float) -> None:
    for i in range(len(t) - 2, -1, -1):
        if t[i + 1] > 1:
            later = (1 - trace) * values[i + 1] + trace * targets[i + 1]
            targets[i] = (t[i] / t[i + 1]) ** exponent * later


def traced_targets(games: Games, values: Array, exponent: float, trace: float) -> Array:
    """The same by TD(λ): each is the next one, mixed with the network's value there, and shrunk."""
    targets = targets_of(games, exponent)
    _trace_back(targets, games.locate()[1], values, exponent, trace)
    return targets


def _batch(boards: Array, targets: Array, size: int, rng: np.random.Generator) -> Batch:
    """Random positions, each under a random symmetry."""
    rows, cells = rng.integers(len(boards), size=size), _SYMMETRIES[rng.integers(8, size=size)]
    planes = turned_planes(planes_of(boards[rows]), cells)
    return {"planes": packed(planes), "value": targets[rows, None].astype(np.float32)}


class TileLearner(NetworkLearner):
    """Trains a new value network."""

    def __init__(self, shape: TileValueSettings, how: Optimisation, hardware: Hardware) -> None:
        objective, self._after_move = Objective(_value_terms), shape.after_move
        super().__init__(
            lambda: value_network(shape.filters, shape.units), objective, how, hardware
        )

    def network(self) -> TileNetwork:
        """The weights as they are now."""
        weights = self.model.get_weights()
        return TileNetwork(tuple(map(Layer, weights[::2], weights[1::2])), self._after_move)


def train_value(
    context: WorkContext, games: Games, settings: TileValueSettings
) -> tuple[TileNetwork, Curve, dict[str, Estimate]]:
    """Also gives the MSE on the held-out games, and that of the best constant."""
    seed_weights(context.seed)
    learner = TileLearner(settings, settings, context.hardware)
    boards = games.boards_after_moves() if settings.after_move else games.boards
    targets, numbers = targets_of(games, settings.exponent), games.locate()[0]
    held = numbers % HELD_OUT == 0
    examples = boards[~held], targets[~held]

    def errors() -> dict[str, Estimate]:
        guesses = {"mse": learner.network()(boards[held]), "mse_constant": examples[1].mean()}
        return {
            name: mean_by_game((guess - targets[held]) ** 2, numbers[held])
            for name, guess in guesses.items()
        }

    curve = train(
        context,
        learner,
        settings.steps,
        lambda step: _batch(*examples, settings.batch, context.rng(step)),
        learner.step,
        lambda curve: with_intervals(errors()),
        settings.curve_points,
        learner.report,
    )
    return learner.network(), curve, errors()


def train_on_own_games(
    context: WorkContext, start: TileNetwork, value: TileValueSettings, own: OwnGamesSettings
) -> tuple[TileNetwork, Curve]:
    """In each round the network plays without a search, and then learns from those games."""
    learner = TileLearner(value, own, context.hardware)
    learner.model.set_weights([array for layer in start.layers for array in layer])
    latest: list[Array] = []

    def play_and_learn(number: int, rng: np.random.Generator) -> None:
        network = learner.network()
        games = play_games(greedy_player(network), own.games, rng)
        boards, latest[:] = games.boards_after_moves(), [games.won]
        targets = traced_targets(games, network(boards), value.exponent, own.trace)
        for step in range(*(own.steps * n // own.rounds for n in (number, number + 1))):
            learner.step(step, _batch(boards, targets, own.batch, rng))

    def measure(curve: Curve) -> dict[str, float]:
        return with_intervals({"win_rate": agresti_coull(latest[0].sum(), own.games)})

    terms = context.rng, play_and_learn, measure, own.curve_points, learner.report
    curve = train(context, learner, own.rounds, *terms)
    return learner.network(), curve
