"""Choosing one move: a stone, a pass or resignation, from what searches and rollouts find."""

import math
from collections.abc import Collection
from typing import Protocol

import numpy as np

from alphago.games.go.coords import PASS
from alphago.games.go.game import GoGame, handicap_played
from alphago.mcts.search import RootMove
from alphago.play.engine.endings import Ending, play_out, seki_breakers, sound_points
from alphago.play.engine.players import RESIGN
from alphago.play.models.model import GoSearch

GLANCE = 24  # Rollouts that are enough to see that a game is not over.
_NOISE, _WORTH_A_POINT, _CLEAR_GAIN = 0.1, 0.3, 0.5  # Differences in Q.
_EVIDENCE_TO_RESIGN = 30  # Simulations.
_STONE_WORTH = 14  # Points, for a stone on an empty board.
_MOST_PATIENCE = 0.6  # Moves for each point of the board.


class Think(Protocol):
    def __call__(
        self, game: GoGame, only: Collection[int], share: float = 1, until: float = 1
    ) -> list[RootMove]:
        """Search these moves, with a share of the simulations or until that part of the time."""


def best_valued(moves: list[RootMove]) -> RootMove:
    """The move with the highest Q, among those visited enough for Q to mean something."""
    return max((m for m in moves if m.visits >= moves[0].visits / 10), key=lambda m: m.q)


