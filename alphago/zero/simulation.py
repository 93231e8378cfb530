"""AlphaGo Zero's simulations (Figure 2 of the 2017 paper), a batch at a time.

A round has four parts. Selection walks to a leaf for each simulation, the game says what is there,
the network evaluates those leaves, and each is expanded and backed up. Where chance moves, it
draws a move and the simulation goes on, so the network sees only positions with a player to move.
"""

import math

import numpy as np

from alphago.core.arrays import Array
from alphago.core.jit import atomic_load, brief, compare_and_swap, inline, kernel, uniform
from alphago.games.interface import Game, Leaves, Paths, States
from alphago.mcts.backup import (
    back_up_value,
    finish_simulation,
    give_up_simulation,
    start_simulation,
    take_edge,
)
from alphago.mcts.selection import PUCT, draw, draw_from, select
from alphago.mcts.settings import TreeSettings
from alphago.mcts.tree import (
    EXPANDING,
    LEAF,
    MAX_DEPTH,
    TRAIL,
    Layout,
    Trail,
    Tree,
    Trees,
    allocate,
    new_trees,
    record_type,
    reset_edge,
    reset_node,
    tree_of,
)
from alphago.networks.layers import Runner

ANY_MOVE = -1

_SIMULATION = record_type([*TRAIL, ("symmetry", "i8"), ("seed", "u8")])
_GENERATOR = record_type([("seed", "u8")])
_NO_OUTPUTS = {"policy": np.zeros((0, 0), np.float32), "value": np.zeros((0, 1), np.float32)}


def new_zero_trees(game: Game, count: int, nodes: int, settings: TreeSettings) -> Trees:
    return new_trees(count, nodes, game.max_legal, game.discount, settings, Layout())


@inline
def root_edge(tree: Tree, action: int) -> int:
    """The number of the root's edge for a legal action."""
    number = tree.state.root * tree.state.width
    while tree.edges[number].action != action:
        number += 1
    return number


@kernel
def _descend(tree: Tree, trail: Trail, first: int) -> bool:
    """Walk to a leaf by way of the action `first`, or ANY_MOVE. False if another simulation is
    waiting at that leaf. In an empty tree, the leaf is the root."""
    trail.depth, node = 0, tree.state.root
    while node != LEAF:
        if trail.depth == 0 and first != ANY_MOVE:
            number = root_edge(tree, first)
        elif tree.nodes[node].is_chance:
            number = draw(tree, node, trail)
        else:
            number = select(tree, node, PUCT)
        take_edge(tree, trail, number)
        node = atomic_load(tree.edges[number], "child")
        if node <= LEAF:
            return compare_and_swap(tree.edges[number], "child", LEAF, EXPANDING)
    return True


@brief
def _select_leaves(trees: Trees, games: Array, firsts: Array, trails: Array, paths: Paths) -> int:
    """Start a simulation in each game's tree, until one cannot go on. Returns how many can."""
    for i, game in enumerate(games):
        tree, trail = tree_of(trees, game), trails[i]
        if not start_simulation(tree):
            return i
        if not _descend(tree, trail, firsts[i]):
            give_up_simulation(tree, trail)
            return i
        paths.games[i], paths.lengths[i] = game, trail.depth
        for ply in range(trail.depth):
            paths.actions[i, ply] = tree.edges[trail.path[ply]].action
    return len(games)


@brief
def _turn_planes(
    planes: Array, counts: Array, cells: Array, generators: Array, trails: Array, inputs: Array
) -> int:
    """Put each leaf that is not a game's end into `inputs`, under a random one of the symmetries
    in `cells`. Returns how many there are."""
    taken = 0
    for leaf in range(len(planes)):
        if counts[leaf]:
            symmetry = trails[leaf].symmetry = int(uniform(generators[taken]) * len(cells))
            for cell in range(planes.shape[1]):
                source, target = planes[leaf, cell], inputs[taken, cells[symmetry, cell]]
                for plane in range(len(source)):
                    target[plane] = source[plane]
            taken += 1
    return taken


@inline
def _new_node(tree: Tree, trail: Trail, legal: Array) -> int:
    """For the trail's leaf, with an edge for each legal action; LEAF if there is no room."""
    number = allocate(tree) if trail.depth < MAX_DEPTH else LEAF
    if number != LEAF:
        parent = trail.path[trail.depth - 1] // tree.state.width if trail.depth else LEAF
        reset_node(tree.nodes[number], parent, len(legal))
        for i, action in enumerate(legal):
            reset_edge(tree.edges[number * tree.state.width + i], action)
    return number


