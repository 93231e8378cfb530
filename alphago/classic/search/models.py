"""The trained models that a search uses, ready to run."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, NamedTuple

from alphago.classic.networks.runtime import Evaluator, ValueFunction
from alphago.classic.rollouts.rollout import RolloutPolicy
from alphago.core.arrays import Array
from alphago.games.go.features.linear import Lookup


class TreePolicy(NamedTuple):
    """p_τ in the form that kernels read."""

    lookup: Lookup
    weights: Array


#: A worker elsewhere: from a `remote.Question` to a future `remote.Answer`.
Helper = Callable[[Any], Future[Any]]


@dataclass(frozen=True)
class SearchModels:
    """A network that the variant leaves out is None."""

    rollout: RolloutPolicy
    tree: TreePolicy
    policy: Evaluator | None
    value: ValueFunction | None
    helpers: Sequence[Helper] = ()  # With any, the search is distributed.
    any_komi: bool = False  # Otherwise values hold only near the komi that they were learned at.
