"""The settings of each kind of pipeline."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from alphago.classic.search.settings import PLACEMENT, SearchSettings
from alphago.classic.training.settings import (
    LinearSettings,
    ReinforceSettings,
    SupervisedSettings,
    ValueDataSettings,
    ValueSettings,
)
from alphago.compute.hardware import Hardware
from alphago.core.settings import Count, Even, Settings, overridden
from alphago.games.go.coords import MAX_SIZE, MIN_SIZE
from alphago.games.go.game import KOMI
from alphago.games.go.records.filters import Filters
from alphago.mcts.settings import Simulations
from alphago.zero.settings import DualTraining, LoopSettings, RatingSettings, SelfPlaySettings


class EvaluationSettings(Settings):
    """The section `evaluate`."""

    positions: Count = 1_000_000  # At most, of the test games.
    rl_games: Even = 1000
    search_games: Even = 100
    simulations: Simulations = 10_000


class Reuse(Settings):
    """Stages whose results are taken from a model, instead of being trained."""

    model: str = ""
    stages: tuple[Literal["sl", "rollout", "rl", "value"], ...] = ("sl", "rollout", "rl", "value")


class RunSettings(Settings):
    """What every kind of pipeline has."""

    size: Annotated[int, Field(ge=MIN_SIZE, le=MAX_SIZE)] = 19
    komi: Annotated[float, Field(ge=-100, le=100, multiple_of=0.5)] = KOMI
    seed: Annotated[int, Field(ge=0)] = 1
    threads: Count | None = None
    checkpoint_seconds: Annotated[float, Field(ge=0)] = 60
    hardware: Hardware = Hardware()
    search: SearchSettings = SearchSettings()

    def _check_placement(self, batches: Mapping[str, int]) -> None:
        for name in filter(lambda name: getattr(self.search, name), PLACEMENT):
            raise ValueError(f"search.{name} is not for pipelines: see the section hardware")
        for name, batch in batches.items():
            if batch % self.hardware.devices:
                raise ValueError(f"{name}.batch must be a multiple of hardware.devices")


class ClassicSettings(RunSettings):
    """AlphaGo's, of 2016."""

    sgf: tuple[Path, ...] = ()
    passes: Annotated[int, Field(ge=1, le=9)] = 1  # Through rl, value-data and value.
    reuse: Reuse = Reuse()
    filters: Filters = Filters()
    sl: SupervisedSettings = SupervisedSettings()
    rollout: LinearSettings = LinearSettings()
    rl: ReinforceSettings = ReinforceSettings()
    value_data: ValueDataSettings = ValueDataSettings()
    value: ValueSettings = ValueSettings()
    evaluate: EvaluationSettings = EvaluationSettings()

    @field_validator("sgf", mode="before")
    @classmethod
    def _one_path(cls, paths: Any) -> Any:
        return (paths,) if isinstance(paths, str) else paths

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if not self.sgf:
            raise ValueError("no games to learn from: set sgf, or give --sgf")
        self._check_placement(
            {"sl": self.sl.batch, "value": self.value.batch, "rl": self.rl.batch or 0}
        )
        return self

    @property
    def is_fine_tuning(self) -> bool:
        """Does a network start from a model's? A few games are then enough, with none held out."""
        return any(section.start_model for section in (self.sl, self.rl, self.value))


class GoSelfPlaySettings(SelfPlaySettings):
    """`alpha` and `sampled_moves` are for 19x19 here, and scale with the board's area."""

    fill_eyes: bool = True


class GoNetworkSettings(DualTraining):
    """The section `network`, for Go."""

    planes: Literal[17, 49] = 17  # 49: the handmade planes of 2016, with the colour.


class ZeroSettings(RunSettings):
    """AlphaGo Zero's and AlphaZero's."""

    loop: LoopSettings = LoopSettings()
    self_play: GoSelfPlaySettings = GoSelfPlaySettings()
    network: GoNetworkSettings = GoNetworkSettings()
    evaluate: RatingSettings = RatingSettings()

    @model_validator(mode="before")
    @classmethod
    def _without_rollouts(cls, values: Mapping[str, Any]) -> Any:
        return overridden({"search": {"variant": "vp", "beta": 1, "c_puct": 1.5}}, values)

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.search.variant != "vp":
            raise ValueError("search.variant must be vp: a Zero model has no rollouts")
        if self.network.steps < self.loop.iterations:
            raise ValueError("network.steps counts all iterations' steps: give each at least one")
        self._check_placement({"network": self.network.batch})
        return self
