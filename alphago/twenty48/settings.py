"""Settings of 2048's search and training. The defaults are the published recipe's."""

from typing import Annotated, Literal

from pydantic import Field

from alphago.core.settings import Count, Settings, Share
from alphago.mcts.settings import TreeSettings
from alphago.training.settings import Optimisation, Optimiser, Rate

Rollouts = Annotated[int, Field(ge=1, le=100_000)]
Size = Annotated[int, Field(ge=1, le=4096)]

GAME = "2048"
ROLLOUTS = 45  # For each direction. With so many, the evaluator alone wins about 65%.


class TileSearchSettings(Settings):
    """The section `search`."""

    simulations: Annotated[int, Field(ge=1, le=10_000)] = 6
    c_puct: Annotated[float, Field(gt=0)] = 0.3
    rollouts: Rollouts = ROLLOUTS

    # Not in the recipe.
    #: "values" are those of the four moves, by a network of boards after the move.
    priors: Literal["evaluator", "uniform", "values"] = "evaluator"
    value_network: bool = True  # Without it, every unfinished game is worth a half.
    beta: Annotated[float, Field(ge=0.01)] = 1  # The priors' temperature.
    first_play: Literal["zero", "parent"] = "zero"  # An untried move's Q.

    def for_tree(self) -> TreeSettings:
        shared = self.model_dump(include={"c_puct", "beta", "first_play"})
        return TreeSettings(**shared, first_play_reduction=0)


class GamesSettings(Settings):
    """The section `games`: the evaluator's, for the value network to learn from."""

    count: Annotated[int, Field(ge=2)] = 3000
    rollouts: Rollouts = ROLLOUTS


class _Descent(Optimisation):
    batch: Annotated[int, Field(ge=1, le=65_536)] = 512
    optimizer: Optimiser = "muon"
    learning_rate: Rate = 0.002
    schedule: Literal["halving", "cosine", "steady"] = "cosine"
    curve_points: Count = 10


class TileValueSettings(_Descent):
    """The section `value`."""

    filters: Size = 64
    units: Size = 64
    steps: Count = 6000
    exponent: Annotated[float, Field(ge=0, le=100)] = 9  # The target is z (t / T) to this power.

    # Not in the recipe.
    after_move: bool = False  # It values the board after a move, and before the new tile.


class OwnGamesSettings(_Descent):
    """The section `own_games`, which is not in the recipe: the network plays, and learns again."""

    rounds: Annotated[int, Field(ge=0)] = 0
    games: Count = 128  # In each.
    steps: Count = 50_000  # In all.
    trace: Share = 0.9  # λ of TD(λ). At 1 the target is the recipe's.
