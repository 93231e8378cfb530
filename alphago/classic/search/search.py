"""APV-MCTS for a game of Go: its threads, and the position at its root."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

from alphago.classic.rollouts.reply_cache import new_reply_cache
from alphago.classic.search.models import SearchModels
from alphago.classic.search.phases import expand, request_priors
from alphago.classic.search.queues import new_queues
from alphago.classic.search.remote import Dispatcher, DispatcherGroup
from alphago.classic.search.settings import SearchSettings
from alphago.classic.search.tree import new_tree
from alphago.classic.search.worker import Worker
from alphago.games.go.game import GoGame
from alphago.games.go.restrictions import Restrictions
from alphago.mcts.search import TreeSearch
from alphago.mcts.tree import LEAF


class Search(TreeSearch):
    """Its actions are points of the board."""

    sees_dead_stones = True  # A rollout follows two passes.

    def __init__(
        self,
        models: SearchModels,
        settings: SearchSettings,
        size: int,
        seed: int = 0,
        new_worker: Callable[..., Worker] = Worker,
    ) -> None:
        super().__init__(new_tree(size, settings))
        self.rollout_policy = models.rollout._replace(
            replies=new_reply_cache(settings.rollout_cache)
        )
        self.models = replace(models, rollout=self.rollout_policy)
        self.settings, self.any_komi = settings, models.any_komi
        self.workers = self._new_workers(size, seed * 1024, new_worker)
        self.workers[0].compile_ahead()
        self._game = GoGame(size)  # At the root.
        self.tree.state["asks_priors"] = models.policy is not None

    def _new_workers(self, size: int, seed: int, new_worker: Callable[..., Worker]) -> list[Worker]:
        tree, models, settings = self.tree, self.models, self.settings
        if models.helpers:  # Two for each, so that its next batch is always on the way.
            group = DispatcherGroup()
            return [
                Dispatcher(tree, models, settings, size, seed + thread, helper, group)
                for thread, helper in enumerate([*models.helpers] * 2)
            ]
        queues = new_queues(2 * settings.batch * settings.evaluator_count + 6)
        return [
            new_worker(tree, queues, models, size, settings.batch, seed + thread)
            for thread in range(settings.thread_count)
        ]

    def set_position(
        self,
        game: GoGame,
        only: Collection[int] | None = None,
        mixing: float | None = None,
        restrictions: Restrictions | None = None,
    ) -> None:
        """Move the root to the game's position, keeping what has been searched below it.

        `only` limits the moves at the root, and `restrictions` those below. `mixing` overrides λ.
        """
        self.stop()
        state = self.tree.state
        if mixing is None or not self.models.value:
            mixing = self.settings.rollout_weight_at(len(game.setup) + len(game.moves), game.size)
        # The statistics serve any λ, unless it leaves out the rollouts or the values.
        evaluations = mixing > 0, mixing < 1
        comparable = evaluations == (state["plays_rollouts"], state["asks_values"])
        if restrictions is not None or state["restrictions"].any():
            comparable, state["restrictions"] = False, 0 if restrictions is None else restrictions
        self._move_root(game.points_since(self._game) if comparable else None)
        if not (comparable and game.continues(self._game)):
            self.rollout_policy.replies[:] = 0
        self._game = game.turned_to(game.to_move)
        state["plays_rollouts"], state["asks_values"] = evaluations
        state["board"], state["komi"], state["mixing"] = game.board, game.full_komi, mixing
        state["must_capture"] = game.rules.must_capture
        self._open_root(game)
        self._allow_only(game.choices(only))

    def _open_root(self, game: GoGame) -> None:
        """See that the root has a node, with its priors."""
        tree, first = self.tree, self.workers[0]
        first.walker["board"], first.walker["depth"] = game.board, 0
        if tree.state["root"] == LEAF:
            tree.state["root"] = expand(tree, LEAF, first.walker, self.models.tree, first.ladders)
        request_priors(tree, first.queues, first.walker, tree.state["root"])
        try:
            first.serve()
        finally:
            first.withdraw()

    def _tasks(self) -> list[Callable[[], None]]:
        settings, models, state = self.settings, self.models, self.tree.state
        state["refused"] = 0
        evaluators = settings.evaluator_count if state["asks_priors"] or state["asks_values"] else 0
        # Where other threads fill the queues, an evaluator takes whatever waits.
        shared = 0 < evaluators < len(self.workers) or bool(models.helpers)
        serve_at, adapt = 1 if shared else settings.batch, settings.adaptive_threshold and shared
        return [
            partial(worker.run, serve_at if number < evaluators else 0, adapt and number == 0)
            for number, worker in enumerate(self.workers)
        ]

    def _withdraw(self) -> None:
        self.workers[0].withdraw()
