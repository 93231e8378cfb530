"""Replay windows that were stored as Go's game stores, before `Episodes` had a format."""

from pathlib import Path

import numpy as np

from alphago.core.files import hdf5_kind, read_hdf5
from alphago.games.go.game import KOMI
from alphago.games.go.interface import Go
from alphago.games.go.records.store import Games
from alphago.zero.episodes import Episodes, Policies, Records


def upgraded_window(file: Path, target: Path) -> Path:
    """A file with these episodes in the present format: `file` itself, or else `target`."""
    if hdf5_kind(file, "replay window") != "game store":
        return file
    games = Games.load(file)
    with read_hdf5(file, "game store") as stored:
        policies, *rest = (
            stored[name][()] for name in ("policies", "offsets", "values", "resigned", "lowest")
        )
    actions = Go(games.size, KOMI).actions_at(np.abs(games.moves)).astype(np.int16)
    records = Records(
        actions, games.table["length"].astype(np.int64), games.table["winner"].astype(float)
    )
    Episodes(records, Policies.of(policies), *rest).save(target)
    return target
