"""Games as batches of planes and labels, for training a network of one's own."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from alphago.api.checks import split_named, whole_number
from alphago.api.commands import as_paths
from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.games.go.coords import MAX_SIZE, MIN_SIZE
from alphago.games.go.features.history import HISTORY_PLANES, histories_at
from alphago.games.go.features.planes import PLANES, input_planes
from alphago.games.go.game import KOMI
from alphago.games.go.interface import Go
from alphago.games.go.records.ingest import read_games
from alphago.games.go.records.sources import game_paths
from alphago.games.go.records.store import Positions
from alphago.games.go.symmetry import SYMMETRIES, index_images
from alphago.games.interface import turned_planes


class Batch(NamedTuple):
    """Positions in which a stone was played, from the side of the player to move."""

    planes: Array  # uint8 (n, size, size, planes)
    moves: Array  # int64 (n,): row * size + column of the move that was played.
    outcomes: Array  # float32 (n,): 1 for a win, -1 for a loss, 0 for a draw, NaN if unknown.


def batches(
    games: str | Path | Sequence[str | Path],
    *,
    size: int,
    batch: int = 128,
    split: str = "train",
    turned: bool = True,
    planes: int = PLANES,
    epochs: int = 1,
    seed: int = 0,
) -> Iterator[Batch]:
    """Each position of a split once in each epoch, in random order.

    `games` are SGF files, folders, archives, stores or "sample". `turned` gives each position a
    random one of the eight symmetries. `planes` is 49, or 17 for AlphaGo Zero's.
    """
    size, batch = (
        whole_number("size", size, MIN_SIZE, MAX_SIZE),
        whole_number("batch", batch, 1, 2**20),
    )
    rounds = range(whole_number("epochs", epochs, 1, 2**40))
    rng = np.random.default_rng(whole_number("seed", seed, 0, 2**63))
    if planes not in (PLANES, len(HISTORY_PLANES)):
        raise InputError(f"planes = {planes!r}: must be {PLANES} or {len(HISTORY_PLANES)}")
    part, paths = split_named(split), game_paths(as_paths(games))
    if not paths:
        raise InputError("games: none are named")
    found = read_games(paths, size)
    positions = (found.split(part) if part else found).positions()
    if not len(positions):
        raise InputError(f"{paths[0]}: no game falls in the {split} split")
    return (
        _encoded(some, planes, rng.integers(SYMMETRIES if turned else 1, size=len(some)))
        for _ in rounds
        for some in positions.sample(len(positions), rng).chunks(batch)
    )


def _encoded(positions: Positions, planes: int, symmetries: Array) -> Batch:
    size, rows = positions.games.size, np.arange(len(positions))
    images = index_images(size)[symmetries]
    if planes == PLANES:
        encoded = input_planes(positions.boards(), symmetries)
    else:
        encoded = turned_planes(Go(size, KOMI).planes_of(histories_at(positions)), images)
    return Batch(encoded, images[rows, positions.played].astype(np.int64), positions.outcomes)
