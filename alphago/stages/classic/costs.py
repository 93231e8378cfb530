"""What each stage of the 2016 pipeline costs. On disk, a checkpoint holds the optimiser too."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from alphago.games.go.records.sources import game_paths, list_files
from alphago.stages.settings import ClassicSettings
from alphago.stages.stage import Cost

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


def _expert_moves(run: ClassicSettings, rates: Rates) -> float:
    return _bytes_in(list_files(game_paths(run.sgf))) * rates.moves_an_input_byte


def _bytes_in(files: Sequence[Path]) -> int:
    return sum(file.stat().st_size for file in files)


def ingest(files: Sequence[Path], run: ClassicSettings, rates: Rates) -> Cost:
    moves = _bytes_in(files) * rates.moves_an_input_byte
    return Cost(_bytes_in(files) * rates.input_byte, moves * _BYTES_A_MOVE)


def sl(run: ClassicSettings, rates: Rates) -> Cost:
    """Games are held as moves, twice while being split, with an offset for each position."""
    measuring = 2 * run.sl.curve_points * run.sl.curve_positions * rates.move[False]
    seconds = run.sl.steps * rates.sl_step + measuring
    return Cost(seconds, 4 * rates.network_bytes, 14 * _expert_moves(run, rates))


def rollout(run: ClassicSettings, rates: Rates) -> Cost:
    return Cost(run.rollout.positions * rates.linear_position, 3 * _MB)


def rl(run: ClassicSettings, rates: Rates) -> Cost:
    moves = run.rl.steps * run.rl.games * rates.game_length
    measured = run.rl.curve_points * run.rl.curve_games * rates.game_length
    learned = moves if run.rl.opponents == "self" else moves / 2
    judged = learned * run.rl.compared_moves if run.rl.compared_moves else moves
    evaluated = moves + measured + bool(run.rl.baseline) * judged + bool(run.rl.kl) * learned
    seconds = evaluated * rates.move[run.rl.int8] + learned * rates.rl_position
    return Cost(seconds, (5 + run.rl.steps / run.rl.pool_every) * rates.network_bytes)


def value_data(run: ClassicSettings, rates: Rates) -> Cost:
    data = run.value_data
    game_bytes = rates.game_length * _BYTES_A_MOVE + 8 * data.positions_per_game + 16
    return Cost(data.games * rates.game_length * rates.move[data.int8], data.games * game_bytes)


def value(run: ClassicSettings, rates: Rates) -> Cost:
    measuring = 2 * run.value.curve_points * run.value.curve_positions * rates.move[False]
    held = min(run.value_data.games, run.value.games_in_memory) * rates.game_length
    return Cost(run.value.steps * rates.value_step + measuring, 6 * rates.network_bytes, 6 * held)


def evaluate(run: ClassicSettings, rates: Rates) -> Cost:
    test, length = run.evaluate, rates.game_length
    checked = 2 * min(test.positions, 0.04 * _expert_moves(run, rates)) + test.rl_games * length
    searched = test.search_games * _SEARCH_SHARE * length / 2 * test.simulations
    seconds = checked * rates.move[False] + searched * rates.simulation
    return Cost(seconds, 3 * rates.network_bytes + 2 * _MB)


def report(run: ClassicSettings, rates: Rates) -> Cost:
    return Cost(5, _MB / 4)
