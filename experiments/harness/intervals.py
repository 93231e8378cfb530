"""Intervals for paired differences, for means over seeds, and for times."""

import math
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from alphago.core.arrays import Array
from alphago.core.statistics import Estimate, agresti_coull, mean_by_game

#: Student's t for a 95% interval, by degrees of freedom. The last serves for more.
_T_95 = (math.inf, 12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262)


@dataclass(frozen=True)
class Measured:
    """A figure of one model. If it is a mean over test positions, each one's part is kept."""

    estimate: Estimate
    samples: Array | None = None
    games: Array | None = None  # The game that each position is from.

    @classmethod
    def mean_of(cls, samples: Array, games: Array) -> Self:
        return cls(mean_by_game(samples, games), samples.astype(np.float64), games)

    def less(self, other: "Measured") -> Estimate:
        """The difference. Two means over positions must be over the same ones, and are paired."""
        if self.samples is not None and other.samples is not None and self.games is not None:
            return mean_by_game(self.samples - other.samples, self.games)
        return unpaired_difference(self.estimate, other.estimate)


def unpaired_difference(first: Estimate, second: Estimate) -> Estimate:
    """Of two figures from separate samples (Newcombe, 1998)."""
    gap = first["value"] - second["value"]
    below = math.hypot(first["value"] - first["low"], second["high"] - second["value"])
    above = math.hypot(first["high"] - first["value"], second["value"] - second["low"])
    return Estimate(value=gap, low=gap - below, high=gap + above, n=min(first["n"], second["n"]))


def _spread_of_mean(values: Sequence[float]) -> float:
    t = _T_95[min(len(values), len(_T_95)) - 1]
    return t * statistics.stdev(values) / math.sqrt(len(values))


def differences_over_seeds(estimates: Sequence[Estimate]) -> Estimate:
    """The mean, with the wider of two intervals: one seed's own, and that between the seeds."""
    if len(estimates) == 1:
        return estimates[0]
    values = [e["value"] for e in estimates]
    mean = statistics.fmean(values)
    spread = max(_spread_of_mean(values), *((e["high"] - e["low"]) / 2 for e in estimates))
    return Estimate(value=mean, low=mean - spread, high=mean + spread, n=estimates[0]["n"])


def over_seeds(estimates: Sequence[Estimate], games: bool = False) -> Estimate:
    """The same for a figure that cannot be negative.

    Matches (`games`) add up to a larger sample; measures on one test set do not.
    """
    if not games or len(estimates) == 1:
        estimate = differences_over_seeds(estimates)
        return {**estimate, "low": max(estimate["low"], 0)}
    values, n = [e["value"] for e in estimates], sum(e["n"] for e in estimates)
    mean, between = statistics.fmean(values), _spread_of_mean(values)
    pooled = agresti_coull(mean * n, n)
    low, high = min(pooled["low"], mean - between), max(pooled["high"], mean + between)
    return Estimate(value=mean, low=max(low, 0), high=min(high, 1), n=n)


def paired_over_seeds(firsts: Sequence[Measured], seconds: Sequence[Measured]) -> Estimate:
    """One arm less another, each seed against the same seed."""
    return differences_over_seeds([a.less(b) for a, b in zip(firsts, seconds, strict=True)])


def timed(works: Mapping[str, Callable[[], float]], rounds: int = 30) -> dict[str, Estimate]:
    """Milliseconds for each of the things that a work does; it returns how many those were.

    The works take turns, so that a drift in the machine's speed falls on all alike.
    """
    samples: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(rounds + 1):
        for name, work in works.items():
            started = time.perf_counter()
            count = work()
            samples[name].append(1000 * (time.perf_counter() - started) / count)
    estimates = {}
    for name, (_, *warm) in samples.items():
        mean, spread = statistics.fmean(warm), _spread_of_mean(warm)
        estimates[name] = Estimate(
            value=mean, low=max(mean - spread, 0), high=mean + spread, n=rounds
        )
    return estimates
