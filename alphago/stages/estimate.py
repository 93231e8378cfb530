"""What a pipeline will cost on this machine, from a few timed steps of each kind of work."""

import contextlib
import itertools
import math
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from alphago.classic.networks.architecture import model_from
from alphago.classic.networks.network import Network
from alphago.classic.networks.policies import player_from
from alphago.classic.networks.runtime import evaluator, value_function
from alphago.classic.rollouts.rollout import prepare
from alphago.classic.search.phases import TreePolicy
from alphago.classic.search.search import Search
from alphago.classic.search.worker import SearchModels
from alphago.classic.training.linear import train_linear_policies
from alphago.classic.training.selfplay import duel
from alphago.classic.training.supervised import policy_learner
from alphago.classic.training.value import value_batch, value_learner
from alphago.classic.training.value_examples import Examples
from alphago.compute.threads import map_threads
from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.core.progress import say
from alphago.core.settings import core_count
from alphago.games.go.game import GoGame
from alphago.games.go.records.ingest import read_games
from alphago.games.go.records.record import Unusable
from alphago.games.go.records.sgf import parse
from alphago.games.go.records.sources import find_records, list_files
from alphago.games.go.records.store import Games, Positions
from alphago.play.models.model import Model, NetworkPart
from alphago.stages.settings import ClassicSettings, game_paths
from alphago.training.context import WorkContext
from alphago.training.learner import NetworkLearner, move_examples

_SAMPLE_GAMES, _SAMPLE_POSITIONS, _LINEAR_POSITIONS = 3000, 32, 40_000
_TIMED_SECONDS = 1.5
_RL_PIECE = 256  # At most; a longer one is taken to cost in proportion.
_BYTES_A_MOVE = 1.3  # In a compressed store.
_SEARCH_SHARE = 0.7  # Of a self-play game's length, that a searching player's game lasts.
_MB = 2**20


@dataclass(frozen=True)
class Rates:
    """Seconds for one of each thing with all cores at work, and some sizes."""

    input_byte: float
    sl_step: float
    value_step: float
    rl_position: float
    linear_position: float
    move: dict[bool, float]  # Of self-play, without and with int8.
    simulation: float
    game_length: float
    moves_an_input_byte: float
    network_bytes: int
    process_bytes: int


def _seconds(work: Callable[[], object]) -> float:
    """For one call, once a first has compiled whatever it needs."""
    work()
    started, calls = time.perf_counter(), 0
    while calls < 2 or time.perf_counter() - started < _TIMED_SECONDS:
        work()
        calls += 1
    return (time.perf_counter() - started) / calls


def _sample(files: list[Path], size: int) -> tuple[Games, float, float]:
    """The first games; and for each byte of input, the seconds and the moves that it gives."""
    if files[0].suffix == ".h5":
        games = read_games(files[:1], size)
        return games, 0.0, len(games.moves) / files[0].stat().st_size
    read: list[float] = []
    found = itertools.chain.from_iterable(find_records(file, read.append) for file in files)
    records, started = [], 0.0
    for _, _, text in itertools.islice(found, 10 * _SAMPLE_GAMES):
        with contextlib.suppress(Unusable):
            if isinstance(text, bytes) and (record := parse(text)).size == size:
                records.append((record.moves, record.setup, record.komi, record.winner))
        started = started or time.perf_counter()
        if len(records) == _SAMPLE_GAMES:
            break
    games = Games.of(size, records)
    if not games.in_split("train").any():
        raise InputError(f"{files[0]}: too few usable {size}x{size} games")
    consumed = max(sum(read), 1)
    return games, (time.perf_counter() - started) / consumed, len(games.moves) / consumed


