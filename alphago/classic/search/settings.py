"""The settings of APV-MCTS. The defaults are the paper's (Extended Data Table 5)."""

from typing import Annotated, Literal

from pydantic import Field

from alphago.games.go.coords import MAX_AREA
from alphago.mcts.settings import TreeSettings

#: r: rollouts; v: value network; p: priors from p_σ. "p" alone plays without search.
Variant = Literal["rvp", "rp", "vp", "rv", "r", "v", "p"]


class SearchSettings(TreeSettings):
    """With neither limit on the search nor a clock, a move takes DEFAULT_SECONDS."""

    variant: Variant = "rvp"
    mixing: Annotated[float, Field(ge=0, le=1, alias="lambda")] = 0.5  # λ, the rollouts' weight.
    n_thr: Annotated[int, Field(ge=0, le=10_000)] = 40
    priors: Literal["sl", "rl"] = "sl"

    adaptive_threshold: bool = True
    rollout_cache: bool = True
    ponder: bool = True
    extended_search: bool = True
    time_shaping: bool = True
    resign_below: Annotated[float, Field(ge=-1, le=1)] = -0.8  # At -1 it never resigns.

    # Not in the paper.
    selection: Literal["puct", "ucb1"] = "puct"  # With UCB1, `c_puct` is its constant C.
    late_lambda: Annotated[float, Field(ge=0, le=1)] = 0  # λ rises to this, if it is higher.
    late_move: Annotated[int, Field(ge=2)] = 200  # On 19x19; it scales with the board's area.
    keep_seki: bool = False
    kill_nakade: bool = False
    read_ladders: bool = False
    int8: bool = False

    evaluator_threads: Annotated[int, Field(ge=1)] | None = None  # Of `threads`; by default half.
    lag_seconds: Annotated[float, Field(ge=0)] = 0.3  # Kept back from every move under a clock.

    # Where it runs. These belong to a command, and never to a model.
    gpu: bool = False
    cluster: str | None = None  # A Ray cluster's address, for the distributed search.
    workers: Annotated[int, Field(ge=1)] | None = None  # There; by default one for each core.
    remote_rollouts: Annotated[int, Field(ge=1, le=4096)] = 32  # In one message to a worker.

    @property
    def rollout_weight(self) -> float:
        """λ as the variant leaves it."""
        return 1.0 if "v" not in self.variant else 0.0 if "r" not in self.variant else self.mixing

    def rollout_weight_at(self, move: int, size: int) -> float:
        """λ in a game that has so many moves. It rises over the second half of `late_move`."""
        if not {"r", "v"} <= {*self.variant} or self.late_lambda <= self.mixing:
            return self.rollout_weight
        risen = min(max(2 * move * MAX_AREA / (size**2 * self.late_move) - 1, 0), 1)
        return (1 - risen) * self.mixing + risen * self.late_lambda

    @property
    def evaluator_count(self) -> int:
        """How many threads put the networks' queues first."""
        if self.rollout_weight == 0:
            return self.thread_count
        return min(self.evaluator_threads or (self.thread_count + 1) // 2, self.thread_count)


DEFAULT_SECONDS = 2.0
PLACEMENT = ("gpu", "cluster", "workers")
