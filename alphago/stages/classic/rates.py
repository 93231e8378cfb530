"""How fast this machine does each kind of work of the 2016 pipeline, from a few timed steps."""

import contextlib
import itertools
import math
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from alphago.classic.networks.network import Network
from alphago.classic.networks.policies import player_from
from alphago.classic.networks.runtime import evaluator, value_function
from alphago.classic.rollouts.tables import prepare
from alphago.classic.search.models import SearchModels, TreePolicy
from alphago.classic.search.search import Search
from alphago.classic.training.linear import train_linear_policies
from alphago.classic.training.reinforce import rl_learner
from alphago.classic.training.selfplay import duel
from alphago.classic.training.supervised import policy_batch, policy_learner
from alphago.classic.training.value import value_batch, value_learner
from alphago.classic.training.value_examples import Examples
from alphago.compute.threads import map_threads
from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.core.settings import core_count
from alphago.core.timing import seconds_a_call
from alphago.games.go.game import GoGame
from alphago.games.go.records.ingest import read_games
from alphago.games.go.records.record import Unusable
from alphago.games.go.records.sgf import parse
from alphago.games.go.records.sources import find_records, game_paths, list_files
from alphago.games.go.records.store import Games, Positions
from alphago.play.models.classic import ClassicModel, NetworkPart
from alphago.stages.classic.costs import Rates
from alphago.stages.settings import ClassicSettings
from alphago.training.context import WorkContext
from alphago.training.learner import NetworkLearner
from alphago.training.objective import Batch

_SAMPLE_GAMES, _SAMPLE_POSITIONS, _LINEAR_POSITIONS = 3000, 32, 40_000
_RL_PIECE = 256  # At most; a longer one is taken to cost in proportion.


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
            if isinstance(text, bytes) and (record := parse(text, for_training=True)).size == size:
                records.append((record.moves, record.setup, record.komi, record.winner))
        started = started or time.perf_counter()
        if len(records) == _SAMPLE_GAMES:
            break
    games = Games.of(size, records)
    if not games.in_split("train").any():
        raise InputError(f"{files[0]}: too few usable {size}x{size} games")
    consumed = max(sum(read), 1)
    return games, (time.perf_counter() - started) / consumed, len(games.moves) / consumed


def measure_rates(run: ClassicSettings) -> Rates:
    size, hardware, threads = run.size, run.hardware, run.threads or core_count()
    games, input_byte, moves_a_byte = _sample(list_files(game_paths(run.sgf)), size)
    positions, rng = games.positions(), np.random.default_rng(0)
    few = positions.sample(_SAMPLE_POSITIONS, rng)

    def step_seconds(learner: NetworkLearner, batch: Batch) -> float:
        return seconds_a_call(lambda: learner.step(0, batch))

    def drawn(count: int) -> Positions:
        return positions[rng.integers(len(positions), size=count)]

    def stored(name: str | None, part: NetworkPart) -> Network | None:
        return ClassicModel.for_size(size, name).network(part) if name else None

    # The weights must not move: these targets mean nothing.
    still = {"learning_rate": 1e-9}
    sl, rl = run.sl.changed(still, ""), run.rl.changed(still, "")
    value = run.value.changed(still, "")
    learner = policy_learner(few, stored(sl.start_model, "sl"), sl, hardware)
    sl_step = step_seconds(learner, policy_batch(drawn(sl.batch), sl, rng))
    policy = learner.network(few)
    start = policy if value.start_from in ("sl", "rl") else stored(value.start_model, "value")
    learner = value_learner(few, start, value, hardware)
    batch = value_batch(Examples(drawn(value.batch)), value, rng)
    value_step = step_seconds(
        learner, {name: np.nan_to_num(array) for name, array in batch.items()}
    )
    value_network = learner.network(few)

    with tempfile.TemporaryDirectory() as folder:
        context, times = WorkContext("estimate", Path(folder), 0, threads), []
        for count in (1, 1, _LINEAR_POSITIONS):  # Compiling; the fixed cost; the real thing.
            changes = {"positions": count, "curve_points": 1, "curve_positions": 1}
            started = time.perf_counter()
            linear, _ = train_linear_policies(context, games, run.rollout.changed(changes, ""))
            times.append(time.perf_counter() - started)
            (context.folder / "estimate.checkpoint.h5").unlink()
    played = duel(size, run.komi, linear["rollout"], linear["rollout"], 16, rng)[0]
    length = len(played.moves) / len(played)
    piece = min(rl.games * length / 2 / (rl.updates * rl.pieces), _RL_PIECE)
    piece = math.ceil(piece / hardware.devices) * hardware.devices

    def in_parallel(work: Callable[[Array], object], batch: Array) -> float:
        return seconds_a_call(lambda: list(map_threads(work, [batch] * threads, threads))) / threads

    search = run.search.changed({"threads": 1, "seconds": None, "memory_mb": 64}, "")
    models = SearchModels(
        prepare(linear["rollout"], search.keep_seki, search.kill_nakade),
        TreePolicy(linear["tree"].vocabulary.lookup, linear["tree"].weights),
        evaluator(policy, search.int8),
        value_function(value_network, search.int8) if search.rollout_weight < 1 else None,
    )
    searcher = Search(models, search, size)
    searcher.set_position(GoGame(size, run.komi))
    learner = rl_learner(
        policy, rl.changed({"kl": 0, "compared_moves": None, "pieces": 1}, ""), hardware
    )
    return Rates(
        input_byte / threads,
        sl_step,
        value_step,
        step_seconds(learner, policy_batch(drawn(piece), sl, rng)) / piece,
        max(times[2] - times[1], 0) / _LINEAR_POSITIONS,
        {
            int8: in_parallel(player_from(policy, int8, hardware.gpu), few.boards()) / len(few)
            for int8 in {False, rl.int8, run.value_data.int8}
        },
        seconds_a_call(lambda: searcher.run(16)) / 16 / threads,
        length,
        moves_a_byte,
        sum(array.nbytes for layer in policy.trunk + policy.head for array in layer),
    )
