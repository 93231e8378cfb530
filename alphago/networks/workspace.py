"""The scratch arrays that one thread needs to run a tower's kernels."""

import math
from typing import NamedTuple

import numpy as np

from alphago.core.arrays import Array
from alphago.core.lanes import LANES, aligned_zeros
from alphago.networks.winograd import PLACES, TILE

_TILES_AT_ONCE = 45  # Small boards go through together, as many as the cache has room for.


def widened(array: Array, *sizes: int) -> Array:
    """With zeros added to its last axes, up to these sizes."""
    wanted = array.shape[: -len(sizes)] + sizes
    if wanted == array.shape:
        return array
    return np.pad(array, [(0, new - old) for old, new in zip(array.shape, wanted, strict=True)])


def new_flow(boards: int, rows: int, columns: int, channels: int) -> Array:
    height, width = (math.ceil(side / TILE) * TILE + 2 for side in (rows, columns))
    return aligned_zeros(boards, height, width, channels)


class Workspace(NamedTuple):
    """For as many boards as go through a layer together, which is the length of `flow`."""

    flow: Array
    other_flow: Array
    places: Array
    other_places: Array
    scratch: Array
    stamp: Array
    kinds: Array

    @classmethod
    def for_boards(cls, rows: int, columns: int, stamp_shape: tuple[int, ...]) -> "Workspace":
        tiles, channels = math.ceil(rows / TILE) * math.ceil(columns / TILE), stamp_shape[-1]
        boards = max(_TILES_AT_ONCE // tiles, 1)
        return cls(
            new_flow(boards, rows, columns, channels),
            new_flow(boards, rows, columns, channels),
            aligned_zeros(PLACES + 1, boards * tiles, channels),
            aligned_zeros(PLACES, boards * tiles, channels),
            aligned_zeros(PLACES, LANES),
            aligned_zeros(*stamp_shape),
            np.zeros(rows * columns, np.int64),
        )
