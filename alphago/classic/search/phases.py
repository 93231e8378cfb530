"""One simulation: selection, expansion, evaluation and backup (Figure 3, and "Search algorithm").

Without rollouts (λ = 0) a simulation lasts until its value arrives: only then is its virtual
loss taken back. That is what keeps such a search from outrunning the network.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from alphago.classic.rollouts.linear import linear_softmax
from alphago.classic.rollouts.reply_cache import remember_reply
from alphago.classic.rollouts.rollout import Rollout, RolloutPolicy, roll_out
from alphago.classic.search.queues import WAITING, Queues, claim_slot, post, release, waiting
from alphago.core.arrays import Array
from alphago.core.jit import (
    atomic_add,
    atomic_load,
    compare_and_swap,
    copy_record,
    inline,
    kernel,
    uniform,
)
from alphago.games.go.board import BOARD, Board, play
from alphago.games.go.coords import INDEX_OF, PASS
from alphago.games.go.features.linear import CANDIDATES, Lookup
from alphago.games.go.features.shapes import throws_away_stones
from alphago.mcts.tree import (
    ANSWERED,
    EXPANDING,
    LEAF,
    MAX_DEPTH,
    QUEUED,
    UNASKED,
    Edge,
    Tree,
    allocate,
)

Walker = Any  #: One record of WALKER: a thread's way down the tree.
WALKER = np.dtype(
    [
        ("seed", "u8"),
        ("depth", "i8"),
        ("path", "i4", MAX_DEPTH),
        ("board", BOARD),
        ("moves", CANDIDATES),
    ],
    align=True,
)
# Why `run_simulations` came back.
FINISHED, WORK_WAITING, BLOCKED = range(3)


class TreePolicy(NamedTuple):
    lookup: Lookup
    weights: Array


@inline
def action_value(edge: Edge, mixing: float) -> float:
    """Q(s, a) = (1 - λ) W_v / N_v + λ W_r / N_r, for an edge that has been visited."""
    if mixing == 0:  # W_r holds nothing but virtual losses.
        return (edge.W_v + edge.W_r) / max(edge.N_v - edge.W_r, 1)
    rollouts = edge.W_r / max(edge.N_r, 1)
    if edge.N_v == 0:
        return rollouts
    return (1 - mixing) * edge.W_v / edge.N_v + mixing * rollouts


@kernel
def select(tree: Tree, node: int) -> int:
    """The edge with the largest Q + u, where u = c_puct P √(Σ_b N_r(s, b)) / (1 + N_r(s, a))."""
    state = tree.state
    exploration = state.c_puct * math.sqrt(max(tree.nodes[node].N_r, 1))
    best = untried = -1
    best_score, untried_prior = -math.inf, -1.0
    visits, total_value = 0, 0.0
    for number in range(node * state.width, node * state.width + tree.nodes[node].count):
        edge = tree.edges[number]
        if edge.barred:
            continue
        if edge.N_r == 0:  # All untried edges have the same Q, so only the likeliest can win.
            if untried_prior < edge.P:
                untried, untried_prior = number, edge.P
            continue
        q = action_value(edge, state.mixing)
        visits += edge.N_r
        total_value += edge.N_r * q
        score = q + exploration * edge.P / (1 + edge.N_r)
        if score > best_score:
            best, best_score = number, score
    untried_q = 0.0
    if state.first_play_reduction >= 0 and visits > 0:
        untried_q = total_value / visits - state.first_play_reduction
    return (
        untried if untried >= 0 and untried_q + exploration * untried_prior > best_score else best
    )


@inline
def _pass_prior(other_moves: int) -> float:
    """The policies have no pass. It matters when few moves are left, as in a seki."""
    return 1 / (other_moves + 1) ** 2


@kernel
def expand(tree: Tree, parent: int, walker: Walker, tree_policy: TreePolicy) -> int:
    """A new node for the walker's position, with priors from p_τ; LEAF if the tree is full."""
    number = allocate(tree)
    if number == LEAF:
        return LEAF
    moves, node = walker.moves, tree.nodes[number]
    linear_softmax(walker.board, tree_policy.lookup, tree_policy.weights, moves)
    node.count, node.parent, node.N_r, node.prior_state = moves.count + 1, parent, 0, UNASKED
    pass_prior, highest = _pass_prior(moves.count), -1.0
    for i in range(node.count):
        edge = tree.edges[number * tree.state.width + i]
        edge.N_r = edge.W_r = edge.N_v = edge.barred = 0
        edge.W_v, edge.child, edge.value_state = 0.0, LEAF, UNASKED
        edge.point = moves.point[i] if i < moves.count else PASS
        edge.P = moves.probability[i] * (1 - pass_prior) if i < moves.count else pass_prior
        if tree.state.keep_seki and i < moves.count:
            edge.barred = throws_away_stones(walker.board, edge.point, moves.saves)
        if highest < edge.P:
            node.favourite, highest = edge.point, edge.P
    return number


