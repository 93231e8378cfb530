"""APV-MCTS as its callers see it: set a position, run threads on the tree, read the root."""

import threading
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np

from alphago.classic.rollouts.reply_cache import new_reply_cache
from alphago.classic.search.phases import action_value, expand, request_priors
from alphago.classic.search.queues import new_queues
from alphago.classic.search.remote import Dispatcher, DispatcherGroup
from alphago.classic.search.settings import SearchSettings
from alphago.classic.search.worker import SearchModels, Worker
from alphago.core.arrays import Array
from alphago.games.go.coords import PASS, colour_of
from alphago.games.go.game import GoGame
from alphago.mcts.tree import LEAF, configure, keep_subtree, new_tree, root_edges

MAX_VISITS = 2**30  # Well inside the 32-bit counters.
_POLL_SECONDS = 0.02


@dataclass(frozen=True)
class RootMove:
    point: int
    prior: float
    visits: int
    q: float  # For the player to move, from -1 to 1; 0 without a visit.
    q_value: float | None = None  # W_v / N_v, if there is any.
    q_rollouts: float | None = None  # W_r / N_r, likewise.


class Search:
    """With one thread and a fixed number of simulations, a seed gives exactly the same search."""

    def __init__(
        self, models: SearchModels, settings: SearchSettings, size: int, seed: int = 0
    ) -> None:
        replies = new_reply_cache(settings.rollout_cache)
        models = replace(models, rollout=models.rollout._replace(replies=replies))
        self.models, self.settings = models, settings
        self.tree = new_tree(size, settings.memory_mb)
        self.workers = self._new_workers(size, seed * 1024)
        self._threads: list[threading.Thread] = []
        self._errors: list[BaseException] = []
        self._rules: object = None  # What must be the same for the tree to be of any use.
        self._moves: list[int] = []
        configure(self.tree.state, settings)
        self.tree.state["network_priors"] = models.policy is not None

    def _new_workers(self, size: int, seed: int) -> list[Worker]:
        tree, models, settings = self.tree, self.models, self.settings
        if models.helpers:  # Two for each, so that its next batch is always on the way.
            group = DispatcherGroup()
            return [
                Dispatcher(tree, models, settings, size, seed + thread, helper, group)
                for thread, helper in enumerate([*models.helpers] * 2)
            ]
        queues = new_queues(2 * settings.batch * settings.evaluator_count + 6)
        return [
            Worker(tree, queues, models, size, settings.batch, seed + thread)
            for thread in range(settings.thread_count)
        ]

    def set_position(
        self, game: GoGame, only: Collection[int] | None = None, mixing: float | None = None
    ) -> None:
        """Move the root to the game's position, keeping what has been searched below it.

        `only` restricts the moves at the root, and `mixing` overrides λ.
        """
        self.stop()
        tree = self.tree
        if mixing is None:
            mixing = self.settings.rollout_weight_at(len(game.setup) + len(game.moves), game.size)
        # The statistics serve any λ, unless it leaves out the rollouts or the values.
        rules = (game.setup, game.komi, mixing == 0, mixing == 1)
        root = self._find(game) if rules == self._rules and self.settings.tree_reuse else LEAF
        if rules != self._rules or game.moves[: len(self._moves)] != self._moves:
            self.models.rollout.replies[:] = 0
        keep_subtree(tree, root)
        self._rules, self._moves = rules, list(game.moves)
        tree.state["komi"], tree.state["mixing"] = game.komi, mixing
        tree.state["board"] = game.board
        self._open_root(game)
        allowed = game.sensible_points() if only is None else list(only)
        edges = root_edges(tree)
        edges["barred"] = ~np.isin(edges["point"], allowed + [PASS] * (only is None or not allowed))

    def _open_root(self, game: GoGame) -> None:
        """See that the root has a node, with its priors."""
        tree, first = self.tree, self.workers[0]
        first.walker["board"], first.walker["depth"] = game.board, 0
        if tree.state["root"] == LEAF:
            tree.state["root"] = expand(tree, LEAF, first.walker, self.models.tree)
        request_priors(tree, first.queues, first.walker, tree.state["root"])
        try:
            first.serve()
        finally:
            first.withdraw()

    def _find(self, game: GoGame) -> int:
        """The node of a position later in the same game, or LEAF."""
        if game.moves[: len(self._moves)] != self._moves:
            return LEAF
        node, colour = int(self.tree.state["root"]), self.tree.state["board"]["to_move"]
        for move in game.moves[len(self._moves) :]:
            edges = self._edges(node)
            children = edges["child"][edges["point"] == abs(move)]
            if colour_of(move) != colour or not children.any():
                return LEAF
            node, colour = int(children[0]), -colour
        usable = colour == game.to_move and self.tree.nodes[node]["N_r"] < MAX_VISITS // 2
        return node if usable else LEAF

    def _edges(self, node: int) -> Array:
        first = node * self.tree.state["width"]
        return self.tree.edges[first : first + self.tree.nodes[node]["count"]]

    def start(self, simulations: int | None = None) -> None:
        """Search in the background until `stop`, or until that many more simulations are done."""
        self.stop()
        state, settings = self.tree.state, self.settings
        state["stop"] = state["simulations"] = state["refused"] = 0
        state["budget"] = simulations or MAX_VISITS
        evaluators = settings.evaluator_count if self.models.policy or self.models.value else 0
        # Where other threads fill the queues, an evaluator takes whatever waits.
        shared = 0 < evaluators < len(self.workers) or bool(self.models.helpers)
        serve_at = 1 if shared else settings.batch
        for number, worker in enumerate(self.workers):
            adapt = settings.adaptive_threshold and shared and number == 0
            task = (worker, serve_at if number < evaluators else 0, adapt)
            self._threads.append(threading.Thread(target=self._work, args=task, daemon=True))
            self._threads[-1].start()

    def _work(self, worker: Worker, serve_at: int, adapt: bool) -> None:
        try:
            worker.run(serve_at, adapt)
        except BaseException as error:
            self._errors.append(error)
            self.tree.state["stop"] = 1

    def wait(self, seconds: float | None = None) -> bool:
        """Wait until the search ends by itself, or for so long. Says whether it still runs."""
        deadline = None if seconds is None else time.monotonic() + seconds
        for thread in self._threads:
            thread.join(None if deadline is None else max(deadline - time.monotonic(), 0))
        return any(thread.is_alive() for thread in self._threads)

    def stop(self) -> None:
        """End the threads, leaving no virtual loss behind. Raises any error that one met."""
        self.tree.state["stop"] = 1
        self.wait()
        self._threads.clear()
        self.workers[0].withdraw()
        if self._errors:
            error, self._errors, self._rules = self._errors[0], [], None
            raise error

    def run(
        self,
        simulations: int | None = None,
        seconds: float | None = None,
        watch: Callable[[], None] | None = None,
    ) -> None:
        """Search until either limit is reached, calling `watch` now and then."""
        deadline = time.monotonic() + (np.inf if seconds is None else seconds)
        self.start(simulations)
        try:
            while (left := deadline - time.monotonic()) > 0:
                if not self.wait(min(left, _POLL_SECONDS if watch else 60)):
                    break
                if watch:
                    watch()
        finally:
            self.stop()

    @property
    def simulations(self) -> int:
        """Since the last start."""
        return int(self.tree.state["simulations"])

    def moves(self) -> list[RootMove]:
        """The moves that may be played, most visited first. May be read during a search."""
        edges = root_edges(self.tree)
        edges = edges[edges["barred"] == 0]  # A copy.
        mixing = float(self.tree.state["mixing"])
        rows = edges[["point", "P", "N_r", "W_r", "N_v", "W_v"]].tolist()
        moves = [
            RootMove(
                point,
                prior,
                n_r,
                action_value(edges[i], mixing) if n_r else 0.0,
                w_v / n_v if n_v else None,
                w_r / n_r if n_r and mixing else None,
            )
            for i, (point, prior, n_r, w_r, n_v, w_v) in enumerate(rows)
        ]
        return sorted(moves, key=lambda move: (move.visits, move.q, move.prior), reverse=True)

    def variation(self, point: int) -> list[int]:
        """The principal variation that starts with a move at the root."""
        edges = root_edges(self.tree)
        edge, line = edges[edges["point"] == point][0], [point]
        while edge["child"] > LEAF and (edges := self._edges(edge["child"]))["N_r"].any():
            edge = edges[edges["N_r"].argmax()]
            line.append(int(edge["point"]))
        return line
