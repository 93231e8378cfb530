"""The search's settings. The defaults are the paper's (Extended Data Table 5)."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from alphago.core.settings import Settings, core_count
from alphago.games.go.coords import MAX_AREA

#: r: rollouts; v: value network; p: priors from p_σ. "p" alone plays without search.
Variant = Literal["rvp", "rp", "vp", "rv", "r", "v", "p"]


class SearchSettings(Settings):
    variant: Variant = "rvp"
    mixing: Annotated[float, Field(ge=0, le=1, alias="lambda")] = 0.5  # λ, the rollouts' weight.
    c_puct: Annotated[float, Field(gt=0)] = 5
    beta: Annotated[float, Field(ge=0.01)] = 0.67
    n_vl: Annotated[int, Field(ge=1, le=1000)] = 3
    n_thr: Annotated[int, Field(ge=0, le=10_000)] = 40
    priors: Literal["sl", "rl"] = "sl"

    adaptive_threshold: bool = True
    rollout_cache: bool = True
    random_symmetry: bool = True
    tree_reuse: bool = True
    ponder: bool = True
    extended_search: bool = True
    time_shaping: bool = True
    resign_below: Annotated[float, Field(ge=-1, le=1)] = -0.8  # At -1 it never resigns.

    # Not in the paper.
    first_play: Literal["zero", "parent"] = "zero"
    first_play_reduction: Annotated[float, Field(ge=0, le=2)] = 0.1
    late_lambda: Annotated[float, Field(ge=0, le=1)] = 0  # λ rises to this, if it is higher.
    late_move: Annotated[int, Field(ge=2)] = 200  # On 19x19; it scales with the board's area.
    keep_seki: bool = False
    kill_nakade: bool = False
    int8: bool = False

    # How much to search. With neither limit nor a clock, a move takes DEFAULT_SECONDS.
    seconds: Annotated[float, Field(gt=0)] | None = None
    simulations: Annotated[int, Field(ge=1, le=10**9)] | None = None
    threads: Annotated[int, Field(ge=1, le=1024)] | None = None  # See `thread_count`.
    evaluator_threads: Annotated[int, Field(ge=1)] | None = None  # Of those; by default half.
    batch: Annotated[int, Field(ge=1, le=1024)] = 1
    memory_mb: Annotated[int, Field(ge=1, le=60_000)] = 1024
    lag_seconds: Annotated[float, Field(ge=0)] = 0.3  # Kept back from every move under a clock.

    # Where it runs. These belong to a command, and never to a model.
    gpu: bool = False
    cluster: str | None = None  # A Ray cluster's address, for the distributed search.
    workers: Annotated[int, Field(ge=1)] | None = None  # There; by default one for each core.
    remote_rollouts: Annotated[int, Field(ge=1, le=4096)] = 32  # In one message to a worker.

    @model_validator(mode="after")
    def _one_limit(self) -> Self:
        if self.seconds and self.simulations:
            raise ValueError("give seconds or simulations, not both")
        return self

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
    def thread_count(self) -> int:
        """By default one for each core; but one in all for fixed simulations, which then repeat."""
        return self.threads or (1 if self.simulations else core_count())

    @property
    def evaluator_count(self) -> int:
        """How many threads put the networks' queues first."""
        if self.rollout_weight == 0:
            return self.thread_count
        return min(self.evaluator_threads or (self.thread_count + 1) // 2, self.thread_count)


DEFAULT_SECONDS = 2.0
PLACEMENT = ("gpu", "cluster", "workers")
