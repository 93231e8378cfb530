"""AlphaGo Zero's loop: self-play, optimisation and, unless it is AlphaZero's, the gate."""

import dataclasses
import math
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from alphago.compute.hardware import Hardware
from alphago.compute.threads import map_threads
from alphago.core.arrays import Array, cross_entropy, softmax
from alphago.core.progress import say
from alphago.games.interface import Game, Leaves
from alphago.training.context import WorkContext
from alphago.training.learner import NetworkLearner, seed_weights
from alphago.training.loop import Curve, train
from alphago.training.objective import Batch, Objective
from alphago.training.watcher import Report
from alphago.zero.architecture import dual_network, dual_terms, export_dual, go_on_from
from alphago.zero.episodes import Episodes
from alphago.zero.graphs import calibrated_dual
from alphago.zero.network import DualNetwork
from alphago.zero.replay import Sample
from alphago.zero.resignation import false_share, resignation_threshold
from alphago.zero.runtime import dual_runner
from alphago.zero.selfplay import SelfPlay
from alphago.zero.settings import SHAPE, DualTraining, LoopSettings
from alphago.zero.workers import play_episodes, snapshot_file, wins

_CALIBRATION_POSITIONS = 256
_RESIGNATION_GAMES = 2000  # The latest so many set the threshold.


class DualLearner(NetworkLearner):
    """Trains a new network for a game."""

    def __init__(self, game: Game, settings: DualTraining, hardware: Hardware) -> None:
        sizes = settings.model_dump(include={*SHAPE, "l2"})
        sizes |= {"move_planes": game.move_planes, "plane_units": game.plane_units}
        super().__init__(
            lambda: dual_network(
                game.shape, game.actions, **sizes, ownership=settings.ownership > 0
            ),
            Objective(dual_terms, {"owners": settings.ownership / math.prod(game.shape[:2])}),
            settings,
            hardware,
        )
        self.settings, self._game = settings, game

    def learn(self, context: WorkContext, sample: Sample, steps: range) -> None:
        """The sample holds a batch for each step."""

        def prepare(numbered: tuple[int, Leaves]) -> Batch:
            number, leaves = numbered
            return sample.batch(number, leaves, self.settings, context.rng(steps[number], 0))

        positions = sample.leaves_by_batch(self.settings.batch, len(steps), context.threads)
        batches = map_threads(prepare, enumerate(positions), context.threads)
        for step, batch in zip(steps, batches, strict=True):
            self.step(step, batch)

    def dual(self, typical: Sample | None = None) -> DualNetwork:
        """The weights as they are now. With `typical` positions, ready for int8 too."""
        network = export_dual(self.model, self._game.plane_names, self.settings.residual)
        if not typical or not len(typical.episodes.offsets):
            return network
        return calibrated_dual(network, typical.planes(slice(_CALIBRATION_POSITIONS)))


