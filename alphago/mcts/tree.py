"""The search tree: arrays allocated once, shared by all threads, changed by atomic operations.

Node n owns `edges[n * width : n * width + nodes[n].count]`. An edge's statistics are from the
side of the player who makes its move. Node 0 is never used, so that 0 can mean "no child".
"""

from typing import Any, NamedTuple

import numpy as np

from alphago.core.arrays import Array
from alphago.core.jit import atomic_add, inline, kernel, new_record
from alphago.games.go.board import BOARD
from alphago.games.go.symmetry import SYMMETRIES

LEAF, EXPANDING = 0, -1  # `child`, until there is one.
UNASKED, QUEUED, ANSWERED = range(3)  # How far a network's evaluation has come.
MAX_DEPTH = 256

Edge = Any
EDGE = np.dtype(
    [
        ("P", "f4"),  # Prior probability.
        ("N_r", "i4"),  # Rollouts, with virtual losses.
        ("W_r", "i4"),
        ("N_v", "i4"),  # Value network evaluations.
        ("W_v", "f8"),
        ("child", "i4"),
        ("point", "i2"),
        ("value_state", "i1"),  # Of v_θ for the position after the move.
        ("barred", "i1"),  # By `keep_seki`; at the root instead by superko, or by the caller.
    ],
    align=True,
)
NODE = np.dtype(
    [
        ("count", "i4"),
        ("N_r", "i4"),  # Σ_b N_r(s, b).
        ("parent", "i4"),
        ("favourite", "i2"),  # The point with the highest prior.
        ("prior_state", "i1"),  # Of p_σ. Until it answers, the priors are p_τ's.
        ("kept", "i1"),
    ],
    align=True,
)
STATE = np.dtype(
    [
        ("board", BOARD),  # At the root.
        ("root", "i8"),
        ("width", "i8"),
        ("komi", "f8"),
        # Settings.
        ("mixing", "f8"),
        ("c_puct", "f8"),
        ("beta", "f8"),
        ("n_vl", "i8"),
        ("n_thr", "f8"),
        ("first_play_reduction", "f8"),  # Negative: an untried move has Q = 0.
        ("network_priors", "i8"),
        ("symmetries", "i8"),
        ("keep_seki", "i8"),
        ("budget", "i8"),
        ("stop", "i8"),
        # Counters. The padding keeps their writes off the cache lines that hold the settings.
        ("padding", "i8", 8),
        ("used", "i8"),  # Nodes.
        ("simulations", "i8"),
        ("tickets", "i8"),
        ("refused", "i8"),  # Requests for priors that met a full queue.
    ],
    align=True,
)


class Tree(NamedTuple):
    state: Any
    nodes: Array
    edges: Array
    order: Array  # Nodes in use, parents before children; then the free ones.


def new_tree(size: int, megabytes: int) -> Tree:
    """The system hands over memory only as nodes are first used."""
    width = size * size + 1
    capacity = megabytes * 2**20 // (width * EDGE.itemsize + NODE.itemsize + 4)
    state = new_record(STATE)
    state["width"] = width
    order = np.arange(1, capacity, dtype=np.int32)
    return Tree(state, np.zeros(capacity, NODE), np.zeros(capacity * width, EDGE), order)


def configure(state: Any, settings: Any) -> None:
    """Copy SearchSettings into one STATE, or into an array of them."""
    for name in ("c_puct", "beta", "n_vl", "n_thr", "keep_seki"):
        state[name] = getattr(settings, name)
    from_parent = settings.first_play == "parent"
    state["first_play_reduction"] = settings.first_play_reduction if from_parent else -1
    state["symmetries"] = SYMMETRIES if settings.random_symmetry else 1


def root_edges(tree: Tree) -> Array:
    root, width = tree.state["root"], tree.state["width"]
    return tree.edges[root * width : root * width + tree.nodes[root]["count"]]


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
