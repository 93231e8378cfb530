"""Selection (Figure 3a): the action value Q, the rules that score an edge, and the best edge."""

import math
from typing import Any

from alphago.core.arrays import Array
from alphago.core.jit import inline, kernel, uniform
from alphago.mcts.tree import Edge, Node, Tree, edge_numbers

#: The rules that `select` can follow.
PUCT, UCB1 = range(2)


@inline
def visits(edge: Edge) -> int:
    """N as selection sees it, with the virtual losses."""
    return edge.N + edge.virtual


@inline
def action_value(edge: Edge, state: Any) -> float:
    """Q(s, a) = (1 - λ) W_v / N_v + λ W_r / N_r, for an edge that has been visited.

    Virtual losses count as lost rollouts or, in a search that plays none, as lost evaluations.
    """
    if not state.plays_rollouts:
        return (edge.W_v - edge.virtual) / max(edge.N_v + edge.virtual, 1)
    rollouts = (edge.W_r - edge.virtual) / max(edge.N_r + edge.virtual, 1)
    if edge.N_v == 0:
        return rollouts
    return (1 - state.mixing) * edge.W_v / edge.N_v + state.mixing * rollouts


@inline
def puct(edge: Edge, node: Node, q: float, c: float) -> float:
    """Q + u, where u = c P(s, a) √(Σ_b N(s, b)) / (1 + N(s, a))."""
    return q + c * math.sqrt(max(node.visits, 1)) * edge.P / (1 + visits(edge))


@inline
def ucb1(edge: Edge, node: Node, q: float, c: float) -> float:
    """Q + c √(ln Σ_b N(s, b) / N(s, a)), with untried moves first (Kocsis and Szepesvári, 2006)."""
    return q + c * math.sqrt(math.log(node.visits) / visits(edge)) if visits(edge) else math.inf


@inline
def score(rule: int, edge: Edge, node: Node, q: float, c: float) -> float:
    """How much a rule wants to take an edge whose action value is `q`."""
    return puct(edge, node, q, c) if rule == PUCT else ucb1(edge, node, q, c)


@kernel
def select(tree: Tree, number: int, rule: int) -> int:
    """The edge of a node with the highest score."""
    node, settings = tree.nodes[number], tree.settings
    best = untried = -1
    best_score, untried_prior = -math.inf, -1.0
    total_visits, total_value = 0, 0.0
    for candidate in edge_numbers(tree, number):
        edge = tree.edges[candidate]
        if visits(edge) == 0:  # All untried edges have the same Q, so only the likeliest can win.
            if untried_prior < edge.P and not edge.barred:
                untried, untried_prior = candidate, edge.P
            continue
        if edge.barred:
            continue
        q = action_value(edge, tree.state)
        total_visits += visits(edge)
        total_value += visits(edge) * q
        edge_score = score(rule, edge, node, q, settings.c_puct)
        if edge_score > best_score:
            best, best_score = candidate, edge_score
    if untried < 0:
        return best
    untried_q = 0.0
    if settings.first_play_is_parent and total_visits > 0:
        untried_q = total_value / total_visits - settings.first_play_reduction
    untried_score = score(rule, tree.edges[untried], node, untried_q, settings.c_puct)
    return untried if untried_score > best_score else best


@inline
def draw_from(odds: Array, dice: Any) -> int:
    """An index, with these probabilities. `dice` is a record with a `seed`."""
    left, index = uniform(dice) - odds[0], 0
    while left >= 0 and index < len(odds) - 1:
        index += 1
        left -= odds[index]
    return index


@inline
def draw(tree: Tree, number: int, dice: Any) -> int:
    """An edge of a chance node, drawn afresh on every descent."""
    first = number * tree.state.width
    return first + draw_from(tree.edges[first : first + tree.nodes[number].count]["P"], dice)