@kernel
def _enqueue(tree: Tree, queue: Array, walker: Walker, node: int) -> bool:
    slot = claim_slot(queue)
    if slot < 0:
        return False
    request = queue[slot]
    request.ticket = atomic_add(tree.state, "tickets", 1)
    request.symmetry = int(uniform(walker) * tree.state.symmetries)
    request.node, request.depth = node, walker.depth
    for ply in range(walker.depth):
        request.path[ply] = walker.path[ply]
    copy_record(request.board, walker.board)
    post(request)
    return True


@kernel
def request_priors(tree: Tree, queues: Queues, walker: Walker, number: int) -> None:
    """Queue a node for p_σ, once. If the queue is full, the next visitor tries again."""
    node = tree.nodes[number]
    if not tree.state.network_priors or node.prior_state != UNASKED:
        return
    mine = compare_and_swap(node, "prior_state", UNASKED, QUEUED)
    if mine and not _enqueue(tree, queues.policy, walker, number):
        node.prior_state = UNASKED
        atomic_add(tree.state, "refused", 1)


@inline
def _request_value(tree: Tree, queues: Queues, walker: Walker, leaf: Edge) -> bool:
    """Queue a leaf for v_θ, unless it has been before. Says whether it was queued now."""
    if not compare_and_swap(leaf, "value_state", UNASKED, QUEUED):
        return False
    if not _enqueue(tree, queues.value, walker, LEAF):
        leaf.value_state = UNASKED
        return False
    return True


