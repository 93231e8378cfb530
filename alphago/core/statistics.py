"""Intervals for win rates and means, and Elo ratings."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

import numpy as np

from alphago.core.arrays import Array

Z_95 = 1.959964
ELO_PER_NAT = 400 / math.log(10)
ELO_PRIOR_SPREAD = 1000  # Keeps the rating of a player who won every game finite.


class Estimate(TypedDict):
    """A figure, its 95% interval and its sample size."""

    value: float
    low: float
    high: float
    n: int


def chance(value: float) -> float:
    """An expected outcome, from -1 to 1, as a win rate."""
    return min(max((value + 1) / 2, 0), 1)


def agresti_coull(successes: float, n: int) -> Estimate:
    """A proportion. A draw is half a success."""
    padded = n + Z_95**2
    centre = (successes + Z_95**2 / 2) / padded
    spread = Z_95 * math.sqrt(centre * (1 - centre) / padded)
    rate = float(successes / n) if n else 0.5
    return Estimate(value=rate, low=max(centre - spread, 0), high=min(centre + spread, 1), n=n)


def mean_by_game(samples: Array, games: Array) -> Estimate:
    """A mean over positions, whose interval allows for those of one game being alike."""
    mean = float(samples.mean(dtype=np.float64))
    _, group = np.unique(games, return_inverse=True)
    residuals = np.bincount(group, samples - mean)
    if len(residuals) < 2:  # No spread between games to go by.
        spread = Z_95 * float(samples.std()) / math.sqrt(len(samples))
    else:
        variance = (residuals**2).sum() * len(residuals) / (len(residuals) - 1)
        spread = Z_95 * math.sqrt(variance) / len(samples)
    low = max(mean - spread, 0) if samples.min() >= 0 else mean - spread
    return Estimate(value=mean, low=low, high=mean + spread, n=len(samples))


def elo_ratings(
    players: Sequence[str],
    results: Sequence[tuple[str, str, float]],
    anchor: str,
    rating: float = 0,
) -> dict[str, Estimate]:
    """Bayesian logistic regression on (player, opponent, player's score) for each game.

    The ratings are the posterior's mode, and the intervals its Laplace approximation, both
    relative to `anchor`, which is given `rating`.
    """
    design = np.zeros((len(results), len(players)))
    for row, (first, second, _) in zip(design, results, strict=True):
        row[players.index(first)], row[players.index(second)] = 1, -1
    scores = np.array([score for _, _, score in results])
    prior = np.eye(len(players)) * (ELO_PER_NAT / ELO_PRIOR_SPREAD) ** 2
    strengths = np.zeros(len(players))
    for _ in range(100):  # Newton's method, in steps of bounded length.
        expected = 1 / (1 + np.exp(-design @ strengths))
        precision = design.T @ (design * (expected * (1 - expected))[:, None]) + prior
        step = np.linalg.solve(precision, design.T @ (scores - expected) - prior @ strengths)
        strengths += step / max(1, np.abs(step).max())
    contrasts = np.eye(len(players)) - np.eye(len(players))[players.index(anchor)]
    elos = rating + ELO_PER_NAT * contrasts @ strengths
    spreads = (
        Z_95 * ELO_PER_NAT * np.sqrt(np.diag(contrasts @ np.linalg.solve(precision, contrasts.T)))
    )
    return {
        player: Estimate(
            value=float(elo), low=float(elo - spread), high=float(elo + spread), n=int(n)
        )
        for player, elo, spread, n in zip(
            players, elos, spreads, np.abs(design).sum(0), strict=True
        )
    }


def flattened(figures: Mapping[str, Estimate | None]) -> dict[str, Any]:
    """Each figure as a plain number, with its interval and sample size under "intervals"."""
    values = {name: estimate and estimate["value"] for name, estimate in figures.items()}
    return {
        **values,
        "intervals": {name: estimate for name, estimate in figures.items() if estimate},
    }
