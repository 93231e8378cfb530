"""The match engine: the search, with its use of time, pondering, passing and resignation."""

import math
import time
from collections.abc import Callable, Collection
from typing import Self

from alphago.classic.search.settings import DEFAULT_SECONDS, SearchSettings
from alphago.games.go.coords import PASS, point_at
from alphago.games.go.game import GoGame
from alphago.games.go.scoring import score
from alphago.games.go.tactics import is_self_atari
from alphago.mcts.search import RootMove
from alphago.play.engine.clock import Clock
from alphago.play.engine.endings import ROLLOUTS, Ending, sound_points
from alphago.play.engine.players import RESIGN
from alphago.play.models.model import GoSearch, Model

_GLANCE = 24  # Rollouts that are enough to see that a game is not over.
_ROLLOUTS_A_SECOND = 1000  # What a slow machine can be trusted to do on 19x19.
_NOISE, _CLEAR_GAIN = 0.1, 0.5  # Differences in Q.
_EVIDENCE_TO_RESIGN = 30  # Simulations.


class Engine:
    """A `Player` that searches."""

    def __init__(self, search: GoSearch, komi: float) -> None:
        """`komi` is the one that the model learned."""
        self.search, self.settings, self._komi = search, search.settings, komi

    @classmethod
    def of(cls, model: Model, settings: SearchSettings, seed: int = 0) -> Self:
        return cls(model.searches(settings)(seed), model.komi)

    def look_at(self, game: GoGame, only: Collection[int] | None = None) -> None:
        """At a komi that the value network does not know, the rollouts judge alone."""
        foreign = abs(game.komi - self._komi) > 1 and not self.search.any_komi
        self.search.set_position(game, only, mixing=1.0 if foreign else None)

    def move(
        self,
        game: GoGame,
        clock: Clock | None = None,
        cleanup: bool = False,
        watch: Callable[[], None] | None = None,
    ) -> int:
        """A point, PASS or RESIGN. `watch` is called now and then during the search."""
        started = time.monotonic()
        self.search.stop()
        usual, longest = self._allowance(game, clock)
        if self.search.knows_when_to_pass and not cleanup:
            deadlines = started + usual, started + longest
            moves = self._think(game, None, self.settings.simulations, *deadlines, watch)
            return RESIGN if self._is_hopeless(game, moves) else moves[0].action
        rollouts = int(
            min(max(longest * _ROLLOUTS_A_SECOND * (19 / game.size) ** 2, _GLANCE), ROLLOUTS)
        )
        ending = self._ending(game, cleanup, rollouts)
        captures = ending.captures() if ending and cleanup else []
        may_end = ending and not captures and (not cleanup or _leads_as_it_stands(game))
        if ending and may_end and game.board["passes"] and ending.is_won():
            self.look_at(game)
            return PASS

        def think(only: list[int] | None, until: float = 1, share: float = 1) -> list[RootMove]:
            """Until that part of the usual time has gone; or with that share of the simulations."""
            simulations = self.settings.simulations and math.ceil(share * self.settings.simulations)
            deadlines = (
                started + until * usual,
                started + (longest if share == 1 else until * usual),
            )
            return self._think(game, only, simulations, *deadlines, watch)

        if ending and captures and ending.is_won():
            capture = think(captures, 0.5, 0.5)[0]
            return capture.action if capture.q >= 0 else self._choose(game, think(None, 1, 0.5))
        if ending and may_end and ending.is_settled():
            # Rollouts overlook tactics, so search what the opponent could do with a free move.
            passing = think([PASS], 0.5, 0.5)[0]
            moves = think(None, 1, 0.5)
            if self._is_hopeless(game, moves):
                return RESIGN
            stone = _best_sound(game, moves)
            gain = _by_rollouts(stone) - _by_rollouts(passing) if stone and stone.visits else 0
            return stone.action if stone and gain > _NOISE else PASS
        return self._choose(game, think(None))

    def _allowance(self, game: GoGame, clock: Clock | None) -> tuple[float, float]:
        """`seconds` is a strict limit; a clock lowers it, or stands in for it."""
        limit = self.settings.seconds or (
            float("inf") if clock or self.settings.simulations else DEFAULT_SECONDS
        )
        usual, longest = clock.allowance(game, self.settings) if clock else (limit, limit)
        return min(usual, limit), min(longest, limit)

    def _ending(self, game: GoGame, cleanup: bool, rollouts: int) -> Ending | None:
        """The ending, if it is near enough to matter."""
        policy = self.search.rollout_policy
        if not (cleanup or game.board["passes"]):
            if len(game.moves) + len(game.setup) < game.size**2 / 3:
                return None
            if not Ending.of(game, policy, _GLANCE, after_pass=True).is_settled():
                return None
        return Ending.of(game, policy, rollouts, after_pass=True)

    def _think(
        self,
        game: GoGame,
        only: list[int] | None,
        simulations: int | None,
        deadline: float,
        last_deadline: float,
        watch: Callable[[], None] | None,
    ) -> list[RootMove]:
        self.look_at(game, only)
        if self.settings.variant == "p":
            return self.search.moves()
        self.search.run(simulations, deadline - time.monotonic(), watch)
        moves = self.search.moves()
        extend = self.settings.extended_search and not self.settings.simulations
        while (
            extend
            and _best_valued(moves) != moves[0]
            and (left := last_deadline - time.monotonic()) > 0.01
        ):
            self.search.run(None, min(left, (last_deadline - deadline) / 4), watch)
            moves = self.search.moves()
        return moves

    def _choose(self, game: GoGame, moves: list[RootMove]) -> int:
        """The most visited move, unless that is to pass too soon."""
        best = moves[0]
        if self._is_hopeless(game, moves):
            return RESIGN
        if best.action != PASS:
            return best.action
        # The search sees a pass through rollouts, which go on to finish the game. It may not.
        stone = _best_sound(game, moves)
        harmful = stone and stone.visits and stone.q < best.q - _CLEAR_GAIN
        return stone.action if stone and not harmful else PASS

    def _is_hopeless(self, game: GoGame, moves: list[RootMove]) -> bool:
        unequal = game.setup or abs(game.komi - self._komi) > 1
        if unequal and len(game.moves) < 0.6 * game.size**2:
            return False  # Whoever gives a handicap starts out lost.
        enough = sum(move.visits for move in moves) >= _EVIDENCE_TO_RESIGN
        return enough and _best_valued(moves).q < self.settings.resign_below

    def ponder(self, game: GoGame) -> None:
        """Think on the opponent's time, if the settings say so, until next asked for anything."""
        searches = self.settings.variant != "p" and not self.settings.simulations
        if self.settings.ponder and searches and not game.is_over:
            self.look_at(game)
            self.search.start()

    def warm_up(self, size: int) -> None:
        """Load or compile every kernel now, and not on the clock."""
        game = GoGame(size, self._komi, [point_at(0, 0)])
        self.look_at(game)
        self.search.run(2)
        self.search.moves()
        Ending.of(game, self.search.rollout_policy, 1).captures()
        is_self_atari(game.board, point_at(1, 1))

    def dead_stones(self, game: GoGame) -> frozenset[int]:
        self.search.stop()
        return Ending.of(game, self.search.rollout_policy).dead

    def close(self) -> None:
        self.search.stop()


def _leads_as_it_stands(game: GoGame) -> bool:
    return score(game.board, game.komi) * game.to_move > 0


def _best_sound(game: GoGame, moves: list[RootMove]) -> RootMove | None:
    sound = sound_points(game)
    return next((move for move in moves if move.action in sound), None)


def _by_rollouts(move: RootMove) -> float:
    """The value network has never seen a pass while there were still moves to play."""
    return move.q if move.q_rollouts is None else move.q_rollouts


def _best_valued(moves: list[RootMove]) -> RootMove:
    """The move with the highest Q, among those visited enough for Q to mean something."""
    return max((m for m in moves if m.visits >= moves[0].visits / 10), key=lambda m: m.q)
