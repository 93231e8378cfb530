"""APV-MCTS with somebody's own functions in place of the networks."""

from functools import partial
from typing import Any

import numpy as np

from alphago.classic.search.models import Guides, SearchModels
from alphago.classic.search.search import Search
from alphago.classic.search.settings import SearchSettings
from alphago.classic.search.worker import Worker
from alphago.core.arrays import Array


class _GuidedWorker(Worker):
    def __init__(self, guides: Guides, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._guides = guides

    def _lines(self, queue: Array, count: int) -> list[list[int]]:
        requests, actions = queue[self._slots[:count]], self._tree.edges["action"]
        return [actions[request["path"][: request["depth"]]].tolist() for request in requests]

    def _logits(self, count: int) -> Array:
        assert self._guides.policy
        self.queues.policy["symmetry"][self._slots[:count]] = 0  # A guide sees no turned planes.
        chances = self._guides.policy(self._lines(self.queues.policy, count))
        return np.log(np.maximum(chances, 1e-30)).astype(np.float32)

    def _values(self, count: int) -> Array:
        assert self._guides.value
        return self._guides.value(self._lines(self.queues.value, count)).astype(np.float32)


def guided_search(
    models: SearchModels, guides: Guides, settings: SearchSettings, size: int, seed: int
) -> Search:
    """A simulation waits for a new node's priors, so that p_τ has no say in a guide's search."""
    search = Search(models, settings, size, seed, partial(_GuidedWorker, guides))
    search.tree.state["asks_priors"] = search.tree.state["waits_for_priors"] = bool(guides.policy)
    return search
