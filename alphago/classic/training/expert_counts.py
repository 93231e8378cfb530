"""Estimating the final counts of expert games, most of which end in a resignation.

A value network reads a game's last position far better than its middle, and the record adds who
won. Together they give the lead and the owners that the game's earlier positions learn from.
"""

import numpy as np

from alphago.classic.networks.forecast import Forecast
from alphago.classic.training.value_examples import Examples
from alphago.compute.threads import map_threads
from alphago.core.arrays import Array
from alphago.games.go.features.planes import input_planes
from alphago.games.go.records.store import Games, Positions
from alphago.networks.layers import Runner

_AT_ONCE = 64


def counted_by(value: Runner, games: Games, threads: int) -> Examples:
    """Every position of the games, with the counts that a network with the score head estimates."""

    def count(last: Positions) -> tuple[Array, Array]:
        """For Black."""
        side = last.to_move[:, None]
        forecast = Forecast(value(input_planes(last.boards())))
        leads, owners = given_the_result(forecast, last.komis[:, None] * side, last.outcomes)
        return (leads * side)[:, 0], (owners * side).astype(np.float16)

    ends = games.positions(games.starts).at_the_end()
    leads, owners = zip(*map_threads(count, ends.chunks(_AT_ONCE), threads), strict=True)
    return Examples(games.positions(), np.concatenate(leads), np.concatenate(owners))


def given_the_result(forecast: Forecast, komis: Array, outcomes: Array) -> tuple[Array, Array]:
    """The median of the leads that fit each outcome, and the owners that go with that lead.

    What the result adds to the expected lead goes to the points that were in doubt.
    """
    winner, area = outcomes[:, None], forecast.owners.shape[1]
    margins = np.arange(1, area)
    odds_of_more = 1 + winner * forecast.values(komis + winner * margins)
    odds_of_any = 1 + winner * forecast.values(komis)
    leads = komis + winner * (0.5 + (odds_of_more > odds_of_any / 2).sum(axis=1, keepdims=True))
    shares = (1 - forecast.owners**2) / forecast.doubt**2
    return leads, np.clip(forecast.owners + shares * (leads - forecast.lead), -1, 1)
