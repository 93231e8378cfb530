"""The search tree: arrays allocated once, shared by all threads, changed by atomic operations.

Node n has an edge for each of its legal moves, in `edges[n * width : n * width + nodes[n].count]`.
An edge's statistics are from the side of the player who makes its move. Node 0 is never used, so
that 0 can mean "no child". A search may add fields of its own to each kind of record.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.core.jit import atomic_add, inline, kernel
from alphago.mcts.settings import TreeSettings

LEAF, EXPANDING = 0, -1  # `child`, until there is one.
MAX_DEPTH = 256
MAX_VISITS = 2**30  # Well inside the 32-bit counters.

Fields = Sequence[tuple[Any, ...]]  #: Of a NumPy record.

Edge = Any
EDGE: Fields = [
    ("P", "f4"),  # Prior probability.
    ("N", "i4"),  # Simulations that went this way and are finished.
    ("virtual", "i4"),  # Virtual losses: n_vl for each that is not finished.
    ("N_r", "i4"),  # Rollouts, and the sum of their outcomes.
    ("W_r", "i4"),
    ("N_v", "i4"),  # Evaluations by a value function, and their sum.
    ("W_v", "f8"),
    ("child", "i4"),
    ("action", "i2"),
    ("barred", "i1"),  # Selection passes it over.
]
Node = Any
NODE: Fields = [
    ("count", "i4"),  # Of its edges.
    ("visits", "i4"),  # The sum over its edges of N and the virtual losses.
    ("parent", "i4"),
    ("kept", "i1"),  # Scratch, for `keep_subtree`.
    ("is_chance", "?"),  # Its edges are what may happen, and their P are the odds.
]
STATE: Fields = [
    ("root", "i8"),
    ("width", "i8"),  # The most edges that a node can have.
    ("discount", "i8"),  # Turns a value into one for whoever moved before: -1 with two players.
    ("plays_rollouts", "?"),  # Otherwise a simulation is finished when its value is known.
    ("mixing", "f8"),  # λ, the rollouts' weight.
    ("budget", "i8"),  # Of simulations.
    ("stop", "i8"),
    # Counters. The padding keeps their writes off the cache lines of the fields above.
    ("padding", "i8", 8),
    ("used", "i8"),  # Nodes.
    ("simulations", "i8"),  # That have been started, and not given up.
]
Trail = Any
#: A simulation's way down the tree, as the numbers of its edges.
TRAIL: Fields = [("depth", "i8"), ("path", "i4", MAX_DEPTH)]


class Layout(NamedTuple):
    """The fields of a tree's records."""

    state: Fields = STATE
    node: Fields = NODE
    edge: Fields = EDGE

    def nodes_in(self, megabytes: int, width: int) -> int:
        """How many fit into that much memory."""
        check_memory(megabytes)
        edge, node = (record_type(fields).itemsize for fields in (self.edge, self.node))
        return megabytes * 2**20 // (width * edge + node + np.int32().itemsize)


class Tree(NamedTuple):
    """All that the kernels of a search share."""

    settings: Any  # From `TreeSettings.as_record`.
    state: Any
    nodes: Array
    edges: Array
    order: Array  # Nodes in use, parents before children; then the free ones.


class Trees(NamedTuple):
    """Several trees with the same settings. Each array has a row for each."""

    settings: Any
    states: Array
    nodes: Array
    edges: Array
    order: Array

    def tree(self, number: int) -> Tree:
        return tree_of.py_func(self, number)


@njit(inline="always")  # Pasted into its callers: a kernel cannot return a Tree.
def tree_of(trees: Trees, number: int) -> Tree:
    """`Trees.tree`, for kernels."""
    state, order = trees.states[number], trees.order[number]
    return Tree(trees.settings, state, trees.nodes[number], trees.edges[number], order)


def record_type(fields: Fields) -> np.dtype[Any]:
    return np.dtype(list(fields), align=True)


def new_trees(
    count: int, nodes: int, width: int, discount: int, settings: TreeSettings, layout: Layout
) -> Trees:
    """Empty trees with room for so many nodes each. Memory is taken only as those are used."""
    states = np.zeros(count, record_type(layout.state))
    states["width"], states["discount"] = width, discount
    return Trees(
        settings.as_record(),
        states,
        np.zeros((count, nodes), record_type(layout.node)),
        np.zeros((count, nodes * width), record_type(layout.edge)),
        np.tile(np.arange(1, nodes, dtype=np.int32), (count, 1)),
    )


def edges_of(tree: Tree, node: int) -> Array:
    """A view, which writes through to the tree."""
    first = node * tree.state["width"]
    return tree.edges[first : first + tree.nodes[node]["count"]]


def root_edges(tree: Tree) -> Array:
    return edges_of(tree, tree.state["root"])


@inline
def edge_numbers(tree: Tree, node: int) -> range:
    """Where a node's edges are in `tree.edges`."""
    return range(node * tree.state.width, node * tree.state.width + tree.nodes[node].count)


@inline
def reset_node(node: Node, parent: int, count: int) -> None:
    node.parent, node.count, node.visits, node.is_chance = parent, count, 0, False


@inline
def reset_edge(edge: Edge, action: int) -> None:
    edge.N = edge.virtual = edge.N_r = edge.W_r = edge.N_v = edge.barred = 0
    edge.W_v, edge.child, edge.action = 0.0, LEAF, action


@inline
def allocate(tree: Tree) -> int:
    """A free node, or LEAF if the tree is full."""
    place = atomic_add(tree.state, "used", 1)
    if place < len(tree.order):
        return tree.order[place]
    atomic_add(tree.state, "used", -1)
    return LEAF


@kernel
def keep_subtree(tree: Tree, root: int) -> None:
    """Make `root` the root, and free every node that is not under it. No search may be running."""
    kept = 0
    for place in range(tree.state.used):
        number = tree.order[place]
        node = tree.nodes[number]
        node.kept = number == root or (kept > 0 and tree.nodes[node.parent].kept)
        if node.kept:
            tree.order[place], tree.order[kept] = tree.order[kept], number
            kept += 1
    tree.state.root = root
    tree.state.used = kept


def check_memory(megabytes: int) -> None:
    """Refuse a `memory_mb` that this process could not be given."""
    try:
        np.empty(megabytes * 2**20, np.uint8)
    except MemoryError:
        raise InputError(f"memory_mb = {megabytes}: more than this process may have") from None
