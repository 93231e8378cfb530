"""Self-play data for the value network, by the paper's three phases, in shards.

A shard is a game store with one more array, `examples`: the offsets of the chosen positions.
Games that were stopped when settled cannot be counted from their moves, so their shards also hold
`leads` and `owners`.
"""

import contextlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from alphago.classic.networks.policies import Policy, uniform_over_legal_moves
from alphago.classic.rollouts.tables import RolloutPolicy
from alphago.classic.training.selfplay import Played, owners_of, play_games
from alphago.classic.training.settings import ValueDataSettings
from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.core.files import put_array, read_hdf5, write_hdf5
from alphago.core.progress import progress
from alphago.games.go.coords import MAX_AREA, PASS
from alphago.games.go.game import move_limit
from alphago.games.go.records.store import Games, Positions, Split
from alphago.training.context import WorkContext

_BOARDS_AT_ONCE = 4096


def three_phase_games(
    size: int,
    komi: float,
    sl: Policy,
    rl: Policy,
    count: int,
    rng: np.random.Generator,
    latest_random_move: int = ValueDataSettings().latest_random_move,
    experts: Games | None = None,
    settle_by: RolloutPolicy | None = None,
) -> tuple[Played, Array]:
    """Moves 1..U-1 from p_σ, move U uniformly at random, the rest from p_ρ. Also returns each U.

    With `experts`, which holds `count` games, moves 1..U-1 are theirs instead. Games that are over
    before move U, or have no legal move then, are left out.
    """
    latest = max(round(latest_random_move * size**2 / MAX_AREA), 1)
    if experts is None:
        openings, u = None, rng.integers(1, latest + 1, count)
        phase = np.sign(np.arange(1, move_limit(size) + 1) - u[:, None]) + 1
    else:
        setups = experts.table["setup"]
        u = rng.integers(1, np.minimum(latest, experts.table["length"] - setups) + 1)
        openings = experts.positions(experts.starts + setups + u - 1)
        phase = np.tile(1 + (np.arange(move_limit(size)) > 0), (count, 1))
    policies = [sl, uniform_over_legal_moves, rl]
    played = play_games(size, komi, policies, phase, rng, openings, settle_by)
    games = played.games
    entries = games.table["setup"] + u
    reached = games.table["length"] > entries
    reached[reached] = np.abs(games.moves[(games.starts + entries - 1)[reached]]) != PASS
    return played.where(reached), u[reached]


def choose_examples(
    games: Games, u: Array, per_game: int, rng: np.random.Generator, horizon: int | None = None
) -> Array:
    """Offsets of the position after move U, and of up to `per_game - 1` later ones of each game."""
    offsets: list[Array] = []
    firsts, ends = games.starts + games.table["setup"] + u, games.starts + games.table["length"]
    for first, end in zip(firsts, ends, strict=True):
        later = np.arange(first + 1, end)
        if horizon:  # Sorting by log weight plus Gumbel noise draws without replacement.
            order = np.argsort(later / horizon - rng.gumbel(size=len(later)))
        else:
            order = rng.permutation(len(later))
        offsets += [first[None], np.sort(later[order[: per_game - 1]])]
    return np.concatenate(offsets, dtype=np.int64)


def generate_value_data(
    context: WorkContext,
    size: int,
    komi: float,
    sl: Policy,
    rl: Policy,
    settings: ValueDataSettings,
    experts: Games | None = None,
    settle_by: RolloutPolicy | None = None,
) -> list[Path]:
    """Write the shards that are missing, and return all. The policies are shared functions."""
    starts = range(0, settings.games, settings.shard_games)
    shards = [context.folder / f"shard-{number:06}.h5" for number in range(len(starts))]

    def finish(boards: Array) -> Array:
        return rl(boards) / settings.temperature

    def order(number: int) -> tuple[int, Games | None]:
        """A shard's number and the expert games that it may open with, which are all it is sent."""
        if experts is None:
            return number, None
        chosen = context.rng(number, 0).integers(len(experts), size=settings.shard_games)
        return number, experts.taken(chosen)

    def play_shard(unit: tuple[int, Games | None]) -> tuple[Played, Array]:
        number, openings = unit
        rng, wanted = (
            context.rng(number),
            min(settings.shard_games, settings.games - starts[number]),
        )
        parts: list[tuple[Played, Array]] = []
        while (missing := wanted - sum(len(u) for _, u in parts)) > 0:
            count, latest = min(missing, settings.games_at_once), settings.latest_random_move
            theirs = openings and openings.taken(rng.permutation(len(openings))[:count])
            parts.append(
                three_phase_games(size, komi, sl, finish, count, rng, latest, theirs, settle_by)
            )
        played = Played.joined([part for part, _ in parts])
        u, per_game = np.concatenate([u for _, u in parts]), settings.positions_per_game
        return played, choose_examples(played.games, u, per_game, rng, settings.horizon)

    missing = [number for number, shard in enumerate(shards) if not _is_whole(shard, context)]
    with progress(context.name, len(shards), len(shards) - len(missing)) as advance:
        results = context.executor().map(play_shard, map(order, missing))
        for number, (played, examples) in zip(missing, results, strict=True):
            with write_hdf5(shards[number], "game store") as file:
                file.attrs["lineage"] = context.lineage
                played.games.append_to(file)
                put_array(file, "examples", examples)
                if settle_by:
                    put_array(file, "leads", played.leads)
                    put_array(file, "owners", played.owners.astype(np.float16))
            advance(1)
    return shards


def _is_whole(shard: Path, context: WorkContext) -> bool:
    """Reading the arrays checks their checksums."""
    with contextlib.suppress(InputError), read_hdf5(shard, "game store") as file:
        context.check_lineage(shard, file.attrs)
        return "examples" in {name: file[name][()] for name in file}
    return False


def load_examples(shards: Sequence[Path], split: Split) -> Positions:
    """The chosen positions of those games in the shards that belong to a split."""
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


def load_counts(shards: Sequence[Path], split: Split) -> Played:
    """The games of `load_examples`, with their final counts."""
    return Played.joined([_counted(shard, split) for shard in shards])


def _counted(shard: Path, split: Split) -> Played:
    games = Games.load(shard)
    with read_hdf5(shard, "game store") as file:
        if "owners" in file:
            played = Played(games, file["leads"][()], file["owners"][()])
            return played.where(games.in_split(split))
    ends = games.positions(games.starts).at_the_end()
    owners = np.concatenate([owners_of(part.boards()) for part in ends.chunks(_BOARDS_AT_ONCE)])
    return Played(games, owners.sum(axis=1), owners).where(games.in_split(split))
