"""Self-play data for the value network, by the paper's three phases, in shards.

A shard is a game store with one more array, `examples`: the offsets of the chosen positions.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from alphago.files import put_array, read_hdf5, write_hdf5
from alphago.go.coords import MAX_AREA, PASS
from alphago.go.game import move_limit
from alphago.jit import Array
from alphago.models.policies import Policy, uniform_over_legal_moves
from alphago.play.selfplay import play_games
from alphago.progress import progress
from alphago.records.store import Games, Positions, Split
from alphago.training.loop import Job
from alphago.training.settings import ValueDataSettings


def three_phase_games(
    size: int,
    komi: float,
    sl: Policy,
    rl: Policy,
    count: int,
    rng: np.random.Generator,
    latest_random_move: int = ValueDataSettings().latest_random_move,
) -> tuple[Games, Array]:
    """Moves 1..U-1 from p_σ, move U uniformly at random, the rest from p_ρ. Also returns each U.

    Games that are over before move U, or have no legal move then, are left out.
    """
    u = rng.integers(1, max(round(latest_random_move * size**2 / MAX_AREA), 1) + 1, count)
    phase = np.sign(np.arange(1, move_limit(size) + 1) - u[:, None]) + 1
    games = play_games(size, komi, [sl, uniform_over_legal_moves, rl], phase, rng)
    reached = games.table["length"] > u
    reached[reached] = np.abs(games.moves[(games.starts + u - 1)[reached]]) != PASS
    return games.where(reached), u[reached]


def choose_examples(
    games: Games, u: Array, per_game: int, rng: np.random.Generator, horizon: int | None = None
) -> Array:
    """Offsets of the position after move U, and of up to `per_game - 1` later ones of each game."""
    offsets = []
    for first, end in zip(games.starts + u, games.starts + games.table["length"], strict=True):
        later = np.arange(first + 1, end)
        if horizon:  # Sorting by log weight plus Gumbel noise draws without replacement.
            order = np.argsort(later / horizon - rng.gumbel(size=len(later)))
        else:
            order = rng.permutation(len(later))
        offsets += [first, *sorted(later[order[: per_game - 1]])]
    return np.array(offsets, np.int64)


def generate_value_data(
    job: Job, size: int, komi: float, sl: Policy, rl: Policy, settings: ValueDataSettings
) -> list[Path]:
    """Write the shards that are missing, and return all. The policies are shared functions."""
    starts = range(0, settings.games, settings.shard_games)
    shards = [job.folder / f"shard-{number:06}.h5" for number in range(len(starts))]

    def finish(boards: Array) -> Array:
        return rl(boards) / settings.temperature

    def play_shard(number: int) -> tuple[Games, Array]:
        rng, wanted = job.rng(number), min(settings.shard_games, settings.games - starts[number])
        parts: list[tuple[Games, Array]] = []
        while (missing := wanted - sum(len(part) for part, _ in parts)) > 0:
            count, latest = min(missing, settings.games_at_once), settings.latest_random_move
            parts.append(three_phase_games(size, komi, sl, finish, count, rng, latest))
        games, u = Games.joined([part for part, _ in parts]), np.concatenate([u for _, u in parts])
        return games, choose_examples(games, u, settings.positions_per_game, rng, settings.horizon)

    missing = [number for number, shard in enumerate(shards) if not shard.exists()]
    with progress(job.name, len(shards), len(shards) - len(missing)) as advance:
        played = job.executor().map(play_shard, missing)
        for number, (games, examples) in zip(missing, played, strict=True):
            with write_hdf5(shards[number], "game store") as file:
                games.append_to(file)
                put_array(file, "examples", examples)
            advance(1)
    return shards


def load_examples(shards: Sequence[Path], split: Split) -> Positions:
    parts, chosen = [], []
    for shard in shards:
        games = Games.load(shard)
        is_example = np.zeros(len(games.moves), bool)
        with read_hdf5(shard, "game store") as file:
            is_example[file["examples"][()]] = True
        wanted = games.in_split(split)
        parts.append(games.where(wanted))
        chosen.append(is_example[np.repeat(wanted, games.table["length"])])
    return Games.joined(parts).positions(np.flatnonzero(np.concatenate(chosen)))
