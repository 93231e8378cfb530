"""Settings of AlphaGo Zero's training. The defaults are those of the 2017 paper's first run."""

from typing import Annotated, Literal

from pydantic import Field

from alphago.core.settings import Count, Even, Settings, Share
from alphago.mcts.settings import Simulations, TreeSettings
from alphago.training.settings import Optimisation, Optimiser, Rate

SHAPE = {
    "filters",
    "blocks",
    "units",
    "residual",
    "separate",
    "head_width",
    "tied_policy",
}


class GameSearchSettings(TreeSettings):
    """The section `search`, for games other than Go."""

    c_puct: Annotated[float, Field(gt=0)] = 1.5
    beta: Annotated[float, Field(ge=0.01)] = 1
    threads: Annotated[int, Field(ge=1, le=1024)] | None = 1  # The rules hold Python's lock.
    lag_seconds: Annotated[float, Field(ge=0)] = 0.05  # Kept back from every move under a clock.

    # Not in the paper.
    take_wins: bool = False  # In play, a move that wins at once is made without a search.


class SelfPlaySettings(Settings):
    """The section `self_play`."""

    simulations: Simulations = 1600
    noise: Share = 0.25  # ε
    alpha: Annotated[float, Field(gt=0)] = 0.03  # Of the Dirichlet noise.
    sampled_moves: Annotated[int, Field(ge=0)] = 30  # With τ = 1; after those, τ → 0.
    played_out: Share = 0.1  # Of the games, in which nobody resigns.
    false_resignations: Share = 0.05  # The most that the threshold may cause.

    # Not in the paper.
    root: Literal["visits", "gumbel"] = "visits"
    considered: Count = 16  # Moves, at a Gumbel root.
    c_scale: Annotated[float, Field(gt=0)] = 1  # Likewise.
    cheap_moves: Annotated[float, Field(ge=0, lt=1)] = 0  # Their share. They are no examples.
    cheap_simulations: Simulations = 100
    #: A game opens with up to so many uniformly random moves, which are no examples.
    random_moves: Annotated[int, Field(ge=0)] = 0
    take_wins: bool = False  # A move that wins at once is played, and is all of π.
    #: λ of TD(λ): the Q that is kept for `network.search_value` is averaged with the later ones.
    trace: Share = 0
    int8: bool = False


class DualTraining(Optimisation):
    """The section `network`."""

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
    mask_illegal: bool = False  # The loss takes p over the legal moves only.
    ownership: Annotated[float, Field(ge=0, le=100)] = 0  # The weight of that third target.
    search_value: Share = 0  # How much of the value's target is the search's Q, instead of z.

    def rate_at(self, step: int) -> float:
        return super().rate_at(step) * 0.1 ** sum(step >= at for at in self.tenth_at)


class LoopSettings(Settings):
    """The section `loop`."""

    iterations: Count = 700
    games: Count = 7000  # Of self-play, in each.
    window: Count = 500_000  # Games, rounded up to whole iterations.
    #: Not in the paper: the window holds at most this share of all the games played so far.
    window_share: Annotated[float, Field(gt=0, le=1)] = 1
    gate: Share = 0.55  # At 0 there is none, and the newest network always plays: AlphaZero.
    gate_every: Count = 1  # Iterations.
    gate_games: Even = 400
    gate_simulations: Simulations = 1600


class RatingSettings(Settings):
    """The section `evaluate`."""

    games: Even = 400  # For each pair of snapshots, and against the random player.
    simulations: Simulations = 1600
