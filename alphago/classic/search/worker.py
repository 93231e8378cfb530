"""One thread of the search. It simulates; an evaluator thread first serves the queues."""

import time
from typing import Any

import numpy as np

from alphago.classic.rollouts.rollout import roll_out_many
from alphago.classic.rollouts.weights import new_rollout
from alphago.classic.search.models import SearchModels
from alphago.classic.search.phases import (
    BLOCKED,
    FINISHED,
    WALKER,
    deliver_priors,
    deliver_values,
    run_simulations,
    withdraw_requests,
)
from alphago.classic.search.queues import Queues, find_komis, take
from alphago.core.arrays import Array
from alphago.core.compile_ahead import compile_ahead
from alphago.core.jit import new_record
from alphago.games.go.features.planes import PLANES, new_workspace
from alphago.games.go.symmetry import index_images
from alphago.mcts.tree import Tree

_THRESHOLD_STEP = 1.01
_THRESHOLD_RANGE = (1, 200)


class Worker:
    """A thread's scratch memory, and its loop."""

    def __init__(
        self, tree: Tree, queues: Queues, models: SearchModels, size: int, batch: int, seed: int
    ) -> None:
        self._tree, self.queues, self._models = tree, queues, models
        self.rollout = new_rollout(seed)
        self.walker = new_record(WALKER)
        self.walker["seed"] = ~self.rollout["seed"]
        self._images, self._workspace = index_images(size), new_workspace()
        self.ladders = self._workspace.ladder_stack
        self.serving_seconds = 0.0
        self._slots, self._komis = np.zeros(batch, np.int64), np.zeros(batch)
        self._planes = np.zeros((batch, size, size, PLANES), np.uint8)
        self._flat_planes = self._planes.reshape(batch, size * size, PLANES)

    def compile_ahead(self) -> None:
        """Have the simulations compiled on another core, with the rollouts that judge an ending."""
        policy, counts = self._models.rollout, np.zeros(0, np.int64)
        compile_ahead(
            (run_simulations, *self._arguments(0)),
            (roll_out_many, self.rollout, policy, self.walker["board"], counts, counts),
        )

    def _arguments(self, batch: int) -> tuple[Any, ...]:
        """Those of `run_simulations`."""
        policies = self._models.tree, self._models.rollout
        return self._tree, self.queues, self.walker, self.rollout, self.ladders, *policies, batch

    def run(self, serve_at: int, adapt: bool) -> None:
        """Work until the search ends. Serve a queue when `serve_at` requests wait; at 0, never."""
        arguments = self._arguments(serve_at)
        while (why := run_simulations(*arguments)) != FINISHED:
            if not self.serve() and why == BLOCKED:
                time.sleep(1e-4)  # Another thread is evaluating the one leaf worth a visit.
            if adapt:
                self._adapt_threshold()
        while serve_at and not self._tree.state["stop"] and self.serve():
            pass

    def serve(self) -> bool:
        """Evaluate a batch from each queue. Says whether there was any."""
        tree, queues = self._tree, self.queues
        started = time.perf_counter()
        if priors := self._take(queues.policy):
            deliver_priors(tree, queues.policy, self._slots, self._images, self._logits(priors))
        if values := self._take(queues.value):
            deliver_values(tree, queues.value, self._slots, self._values(values))
        self.serving_seconds += time.perf_counter() - started
        return bool(priors or values)

    def withdraw(self) -> None:
        withdraw_requests(self._tree, self.queues)

    def _take(self, queue: Array) -> int:
        return take(queue, self._slots, self._images, self._workspace, self._flat_planes)

    def _logits(self, count: int) -> Array:
        """For the requests that have just been taken."""
        assert self._models.policy
        return self._models.policy(self._planes[:count])

    def _values(self, count: int) -> Array:
        assert self._models.value
        komis = self._komis[:count]
        find_komis(self.queues.value, self._slots, self._tree.state["komi"], komis)
        return self._models.value(self._planes[:count], komis)

    def _adapt_threshold(self) -> None:
        """Expand less if the policy queue has been full since the last batch, and more if not."""
        state = self._tree.state
        step = _THRESHOLD_STEP if state["refused"] else 1 / _THRESHOLD_STEP
        state["n_thr"] = min(max(state["n_thr"] * step, _THRESHOLD_RANGE[0]), _THRESHOLD_RANGE[1])
        state["refused"] = 0
