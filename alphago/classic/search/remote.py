"""Distributed APV-MCTS: the master walks the tree, and workers elsewhere evaluate its leaves.

A leaf travels as its path from the root. Its virtual loss stays until its rollout comes back.
"""

import threading
import time
from concurrent.futures import Future, wait
from typing import NamedTuple

import numpy as np

from alphago.classic.rollouts.reply_cache import remember_reply
from alphago.classic.rollouts.tables import RolloutPolicy
from alphago.classic.rollouts.weights import Rollout, new_rollout
from alphago.classic.search.ladders import is_lost_run
from alphago.classic.search.models import Helper, SearchModels
from alphago.classic.search.phases import (
    deliver_priors,
    deliver_values,
    rollout_outcome,
    run_simulations,
)
from alphago.classic.search.queues import WAITING, new_queues, release
from alphago.classic.search.settings import SearchSettings
from alphago.classic.search.worker import Worker
from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.core.jit import copy_record, kernel
from alphago.games.go.board import BOARD, Board, play
from alphago.games.go.features.planes import input_planes
from alphago.games.go.ladders import give_up_run
from alphago.games.go.scoring import komi_at
from alphago.mcts.backup import back_up_rollout, finish_simulation
from alphago.mcts.tree import Tree

SILENCE_SECONDS = 120  # With no answer from any worker for so long, the search fails.
_POLL_SECONDS = 0.01
_LEAST_PATIENCE, _PATIENCE = 0.25, 10  # Seconds; and multiples of a worker's latest answer time.


class LeafPaths(NamedTuple):
    """The ways from the root to some leaves."""

    symmetries: Array
    #: [leaf, ply]: the point played, the node's favourite, and `is_lost_run`. Zeros after the leaf.
    steps: Array


class Question(NamedTuple):
    """What the master sends to a worker: the leaves that want each kind of evaluation."""

    root: bytes
    komi: float
    seed: int
    policy: LeafPaths
    value: LeafPaths
    rollout: LeafPaths


class Answer(NamedTuple):
    """What comes back, in the order of the question's leaves."""

    logits: Array
    values: Array
    outcomes: Array


@kernel
def _follow(root: Board, steps: Array, replies: Array, boards: Array) -> None:
    """Replay each path, which also fills this worker's rollout cache."""
    for i in range(len(boards)):
        copy_record(boards[i], root)
        for ply in range(steps.shape[1]):
            if steps[i, ply, 0]:
                remember_reply(replies, boards[i], steps[i, ply, 1])
                play(boards[i], steps[i, ply, 0])
            if steps[i, ply, 2]:
                give_up_run(boards[i])


@kernel
def _roll_out_each(
    rollout: Rollout, policy: RolloutPolicy, boards: Array, komi: float, outcomes: Array
) -> None:
    for i in range(len(boards)):
        outcomes[i] = rollout_outcome(rollout, policy, boards[i], komi)


def answer(models: SearchModels, question: Question) -> Answer:
    """What a worker does."""
    root = np.frombuffer(question.root, BOARD).copy()[0]

    def leaves(paths: LeafPaths) -> Array:
        boards = np.zeros(len(paths.steps), BOARD)
        _follow(root, paths.steps.copy(), models.rollout.replies, boards)
        return boards

    boards = leaves(question.rollout)
    outcomes = np.zeros(len(boards), np.int64)
    _roll_out_each(new_rollout(question.seed), models.rollout, boards, question.komi, outcomes)
    logits = values = np.zeros(0)
    if models.policy and len(boards := leaves(question.policy)):
        logits = models.policy(input_planes(boards, question.policy.symmetries))
    if models.value and len(boards := leaves(question.value)):
        komis = np.array([komi_at(board, question.komi) for board in boards])
        values = models.value(input_planes(boards, question.value.symmetries), komis)
    return Answer(logits, values, outcomes)


