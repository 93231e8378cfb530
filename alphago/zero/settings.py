"""Settings of AlphaGo Zero's training. The defaults are those of the 2017 paper's first run."""

from typing import Annotated, Literal

from pydantic import Field

from alphago.core.settings import Count, Even, Settings, Share
from alphago.training.settings import Optimisation, Optimiser, Rate

SHAPE = {
    "planes",
    "filters",
    "blocks",
    "units",
    "residual",
    "separate",
    "head_width",
    "tied_policy",
}


class DualTraining(Optimisation):
    planes: Literal[17, 49] = 17  # 49: the handmade planes of 2016, with the colour.
    filters: Annotated[int, Field(ge=1, le=1024)] = 256
    blocks: Annotated[int, Field(ge=1, le=100)] = 19
    units: Annotated[int, Field(ge=1, le=65_536)] = 256
    residual: bool = True
    separate: bool = False  # A tower for each head.

    steps: Count = 700_000  # In all.
    batch: Annotated[int, Field(ge=1, le=65_536)] = 2048
    optimizer: Optimiser = "momentum"
    learning_rate: Rate = 0.01
    tenth_at: tuple[Count, ...] = (400_000, 600_000)  # Steps at which the rate falls tenfold.
    l2: Share = 1e-4  # c

    # Not in the paper.
    head_width: Annotated[int, Field(ge=1, le=64)] = 1  # Multiplies the heads' 1x1 filters.
    tied_policy: bool = False
    ownership: Annotated[float, Field(ge=0, le=100)] = 0  # The weight of that third target.
    search_value: Share = 0  # How much of the value's target is the search's Q, instead of z.

    def rate_at(self, step: int) -> float:
        return super().rate_at(step) * 0.1 ** sum(step >= at for at in self.tenth_at)


class LoopSettings(Settings):
    iterations: Count = 700
    games: Count = 7000  # Of self-play, in each.
    window: Count = 500_000  # Games, rounded up to whole iterations.
    window_share: Annotated[float, Field(gt=0, le=1)] = 1  # Not in the paper: at most, of all yet.
    gate: Share = 0.55  # At 0 there is none, and the newest network always plays: AlphaZero.
    gate_every: Count = 1  # Iterations.
    gate_games: Even = 400
    gate_simulations: Count = 1600


class RatingSettings(Settings):
    games: Even = 400  # For each pair of snapshots, and against the random player.
    simulations: Count = 1600