class Turn:
    """One decision of an engine."""

    def __init__(
        self, game: GoGame, search: GoSearch, think: Think, fair_komi: float, rollouts: int
    ) -> None:
        """`fair_komi` is the model's. There is time for so many `rollouts` to judge the end."""
        self._game, self._search, self._think, self._fair_komi = game, search, think, fair_komi
        self._is_answer = bool(game.board["passes"])  # A pass would end the game.
        self._progress = (len(game.moves) + len(game.setup)) / game.size**2
        self._ending = self._judge_ending(rollouts)
        self._choices = sorted(set(game.choices()) - seki_breakers(game) - self._wasted_points())

    def _judge_ending(self, rollouts: int) -> Ending | None:
        """None early in the game. Until the end is near, a glance has to do."""
        game, policy = self._game, self._search.rollout_policy
        if not self._is_answer:
            if self._progress < 1 / 3:
                return None
            if not (glance := Ending.of(game, policy, GLANCE)).is_settled():
                return glance
        return Ending.of(game, policy, rollouts)

    @property
    def _counts_truly(self) -> bool:
        """Does the search know what a move is worth under these rules? Zero's knows only area."""
        return self._search.sees_dead_stones and self._search.settings.variant != "p"

    def _wasted_points(self) -> set[int]:
        """By territory, a move inside either side's costs a point, unless it is a ko threat."""
        game, ending = self._game, self._ending
        if not (ending and game.rules.by_territory) or self._counts_truly or game.board["ko"]:
            return set()
        return ending.sure_territory()

    def decide(self) -> int:
        """A point, PASS or RESIGN."""
        ending = self._ending
        captures = ending.captures() if ending and self._game.rules.must_capture else []
        if ending and captures and ending.is_won():
            capture = self._think(self._game, captures, 0.5, 0.5)[0]
            return capture.action if capture.q >= 0 else self._choose(self._search_all(0.5))
        if ending and self._is_answer:
            stands = self._game.rules.must_capture and ending.lead > 0
            if stands or ending.may_answer_pass():
                return PASS
        if ending and ending.is_settled() and not captures:
            return self._pass_unless_a_stone_gains(ending)
        tight = self._tightened()
        if tight and self._think(tight, self._choices, 0.5, 0.5)[0].q > 0:
            return self._choose(self._think(tight, self._choices, 0.5), may_resign=False)
        return self._choose(self._search_all(0.5 if tight else 1))

    def _search_all(self, share: float) -> list[RootMove]:
        return self._think(self._game, self._choices, share)

    def _tightened(self) -> GoGame | None:
        """By territory, the endgame with a komi that leaves little of a safe lead to give away.

        A search cares only about winning, and would otherwise spend the lead on useless moves.
        """
        game = self._game
        if not (game.rules.by_territory and self._counts_truly and self._progress > 0.45):
            return None
        leads = play_out(game, self._search.rollout_policy, 2 * GLANCE)[0] - game.area_komi
        spare = math.floor(np.quantile(leads * game.to_move, 0.25)) - 1
        return game.under(game.rules, game.komi + spare * game.to_move) if spare > 0 else None

    def _pass_unless_a_stone_gains(self, ending: Ending) -> int:
        """Rollouts overlook tactics, so search what the opponent could do with a free move."""
        game, by_territory = self._game, self._game.rules.by_territory
        if not self._search.sees_dead_stones:  # Its own idea of a pass is of no use for this.
            if by_territory and ending.lead > 0:
                return PASS
            moves = self._search_all(1)
            passes = moves[0].action == PASS and ending.lead > 0
            return PASS if passes else self._choose(moves)
        if by_territory and ending.lead > 2:  # Leave just enough lead to pay for one stone.
            game = game.under(game.rules, game.komi + math.ceil(ending.lead - 2) * game.to_move)
        passing = self._think(game, [PASS], 0.5, 0.5)[0]
        moves = self._think(game, self._choices, 0.5)
        if game is self._game and self._is_hopeless(moves):
            return RESIGN
        stone = self._best_sound(moves)
        gain = _by_rollouts(stone) - _by_rollouts(passing) if stone and stone.visits else 0
        enough = _WORTH_A_POINT if by_territory and ending.lead > 0 else _NOISE
        return stone.action if stone and gain > enough else PASS

    def _choose(self, moves: list[RootMove], may_resign: bool = True) -> int:
        """The most visited move, unless that is to pass too soon."""
        if may_resign and self._is_hopeless(moves):
            return RESIGN
        best, stone = moves[0], self._best_sound(moves)
        if best.action != PASS or not stone:
            return best.action
        # The search sees a pass through rollouts, which go on to finish the game. It may not.
        loses_count = self._ending and self._ending.lead <= 0
        harmful = stone.visits and stone.q < best.q - _CLEAR_GAIN
        return PASS if harmful and not loses_count else stone.action

    def _best_sound(self, moves: list[RootMove]) -> RootMove | None:
        sound = sound_points(self._game)
        return next((move for move in moves if move.action in sound), None)

    def _is_hopeless(self, moves: list[RootMove]) -> bool:
        threshold, q = self._search.settings.resign_below, best_valued(moves).q
        has_evidence = sum(move.visits for move in moves) >= _EVIDENCE_TO_RESIGN
        if threshold == -1 or not has_evidence or self._progress < self._patience():
            return False
        is_lost = bool(self._ending and q < threshold / 2 and self._ending.is_lost())
        knows_komi = self._search.sees_dead_stones or self._komi_deficit() > -1.5
        return is_lost or (knows_komi and q < threshold)

    def _komi_deficit(self) -> float:
        """The points by which the komi is worse than fair, for the player to move."""
        return (self._game.full_komi - self._fair_komi) * self._game.to_move

    def _patience(self) -> float:
        """How far to play on regardless. Whoever gives a handicap starts out lost."""
        game = self._game
        given_to_white = handicap_played([-move for move in game.moves])
        surplus = game.handicap or int(np.sign(game.setup).sum()) - given_to_white  # Black's.
        extra_stones = surplus - 1 if surplus > 0 else surplus
        deficit = self._komi_deficit() - _STONE_WORTH * extra_stones * game.to_move
        return min(deficit / (2 * game.size), _MOST_PATIENCE)


def _by_rollouts(move: RootMove) -> float:
    """The value network has never seen a pass while there were still moves to play."""
    return move.q if move.q_rollouts is None else move.q_rollouts
