"""One simulation: selection, expansion, evaluation and backup (Figure 3, and "Search algorithm").

Selection and backup themselves are in `mcts/`, since they are the same for every game.

Without rollouts (λ = 0) a simulation lasts until its value arrives: only then is its virtual
loss taken back. That is what keeps such a search from outrunning the network.
"""

import math
from typing import Any

from alphago.classic.rollouts.linear import linear_softmax
from alphago.classic.rollouts.reply_cache import remember_reply
from alphago.classic.rollouts.rollout import count_area, roll_out
from alphago.classic.rollouts.tables import RolloutPolicy
from alphago.classic.rollouts.weights import Rollout
from alphago.classic.search.ladders import doubt_ladder_moves, is_lost_run, note_ladders
from alphago.classic.search.models import TreePolicy
from alphago.classic.search.queues import WAITING, Queues, claim_slot, post, release, waiting
from alphago.classic.search.tree import ANSWERED, QUEUED, UNASKED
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
from alphago.games.go.features.linear import CANDIDATES
from alphago.games.go.features.shapes import throws_away_stones
from alphago.games.go.ladders import give_up_run
from alphago.games.go.restrictions import is_left_out
from alphago.games.go.scoring import komi_at
from alphago.games.go.symmetry import SYMMETRIES
from alphago.mcts.backup import (
    back_up_rollout,
    back_up_value,
    finish_simulation,
    give_up_simulation,
    start_simulation,
    take_edge,
)
from alphago.mcts.selection import PUCT, UCB1, select, visits
from alphago.mcts.tree import (
    EXPANDING,
    LEAF,
    MAX_DEPTH,
    TRAIL,
    Edge,
    Tree,
    allocate,
    record_type,
    reset_edge,
    reset_node,
)

Walker = Any  #: One record of WALKER: a thread's way down the tree.
WALKER = record_type([("seed", "u8"), *TRAIL, ("board", BOARD), ("moves", CANDIDATES)])
# Why `run_simulations` came back.
FINISHED, WORK_WAITING, BLOCKED = range(3)


@inline
def _pass_prior(other_moves: int) -> float:
    """The policies have no pass. It matters when few moves are left, as in a seki."""
    return 1 / (other_moves + 1) ** 2


@kernel
def expand(tree: Tree, parent: int, walker: Walker, tree_policy: TreePolicy, ladders: Array) -> int:
    """A new node for the walker's position, with priors from p_τ; LEAF if the tree is full.

    `ladders` is the thread's ladder stack.
    """
    number = allocate(tree)
    if number == LEAF:
        return LEAF
    moves, node = walker.moves, tree.nodes[number]
    linear_softmax(walker.board, tree_policy.lookup, tree_policy.weights, moves)
    reset_node(node, parent, moves.count + 1)
    node.prior_state = UNASKED
    pass_prior, highest, stones_allowed = _pass_prior(moves.count), -1.0, 0
    for i in range(node.count):
        edge = tree.edges[number * tree.state.width + i]
        reset_edge(edge, moves.point[i] if i < moves.count else PASS)
        edge.value_state = UNASKED
        edge.P = moves.probability[i] * (1 - pass_prior) if i < moves.count else pass_prior
        if tree.settings.selection_is_ucb1:  # Priors decide only the order of the first visits.
            edge.P *= uniform(walker)
        if tree.settings.keep_seki and i < moves.count:
            edge.barred = throws_away_stones(walker.board, edge.action, moves.saves)
        if is_left_out(tree.state.restrictions, walker.board.to_move, edge.action, walker.depth):
            edge.barred = i < moves.count or stones_allowed > 0  # Some move must be left.
        stones_allowed += not edge.barred
        if highest < edge.P:
            node.favourite, highest = edge.action, edge.P
    note_ladders(tree, node, walker.board, ladders)
    doubt_ladder_moves(tree, number)
    return number


@kernel
def _enqueue(tree: Tree, queue: Array, walker: Walker, node: int) -> bool:
    slot = claim_slot(queue)
    if slot < 0:
        return False
    request = queue[slot]
    request.ticket = atomic_add(tree.state, "tickets", 1)
    request.symmetry = int(uniform(walker) * SYMMETRIES) * tree.settings.random_symmetry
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
    if not tree.state.asks_priors or node.prior_state != UNASKED:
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
def _descend(
    tree: Tree,
    queues: Queues,
    walker: Walker,
    tree_policy: TreePolicy,
    replies: Array,
    ladders: Array,
) -> bool:
    """Walk to a leaf, leaving virtual losses, and expand it if its visits pass the threshold.

    False if it has to wait for priors.
    """
    state, board = tree.state, walker.board
    copy_record(board, state.board)
    walker.depth, node = 0, state.root
    while node > LEAF:
        request_priors(tree, queues, walker, node)
        if state.waits_for_priors and tree.nodes[node].prior_state != ANSWERED:
            return False
        remember_reply(replies, board, tree.nodes[node].favourite)
        number = select(tree, node, UCB1 if tree.settings.selection_is_ucb1 else PUCT)
        edge = tree.edges[number]
        ripe = visits(edge) > state.n_thr if state.plays_rollouts else edge.N_v > 0
        take_edge(tree, walker, number)
        play(board, edge.action)
        if is_lost_run(tree, number):
            give_up_run(board)
            break
        if board.passes >= 2 or walker.depth == MAX_DEPTH:
            break
        if ripe and edge.child == LEAF and compare_and_swap(edge, "child", LEAF, EXPANDING):
            child = expand(tree, node, walker, tree_policy, ladders)
            compare_and_swap(edge, "child", EXPANDING, child)
        node = atomic_load(edge, "child")
    return True


