"""The settings of each kind of pipeline."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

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
from alphago.mcts.settings import Simulations, TreeSettings
from alphago.twenty48.settings import (
    GAME,
    GamesSettings,
    OwnGamesSettings,
    TileSearchSettings,
    TileValueSettings,
)
from alphago.zero.settings import (
    DualTraining,
    GameSearchSettings,
    LoopSettings,
    RatingSettings,
    SelfPlaySettings,
)

if TYPE_CHECKING:  # OpenSpiel is an extra.
    from alphago.games.spiel.game import SpielGame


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

    seed: Annotated[int, Field(ge=0)] = 1
    threads: Count | None = None
    checkpoint_seconds: Annotated[float, Field(ge=0)] = 60
    hardware: Hardware = Hardware()
    search: Settings = TreeSettings()

    def what_it_plays(self) -> dict[str, Any]:
        """The game and its rules, as a model's manifest names them."""
        raise NotImplementedError

    def _check_placement(self, batches: Mapping[str, int]) -> None:
        for name in filter(lambda name: getattr(self.search, name, None), PLACEMENT):
            raise ValueError(f"search.{name} is not for pipelines: see the section hardware")
        for name, batch in batches.items():
            if batch % self.hardware.devices:
                raise ValueError(f"{name}.batch must be a multiple of hardware.devices")


class GoRunSettings(RunSettings):
    """What the pipelines of Go have."""

    size: Annotated[int, Field(ge=MIN_SIZE, le=MAX_SIZE)] = 19
    komi: Annotated[float, Field(ge=-100, le=100, multiple_of=0.5)] = KOMI
    search: SearchSettings = SearchSettings()

    def what_it_plays(self) -> dict[str, Any]:
        return {"size": self.size, "komi": self.komi}


class ClassicSettings(GoRunSettings):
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


class SelfPlayRunSettings(RunSettings):
    """What the pipelines that learn by self-play alone have."""

    loop: LoopSettings = LoopSettings()
    self_play: SelfPlaySettings = SelfPlaySettings()
    network: DualTraining = DualTraining()
    evaluate: RatingSettings = RatingSettings()

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.network.steps < self.loop.iterations:
            raise ValueError("network.steps counts all iterations' steps: give each at least one")
        self._check_placement({"network": self.network.batch})
        return self


class ZeroSettings(GoRunSettings, SelfPlayRunSettings):
    """AlphaGo Zero's and AlphaZero's, for Go."""

    self_play: GoSelfPlaySettings = GoSelfPlaySettings()
    network: GoNetworkSettings = GoNetworkSettings()

    @model_validator(mode="before")
    @classmethod
    def _without_rollouts(cls, values: Mapping[str, Any]) -> Any:
        return overridden({"search": {"variant": "vp", "beta": 1, "c_puct": 1.5}}, values)

    @model_validator(mode="after")
    def _has_no_rollouts(self) -> Self:
        if self.search.variant != "vp":
            raise ValueError("search.variant must be vp: a Zero model has no rollouts")
        return self


class GameNetworkSettings(DualTraining):
    """The section `network`, for games other than Go."""

    start_from: str = "random"  # Or a model of the same game and history.


class GameSettings(SelfPlayRunSettings):
    """AlphaZero's, for one of OpenSpiel's games. The defaults are those of the 2018 paper."""

    game: str
    history: Annotated[int, Field(ge=1, le=32)] | None = None  # By default the game's own.
    max_moves: Annotated[int, Field(ge=2, le=30_000)] = 512  # A game that lasts so long is drawn.
    network: GameNetworkSettings = GameNetworkSettings()
    search: GameSearchSettings = GameSearchSettings()

    @model_validator(mode="before")
    @classmethod
    def _as_published(cls, values: Mapping[str, Any]) -> Any:
        published = {
            "loop": {"gate": 0},
            "self_play": {
                "simulations": 800,
                "alpha": 0.15 if values.get("game") == "shogi" else 0.3,
            },
            "network": {
                "batch": 4096,
                "learning_rate": 0.2,
                "tenth_at": (100_000, 300_000, 500_000),
            },
            "evaluate": {"simulations": 800},
        }
        return overridden(published, values)

    @model_validator(mode="after")
    def _has_nothing_of_go(self) -> Self:
        for name in filter(lambda name: getattr(self.network, name), ("ownership", "tied_policy")):
            raise ValueError(f"network.{name} is for Go only")
        return self

    def open_game(self) -> "SpielGame":
        from alphago.games.spiel.opening import open_game

        return open_game(self.game, self.history, self.max_moves)

    def what_it_plays(self) -> dict[str, Any]:
        game = self.open_game()
        return {"game": game.name, "history": game.history, "max_moves": self.max_moves}


class TileEvaluationSettings(Settings):
    """The section `evaluate`, for 2048."""

    games: Count = 300


class TileSettings(RunSettings):
    """Those of 2048."""

    game: Literal["2048"]
    games: GamesSettings = GamesSettings()
    value: TileValueSettings = TileValueSettings()
    own_games: OwnGamesSettings = OwnGamesSettings()
    search: TileSearchSettings = TileSearchSettings()
    evaluate: TileEvaluationSettings = TileEvaluationSettings()

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if not self.value.after_move and (self.own_games.rounds or self.search.priors == "values"):
            raise ValueError("own_games.rounds and search.priors=values need value.after_move")
        if self.own_games.steps < self.own_games.rounds:
            raise ValueError("own_games.steps counts all rounds' steps: give each at least one")
        self._check_placement({"value": self.value.batch, "own_games": self.own_games.batch})
        return self

    def what_it_plays(self) -> dict[str, Any]:
        return {"game": GAME}
