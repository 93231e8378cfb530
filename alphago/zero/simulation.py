"""One simulation of AlphaGo Zero's search: select, expand and evaluate at once, back up.

It uses the 2016 tree, selection and backup with λ = 0. A node has an edge for every index, and
then the pass; those that may not be played are barred.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from alphago.classic.search.phases import (
    add_rollout_statistics,
    back_up_rollout,
    back_up_value,
    select,
)
from alphago.core.arrays import Array
from alphago.core.jit import atomic_load, compare_and_swap, copy_record, inline, kernel, uniform
from alphago.games.go.board import is_legal, is_sensible
from alphago.games.go.coords import GRID, PASS, POINT_OF
from alphago.games.go.features.history import HISTORY, History, advance, encode_history
from alphago.games.go.features.planes import Workspace, new_workspace
from alphago.games.go.scoring import claim_area
from alphago.games.go.symmetry import index_images
from alphago.mcts.tree import EXPANDING, LEAF, MAX_DEPTH, Tree, allocate

Trail = Any  #: One record of TRAIL: a simulation on its way.
TRAIL = np.dtype(
    [
        ("seed", "u8"),
        ("symmetry", "i8"),
        ("depth", "i8"),
        ("path", "i4", MAX_DEPTH),
        ("history", HISTORY),
        ("owners", "i1", GRID),  # Scratch, for scoring.
        ("region", "i2", GRID),
    ],
    align=True,
)
# How a way down the tree ends.
WANTS_NETWORK, GAME_OVER, COLLIDED = range(3)
ANY_MOVE = -1


class Batch(NamedTuple):
    """Simulations that wait for the network together."""

    trails: Array
    planes: Array  # [trail, index, plane]
    images: Array
    work: Workspace

    def evaluate(self, network: Any, count: int) -> Array:
        size = math.isqrt(self.planes.shape[1])
        return network(self.planes[:count].reshape(count, size, size, -1))


def new_batch(count: int, size: int, planes: int, rng: np.random.Generator) -> Batch:
    trails = np.zeros(count, TRAIL)
    trails["seed"] = rng.integers(2**63, size=count)
    room = np.zeros((count, size * size, planes), np.uint8)
    return Batch(trails, room, index_images(size), new_workspace())


@inline
def _outcome(trail: Trail, komi: float) -> float:
    """For the player to move, with the board scored as it stands."""
    board = trail.history.board
    for point in range(GRID):
        trail.owners[point] = board.colour[point]
    return np.sign(claim_area(trail.owners, board.size, trail.region) - komi) * board.to_move


@kernel
def descend(tree: Tree, root: History, batch: Batch, slot: int, first: int) -> int:
    """Walk to a leaf by way of the root's edge `first`, or ANY_MOVE, and write down its planes.

    In an empty tree, the leaf is the root.
    """
    state, trail = tree.state, batch.trails[slot]
    copy_record(trail.history, root)
    trail.depth, node = 0, state.root
    while node != LEAF:
        forced = trail.depth == 0 and first != ANY_MOVE
        number = node * state.width + first if forced else select(tree, node)
        edge = tree.edges[number]
        add_rollout_statistics(tree, number, state.n_vl, -state.n_vl)
        trail.path[trail.depth] = number
        trail.depth += 1
        advance(trail.history, edge.point)
        if trail.history.board.passes >= 2 or trail.depth == MAX_DEPTH:
            back_up_value(tree, trail, _outcome(trail, state.komi))
            return GAME_OVER
        node = atomic_load(edge, "child")
        if node <= LEAF and not compare_and_swap(edge, "child", LEAF, EXPANDING):
            back_up_rollout(tree, trail, 0, 0)
            return COLLIDED
        node = max(node, LEAF)
    trail.symmetry = int(uniform(trail) * state.symmetries)
    encode_history(trail.history, batch.images[trail.symmetry], batch.work, batch.planes[slot])
    return WANTS_NETWORK


@kernel
def _fill_node(tree: Tree, number: int, batch: Batch, slot: int, output: Array, eyes: bool) -> None:
    trail, width, first = batch.trails[slot], tree.state.width, number * tree.state.width
    board, image, highest = trail.history.board, batch.images[trail.symmetry], -math.inf
    for index in range(width):
        edge, stone = tree.edges[first + index], index < width - 1
        edge.N_r = edge.W_r = edge.N_v = 0
        edge.W_v, edge.child = 0.0, LEAF
        edge.point = POINT_OF[board.size, index] if stone else PASS
        allowed = not stone or (
            is_legal(board, edge.point) if eyes else is_sensible(board, edge.point)
        )
        edge.barred = not allowed
        edge.P = output[image[index] if stone else index] if allowed else -math.inf
        highest = max(highest, edge.P)
    total = 0.0
    for edge in tree.edges[first : first + width]:
        edge.P = math.exp((edge.P - highest) / tree.state.beta)
        total += edge.P
    for edge in tree.edges[first : first + width]:
        edge.P /= total
    node = tree.nodes[number]
    node.count, node.N_r = width, 0
    node.parent = trail.path[trail.depth - 1] // width if trail.depth else LEAF


@kernel
def expand_and_back_up(tree: Tree, batch: Batch, slot: int, output: Array, eyes: bool) -> None:
    """Take in the network's output for a leaf. With `eyes`, a player may fill its own."""
    trail, number = batch.trails[slot], allocate(tree)
    if number != LEAF:
        _fill_node(tree, number, batch, slot, output, eyes)
    if trail.depth:
        compare_and_swap(tree.edges[trail.path[trail.depth - 1]], "child", EXPANDING, number)
    else:
        tree.state.root = number
    back_up_value(tree, trail, float(output[tree.state.width]))
