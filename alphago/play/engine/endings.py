"""Dead stones and when to pass, judged by who owns each point at the end of rollouts."""

from dataclasses import dataclass

import numpy as np

from alphago.classic.rollouts.rollout import RolloutPolicy, new_rollout, roll_out_many
from alphago.core.arrays import Array
from alphago.games.go.coords import BLACK, EDGE, EMPTY, GRID, PASS, SIDES, WHITE
from alphago.games.go.features.shapes import LARGEST_NAKADE, throws_away_stones
from alphago.games.go.game import GoGame
from alphago.games.go.scoring import area
from alphago.games.go.tactics import is_self_atari

ROLLOUTS = 600
_DEAD = 0.2  # A chain is dead if its mean ownership is this far on the opponent's side.
_SURE = 0.5  # A point is surely its owner's from this ownership on: three rollouts in four.


def ownership(game: GoGame, policy: RolloutPolicy, rollouts: int = ROLLOUTS) -> Array:
    """For each point, from 1 (always Black's) to -1. The same position gives the same answer."""
    policy = policy._replace(keep_seki=True, kill_nakade=True, replies=policy.replies[:0])
    owners = np.zeros(GRID, np.int64)
    roll_out_many(new_rollout(0), policy, game.board, np.zeros(rollouts, np.int64), owners)
    return np.where(game.board["colour"] == EDGE, 0, owners / rollouts)


@dataclass(frozen=True)
class Ending:
    """What would happen if the game stopped here."""

    game: GoGame
    ownership: Array
    dead: frozenset[int]
    area: Array  # With the dead stones taken off.

    @classmethod
    def of(
        cls, game: GoGame, policy: RolloutPolicy, rollouts: int = ROLLOUTS, after_pass: bool = False
    ) -> "Ending":
        """With `after_pass` the opponent starts the rollouts."""
        start = game.turned_to(game.to_move)
        if after_pass:
            start.play(PASS)
        owners, chains = ownership(start, policy, rollouts), game.board["chain"]
        life = np.bincount(chains, owners * game.board["colour"], GRID)
        doomed = life < -_DEAD * np.bincount(chains, minlength=GRID)
        dead = frozenset(np.flatnonzero(doomed[chains] & (chains > 0)).tolist())
        return cls(game, owners, dead, area(game.board, dead))

    def _open_points(self) -> list[int]:
        """Neutral points that can be played without self-atari, so not those of a seki."""
        neutral = (point for point in self.game.sensible_points() if self.area[point] == EMPTY)
        return [point for point in neutral if not is_self_atari(self.game.board, point)]

    def _doubtful(self) -> Array:
        return (self.area != EMPTY) & (self.area * self.ownership < _SURE)

    def is_won(self) -> bool:
        """Does the player to move win, even if every open or doubtful point is the opponent's?"""
        colour = self.game.to_move
        worst = np.where(self._doubtful(), -colour, self.area)
        worst[self._open_points()] = -colour
        worst[colour * self.ownership <= -_SURE] = -colour
        return bool(colour * (worst.sum() - self.game.komi) > 0)

    def is_settled(self) -> bool:
        """Is there nothing left to play for?"""
        return not self._doubtful().any() and not self._open_points()

    def dead_of(self, colour: int) -> list[int]:
        return [stone for stone in self.dead if self.game.board["colour"][stone] == colour]

    def captures(self) -> list[int]:
        """The sound moves that take a liberty from the opponent's dead stones."""
        beside = {stone + side for stone in self.dead_of(-self.game.to_move) for side in SIDES}
        return [point for point in sound_points(self.game) if point in beside]


def sound_points(game: GoGame) -> list[int]:
    """The sensible moves, less those that would give up a seki."""
    shape = np.zeros(LARGEST_NAKADE, np.int16)
    return [p for p in game.sensible_points() if not throws_away_stones(game.board, p, shape)]


def chains_by_status(game: GoGame, dead: frozenset[int]) -> dict[str, list[list[int]]]:
    """Chains that are "dead", "alive", or in "seki": with a liberty that neither side can fill."""
    owners, turns = area(game.board, dead), [game.turned_to(BLACK), game.turned_to(WHITE)]
    untouchable = {
        point
        for point in game.stones(EMPTY)
        if owners[point] == EMPTY and all(is_self_atari(turn.board, point) for turn in turns)
    }
    chains: dict[str, list[list[int]]] = {"alive": [], "dead": [], "seki": []}
    for head in np.unique(game.board["chain"])[1:]:
        stones = np.flatnonzero(game.board["chain"] == head).tolist()
        in_seki = any(stone + side in untouchable for stone in stones for side in SIDES)
        chains["dead" if head in dead else "seki" if in_seki else "alive"].append(stones)
    return chains
