"""The trained models that a search uses, ready to run."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from alphago.classic.networks.runtime import Evaluator, ValueFunction
from alphago.classic.rollouts.linear import LinearPolicy
from alphago.classic.rollouts.tables import RolloutPolicy, prepare
from alphago.core.arrays import Array
from alphago.games.go.features.linear import Lookup


class TreePolicy(NamedTuple):
    """p_τ in the form that kernels read."""

    lookup: Lookup
    weights: Array


#: A worker elsewhere: from a `remote.Question` to a future `remote.Answer`.
Helper = Callable[[Any], Future[Any]]


class Guides(NamedTuple):
    """Functions that stand in for the networks. They take lines of points played from the root."""

    policy: Callable[[list[list[int]]], Array] | None  # Probabilities [line, index].
    value: Callable[[list[list[int]]], Array] | None  # For the player to move.


@dataclass(frozen=True)
class SearchModels:
    """A network that the variant leaves out is None."""

    rollout: RolloutPolicy
    tree: TreePolicy
    policy: Evaluator | None
    value: ValueFunction | None
    helpers: Sequence[Helper] = ()  # With any, the search is distributed.
    any_komi: bool = False  # Otherwise values hold only near the komi that they were learned at.

    @classmethod
    def unlearned(cls) -> Self:
        """Uniform priors and uniform rollouts, for any board."""
        tree = LinearPolicy.uniform(for_tree=True)
        rollout = prepare(LinearPolicy.uniform(), keep_seki=False, kill_nakade=False)
        return cls(rollout, TreePolicy(tree.vocabulary.lookup, tree.weights), None, None)
