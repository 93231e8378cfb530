"""Time controls, and how long to think under them."""

import math
from dataclasses import dataclass, field

from alphago.classic.search.settings import SearchSettings
from alphago.games.go.coords import EMPTY
from alphago.games.go.game import GoGame

_EXTENSION = 2.0  # The extended search may take this many times as long.


@dataclass
class Clock:
    """One player's time: `main` seconds, then overtime in periods of `period` seconds.

    Canadian overtime has `stones` moves to a period; Japanese byo-yomi has `periods` of one
    move each, and uses one up whenever it runs out. With neither, it is sudden death.
    """

    main: float
    period: float = 0
    stones: int = 0
    periods: int = 0
    left: float = field(init=False)  # Of main time, or of the present period.
    count: int = field(init=False)  # Stones or periods left; 0 in main time. As in `time_left`.

    def __post_init__(self) -> None:
        self.left, self.count = self.main, 0
        self.spend(0, moved=False)

    def spend(self, seconds: float, moved: bool = True) -> bool:
        """Charge the time of a move. False if that loses on time."""
        self.left -= seconds
        if self.count == 0:
            if self.left > 0 or not (self.period and (self.stones or self.periods)):
                return self.left >= 0
            self.left, self.count = self.left + self.period, self.stones or self.periods
        while self.periods and self.left < 0 and self.count > 1:
            self.left, self.count = self.left + self.period, self.count - 1
        if self.left < 0:
            return False
        if moved and self.stones:
            self.count -= 1
        if moved and (self.periods or self.count == 0):
            self.left, self.count = self.period, self.count or self.stones
        return True

    def allowance(self, game: GoGame, settings: SearchSettings) -> tuple[float, float]:
        """Seconds to spend on this move as a rule, and at most."""
        lag = settings.lag_seconds
        if self.count:
            safe = _less_lag(self.left / (1 if self.periods else self.count), lag)
            return (0.75 * safe if settings.extended_search else safe), safe
        overtime = _less_lag(self.period / (self.stones or 1), lag)
        moves = max(0.4 * len(game.stones(EMPTY)), 20)  # Still to play, with the cleaning up.
        share = _less_lag(self.left / moves, 0 if overtime else 2 * lag)
        if settings.time_shaping:
            stage = len(game.moves) / game.size**2
            share *= 0.7 + math.exp(-(((stage - 0.3) / 0.2) ** 2))
        return share + 0.75 * overtime, _EXTENSION * share + overtime


def _less_lag(seconds: float, lag: float) -> float:
    """Keep back the lag; but where time is that short, think for a tenth of it."""
    return max(0.95 * seconds - lag, 0.1 * seconds, 0)
