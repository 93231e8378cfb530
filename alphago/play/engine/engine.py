"""The match engine: the search, with its use of time, pondering, passing and resignation."""

import math
import time
from collections.abc import Callable, Collection
from typing import Self

from alphago.classic.search.settings import DEFAULT_SECONDS, SearchSettings
from alphago.games.go.coords import point_at
from alphago.games.go.counting import for_cleanup
from alphago.games.go.game import GoGame
from alphago.games.go.life import stones_in_seki
from alphago.games.go.restrictions import Restrictions, allowed_at_root
from alphago.games.go.rules import NAMED
from alphago.mcts.search import RootMove
from alphago.play.engine.clock import Clock
from alphago.play.engine.endings import ROLLOUTS, Ending, dead_stones
from alphago.play.engine.turn import GLANCE, Turn, best_valued
from alphago.play.models.model import GoSearch, Model

_ROLLOUTS_A_SECOND = 1000  # What a slow machine can be trusted to do on 19x19.
#: A corner with a small eye and a large one, and a White stone, which every kernel has a look at.
_EYES = (*(point_at(1, column) for column in range(5)), point_at(0, 1), -point_at(4, 4))


class Engine:
    """A `Player` that searches."""

    def __init__(self, search: GoSearch, komi: float) -> None:
        """`komi` is the one that the model learned."""
        self.search, self.settings, self._komi = search, search.settings, komi

    @classmethod
    def of(cls, model: Model, settings: SearchSettings, seed: int = 0) -> Self:
        return cls(model.searches(settings)(seed), model.komi)

    def look_at(
        self,
        game: GoGame,
        only: Collection[int] | None = None,
        restrictions: Restrictions | None = None,
    ) -> None:
        """At a komi that the value network does not know, the rollouts judge alone."""
        foreign = abs(game.area_komi - self._komi) > 1 + game.rules.by_territory
        mixing = 1.0 if foreign and not self.search.any_komi else None
        if restrictions is not None:
            allowed = allowed_at_root(restrictions, game.to_move, game.choices())
            only = [point for point in game.choices(only) if point in allowed] or allowed
        self.search.set_position(game, only, mixing, restrictions)

    def move(
        self,
        game: GoGame,
        clock: Clock | None = None,
        cleanup: bool = False,
        watch: Callable[[], None] | None = None,
        restrictions: Restrictions | None = None,
    ) -> int:
        """A point, PASS or RESIGN. `watch` is called now and then during the search."""
        started = time.monotonic()
        self.search.stop()
        game = for_cleanup(game) if cleanup else game
        usual, longest = self._allowance(game, clock)
        has_searched = False

        def think(
            game: GoGame, only: Collection[int], share: float = 1, until: float = 1
        ) -> list[RootMove]:
            nonlocal has_searched
            has_searched = True
            self.look_at(game, only, restrictions)
            simulations = self.settings.simulations and math.ceil(share * self.settings.simulations)
            last = longest if share == 1 else until * usual
            return self._think(simulations, started + until * usual, started + last, watch)

        affordable = longest * _ROLLOUTS_A_SECOND * (19 / game.size) ** 2
        rollouts = int(min(max(affordable, GLANCE), ROLLOUTS))
        point = Turn(game, self.search, think, self._komi, rollouts).decide()
        if not has_searched:  # Whoever watches the search is to see this position.
            self.look_at(game, None, restrictions)
        if restrictions is None or allowed_at_root(restrictions, game.to_move, [point]):
            return point
        return self.search.moves()[0].action

    def _allowance(self, game: GoGame, clock: Clock | None) -> tuple[float, float]:
        """`seconds` is a strict limit; a clock lowers it, or stands in for it."""
        limit = self.settings.seconds or (
            float("inf") if clock or self.settings.simulations else DEFAULT_SECONDS
        )
        usual, longest = clock.allowance(game, self.settings) if clock else (limit, limit)
        return min(usual, limit), min(longest, limit)

    def _think(
        self,
        simulations: int | None,
        deadline: float,
        last_deadline: float,
        watch: Callable[[], None] | None,
    ) -> list[RootMove]:
        if self.settings.variant == "p":
            return self.search.moves()
        self.search.run(simulations, deadline - time.monotonic(), watch)
        moves = self.search.moves()
        extend = self.settings.extended_search and not self.settings.simulations
        while (
            extend
            and best_valued(moves) != moves[0]
            and (left := last_deadline - time.monotonic()) > 0.01
        ):
            self.search.run(None, min(left, (last_deadline - deadline) / 4), watch)
            moves = self.search.moves()
        return moves

    def ponder(self, game: GoGame) -> None:
        """Think on the opponent's time, if the settings say so, until next asked for anything."""
        searches = self.settings.variant != "p" and not self.settings.simulations
        if self.settings.ponder and searches and not game.is_over:
            self.look_at(game)
            self.search.start()

    def warm_up(self, size: int) -> None:
        """Load or compile every kernel now, and not on the clock."""
        game = GoGame(size, self._komi, [point_at(0, 0)])
        stones_in_seki(GoGame(size, setup=_EYES), ())
        self.look_at(game)
        self.search.run(2)
        self.search.moves()
        ending = Ending.of(game.under(NAMED["japanese"]), self.search.rollout_policy, 1)
        ending.captures()
        ending.is_won()

    def dead_stones(self, game: GoGame) -> frozenset[int]:
        self.search.stop()
        return dead_stones(game, self.search.rollout_policy)

    def close(self) -> None:
        self.search.stop()
