"""What each stage of 2048's pipeline costs, and the timings that this is reckoned from."""

from dataclasses import dataclass

import numpy as np

from alphago.core.settings import core_count
from alphago.core.timing import seconds_a_call
from alphago.games.twenty48.game import planes_of
from alphago.networks.bits import packed
from alphago.stages.settings import TileSettings
from alphago.stages.stage import Cost
from alphago.twenty48.games import Player, play_games
from alphago.twenty48.players import TileSearch, evaluator_player, greedy_player

_MOVES = 950  # In a game that is played well.
_TIMED_BOARDS = 25
_MB = 2**20


@dataclass(frozen=True)
class Rates:
    """Seconds on one core for a game of each player, and on all for an example that is learned."""

    evaluator: float
    greedy: float
    search: float
    example: float


def measure_rates(run: TileSettings) -> Rates:
    """The players are timed on boards from all through a game."""
    from alphago.twenty48.training import TileLearner

    rng, learner = np.random.default_rng(0), TileLearner(run.value, run.value, run.hardware)
    boards, network = play_games(evaluator_player(20, rng), 1, rng).boards, learner.network()
    batch = {"planes": packed(planes_of(rng.choice(boards, run.value.batch)))}
    batch["value"] = np.zeros((run.value.batch, 1), np.float32)

    def a_game(player: Player) -> float:
        timed = rng.choice(boards, _TIMED_BOARDS)
        return seconds_a_call(lambda: player(timed)) / _TIMED_BOARDS * _MOVES

    return Rates(
        a_game(evaluator_player(run.games.rollouts, rng)),
        a_game(greedy_player(network)),
        a_game(TileSearch(network, run.search, _TIMED_BOARDS, rng)),
        seconds_a_call(lambda: learner.step(0, batch)) / run.value.batch,
    )


def games(run: TileSettings, rates: Rates) -> Cost:
    seconds = run.games.count * rates.evaluator / (run.threads or core_count())
    return Cost(seconds, 9 * run.games.count * _MOVES, 30 * run.games.count * _MOVES)


def value(run: TileSettings, rates: Rates) -> Cost:
    seconds = run.value.steps * run.value.batch * rates.example
    return Cost(seconds, _MB, 80 * run.games.count * _MOVES)


def own_games(run: TileSettings, rates: Rates) -> Cost:
    own = run.own_games
    return Cost(own.rounds * own.games * rates.greedy + own.steps * own.batch * rates.example, _MB)


def evaluate(run: TileSettings, rates: Rates) -> Cost:
    seconds = run.evaluate.games * rates.search / (run.threads or core_count())
    return Cost(seconds, 45 * run.evaluate.games * _MOVES)


def report(run: TileSettings, rates: Rates) -> Cost:
    return Cost(5, _MB / 4)
