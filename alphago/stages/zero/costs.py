"""What each stage of Zero's pipeline costs, and the timings that this is reckoned from."""

import math
from dataclasses import dataclass

import numpy as np

from alphago.compute.executor import UNIT_GAMES
from alphago.compute.threads import map_threads
from alphago.core.settings import core_count
from alphago.core.timing import seconds_a_call
from alphago.games.interface import Paths
from alphago.networks.bits import for_device
from alphago.stages.settings import SelfPlayRunSettings
from alphago.stages.stage import Cost
from alphago.zero.forest import Forest
from alphago.zero.graphs import calibrated_dual
from alphago.zero.runtime import dual_runner
from alphago.zero.selfplay import SelfPlay

OPPONENTS = 2  # To be rated, each snapshot meets so many of those before it.
_MB = 2**20
_TIMED_SIMULATIONS = 16  # The trees have room for a few searches of so many.


@dataclass(frozen=True)
class Rates:
    """Seconds for one of each thing with all cores at work, and some sizes."""

    simulation: float
    step: float
    game_length: float
    network_bytes: int


def measure_rates(
    run: SelfPlayRunSettings, play: SelfPlay, game_length: float, in_python: bool = False
) -> Rates:
    """A game that is `in_python` is timed on one core, since a process for each shares nothing."""
    from alphago.zero.training import DualLearner

    game, cores = play.game, run.threads or core_count()
    threads, cells = 1 if in_python else cores, game.shape[0] * game.shape[1]
    learner = DualLearner(game, run.network, run.hardware)
    planes = game.step(game.start(1), Paths.empty(1)).planes
    network = calibrated_dual(learner.dual(), planes)
    targets = {"policy": (game.actions,), "value": (1,), "owners": (cells,), "counted": ()}
    batch = {
        name: np.zeros((run.network.batch, *shape), np.float32) for name, shape in targets.items()
    }
    batch["planes"] = for_device(planes.repeat(run.network.batch, axis=0), network.has_counts)
    runner, games = (
        dual_runner(network, play.settings.int8, run.hardware.gpu),
        np.arange(UNIT_GAMES),
    )
    forests = [
        Forest(game, UNIT_GAMES, play.search, _TIMED_SIMULATIONS, np.random.default_rng(seed))
        for seed in range(threads)
    ]

    def simulate_on_all_cores() -> None:
        list(map_threads(lambda forest: forest.simulate(runner, games), forests, threads))

    return Rates(
        seconds_a_call(simulate_on_all_cores) / (cores * UNIT_GAMES),
        seconds_a_call(lambda: learner.step(0, batch)),
        game_length,
        sum(array.nbytes for array in learner.model.get_weights()),
    )


def self_play(run: SelfPlayRunSettings, rates: Rates) -> Cost:
    loop, how = run.loop, run.self_play
    simulations = (1 - how.cheap_moves) * how.simulations + how.cheap_moves * how.cheap_simulations
    searched = loop.iterations * loop.games * simulations
    if loop.gate:  # Its games keep no tree, so each move also evaluates the root.
        gates = math.ceil(loop.iterations / loop.gate_every)
        searched += gates * loop.gate_games * (loop.gate_simulations + 1)
    example_bytes = 20 + 4 * min(how.simulations, rates.game_length)
    window = min(loop.window, loop.iterations * loop.games) * rates.game_length * example_bytes
    return Cost(
        searched * rates.game_length * rates.simulation + run.network.steps * rates.step,
        window + (run.network.curve_points + 7) * rates.network_bytes,
        2 * run.network.steps / loop.iterations * run.network.batch * example_bytes,
    )


def evaluate(run: SelfPlayRunSettings, rates: Rates) -> Cost:
    """Nobody resigns in these games, so they are longer."""
    matches = OPPONENTS * min(run.network.curve_points, run.loop.iterations)
    moves = matches * run.evaluate.games * 1.5 * rates.game_length
    return Cost(
        moves * (run.evaluate.simulations + 1) * rates.simulation, rates.network_bytes + _MB
    )


def report(run: SelfPlayRunSettings, rates: Rates) -> Cost:
    return Cost(5, _MB / 4)
