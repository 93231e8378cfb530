"""Many games in step, each with its own tree, so that the network sees one leaf of every game."""

from typing import NamedTuple

import numpy as np
from numba import njit

from alphago.classic.search.settings import SearchSettings
from alphago.core.arrays import Array
from alphago.core.jit import kernel
from alphago.games.go.board import repeats
from alphago.games.go.coords import BLACK, PASS
from alphago.games.go.features.history import HISTORY, advance, recall
from alphago.mcts.tree import EDGE, LEAF, NODE, STATE, Tree, configure, keep_subtree
from alphago.zero.runtime import Dual
from alphago.zero.simulation import (
    ANY_MOVE,
    WANTS_NETWORK,
    Batch,
    descend,
    expand_and_back_up,
    new_batch,
)

_KEPT = 4  # A tree has room for this many searches.


class _Trees(NamedTuple):
    """The fields of a Tree, with one row for each game; and the games themselves."""

    states: Array
    nodes: Array
    edges: Array
    order: Array
    histories: Array
    seen: Array  # [game, move number]: the board's hash.


@njit(inline="always")  # Pasted into its callers: a kernel cannot return a Tree.
def _tree(trees: _Trees, game: int) -> Tree:
    return Tree(trees.states[game], trees.nodes[game], trees.edges[game], trees.order[game])


@kernel
def _gather(trees: _Trees, games: Array, firsts: Array, batch: Batch, waiting: Array) -> int:
    count = 0
    for i, game in enumerate(games):
        if (
            descend(_tree(trees, game), trees.histories[game], batch, count, firsts[i])
            == WANTS_NETWORK
        ):
            waiting[count] = game
            count += 1
    return count


@kernel
def _deliver(trees: _Trees, waiting: Array, batch: Batch, outputs: Array, eyes: bool) -> None:
    for slot in range(len(outputs)):
        expand_and_back_up(_tree(trees, waiting[slot]), batch, slot, outputs[slot], eyes)


@kernel
def _bar_repetitions(trees: _Trees, games: Array) -> None:
    for game in games:
        state, board = trees.states[game], trees.histories[game].board
        for edge in trees.edges[game, state.root * state.width : (state.root + 1) * state.width]:
            if not edge.barred and edge.point != PASS:
                edge.barred = repeats(board, edge.point, trees.seen[game, : board.move_number + 1])


@kernel
def _play(trees: _Trees, games: Array, indices: Array, reuse: bool) -> None:
    for i, game in enumerate(games):
        tree, history = _tree(trees, game), trees.histories[game]
        edge = tree.edges[tree.state.root * tree.state.width + indices[i]]
        advance(history, edge.point)
        trees.seen[game, history.board.move_number] = history.board.hash
        keep_subtree(tree, edge.child if reuse else LEAF)


class Forest:
    """Methods take `games`, the numbers of those that they apply to."""

    def __init__(
        self,
        count: int,
        size: int,
        komi: float,
        search: SearchSettings,
        most_simulations: int,
        most_moves: int,
        fill_eyes: bool,
        rng: np.random.Generator,
    ) -> None:
        width, capacity = size * size + 1, _KEPT * most_simulations + 2
        self._trees = trees = _Trees(
            np.zeros(count, STATE),
            np.zeros((count, capacity), NODE),
            np.zeros((count, capacity * width), EDGE),
            np.tile(np.arange(1, capacity, dtype=np.int32), (count, 1)),
            np.zeros(count, HISTORY),
            np.zeros((count, most_moves + 1), np.int64),
        )
        configure(trees.states, search)
        trees.states["width"], trees.states["komi"] = width, komi
        for history in trees.histories:
            recall(history, size, np.zeros(0, np.int16), 0, BLACK)
        self.boards = trees.histories["board"]
        self._edges = trees.edges.reshape(count, capacity, width)
        self._size, self._eyes, self._rng = size, fill_eyes, rng
        self._batches: dict[int, Batch] = {}  # By the number of planes.
        self._waiting = np.zeros(count, np.int64)

    def simulate(self, network: Dual, games: Array, firsts: Array | int = ANY_MOVE) -> None:
        """Once in each game. `firsts` are the indices of the moves to start with."""
        if network.planes not in self._batches:
            shape = len(self.boards), self._size, network.planes
            self._batches[network.planes] = new_batch(*shape, self._rng)
        batch = self._batches[network.planes]
        if count := _gather(self._trees, games, 0 * games + firsts, batch, self._waiting):
            outputs = batch.evaluate(network.run, count)
            _deliver(self._trees, self._waiting, batch, outputs, self._eyes)

    def open_roots(self, network: Dual, games: Array) -> None:
        self.simulate(network, games[self._trees.states["root"][games] == LEAF])
        _bar_repetitions(self._trees, games)

    def roots(self, games: Array) -> Array:
        """A copy of the roots' edges: [game, index]."""
        return self._edges[games, self._trees.states["root"][games]]

    def set_priors(self, games: Array, priors: Array) -> None:
        self._edges["P"][games, self._trees.states["root"][games]] = priors

    def play(self, games: Array, indices: Array, reuse: bool) -> None:
        _play(self._trees, games, indices, reuse)
