"""The speed of the 2016 system's parts: planes, rollouts, networks and the whole search."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from alphago.classic.rollouts.rollout import roll_out_many
from alphago.classic.rollouts.weights import new_rollout
from alphago.classic.search.models import SearchModels
from alphago.classic.search.remote import Answer, Question, answer
from alphago.classic.search.search import Search
from alphago.classic.search.settings import SearchSettings
from alphago.core.arrays import Array
from alphago.core.timing import Figures, seconds_a_call
from alphago.games.go.coords import GRID
from alphago.games.go.features.planes import input_planes
from alphago.games.go.game import GoGame
from alphago.games.go.records.store import Games
from alphago.games.go.symmetry import SYMMETRIES


def _rate(work: Callable[[], object], seconds: float) -> float:
    return 1 / seconds_a_call(work, seconds)


class Speeds:
    """Each method times something for about `seconds`, and gives figures by name."""

    def __init__(
        self,
        models: SearchModels,
        settings: SearchSettings,
        games: Games,
        komi: float,
        seconds: float,
    ) -> None:
        self._models, self._settings, self._seconds = models, settings, seconds
        self._empty, self._rng = GoGame(games.size, komi), np.random.default_rng(0)
        self._positions = positions = games.positions()
        stage = (positions.offsets - positions.starts[positions.game_numbers]) / games.size**2
        middle = positions[(stage > 0.2) & (stage < 0.55)]
        self._boards = (middle if len(middle) else positions).sample(512, self._rng).boards()

    def one_round(self) -> Figures:
        """Every figure once."""
        figures = self.rollouts()
        figures |= self.full_search(figures["rollout_move_microseconds"])
        return figures | self.planes() | self.scaling() | self.master()

    def planes(self) -> Figures:
        def training_batch() -> None:
            batch = self._positions[self._rng.integers(len(self._positions), size=128)]
            input_planes(batch.boards(), self._rng.integers(SYMMETRIES, size=128)).astype(
                np.float32
            )

        return {
            "planes_per_second": len(self._boards)
            * _rate(lambda: input_planes(self._boards), self._seconds / 2),
            "training_positions_per_second": 128 * _rate(training_batch, self._seconds / 2),
        }

    def rollouts(self) -> Figures:
        rollout, leads, owners = new_rollout(0), np.zeros(20, np.int64), np.zeros(GRID, np.int64)
        counted: list[int] = []

        def work() -> None:
            roll_out_many(rollout, self._models.rollout, self._empty.board, leads, owners)
            counted.append(len(leads))

        rate = len(leads) * _rate(work, self._seconds)
        length = rollout["moves_played"] / sum(counted)
        return {"rollouts_per_second": rate, "rollout_move_microseconds": 1e6 / (rate * length)}

    def _run(self, search: Search) -> tuple[float, float]:
        """Seconds on the wall and on the processors."""
        search.set_position(self._empty)
        wall, processor = time.perf_counter(), time.process_time()
        search.run(seconds=self._seconds)
        return time.perf_counter() - wall, time.process_time() - processor

    def scaling(self) -> Figures:
        """The search with rollouts only, on one thread and on all."""
        models, rates = replace(self._models, policy=None, value=None, helpers=()), []
        for threads in (1, self._settings.thread_count):
            settings = self._settings.changed({"variant": "r", "threads": threads}, "bench")
            search = Search(models, settings, self._empty.size)
            wall, _ = self._run(search)
            rates.append(search.simulations / wall)
        return {
            "rollout_search_per_second": rates[0],
            "rollout_search_speedup": rates[1] / max(rates[0], 1),
        }

    def master(self) -> Figures:
        """The distributed search's ceiling: its workers answer at once, on the master's thread.

        They give stored logits and random outcomes, so that the tree has a likely shape.
        """
        policy, size = self._models.policy, self._empty.size
        logits = policy(input_planes(self._boards[:64])) if policy else np.zeros((64, 0))

        def at_once(question: Question) -> Future[Answer]:
            nodes, leaves, rollouts = (len(paths.steps) for paths in question[-3:])
            future: Future[Answer] = Future()
            future.set_result(
                Answer(
                    logits[self._rng.integers(len(logits), size=nodes)],
                    self._rng.uniform(-0.3, 0.3, leaves).astype(np.float32),
                    2 * self._rng.integers(2, size=rollouts) - 1,
                )
            )
            return future

        alone = ThreadPoolExecutor(1)
        rates = []
        for helper in (at_once, lambda question: alone.submit(answer, self._models, question)):
            search = Search(replace(self._models, helpers=[helper]), self._settings, size)
            wall, _ = self._run(search)
            rates.append(search.simulations / wall)
        alone.shutdown()
        return {
            "master_simulations_per_second": rates[0],
            "workers_a_master_feeds": rates[0] / max(rates[1], 1),
        }

    def full_search(self, rollout_move_microseconds: float) -> Figures:
        """The shares count only what the same evaluations and rollout moves take on their own."""
        counts = {name: 0 for name in ("policy", "value") if getattr(self._models, name)}

        def counting(name: str) -> Callable[..., Array]:
            def run(planes: Array, *komi: float) -> Array:
                counts[name] += len(planes)
                return getattr(self._models, name)(planes, *komi)

            return run

        networks: dict[str, Any] = {name: counting(name) for name in counts}
        search = Search(replace(self._models, **networks), self._settings, self._empty.size)
        wall, processor = self._run(search)
        if self._models.helpers:
            return {"simulations_per_second": search.simulations / wall}
        planes = input_planes(self._boards[: self._settings.batch])
        given = {"policy": (planes,), "value": (planes, self._empty.komi)}
        bare = {
            name: len(planes)
            * _rate(partial(getattr(self._models, name), *given[name]), self._seconds / 3)
            for name in counts
        }
        in_networks = sum(counts[name] / bare[name] for name in bare)
        in_rollouts = (
            sum(w.rollout["moves_played"] for w in search.workers) * rollout_move_microseconds / 1e6
        )
        figures = {
            "simulations_per_second": search.simulations / wall,
            "kernel_share": (in_networks + in_rollouts) / processor,
        }
        if bare:
            figures["evaluations_per_second"] = sum(counts.values()) / wall
            figures["bare_evaluations_per_second"] = sum(counts.values()) / in_networks
            figures["network_efficiency"] = in_networks / sum(
                w.serving_seconds for w in search.workers
            )
        return figures
