"""Settings of the training stages. The defaults are the paper's, where it gives one."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from alphago.compute.executor import UNIT_GAMES
from alphago.core.settings import Count, Even, Settings
from alphago.games.go.features.linear import Feature
from alphago.games.go.features.plane_choice import POLICY_PLANES, PlaneNames, planes_without
from alphago.games.go.features.planes import PLANE_NAMES
from alphago.training.settings import Optimisation, Rate


class NetworkTraining(Optimisation):
    """What the sections `sl` and `value` share."""

    filters: Annotated[int, Field(ge=1, le=1024)] = 192
    layers: Annotated[int, Field(ge=2, le=100)] = 13  # Of a policy; a value network has one more.
    batch: Annotated[int, Field(ge=1, le=65_536)] = 16
    batch_norm: bool = False
    curve_positions: Count = 2000
    without: tuple[str, ...] = ()  # Features or single planes that the network does not read.

    def _all_planes(self) -> PlaneNames:
        return PLANE_NAMES

    @property
    def plane_names(self) -> PlaneNames:
        """The planes that the network reads."""
        return planes_without(self._all_planes(), self.without)

    @model_validator(mode="after")
    def _reads_known_planes(self) -> Self:
        planes_without(self._all_planes(), self.without)
        return self


class SupervisedSettings(NetworkTraining):
    """The section `sl`."""

    steps: Count = 340_000_000
    planes: Literal[4, 12, 20, 48] = 48  # The first so many. 48 stands for the whole table.
    start_from: str = "random"  # Or a model, whose SL policy brings its width and depth.

    @property
    def start_model(self) -> str | None:
        """The model that `start_from` names, if it names one."""
        return None if self.start_from == "random" else self.start_from

    def _all_planes(self) -> PlaneNames:
        return POLICY_PLANES if self.planes == 48 else POLICY_PLANES[: self.planes]


class ValueSettings(NetworkTraining):
    """The section `value`."""

    steps: Count = 50_000_000
    batch: Annotated[int, Field(ge=1, le=65_536)] = 32
    units: Annotated[int, Field(ge=1, le=65_536)] = 256
    # "random", this run's "sl" or "rl", or a model. A network brings its width and depth.
    start_from: str = "random"
    keep_best: bool = False  # Return the point of the curve with the least validation error.
    ownership: Annotated[float, Field(ge=0, le=100)] = 0  # The weight of that second target.
    games_in_memory: Count = 2_000_000
    head: Literal["outcome", "score"] = "outcome"  # The score head serves at any komi.
    expert_share: Annotated[float, Field(ge=0, le=1)] = 0  # Of each batch.
    expert_counts: bool = False  # The network that it starts from counts those games.
    bootstrap: Annotated[float, Field(ge=0, lt=1)] = 0  # The later forecast's share of a target.
    lookahead: Count = 24  # That forecast is up to so many moves later.

    @property
    def start_model(self) -> str | None:
        """The model that `start_from` names, if it names one."""
        return None if self.start_from in ("random", "sl", "rl") else self.start_from

    @model_validator(mode="after")
    def _fits_the_head(self) -> Self:
        if self.head == "outcome" and self.bootstrap:
            raise ValueError('bootstrap needs head = "score"')
        if self.expert_counts and not (self.head == "score" and self.start_model):
            raise ValueError('expert_counts needs head = "score", and a model as start_from')
        if self.head == "outcome" and self.expert_share and self.ownership:
            raise ValueError('expert games have no count: set ownership = 0, or head = "score"')
        return self


class ReinforceSettings(Optimisation):
    """The section `rl`."""

    steps: Count = 10_000  # Iterations.
    games: Even = 128  # In each.
    pool_every: Count = 500
    opponents: Literal["pool", "latest", "self"] = "pool"  # Against itself, both sides learn.
    updates: Count = 1  # Into how many weight updates an iteration's moves are divided.
    pieces: Count = 64  # Into how many forward passes an update is divided, to save memory.
    curve_games: Even = 200
    int8: bool = False
    start_from: str = "sl"  # Or a model, whose RL policy it is.
    baseline: str | None = None  # A model, whose value network serves in the first pass.
    games_at_once: Even = UNIT_GAMES  # For each core.
    batch: Annotated[int, Field(ge=1, le=65_536)] | None = None  # In a piece; replaces `updates`.
    stop_when_settled: bool = False
    trace: Annotated[float, Field(ge=0, le=1)] = 1  # The λ of TD(λ), where there is a baseline.
    lead_weight: Annotated[float, Field(ge=0, le=100)] = 0  # Where the baseline has a score head.
    temperature: Annotated[float, Field(ge=0.01, le=10)] = 1  # Of p_σ, as the start and in `kl`.
    kl: Annotated[float, Field(ge=0, le=100)] = 0  # The weight of a penalty for leaving p_σ.
    compared_moves: Annotated[int, Field(ge=2, le=64)] | None = None  # That v_θ judges at a turn.

    @property
    def start_model(self) -> str | None:
        """The model that `start_from` names, if it names one."""
        return None if self.start_from == "sl" else self.start_from

    @model_validator(mode="after")
    def _can_compare(self) -> Self:
        if self.compared_moves and not (self.baseline and self.kl):
            raise ValueError("compared_moves needs a baseline to judge them, and a kl above 0")
        return self


class ValueDataSettings(Settings):
    """The section `value_data`."""

    games: Annotated[int, Field(ge=4)] = 30_000_000
    positions_per_game: Count = 1
    horizon: Count | None = None  # In moves: further positions get rarer by e over this many.
    latest_random_move: Count = 450  # On 19x19; it scales with the board's area.
    policy: Literal["rl", "sl"] = "rl"  # That plays the games out.
    temperature: Annotated[float, Field(ge=0.01, le=10)] = 1  # Of that policy.
    openings: Literal["sl", "expert"] = "sl"  # Whose moves come before the random one.
    stop_when_settled: bool = False
    shard_games: Count = 10_000
    games_at_once: Count = 64  # For each core. A GPU wants more.
    int8: bool = False


class LinearSettings(Settings):
    """The section `rollout`."""

    sgf: tuple[Path, ...] = ()  # Other games than the networks', as the paper used Tygem's.
    positions: Count = 8_000_000  # Drawn with replacement.
    learning_rate: Rate = 0.05  # Falls to zero in a straight line.
    min_count: Count = 3  # How often a pattern must be seen to get a weight.
    squares: Count = 69_338
    responses: Count = 32_207
    diamonds: Count = 32_207
    without: tuple[Feature, ...] = ()
    curve_points: Count = 10
    curve_positions: Count = 5000
