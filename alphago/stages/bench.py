"""Speed: planes, rollouts, networks and the whole search."""

import re
import shlex
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from alphago.classic.networks.policies import network_policy
from alphago.classic.rollouts.rollout import new_rollout, roll_out_many
from alphago.classic.search.remote import Answer, Question, answer
from alphago.classic.search.search import Search
from alphago.classic.search.settings import SearchSettings
from alphago.classic.training.selfplay import duel
from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.core.progress import progress
from alphago.games.go.coords import GRID
from alphago.games.go.features.history import history_planes
from alphago.games.go.features.planes import input_planes
from alphago.games.go.game import GoGame
from alphago.games.go.records.store import Games
from alphago.games.go.symmetry import SYMMETRIES
from alphago.play.engine.engine import search_settings
from alphago.play.engine.players import Forfeit
from alphago.play.gtp.client import GtpProgram
from alphago.play.models.classic import search_models
from alphago.play.models.model import Model
from alphago.zero.runtime import histories_of
from alphago.zero.search import ZeroSearch

ROUNDS = 5  # Every figure is taken once a round, so that all see the same machine.

Figures = dict[str, float]


def _rate(work: Callable[[], object], seconds: float) -> float:
    """Calls a second."""
    work()
    started, calls = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - started) < seconds:
        work()
        calls += 1
    return calls / elapsed


class _Bench:
    def __init__(
        self, model: Model, settings: SearchSettings, games: Games, seconds: float
    ) -> None:
        self._model, self._settings, self._seconds = model, settings, seconds
        self._models = search_models(model, settings)
        self._empty, self._rng = GoGame(model.size, model.komi), np.random.default_rng(0)
        self._positions = positions = games.positions()
        stage = (positions.offsets - positions.starts[positions.game_numbers]) / model.size**2
        middle = positions[(stage > 0.2) & (stage < 0.55)]
        self._boards = (middle if len(middle) else positions).sample(512, self._rng).boards()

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
            search = Search(models, settings, self._model.size)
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
        policy, size = self._models.policy, self._model.size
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
        search = Search(replace(self._models, **networks), self._settings, self._model.size)
        wall, processor = self._run(search)
        if self._models.helpers:
            return {"simulations_per_second": search.simulations / wall}
        planes = input_planes(self._boards[: self._settings.batch])
        given = {"policy": (planes,), "value": (planes, self._model.komi)}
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


def _pachi_rate(command: str, size: int) -> float:
    """Simulations a second on each thread, as Pachi reports them for the first move."""
    with tempfile.TemporaryFile() as log:
        try:
            program = GtpProgram(shlex.split(command) or [""], timeout=120, log=log)
            try:
                for line in (f"boardsize {size}", "clear_board", "komi 7.5", "genmove b"):
                    program.send(line)
            finally:
                program.close()
        except (Forfeit, ValueError) as failure:
            raise InputError(f"{command}: {failure}") from None
        log.seek(0)
        rates = re.findall(rb"(\d+) games/s/thread", log.read())
    if not rates:
        raise InputError(f"{command}: did not report games/s/thread, as Pachi does")
    return float(rates[-1])


def _zero_rounds(model: Model, settings: SearchSettings, seconds: float) -> list[Figures]:
    """A Zero model has only its planes and its search."""
    models, empty, rounds = search_models(model, settings), GoGame(model.size, model.komi), []
    planes = partial(history_planes, histories_of(*[empty] * 512), model.dual().planes)
    for _ in range(ROUNDS + 1):
        search = ZeroSearch(models, settings, model.size)
        search.set_position(empty)
        started = time.perf_counter()
        search.run(seconds=seconds)
        rate = search.simulations / (time.perf_counter() - started)
        rounds.append(
            {"planes_per_second": 512 * _rate(planes, seconds), "simulations_per_second": rate}
        )
    return rounds


def run_bench(
    model: Model, changes: dict[str, Any], games: Games | None, pachi: str | None, seconds: float
) -> dict[str, Any]:
    """The median of each figure, with its least and greatest under "ranges"."""
    settings = search_settings(model, {"seconds": seconds, **changes}, "bench")
    if model.is_zero:
        return _summary(model, settings, "the empty board", _zero_rounds(model, settings, seconds))
    source = "given games" if games else "self-play"
    if not games:
        policy = network_policy(model.evaluator("sl"))
        games = duel(model.size, model.komi, policy, policy, 8, np.random.default_rng(0))[0]
    bench, rounds = _Bench(model, settings, games, seconds), []
    with progress("bench", ROUNDS + 1) as advance:
        for _ in range(ROUNDS + 1):
            figures = bench.rollouts()
            if pachi:
                figures["pachi_simulations_per_second"] = rate = _pachi_rate(pachi, model.size)
                figures["rollouts_over_pachi"] = figures["rollouts_per_second"] / rate
            figures |= bench.full_search(figures["rollout_move_microseconds"])
            rounds.append(figures | bench.planes() | bench.scaling() | bench.master())
            advance(1)
    return _summary(model, settings, source, rounds)


def _summary(
    model: Model, settings: SearchSettings, source: str, rounds: list[Figures]
) -> dict[str, Any]:
    """The first round only warms up."""
    samples = {name: [float(r[name]) for r in rounds[1:]] for name in rounds[0]}
    return {
        "size": model.size,
        "threads": settings.thread_count,
        "positions_from": source,
        **{name: statistics.median(values) for name, values in samples.items()},
        "ranges": {name: [min(values), max(values)] for name, values in samples.items()},
    }