@inline
def add_rollout_statistics(tree: Tree, number: int, visits: int, wins: int) -> None:
    atomic_add(tree.edges[number], "N_r", visits)
    atomic_add(tree.edges[number], "W_r", wins)
    atomic_add(tree.nodes[number // tree.state.width], "N_r", visits)


@kernel
def back_up_rollout(tree: Tree, trail: Any, visits: int, outcome: int) -> None:
    """Replace the virtual losses on a walker's or request's path by `visits` and an outcome.

    `outcome` is for the player to move at the leaf.
    """
    for ply in range(trail.depth - 1, -1, -1):
        outcome = -outcome
        n_vl = tree.state.n_vl
        add_rollout_statistics(tree, trail.path[ply], visits - n_vl, outcome + n_vl)


@kernel
def back_up_value(tree: Tree, trail: Any, value: float) -> None:
    """`value` is for the player to move at the leaf."""
    for ply in range(trail.depth - 1, -1, -1):
        value = -value
        atomic_add(tree.edges[trail.path[ply]], "W_v", value)
        atomic_add(tree.edges[trail.path[ply]], "N_v", 1)
    if tree.state.mixing == 0:
        back_up_rollout(tree, trail, 1, 0)


@inline
def _descend(
    tree: Tree, queues: Queues, walker: Walker, tree_policy: TreePolicy, replies: Array
) -> None:
    """Walk to a leaf, leaving virtual losses, and expand it if its visits pass the threshold."""
    state, board = tree.state, walker.board
    copy_record(board, state.board)
    walker.depth, node = 0, state.root
    while node > LEAF:
        request_priors(tree, queues, walker, node)
        remember_reply(replies, board, tree.nodes[node].favourite)
        number = select(tree, node)
        edge = tree.edges[number]
        ripe = edge.N_v > 0 if state.mixing == 0 else edge.N_r > state.n_thr
        add_rollout_statistics(tree, number, state.n_vl, -state.n_vl)
        walker.path[walker.depth] = number
        walker.depth += 1
        play(board, edge.point)
        if board.passes >= 2 or walker.depth == MAX_DEPTH:
            return
        if ripe and edge.child == LEAF and compare_and_swap(edge, "child", LEAF, EXPANDING):
            compare_and_swap(edge, "child", EXPANDING, expand(tree, node, walker, tree_policy))
        node = atomic_load(edge, "child")


@inline
def rollout_outcome(rollout: Rollout, policy: RolloutPolicy, board: Board, komi: float) -> int:
    """z of one rollout, for the player to move."""
    lead = (roll_out(rollout, policy, board) - komi) * board.to_move
    return 1 if lead > 0 else -1 if lead < 0 else 0


@inline
def _evaluate(
    tree: Tree, queues: Queues, walker: Walker, rollout: Rollout, policy: RolloutPolicy
) -> bool:
    """Evaluate the walker's leaf and back up what is known. False if it had to give up."""
    state, leaf = tree.state, tree.edges[walker.path[walker.depth - 1]]
    over = walker.board.passes >= 2
    queued = state.mixing < 1 and not over and _request_value(tree, queues, walker, leaf)
    if len(queues.rollout) and state.mixing > 0 and not over:
        _enqueue(tree, queues.rollout, walker, LEAF)
    elif state.mixing > 0 or over:  # After two passes, a rollout settles the dead stones.
        outcome = rollout_outcome(rollout, policy, walker.board, state.komi)
        if state.mixing > 0:
            back_up_rollout(tree, walker, 1, outcome)
        if over and state.mixing < 1:
            back_up_value(tree, walker, float(outcome))
    elif not queued:
        if leaf.N_v == 0 or leaf.child == EXPANDING:
            back_up_rollout(tree, walker, 0, 0)
            return False
        back_up_value(tree, walker, -leaf.W_v / leaf.N_v)  # No room to expand: all that is known.
    return True


@kernel
def run_simulations(
    tree: Tree,
    queues: Queues,
    walker: Walker,
    rollout: Rollout,
    tree_policy: TreePolicy,
    rollout_policy: RolloutPolicy,
    batch: int,
) -> int:
    """Simulate until the search ends, the queue of rollouts is full or, unless `batch` is 0,
    that many wait for a network."""
    state = tree.state
    while not atomic_load(state, "stop"):
        if len(queues.rollout) and queues.rollout[len(queues.rollout) - 1].state == WAITING:
            return WORK_WAITING
        if batch and max(waiting(queues.policy), waiting(queues.value)) >= batch:
            return WORK_WAITING
        if atomic_add(state, "simulations", 1) >= state.budget:
            atomic_add(state, "simulations", -1)
            break
        _descend(tree, queues, walker, tree_policy, rollout_policy.replies)
        if not _evaluate(tree, queues, walker, rollout, rollout_policy):
            atomic_add(state, "simulations", -1)
            return BLOCKED
    return FINISHED


@kernel
def deliver_priors(tree: Tree, queue: Array, slots: Array, images: Array, logits: Array) -> None:
    """Replace the placeholders by p_σ at temperature β."""
    for i in range(len(logits)):
        request = queue[slots[i]]
        node, image = tree.nodes[request.node], images[request.symmetry]
        first = request.node * tree.state.width
        stones = range(first, first + node.count - 1)  # The last edge is the pass.
        highest, total = -math.inf, 0.0
        for number in stones:
            logit = logits[i, image[INDEX_OF[request.board.size, tree.edges[number].point]]]
            if logit > highest:
                node.favourite, highest = tree.edges[number].point, logit
        for number in stones:
            index = image[INDEX_OF[request.board.size, tree.edges[number].point]]
            logits[i, index] = math.exp((logits[i, index] - highest) / tree.state.beta)
            total += logits[i, index]
        for number in stones:
            index = image[INDEX_OF[request.board.size, tree.edges[number].point]]
            tree.edges[number].P = logits[i, index] / total * (1 - _pass_prior(node.count - 1))
        node.prior_state = ANSWERED
        release(request)


@kernel
def deliver_values(tree: Tree, queue: Array, slots: Array, values: Array) -> None:
    for i in range(len(values)):
        request = queue[slots[i]]
        back_up_value(tree, request, float(values[i]))
        tree.edges[request.path[request.depth - 1]].value_state = ANSWERED
        release(request)


@kernel
def withdraw_requests(tree: Tree, queues: Queues) -> None:
    """Forget what was not evaluated: it will be asked for again. Nobody may be using the queues."""
    for request in queues.rollout:
        if request.state >= WAITING:
            back_up_rollout(tree, request, 0, 0)
            atomic_add(tree.state, "simulations", -1)
            release(request)
    for slot in range(len(queues.policy)):
        request = queues.policy[slot]
        if request.state >= WAITING:
            tree.nodes[request.node].prior_state = UNASKED
            release(request)
        request = queues.value[slot]
        if request.state >= WAITING:
            tree.edges[request.path[request.depth - 1]].value_state = UNASKED
            if tree.state.mixing == 0:
                back_up_rollout(tree, request, 0, 0)
                atomic_add(tree.state, "simulations", -1)
            release(request)