@inline
def _outcome(board: Board, area_lead: int, komi: float) -> int:
    lead = (area_lead - komi_at(board, komi)) * board.to_move
    return 1 if lead > 0 else -1 if lead < 0 else 0


@inline
def rollout_outcome(rollout: Rollout, policy: RolloutPolicy, board: Board, komi: float) -> int:
    """z of one rollout, for the player to move."""
    return _outcome(board, roll_out(rollout, policy, board), komi)


@inline
def _evaluate(
    tree: Tree, queues: Queues, walker: Walker, rollout: Rollout, policy: RolloutPolicy
) -> bool:
    """Evaluate the walker's leaf and back up what is known. False if nothing can be known yet."""
    state, leaf = tree.state, tree.edges[walker.path[walker.depth - 1]]
    over = walker.board.passes >= 2
    queued = state.asks_values and not over and _request_value(tree, queues, walker, leaf)
    if state.plays_rollouts and len(queues.rollout) and not over:
        _enqueue(tree, queues.rollout, walker, LEAF)
    elif state.plays_rollouts or over:  # After two passes, a rollout settles the dead stones.
        if over and state.must_capture:
            outcome = _outcome(walker.board, count_area(rollout, walker.board), state.komi)
        else:
            outcome = rollout_outcome(rollout, policy, walker.board, state.komi)
        if state.plays_rollouts:
            back_up_rollout(tree, walker, outcome)
        if state.asks_values and over:
            back_up_value(tree, walker, float(outcome))
        finish_simulation(tree, walker)
    elif not queued:
        if leaf.N_v == 0 or leaf.child == EXPANDING:
            return False
        back_up_value(tree, walker, -leaf.W_v / leaf.N_v)  # No room to expand: all that is known.
        finish_simulation(tree, walker)
    return True


@kernel
def run_simulations(
    tree: Tree,
    queues: Queues,
    walker: Walker,
    rollout: Rollout,
    ladders: Array,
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
        if not start_simulation(tree):
            break
        at_leaf = _descend(tree, queues, walker, tree_policy, rollout_policy.replies, ladders)
        if not (at_leaf and _evaluate(tree, queues, walker, rollout, rollout_policy)):
            give_up_simulation(tree, walker)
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
            logit = logits[i, image[INDEX_OF[request.board.size, tree.edges[number].action]]]
            if logit > highest:
                node.favourite, highest = tree.edges[number].action, logit
        for number in stones:
            index = image[INDEX_OF[request.board.size, tree.edges[number].action]]
            logits[i, index] = math.exp((logits[i, index] - highest) / tree.settings.beta)
            total += logits[i, index]
        for number in stones:
            index = image[INDEX_OF[request.board.size, tree.edges[number].action]]
            tree.edges[number].P = logits[i, index] / total * (1 - _pass_prior(node.count - 1))
        doubt_ladder_moves(tree, request.node)
        node.prior_state = ANSWERED
        release(request)


@kernel
def deliver_values(tree: Tree, queue: Array, slots: Array, values: Array) -> None:
    """Back up v_θ of the leaves in these slots."""
    for i in range(len(values)):
        request = queue[slots[i]]
        back_up_value(tree, request, float(values[i]))
        if not tree.state.plays_rollouts:
            finish_simulation(tree, request)
        tree.edges[request.path[request.depth - 1]].value_state = ANSWERED
        release(request)


@kernel
def withdraw_requests(tree: Tree, queues: Queues) -> None:
    """Forget what was not evaluated: it will be asked for again. Nobody may be using the queues."""
    for request in queues.rollout:
        if request.state >= WAITING:
            give_up_simulation(tree, request)
            release(request)
    for slot in range(len(queues.policy)):
        request = queues.policy[slot]
        if request.state >= WAITING:
            tree.nodes[request.node].prior_state = UNASKED
            release(request)
        request = queues.value[slot]
        if request.state >= WAITING:
            tree.edges[request.path[request.depth - 1]].value_state = UNASKED
            if not tree.state.plays_rollouts:
                give_up_simulation(tree, request)
            release(request)
