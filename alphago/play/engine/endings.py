"""Dead stones and when to pass, judged by who owns each point at the end of rollouts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alphago.classic.rollouts.rollout import roll_out_many
from alphago.classic.rollouts.tables import RolloutPolicy
from alphago.classic.rollouts.weights import new_rollout
from alphago.core.arrays import Array
from alphago.games.go.board import is_legal
from alphago.games.go.coords import BLACK, EDGE, EMPTY, GRID, PASS, WHITE
from alphago.games.go.counting import count
from alphago.games.go.features.shapes import LARGEST_NAKADE, throws_away_stones
from alphago.games.go.game import GoGame
from alphago.games.go.life import as_if_finished, stones_in_seki, stray_stones
from alphago.games.go.regions import border, points_where, regions
from alphago.games.go.scoring import area
from alphago.games.go.tactics import is_self_atari

ROLLOUTS = 600
_DEAD = 0.2  # A chain is dead if its mean ownership is this far on the opponent's side.
_SURE = 0.5  # A point is surely its owner's from this ownership on: three rollouts in four.
_CERTAIN = 0.75


def play_out(game: GoGame, policy: RolloutPolicy, rollouts: int) -> tuple[Array, Array]:
    """Each rollout's lead in area for Black; and for each point, from 1 (always Black's) to -1.

    The same position gives the same answer.
    """
    policy = policy._replace(keep_seki=True, kill_nakade=True, replies=policy.replies[:0])
    leads, owners = np.zeros(rollouts, np.int64), np.zeros(GRID, np.int64)
    roll_out_many(new_rollout(0), policy, game.board, leads, owners)
    return leads, np.where(game.board["colour"] == EDGE, 0, owners / rollouts)


def ownership(game: GoGame, policy: RolloutPolicy, rollouts: int = ROLLOUTS) -> Array:
    return play_out(game, policy, rollouts)[1]


def _after_a_pass(game: GoGame, colour: int) -> GoGame:
    passed = game.turned_to(colour)
    passed.play(PASS)
    return passed


def _life(game: GoGame, owners: Array) -> Array:
    """For each stone, from 1 if its chain's points stay its own to -1. NaN where there is none."""
    chains = game.board["chain"]
    totals = np.bincount(chains, owners * game.board["colour"], GRID)
    return np.where(chains > 0, totals[chains] / np.bincount(chains)[chains], np.nan)


def dead_stones(game: GoGame, policy: RolloutPolicy, rollouts: int = ROLLOUTS) -> frozenset[int]:
    """Those that come off if the game ends here. Each side starts half of the rollouts."""
    if game.rules.must_capture:
        return frozenset()
    starts = [_after_a_pass(game, colour) for colour in (BLACK, WHITE)]
    life = _life(game, np.mean([ownership(s, policy, -(-rollouts // 2)) for s in starts], axis=0))
    dead = as_if_finished(game, points_where(life < -_DEAD), points_where(abs(life) < _SURE))
    return frozenset(dead | stray_stones(game, dead))


@dataclass(frozen=True)
class Ending:
    """What would come of a pass by the player to move."""

    game: GoGame
    ownership: Array
    dead: frozenset[int]
    area: Array  # With the dead stones taken off.

    @classmethod
    def of(cls, game: GoGame, policy: RolloutPolicy, rollouts: int = ROLLOUTS) -> "Ending":
        owners = ownership(_after_a_pass(game, game.to_move), policy, rollouts)
        dead = frozenset(points_where(_life(game, owners) < -_DEAD))
        return cls(game, owners, dead, area(game.board, dead))

    @cached_property
    def _open_points(self) -> list[int]:
        """Neutral points that can be played without self-atari, so not those of a seki."""
        neutral = (point for point in self.game.sensible_points() if self.area[point] == EMPTY)
        return [point for point in neutral if not is_self_atari(self.game.board, point)]

    @cached_property
    def _doubtful(self) -> Array:
        """By territory, it costs a point to guard an empty space, so only stones are in doubt."""
        doubtful = (self.area != EMPTY) & (self.area * self.ownership < _SURE)
        if self.game.rules.by_territory and not doubtful[self.game.board["colour"] != EMPTY].any():
            doubtful[:] = False
        return doubtful

    @cached_property
    def _agreed_lead(self) -> float:
        """Black's, with the dead stones taken off."""
        return count(self.game, self.dead).lead

    @cached_property
    def lead(self) -> float:
        """By how much the player to move would win the count."""
        lead = count(self.game).lead if self.game.rules.must_capture else self._agreed_lead
        return lead * self.game.to_move

    def _is_won_by(self, colour: int) -> bool:
        worst = np.where(self._doubtful, -colour, self.area)
        worst[colour * self.ownership <= -_SURE] = -colour
        worst[self._open_points] = -colour
        if self.game.rules.by_territory and self._has_closed_borders():
            worst = self.area  # Neutral points count for nobody.
        at_risk = colour * int((self.area - worst).sum())
        return self._agreed_lead * colour > at_risk

    def is_won(self) -> bool:
        """Does the player to move win, even if every open or doubtful point is the opponent's?"""
        return self._is_won_by(self.game.to_move)

    def is_lost(self) -> bool:
        """Is it the other way round?"""
        return self._is_won_by(-self.game.to_move)

    def _has_closed_borders(self) -> bool:
        """Is nothing in doubt, and every open point next to both sides' stones?"""
        black, white = (border(points_where(self.area == colour)) for colour in (BLACK, WHITE))
        return not self._doubtful.any() and black & white >= {*self._open_points}

    def is_settled(self) -> bool:
        """Is there nothing left to play for?"""
        return not self._doubtful.any() and not self._open_points

    def may_answer_pass(self) -> bool:
        """Would a second pass win, and by territory also leave no points behind?"""
        unfinished = self.game.rules.by_territory and not self._has_closed_borders()
        return not unfinished and self.is_won() and self.lead > 0

    def sure_territory(self) -> set[int]:
        """Either side's."""
        return points_where(self.area * self.ownership > _CERTAIN)

    def captures(self) -> list[int]:
        """The sound moves that take a liberty from the opponent's dead stones."""
        beside = border(self.dead.intersection(self.game.stones(-self.game.to_move)))
        return [point for point in sound_points(self.game) if point in beside]


def sound_points(game: GoGame) -> list[int]:
    """The sensible moves, less those that throw stones away."""
    shape = np.zeros(LARGEST_NAKADE, np.int16)
    return [p for p in game.sensible_points() if not throws_away_stones(game.board, p, shape)]


def seki_breakers(game: GoGame) -> set[int]:
    """The moves that throw stones away at a point which the opponent could not have taken."""
    theirs, shape = game.turned_to(-game.to_move).board, np.zeros(LARGEST_NAKADE, np.int16)
    unsound = set(game.sensible_points()).difference(sound_points(game))
    return {p for p in unsound if not is_legal(theirs, p) or throws_away_stones(theirs, p, shape)}


def chains_by_status(game: GoGame, dead: frozenset[int]) -> dict[str, list[list[int]]]:
    """The chains that are "dead", in "seki", or else "alive"."""
    in_seki = stones_in_seki(game, dead)
    chains: dict[str, list[list[int]]] = {"alive": [], "dead": [], "seki": []}
    for chain in sorted(map(sorted, regions(game.stones(BLACK)) + regions(game.stones(WHITE)))):
        chains["dead" if chain[0] in dead else "seki" if chain[0] in in_seki else "alive"].append(
            chain
        )
    return chains
