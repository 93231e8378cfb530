"""AlphaGo Zero's search for play: several threads on one tree, each calling the network itself."""

import time
from collections.abc import Collection
from typing import Any

import numpy as np

from alphago.classic.search.search import Search
from alphago.core.arrays import Array
from alphago.core.jit import atomic_add, kernel
from alphago.games.go.features.history import History
from alphago.games.go.game import GoGame
from alphago.mcts.tree import LEAF, Tree
from alphago.zero.runtime import Dual, histories_of
from alphago.zero.simulation import (
    ANY_MOVE,
    COLLIDED,
    WANTS_NETWORK,
    Batch,
    descend,
    expand_and_back_up,
    new_batch,
)

_MOST_TRIES = 256  # For one batch: near the end of a game, few simulations need the network.


@kernel
def _gather(tree: Tree, root: History, batch: Batch) -> tuple[int, bool]:
    """How many leaves wait for the network, and whether another simulation was in the way."""
    count = 0
    for _ in range(len(batch.trails) + _MOST_TRIES):
        if atomic_add(tree.state, "simulations", 1) >= tree.state.budget:
            atomic_add(tree.state, "simulations", -1)
            break
        end = descend(tree, root, batch, count, ANY_MOVE)
        if end == COLLIDED:
            atomic_add(tree.state, "simulations", -1)
            return count, True
        count += end == WANTS_NETWORK
        if count == len(batch.trails):
            break
    return count, False


@kernel
def _deliver(tree: Tree, batch: Batch, outputs: Array) -> None:
    for slot in range(len(outputs)):
        expand_and_back_up(tree, batch, slot, outputs[slot], True)


class _Worker:
    def __init__(self, tree: Tree, network: Dual, batch: Batch) -> None:
        self._tree, self._network, self._batch = tree, network, batch
        self.root: History = None

    def open_root(self) -> None:
        descend(self._tree, self.root, self._batch, 0, ANY_MOVE)
        self._evaluate(1)

    def run(self, serve_at: int, adapt: bool) -> None:
        state = self._tree.state
        while not state["stop"] and state["simulations"] < state["budget"]:
            count, collided = _gather(self._tree, self.root, self._batch)
            if count:
                self._evaluate(count)
            elif collided:
                time.sleep(1e-4)

    def _evaluate(self, count: int) -> None:
        _deliver(self._tree, self._batch, self._batch.evaluate(self._network.run, count))

    def withdraw(self) -> None:
        """Nothing is ever left waiting."""


class ZeroSearch(Search):
    def _new_workers(self, size: int, seed: int) -> list[Any]:
        network, settings, rng = self.models.dual, self.settings, np.random.default_rng(seed)
        assert network
        return [
            _Worker(self.tree, network, new_batch(settings.batch, size, network.planes, rng))
            for _ in range(settings.thread_count)
        ]

    def set_position(
        self, game: GoGame, only: Collection[int] | None = None, mixing: float | None = None
    ) -> None:
        """There are no rollouts for `mixing` to give any weight to."""
        super().set_position(game, only, 0)

    def _open_root(self, game: GoGame) -> None:
        workers: list[Any] = self.workers
        for worker in workers:
            worker.root = histories_of(game)[0]
        if self.tree.state["root"] == LEAF:
            workers[0].open_root()
