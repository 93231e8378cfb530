"""Who leads by how many points, and who owns what. A search knows only who is likely to win."""

from typing import NamedTuple

import numpy as np

from alphago.core.arrays import Array
from alphago.games.go.coords import board_points
from alphago.games.go.game import GoGame
from alphago.play.engine.endings import play_out
from alphago.play.models.model import GoSearch, Model

#: Where the rollouts' leads spread this far, in points, they count as much as the network's.
_EQUAL_TRUST = 10


class Appraisal(NamedTuple):
    """From Black's side."""

    lead: float  # After komi.
    spread: float  # The standard deviation of the rollouts' leads.
    owners: Array  # By index, from 1 (Black's) to -1.


def appraise(game: GoGame, model: Model, search: GoSearch, rollouts: int) -> Appraisal:
    """A score head judges an open game better, and rollouts a finished one, so both have a say."""
    leads, owners = play_out(game, search.rollout_policy, rollouts)
    lead, spread, owners = np.median(leads), leads.std(), owners[board_points(game.size)]
    if forecast := model.forecast(game, search.settings.int8):
        weight = spread**2 / (spread**2 + _EQUAL_TRUST**2)
        lead += weight * (forecast[0] - lead)
        owners += weight * (forecast[1] - owners)
    return Appraisal(float(lead - game.area_komi), float(spread), owners)
