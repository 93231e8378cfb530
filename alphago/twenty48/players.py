"""The players: random moves, the evaluator alone, the network alone, and the search."""

import numpy as np

from alphago.core.arrays import Array
from alphago.games.twenty48.game import STATE, Twenty48, after_moves, boards_in
from alphago.twenty48.evaluator import Evaluator
from alphago.twenty48.games import Player
from alphago.twenty48.network import TileNetwork
from alphago.twenty48.settings import TileSearchSettings
from alphago.zero.forest import Forest
from alphago.zero.root import by_visits

_LOGITS_A_VALUE = 20  # Makes priors of values, whose differences are small.


def random_player(rng: np.random.Generator) -> Player:
    return lambda boards: (after_moves(boards)[1] + rng.random((len(boards), 4))).argmax(axis=1)


def evaluator_player(rollouts: int, rng: np.random.Generator) -> Player:
    evaluator = Evaluator(rollouts, rng)
    return lambda boards: evaluator(boards).argmax(axis=1)


def greedy_player(network: TileNetwork) -> Player:
    """It takes the move after which v is highest."""
    return lambda boards: network.of_moves(boards).argmax(axis=1)


class TileSearch:
    """A `Player` of up to `count` games at once: PUCT, and then the most visited move."""

    def __init__(
        self,
        network: TileNetwork,
        settings: TileSearchSettings,
        count: int,
        rng: np.random.Generator,
    ) -> None:
        self._network, self._settings = network, settings
        self._evaluator = Evaluator(settings.rollouts, rng)
        self._forest = Forest(Twenty48(rng), count, settings.for_tree(), settings.simulations, rng)

    def _evaluate(self, planes: Array) -> dict[str, Array]:
        """The logits of the priors, and v rescaled to the range from 0 to 1."""
        how, network, boards = self._settings, self._network, boards_in(planes)
        logits, values = np.zeros((len(boards), 4), np.float32), np.zeros(len(boards), np.float32)
        if network.after_move:
            of_moves = network.of_moves(boards)
        if how.value_network:
            values = of_moves.max(axis=1) if network.after_move else network(boards)
        if how.priors == "evaluator":  # Each direction gets its share of the scores.
            logits[:] = np.log(np.maximum(self._evaluator(boards), 1))
        elif how.priors == "values":
            logits = _LOGITS_A_VALUE * of_moves
        return {"policy": logits, "value": (values[:, None] + 1) / 2}

    def search(self, boards: Array) -> tuple[Array, Array]:
        """Each board's move, and the edges of its root as [board, place]."""
        forest, games = self._forest, np.arange(len(boards))
        states = np.zeros(len(boards), STATE)
        states["board"] = boards
        forest.begin_at(states)
        forest.open_roots(self._evaluate, games)
        choice = by_visits(forest, self._evaluate, games, self._settings.simulations, None)
        return choice.move, forest.roots(games)

    def __call__(self, boards: Array) -> Array:
        return self.search(boards)[0]
