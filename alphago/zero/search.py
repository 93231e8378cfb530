"""AlphaGo Zero's search for play: several threads on one tree, each calling the network itself."""

import time
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from alphago.games.interface import Game, States
from alphago.mcts.search import TreeSearch
from alphago.mcts.settings import TreeSettings
from alphago.mcts.tree import LEAF, Layout
from alphago.networks.layers import Runner
from alphago.zero.simulation import Simulator, new_zero_trees


class ZeroSearch(TreeSearch):
    """Its actions are the game's."""

    def __init__(self, game: Game, network: Runner, settings: TreeSettings, seed: int = 0) -> None:
        nodes = Layout().nodes_in(settings.memory_mb, game.max_legal)
        trees, rng = new_zero_trees(game, 1, nodes, settings), np.random.default_rng(seed * 1024)
        super().__init__(trees.tree(0))
        self._network, self._states = network, game.start(1)
        self._batch = np.zeros(settings.batch, np.int64)  # Every simulation is of game 0.
        self._simulators = [
            Simulator(game, trees, settings.batch, rng) for _ in range(settings.thread_count)
        ]

    def set_root(self, states: States, played: Sequence[int] | None = None) -> None:
        """Search the first of these states from now on. If the actions `played` lead there from the
        present root, what has been searched below it is kept."""
        self.stop()
        self._move_root(played)
        self._states, state = states, self.tree.state
        if state["root"] == LEAF:
            state["simulations"], state["budget"] = 0, 1
            self._simulators[0].simulate(self._network, states, self._batch[:1])
            state["simulations"] = 0

    def _tasks(self) -> list[Callable[[], None]]:
        return [partial(self._simulate, simulator) for simulator in self._simulators]

    def _simulate(self, simulator: Simulator) -> None:
        state = self.tree.state
        while not state["stop"]:
            if not simulator.simulate(self._network, self._states, self._batch):
                if state["simulations"] >= state["budget"]:
                    return
                time.sleep(1e-4)  # Another thread is evaluating the one leaf worth a visit.

    def _withdraw(self) -> None:
        """A round leaves nothing waiting."""
