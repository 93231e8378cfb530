"""The setting `read_ladders`: what the search does about a ladder that it has read to the end.

Experts run only when a ladder works, and chase only when it does. So the policies take either move
for granted, v_θ takes running stones for alive, and rollouts lose the thread within a few moves.
"""

from alphago.core.arrays import Array
from alphago.core.jit import inline, kernel
from alphago.games.go.board import Board
from alphago.games.go.coords import NOWHERE
from alphago.games.go.ladders import failed_chase, lost_run
from alphago.mcts.tree import Node, Tree, edge_numbers

PRIOR_KEPT = 0.05


@inline
def note_ladders(tree: Tree, node: Node, board: Board, stack: Array) -> None:
    """Find a new node's moves that go on with a ladder in vain."""
    node.lost_run = node.failed_chase = NOWHERE
    if tree.settings.read_ladders:
        node.lost_run = lost_run(board, stack)
        node.failed_chase = failed_chase(board, stack)


@kernel
def doubt_ladder_moves(tree: Tree, number: int) -> None:
    """Move most of their prior to the node's other moves.

    A chase gets its share of that back, since one that the policy is sure of usually has another
    aim. A run does not: however bad its Q, a high prior would earn it the most visits.
    """
    node, run, others, highest = tree.nodes[number], 0.0, 0.0, -1.0
    if max(node.lost_run, node.failed_chase) == NOWHERE:
        return
    for place in edge_numbers(tree, number):
        edge = tree.edges[place]
        if edge.action in (node.lost_run, node.failed_chase):
            edge.P *= PRIOR_KEPT
        if edge.action == node.lost_run:
            run = edge.P
        else:
            others += edge.P
    for place in edge_numbers(tree, number):
        edge = tree.edges[place]
        if edge.action != node.lost_run:
            edge.P *= (1 - run) / others
        if highest < edge.P:
            node.favourite, highest = edge.action, edge.P


@inline
def is_lost_run(tree: Tree, edge: int) -> bool:
    """Such an edge stays a leaf, which is evaluated once `give_up_run` has taken its stones.

    Below it they would run again, and again look alive.
    """
    return tree.edges[edge].action == tree.nodes[edge // tree.state.width].lost_run
