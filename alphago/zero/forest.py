"""Many games in step, each with its own tree, so that the network sees one leaf of every game."""

import numpy as np

from alphago.core.arrays import Array
from alphago.core.jit import brief, copy_record
from alphago.games.interface import FindsWins, Game, Paths, States
from alphago.mcts.settings import TreeSettings
from alphago.mcts.tree import LEAF, MAX_VISITS, Trees, edge_numbers, keep_subtree, tree_of
from alphago.networks.layers import Runner
from alphago.zero.simulation import Simulator, new_zero_trees, root_edge

_KEPT = 4  # A tree has room for this many searches.


@brief
def _bar_illegal(trees: Trees, games: Array, legal: Array) -> None:
    for i, game in enumerate(games):
        tree = tree_of(trees, game)
        for number in edge_numbers(tree, tree.state.root):
            tree.edges[number].barred = not legal[i, tree.edges[number].action]


@brief
def _copy_roots(trees: Trees, games: Array, copies: Array) -> None:
    for i, game in enumerate(games):
        tree = tree_of(trees, game)
        for place, number in enumerate(edge_numbers(tree, tree.state.root)):
            copy_record(copies[i, place], tree.edges[number])


@brief
def _set_priors(trees: Trees, games: Array, priors: Array) -> None:
    for i, game in enumerate(games):
        tree = tree_of(trees, game)
        for place, number in enumerate(edge_numbers(tree, tree.state.root)):
            tree.edges[number].P = priors[i, place]


@brief
def _move_roots(trees: Trees, games: Array, actions: Array, reuse: bool) -> None:
    for i, game in enumerate(games):
        tree = tree_of(trees, game)
        keep_subtree(tree, tree.edges[root_edge(tree, actions[i])].child if reuse else LEAF)


class Forest:
    """Methods take `games`, the numbers of those that they apply to."""

    def __init__(
        self,
        game: Game,
        count: int,
        settings: TreeSettings,
        most_simulations: int,
        rng: np.random.Generator,
    ) -> None:
        self._game, self.states = game, game.start(count)
        self._trees = new_zero_trees(game, count, _KEPT * most_simulations + 2, settings)
        self._trees.states["budget"] = MAX_VISITS
        self._simulator = Simulator(game, self._trees, count, rng)

    def begin_at(self, states: States) -> None:
        """Go on from these states instead, with empty trees."""
        self.states = states
        self._trees.states["root"], self._trees.states["used"] = LEAF, 0

    def simulate(self, network: Runner, games: Array, firsts: Array | None = None) -> None:
        """Once in each game. `firsts` are the actions to start with."""
        self._simulator.simulate(network, self.states, games, firsts)

    def open_roots(self, network: Runner, games: Array) -> None:
        """See that each root has a node, which offers only moves that all the rules allow."""
        if len(unopened := games[self._trees.states["root"][games] == LEAF]):
            self.simulate(network, unopened)
        _bar_illegal(self._trees, games, self._game.legal(self.states, games))

    def roots(self, games: Array) -> Array:
        """A copy of the roots' edges, as [game, place]. Rows are filled out with barred edges."""
        width = self._trees.nodes["count"][games, self._trees.states["root"][games]].max()
        edges = np.zeros((len(games), width), self._trees.edges.dtype)
        edges["barred"] = True
        _copy_roots(self._trees, games, edges)
        return edges

    def set_priors(self, games: Array, priors: Array) -> None:
        """At the roots, from [game, place]."""
        _set_priors(self._trees, games, priors)

    def random_actions(self, games: Array, rng: np.random.Generator) -> Array:
        """Any of each root's moves."""
        edges = self.roots(games)
        places = np.where(edges["barred"], -1, rng.random(edges.shape)).argmax(axis=1)
        return edges["action"][np.arange(len(games)), places]

    def wins(self, games: Array) -> Array:
        """bool [game, place]: does that move of the root end the game with a win?"""
        edges = self.roots(games)
        wins, (rows, places) = np.zeros(edges.shape, bool), np.nonzero(edges["barred"] == 0)
        actions = edges["action"][rows, places]
        if isinstance(self._game, FindsWins):
            wins[rows, places] = self._game.wins(self.states, games[rows], actions)
        else:
            paths = Paths(games[rows], np.ones_like(rows), actions[:, None])
            leaves = self._game.step(self.states, paths)
            wins[rows, places] = (leaves.counts == 0) & (leaves.rewards * self._game.discount > 0)
        return wins

    def play(self, games: Array, actions: Array, reuse: bool) -> Array:
        """Make a move in each game. Returns those that go on."""
        _move_roots(self._trees, games, actions, reuse)
        return games[~self._game.play(self.states, games, actions)]