def measure_rates(pipeline: ClassicSettings) -> Rates:
    size, hardware, threads = pipeline.size, pipeline.hardware, pipeline.threads or core_count()
    games, input_byte, moves_a_byte = _sample(list_files(game_paths(pipeline.sgf)), size)
    say("estimate: timing a few steps of each stage")
    positions, rng = games.positions(), np.random.default_rng(0)
    few = positions.sample(_SAMPLE_POSITIONS, rng)

    def step_seconds(learner: NetworkLearner, batch: tuple[Array, ...]) -> float:
        return _seconds(lambda: learner.step(0, *batch))

    def drawn(count: int) -> Positions:
        return positions[rng.integers(len(positions), size=count)]

    def stored(name: str, part: NetworkPart) -> Network | None:
        return None if name in ("random", "sl", "rl") else Model.for_size(size, name).network(part)

    # The weights must not move: these targets mean nothing.
    still = {"learning_rate": 1e-9}
    sl, rl = pipeline.sl.changed(still, ""), pipeline.rl.changed(still, "")
    value = pipeline.value.changed(still, "")
    learner = policy_learner(few, stored(sl.start_from, "sl"), sl, hardware)
    sl_step = step_seconds(learner, move_examples(drawn(sl.batch), rng))
    policy = learner.network(few)
    start = policy if value.start_from in ("sl", "rl") else stored(value.start_from, "value")
    learner = value_learner(few, start, value, hardware)
    planes, targets = value_batch(Examples(drawn(value.batch)), value, rng)
    value_step = step_seconds(learner, (planes, np.nan_to_num(targets)))
    value_network = learner.network(few)

    with tempfile.TemporaryDirectory() as folder:
        context, times = WorkContext("estimate", Path(folder), 0, threads), []
        for count in (1, 1, _LINEAR_POSITIONS):  # Compiling; the fixed cost; the real thing.
            changes = {"positions": count, "curve_points": 1, "curve_positions": 1}
            started = time.perf_counter()
            linear, _ = train_linear_policies(context, games, pipeline.rollout.changed(changes, ""))
            times.append(time.perf_counter() - started)
            (context.folder / "estimate.checkpoint.h5").unlink()
    played = duel(size, pipeline.komi, linear["rollout"], linear["rollout"], 16, rng)[0]
    length = len(played.moves) / len(played)
    piece = min(rl.games * length / 2 / (rl.updates * rl.pieces), _RL_PIECE)
    piece = math.ceil(piece / hardware.devices) * hardware.devices

    def in_parallel(work: Callable[[Array], object], batch: Array) -> float:
        return _seconds(lambda: list(map_threads(work, [batch] * threads, threads))) / threads

    search = pipeline.search.changed({"threads": 1, "seconds": None, "memory_mb": 64}, "")
    models = SearchModels(
        prepare(linear["rollout"], search.keep_seki, search.kill_nakade),
        TreePolicy(linear["tree"].vocabulary.lookup, linear["tree"].weights),
        evaluator(policy, search.int8),
        value_function(value_network, search.int8) if search.rollout_weight < 1 else None,
    )
    searcher = Search(models, search, size)
    searcher.set_position(GoGame(size, pipeline.komi))
    rl_learner = NetworkLearner(partial(model_from, policy), rl, hardware)
    return Rates(
        input_byte / threads,
        sl_step,
        value_step,
        step_seconds(rl_learner, move_examples(drawn(piece), rng)) / piece,
        max(times[2] - times[1], 0) / _LINEAR_POSITIONS,
        {
            int8: in_parallel(player_from(policy, int8, hardware.gpu), few.boards()) / len(few)
            for int8 in {False, rl.int8, pipeline.value_data.int8}
        },
        _seconds(lambda: searcher.run(16)) / 16 / threads,
        length,
        moves_a_byte,
        sum(array.nbytes for layer in policy.trunk + policy.head for array in layer),
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        * (1 if sys.platform == "darwin" else 1024),
    )


def estimate(pipeline: ClassicSettings, rates: Rates, stages: Collection[str]) -> dict[str, Any]:
    """For the stages named, as if none were done, and on this machine alone."""
    sl, rl, data, value = pipeline.sl, pipeline.rl, pipeline.value_data, pipeline.value
    length, move, weights, test = (
        rates.game_length,
        rates.move,
        rates.network_bytes,
        pipeline.evaluate,
    )
    inputs = [
        sum(file.stat().st_size for file in list_files(game_paths(paths)))
        for paths in (pipeline.sgf, pipeline.rollout.sgf)
    ]
    expert_moves = inputs[0] * rates.moves_an_input_byte
    rl_moves = rl.steps * rl.games * length
    searched = test.search_games * _SEARCH_SHARE * length / 2 * test.simulations
    checked = 2 * min(test.positions, 0.04 * expert_moves) + test.rl_games * length
    costs = {  # Seconds, and bytes on disk. A checkpoint holds the optimiser's state too.
        **{
            name: (count * rates.input_byte, count * rates.moves_an_input_byte * _BYTES_A_MOVE)
            for name, count in zip(("ingest", "ingest-rollout"), inputs, strict=True)
        },
        "sl": (
            sl.steps * rates.sl_step + 2 * sl.curve_points * sl.curve_positions * move[False],
            4 * weights,
        ),
        "rollout": (pipeline.rollout.positions * rates.linear_position, 3 * _MB),
        "rl": (
            (rl_moves + rl.curve_points * rl.curve_games * length) * move[rl.int8]
            + rl_moves / 2 * rates.rl_position,
            (5 + rl.steps / rl.pool_every) * weights,
        ),
        "value-data": (
            data.games * length * move[data.int8],
            data.games * (length * _BYTES_A_MOVE + 8 * data.positions_per_game + 16),
        ),
        "value": (
            value.steps * rates.value_step
            + 2 * value.curve_points * value.curve_positions * move[False],
            6 * weights,
        ),
        "evaluate": (checked * move[False] + searched * rates.simulation, 3 * weights + 2 * _MB),
        "report": (5, _MB / 4),
    }
    reused = pipeline.reuse.stages if pipeline.reuse.model else ()
    rows = {}
    for name in stages:
        seconds, disk = costs[name.rstrip("0123456789").removesuffix("-")]
        rows[name] = {"seconds": 0 if name in reused else seconds, "disk_mb": disk / _MB}
    # Games are held as moves, twice while being split, with an offset for each position used.
    held = max(14 * expert_moves, 6 * min(data.games, value.games_in_memory) * length)
    return {
        **{key: sum(row[key] for row in rows.values()) for key in ("seconds", "disk_mb")},
        "memory_mb": (rates.process_bytes + held) / _MB,
        "stages": rows,
    }