class _Loop:
    """Its state is the learner's, the iteration that made the player, and the time so far."""

    def __init__(
        self,
        context: WorkContext,
        self_play: SelfPlay,
        training: DualTraining,
        loop: LoopSettings,
        start: DualNetwork | None,
    ) -> None:
        self._context, self._self_play, self._training, self._loop = (
            context,
            self_play,
            training,
            loop,
        )
        seed_weights(context.seed)
        self._learner = DualLearner(self_play.game, training, context.hardware)
        self._start = start
        (start or self._learner.dual()).save(self._network_file(0))
        self._done, self._player, self._seconds = 0, 0, 0.0
        self._news: dict[str, float] = {}
        self._latest: Sample | None = None

    def state(self) -> list[Array]:
        return [*self._learner.state(), np.array([self._player, self._seconds])]

    def restore(self, state: Sequence[Array]) -> None:
        self._learner.restore(state[:-1])
        self._player, self._seconds = int(state[-1][0]), float(state[-1][1])
        if not (file := self._network_file(self._player)).exists():
            say(f"{self._context.name}: {file} is missing, so the latest network replaces it")
            self._learner.dual().save(file)

    def _network_file(self, iteration: int) -> Path:
        return self._context.folder / "networks" / f"{iteration}.h5"

    def _games_file(self, iteration: int) -> Path:
        return self._context.folder / "window" / f"{iteration}.h5"

    def player(self) -> DualNetwork:
        return DualNetwork.load(self._network_file(self._player))

    def _window(self, done: int, games: int, share: float = 1) -> list[Path]:
        count = min(math.ceil(games / self._loop.games), math.ceil(share * done))
        files = (self._games_file(iteration) for iteration in range(done - count, done))
        return [file for file in files if file.exists()]

    def _play(self, iteration: int, rng: np.random.Generator) -> Episodes:
        loop, most_false = self._loop, self._self_play.settings.false_resignations
        latest = self._window(iteration, min(_RESIGNATION_GAMES, loop.window), loop.window_share)
        lowest = np.concatenate([np.zeros((0, 2)), *(Episodes.load(f).lowest for f in latest)])
        threshold = resignation_threshold(lowest, most_false)
        episodes = play_episodes(
            self._context, self._self_play, self.player(), loop.games, threshold, rng
        )
        self._news = {
            "moves": float(episodes.records.lengths.mean()),
            "resigned": float(episodes.resigned.mean()),
            "false_resignations": false_share(episodes.lowest, threshold),
        }
        return episodes

    def _passes_gate(self, done: int, candidate: DualNetwork, rng: np.random.Generator) -> bool:
        loop = self._loop
        if not loop.gate:
            return True
        if done % loop.gate_every and done < loop.iterations:
            return False
        terms = loop.gate_simulations, loop.gate_games
        return (
            wins(self._context, self._self_play, candidate, self.player(), *terms, rng)["value"]
            > loop.gate
        )

    def iterate(self, iteration: int, rng: np.random.Generator) -> None:
        started, loop, done = time.monotonic(), self._loop, iteration + 1
        self._tidy(iteration)
        self._play(iteration, rng).save(self._games_file(iteration))
        steps = range(*(self._training.steps * n // loop.iterations for n in (iteration, done)))
        window = self._window(done, loop.window, loop.window_share)
        sample = Sample.drawn(self._self_play.game, window, len(steps) * self._training.batch, rng)
        if self._start and not iteration:
            typical = sample.planes(slice(_CALIBRATION_POSITIONS))
            go_on_from(self._learner.model, self._start, typical)
        self._learner.learn(self._context, sample, steps)
        self._latest = sample
        candidate = self._learner.dual(sample)
        if self._passes_gate(done, candidate, rng):
            candidate.save(self._network_file(done))
            self._player = done
        self._done = done
        self._seconds += time.monotonic() - started

    def _tidy(self, done: int) -> None:
        """Delete what is no longer needed to resume from here."""
        needed = {*self._window(done, self._loop.window), self._network_file(self._player)}
        for file in (self._games_file(0), self._network_file(0)):
            for old in set(file.parent.glob("*.h5")) - needed:
                old.unlink()
        if not done:
            self.player().save(snapshot_file(self._context.folder, 0))

    def measure(self, curve: Curve) -> dict[str, float]:
        self.player().save(snapshot_file(self._context.folder, self._done))
        return {"seconds": self._seconds, "player": self._player, **self._news}

    def report(self) -> Report:
        """Accuracy is how often p's first choice is the search's, in positions just learned."""
        assert self._latest
        game, episodes = self._self_play.game, self._latest.episodes
        rows = np.arange(min(len(episodes.offsets), _CALIBRATION_POSITIONS))
        network = dual_runner(self._learner.dual(), gpu=self._context.hardware.gpu)
        leaves = self._latest.leaves(slice(len(rows)))
        logits = network(leaves.planes)["policy"]
        if self._training.mask_illegal:
            logits = np.where(leaves.allowed(game.actions), logits, -np.inf)
        chances = softmax(logits)
        searched = episodes.with_examples(rows).policies.dense(game.actions)
        accuracy = float((chances.argmax(axis=1) == searched.argmax(axis=1)).mean())
        entropy = cross_entropy(chances, chances)
        return self._learner.report(accuracy=accuracy, entropy=entropy, **self._news)


def train_zero(
    context: WorkContext,
    self_play: SelfPlay,
    training: DualTraining,
    loop: LoopSettings,
    start: DualNetwork | None = None,
) -> tuple[DualNetwork, Curve]:
    """Returns the last player. Each point of the curve, and the start, has a `snapshot_file`.

    A network to `start` from brings its own sizes.
    """
    if start:
        sizes = {name: size for name, size in start.architecture().items() if name in SHAPE}
        training = training.model_copy(update=sizes)
    # The window moves on at every iteration.
    context = dataclasses.replace(context, checkpoint_seconds=0)
    state = _Loop(context, self_play, training, loop, start)
    terms = context.rng, state.iterate, state.measure, training.curve_points, state.report
    curve = train(context, state, loop.iterations, *terms)
    return state.player(), curve
