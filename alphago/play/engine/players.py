"""What a player is, and the players that do not search."""

from typing import Protocol

import numpy as np

from alphago.classic.networks.policies import Policy
from alphago.games.go.coords import PASS, POINT_OF
from alphago.games.go.game import GoGame, boards_of
from alphago.play.engine.clock import Clock

RESIGN = -1


class Forfeit(Exception):
    """A player has crashed, hung or broken the rules."""


class Player(Protocol):
    """One side of one game."""

    def move(self, game: GoGame, clock: Clock | None = None, cleanup: bool = False) -> int:
        """A point, PASS or RESIGN. In `cleanup`, stones left on the board will count as alive."""

    def ponder(self, game: GoGame) -> None:
        """Its move has been played, and it is the opponent's turn."""

    def dead_stones(self, game: GoGame) -> frozenset[int] | None:
        """Its opinion once the game is over; None if it has none."""

    def close(self) -> None: ...


class PolicyPlayer:
    """Plays a policy's first choice, or samples it, until no sensible move is left."""

    def __init__(self, policy: Policy, temperature: float, seed: int) -> None:
        self._policy, self._temperature = policy, temperature
        self._rng = np.random.default_rng(seed)

    def move(self, game: GoGame, clock: Clock | None = None, cleanup: bool = False) -> int:
        logits = self._policy(boards_of(game))[0]
        scores = logits + self._temperature * self._rng.gumbel(size=len(logits))
        ranked = np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()]
        return next((p for p in POINT_OF[game.size, ranked].tolist() if not game.repeats(p)), PASS)

    def ponder(self, game: GoGame) -> None:
        pass

    def dead_stones(self, game: GoGame) -> frozenset[int]:
        return frozenset()

    def close(self) -> None:
        pass
