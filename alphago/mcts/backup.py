"""A simulation's bookkeeping: virtual losses on the way down, and backup (Figure 3d).

A simulation is started, takes edges, and in the end is either finished or given up. Values and
outcomes are for the player to move at its leaf.
"""

from alphago.core.jit import atomic_add, inline, kernel
from alphago.mcts.tree import Trail, Tree


@inline
def start_simulation(tree: Tree) -> bool:
    """Count one more, unless the budget is spent."""
    if atomic_add(tree.state, "simulations", 1) < tree.state.budget:
        return True
    atomic_add(tree.state, "simulations", -1)
    return False


@inline
def _add(tree: Tree, number: int, finished: int, virtual: int) -> None:
    edge, node = tree.edges[number], tree.nodes[number // tree.state.width]
    if finished:
        atomic_add(edge, "N", finished)
    atomic_add(edge, "virtual", virtual)
    atomic_add(node, "visits", finished + virtual)


@inline
def take_edge(tree: Tree, trail: Trail, number: int) -> None:
    """Extend the trail, leaving virtual losses that send other simulations elsewhere."""
    _add(tree, number, 0, tree.settings.n_vl)
    trail.path[trail.depth] = number
    trail.depth += 1


@kernel
def back_up_rollout(tree: Tree, trail: Trail, outcome: int) -> None:
    """Add a rollout's outcome to N_r and W_r all along the trail."""
    for ply in range(trail.depth - 1, -1, -1):
        outcome *= tree.state.discount
        atomic_add(tree.edges[trail.path[ply]], "W_r", outcome)
        atomic_add(tree.edges[trail.path[ply]], "N_r", 1)


@kernel
def back_up_value(tree: Tree, trail: Trail, value: float) -> None:
    """Add an evaluation to N_v and W_v all along the trail."""
    for ply in range(trail.depth - 1, -1, -1):
        value *= tree.state.discount
        atomic_add(tree.edges[trail.path[ply]], "W_v", value)
        atomic_add(tree.edges[trail.path[ply]], "N_v", 1)


@kernel
def finish_simulation(tree: Tree, trail: Trail) -> None:
    """Replace its virtual losses by a visit."""
    for ply in range(trail.depth):
        _add(tree, trail.path[ply], 1, -tree.settings.n_vl)


@kernel
def give_up_simulation(tree: Tree, trail: Trail) -> None:
    """Leave the tree and the budget as if it had never started."""
    for ply in range(trail.depth):
        _add(tree, trail.path[ply], 0, -tree.settings.n_vl)
    atomic_add(tree.state, "simulations", -1)
