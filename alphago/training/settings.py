"""How a network is optimised: the optimiser, and the schedule of its learning rate."""

import math
from typing import Annotated, Literal

from pydantic import Field

from alphago.core.settings import Count, Settings

Rate = Annotated[float, Field(gt=0, le=10)]
Optimiser = Literal["sgd", "momentum", "adam", "muon"]


def _warm_up(step: int, steps: int) -> float:
    return min((step + 1) / min(0.03 * steps, 500), 1)


class Optimisation(Settings):
    """What every section that trains a network has."""

    steps: Count
    optimizer: Optimiser = "sgd"
    learning_rate: Rate = 0.003
    schedule: Literal["halving", "cosine", "steady"] = "halving"
    halve_every: Count = 80_000_000
    decay_share: Annotated[float, Field(ge=0, le=1)] = 0.2  # Of the steps, at a steady run's end.
    cosine_share: Annotated[float, Field(gt=0, le=1)] = 1  # How much of the cosine the steps cover.
    restart_at: Annotated[float, Field(gt=0, le=1)] = 1  # The first cycle's share of the steps.
    weight_decay: Annotated[float, Field(ge=0, le=1)] = 0
    curve_points: Count = 20  # How often progress is measured.

    def rate_at(self, step: int) -> float:
        if self.schedule == "halving":
            return self.learning_rate * 0.5 ** (step // self.halve_every)
        if self.schedule == "steady":
            left = (1 - step / self.steps) / self.decay_share if self.decay_share else 1
            return self.learning_rate * _warm_up(step, self.steps) * min(left, 1)
        first = math.ceil(self.restart_at * self.steps)
        if first <= step < self.steps:
            return self._cycle(step - first, self.steps - first) / 2
        return self._cycle(step, first)

    def _cycle(self, step: int, steps: int) -> float:
        cosine = (1 + math.cos(math.pi * step * self.cosine_share / steps)) / 2
        cool_down = min(5 * (1 - step / steps), 1) if self.cosine_share < 1 else 1
        return self.learning_rate * _warm_up(step, steps) * cosine * cool_down
