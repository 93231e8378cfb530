"""Wald's sequential probability ratio test, between two hypotheses on a player's lead in Elo."""

import math
from collections.abc import Iterable
from typing import Any

from alphago.core.statistics import ELO_PER_NAT

ERROR_RATE = 0.05  # The chance of accepting either hypothesis when the other is true.
BOUND = math.log((1 - ERROR_RATE) / ERROR_RATE)
MOST_ELO = 2000


def expected_score(elo: float) -> float:
    """The mean score of a player who is that much stronger than its opponent."""
    return 1 / (1 + math.exp(-elo / ELO_PER_NAT))


class SequentialTest:
    """H0 says that the player leads by `low` Elo, and H1 that it leads by `high`.

    A draw is half a win and half a loss, which only makes the test more cautious.
    """

    def __init__(self, low: float, high: float) -> None:
        self.elo = low, high
        self.llr = 0.0  # The log of the games' likelihood under H1 over that under H0.
        self._for_a_win = math.log(expected_score(high) / expected_score(low))
        self._for_a_loss = math.log(expected_score(-high) / expected_score(-low))

    def add(self, scores: Iterable[float]) -> None:
        """Take in the player's scores in further games, each from 0 to 1."""
        for score in scores:
            self.llr += score * self._for_a_win + (1 - score) * self._for_a_loss

    @property
    def accepted(self) -> str | None:
        """The hypothesis that the games so far accept, "H0" or "H1", or else None."""
        if abs(self.llr) < BOUND:
            return None
        return "H1" if self.llr > 0 else "H0"

    def report(self) -> dict[str, Any]:
        """The state of the test, as a match's result gives it."""
        return {
            "elo": list(self.elo),
            "verdict": self.accepted or "undecided",
            "llr": self.llr,
            "bounds": [-BOUND, BOUND],
            "intervals_biased": self.accepted is not None,
        }