@kernel
def _trace(tree: Tree, queue: Array, slots: Array, steps: Array) -> None:
    for i in range(len(slots)):
        request = queue[slots[i]]
        for ply in range(request.depth):
            steps[i, ply, 0] = tree.edges[request.path[ply]].action
            steps[i, ply, 1] = tree.nodes[request.path[ply] // tree.state.width].favourite
            steps[i, ply, 2] = is_lost_run(tree, request.path[ply])


@kernel
def _deliver_outcomes(tree: Tree, queue: Array, slots: Array, outcomes: Array) -> None:
    for i in range(len(outcomes)):
        back_up_rollout(tree, queue[slots[i]], outcomes[i])
        finish_simulation(tree, queue[slots[i]])
        release(queue[slots[i]])


class DispatcherGroup:
    """What the master's threads know of one another."""

    def __init__(self) -> None:
        self.holding: set[object] = set()  # Those whose simulations may yet be taken back.
        self.lock = threading.Lock()
        self.heard = 0.0  # When any of them last had an answer.


class Dispatcher(Worker):
    """A thread of the master. It fills queues of its own, and has one helper empty them."""

    def __init__(
        self,
        tree: Tree,
        models: SearchModels,
        settings: SearchSettings,
        size: int,
        seed: int,
        helper: Helper,
        group: DispatcherGroup,
    ) -> None:
        queues = new_queues(settings.batch, settings.remote_rollouts)
        super().__init__(tree, queues, models, size, settings.batch, seed)
        self._helper, self._group, self._rng = helper, group, np.random.default_rng(seed)
        self._patience = _LEAST_PATIENCE
        self._overdue: Future[Answer] | None = None
        self._fault = "none answered"

    def run(self, serve_at: int, adapt: bool) -> None:
        state, group = self._tree.state, self._group
        group.heard = time.monotonic()
        arguments = self._arguments(0)
        while not state["stop"]:
            if state["simulations"] >= state["budget"]:
                with group.lock:
                    if not group.holding and state["simulations"] >= state["budget"]:
                        return
                time.sleep(1e-3)
                continue
            if time.monotonic() - group.heard > SILENCE_SECONDS:
                raise InputError(f"the cluster's workers have failed: {self._fault}")
            if self._overdue and not wait([self._overdue], _POLL_SECONDS).done:
                continue
            self._overdue, before = None, int(state["simulations"])
            with group.lock:
                group.holding.add(self)
            try:
                run_simulations(*arguments)
                answered = self._consult()
            finally:
                self.withdraw()  # Whatever a dead or slow worker has left undone.
                group.holding.discard(self)
            if answered and adapt:
                self._adapt_threshold()
            if not answered and (self._overdue or state["simulations"] <= before):
                time.sleep(_POLL_SECONDS if self._overdue else 1e-3)

    def _paths(self, queue: Array, slots: Array) -> LeafPaths:
        steps = np.zeros((len(slots), queue["depth"][slots].max(initial=0), 3), np.int16)
        if len(slots):
            _trace(self._tree, queue, slots, steps)
        return LeafPaths(queue["symmetry"][slots], steps)

    def _consult(self) -> bool:
        """Send all that waits, and back up the answer. Says whether there was one."""
        tree, queues = self._tree, self.queues
        slots = [np.flatnonzero(queue["state"] == WAITING) for queue in queues]
        if not any(map(len, slots)):
            return False
        root, seed = tree.state["board"].tobytes(), int(self._rng.integers(2**63))
        question = Question(root, float(tree.state["komi"]), seed, *map(self._paths, queues, slots))
        asked, future = time.monotonic(), self._helper(question)
        while not wait([future], _POLL_SECONDS).done:
            if tree.state["stop"] or time.monotonic() - asked > self._patience:
                self._overdue = future
                self._patience *= 1 if tree.state["stop"] else 2
                return False
        if error := future.exception():
            self._overdue, self._fault = future, str(error).strip().rpartition("\n")[2]
            return False
        self._group.heard = time.monotonic()
        self._patience = max(_PATIENCE * (self._group.heard - asked), _LEAST_PATIENCE)
        logits, values, outcomes = map(np.array, future.result())  # Ray's arrays are read-only.
        if len(logits):
            deliver_priors(tree, queues.policy, slots[0], self._images, logits)
        if len(values):
            deliver_values(tree, queues.value, slots[1], values)
        _deliver_outcomes(tree, queues.rollout, slots[2], outcomes)
        return True