@brief
def _let_chance_move(trees: Trees, trails: Array, leaves: Leaves, paths: Paths) -> bool:
    """Lengthen each path that ends where chance moves. Says whether there was any."""
    moved = False
    for leaf, count in enumerate(leaves.counts):
        if not leaves.odds[leaf, 0]:
            continue
        tree, trail = tree_of(trees, paths.games[leaf]), trails[leaf]
        place = draw_from(leaves.odds[leaf, :count], trail)
        paths.actions[leaf, trail.depth] = leaves.legal[leaf, place]
        paths.lengths[leaf], moved = trail.depth + 1, True
        node = _new_node(tree, trail, leaves.legal[leaf, :count])
        if node == LEAF:  # The value is still backed up, though the tree does not grow.
            continue
        first, tree.nodes[node].is_chance = node * tree.state.width, True
        for i in range(count):
            tree.edges[first + i].P = leaves.odds[leaf, i]
        tree.edges[first + place].child = EXPANDING
        compare_and_swap(tree.edges[trail.path[trail.depth - 1]], "child", EXPANDING, node)
        take_edge(tree, trail, first + place)
    return moved


@kernel
def _expand(tree: Tree, trail: Trail, legal: Array, image: Array, logits: Array) -> int:
    """A node whose priors are the softmax over the legal actions; LEAF if there is no room."""
    number = _new_node(tree, trail, legal)
    if number == LEAF:
        return LEAF
    edges = tree.edges[number * tree.state.width :][: len(legal)]
    highest, total = -math.inf, 0.0
    for i, edge in enumerate(edges):
        edge.P = logits[image[legal[i]]]
        highest = max(highest, edge.P)
    for edge in edges:
        edge.P = math.exp((edge.P - highest) / tree.settings.beta)
        total += edge.P
    for edge in edges:
        edge.P /= total
    return number


@kernel
def _expand_and_back_up(
    trees: Trees,
    games: Array,
    trails: Array,
    leaves: Leaves,
    images: Array,
    logits: Array,
    values: Array,
) -> None:
    row = 0  # Of the network's outputs.
    for leaf, count in enumerate(leaves.counts):
        tree, trail = tree_of(trees, games[leaf]), trails[leaf]
        node, value = LEAF, leaves.rewards[leaf]
        if count:
            node = _expand(
                tree, trail, leaves.legal[leaf, :count], images[trail.symmetry], logits[row]
            )
            value = values[row, 0]
            row += 1
        if trail.depth:
            compare_and_swap(tree.edges[trail.path[trail.depth - 1]], "child", EXPANDING, node)
        else:
            tree.state.root = node
        back_up_value(tree, trail, value)
        finish_simulation(tree, trail)


class Simulator:
    """One thread's memory for rounds of up to `batch` simulations in these trees."""

    def __init__(self, game: Game, trees: Trees, batch: int, rng: np.random.Generator) -> None:
        self._game, self._trees = game, trees
        self._trails, self._paths = np.zeros(batch, _SIMULATION), Paths.empty(batch, MAX_DEPTH + 1)
        self._any_moves = np.full(batch, ANY_MOVE)
        self._generators = np.zeros(batch, _GENERATOR)
        self._generators["seed"] = rng.integers(2**63, size=batch)
        self._trails["seed"] = ~self._generators["seed"]
        cells = game.symmetries.cells
        self._cells = cells if trees.settings["random_symmetry"] else cells[:1]
        self._inputs = np.zeros((batch, *game.shape), np.uint8)
        self._inputs_by_cell = self._inputs.reshape(batch, -1, game.shape[2])

    def simulate(
        self, network: Runner, states: States, games: Array, firsts: Array | None = None
    ) -> int:
        """One round, with a simulation for each entry of `games`. `firsts` are the actions to start
        with. Returns how many were made: the budget or a collision may leave some out."""
        trees, trails, paths = self._trees, self._trails, self._paths
        count = _select_leaves(
            trees, games, self._any_moves if firsts is None else firsts, trails, paths
        )
        if not count:
            return 0
        if count < len(trails):
            paths = Paths(paths.games[:count], paths.lengths[:count], paths.actions[:count])
        leaves, inputs = self._game.step(states, paths), self._inputs_by_cell
        if len(leaves.odds) and _let_chance_move(trees, trails, leaves, paths):
            leaves = self._game.step(states, paths)
        planes = leaves.planes.reshape(count, *inputs.shape[1:])
        taken = _turn_planes(planes, leaves.counts, self._cells, self._generators, trails, inputs)
        outputs = network(self._inputs[:taken]) if taken else _NO_OUTPUTS
        images = self._game.symmetries.actions
        _expand_and_back_up(
            trees, games, trails, leaves, images, outputs["policy"], outputs["value"]
        )
        return count
