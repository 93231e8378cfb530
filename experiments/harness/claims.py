"""A claim of the paper, the one figure that tests it, and the rules for a verdict."""

from dataclasses import dataclass

import pandas as pd

from alphago.core.statistics import Estimate

PAPERS_BOARD = 19

#: A row: its measure, its series, and its x or else its place in that series.
Where = tuple[str, str, str | int]


@dataclass(frozen=True)
class Claim:
    """That a figure is above the value that it would have if there were no effect."""

    text: str
    where: Where
    no_effect: float
    least_effect: float  # A smaller difference does not count, from no effect or from the paper.
    paper: float | None = None  # The paper's own value of this very figure, if it gives one.

    def figure(self, table: pd.DataFrame) -> Estimate | None:
        """None if these results do not have it."""
        measure, series, x = self.where
        rows = table[(table["measure"] == measure) & (table["series"] == series)]
        rows = rows.iloc[x:] if isinstance(x, int) else rows[rows["x"] == x]
        if rows.empty:
            return None
        found = rows.iloc[0]
        return Estimate(value=found["value"], low=found["low"], high=found["high"], n=found["n"])

    def direction(self, ours: Estimate) -> str:
        """Does the effect go the paper's way?"""
        if ours["high"] < self.no_effect:
            return "opposite"
        if ours["high"] < self.no_effect + self.least_effect:
            return "no effect"
        return "same" if ours["low"] > self.no_effect else "undecided"

    def size(self, ours: Estimate, board: int) -> str:
        """Is it as large as the paper's? On another board the task is not the same."""
        if self.paper is None:
            return ""
        if board != PAPERS_BOARD:
            return "other board"
        if max(self.paper - ours["low"], ours["high"] - self.paper) <= self.least_effect:
            return "same"
        if ours["high"] < self.paper:
            return "smaller"
        return "larger" if ours["low"] > self.paper else "undecided"


def wins_claim(text: str, where: Where, paper: float | None = None) -> Claim:
    """That a win rate is above 50%. Under 55%, which is 35 Elo, it does not count."""
    return Claim(text, where, 0.5, 0.05, paper)


def win_rate_at(elo: float) -> float:
    """Of a player with this lead."""
    return 1 / (1 + 10 ** (-elo / 400))
