"""The eight rotations and reflections of the board. Symmetry 0 changes nothing."""

import functools
import hashlib

import numpy as np

from alphago.core.arrays import Array
from alphago.games.go.coords import GRID, PASS, POINT_OF

SYMMETRIES = 8


@functools.cache
def index_images(size: int) -> Array:
    """[symmetry, index]: where that index goes."""
    grid = np.arange(size * size).reshape(size, size)
    turned = [np.rot90(side, turns) for side in (grid, grid.T) for turns in (0, 2, 1, 3)]
    return np.array([np.argsort(image.ravel()) for image in turned], np.int16)


@functools.cache
def point_images(size: int) -> Array:
    """[symmetry, point]: where that point goes. A pass stays a pass."""
    images = np.tile(np.arange(GRID, dtype=np.int16), (SYMMETRIES, 1))
    images[:, POINT_OF[size, : size * size]] = POINT_OF[size][index_images(size)]
    return images


@functools.cache
def _move_images(size: int) -> Array:
    """[symmetry, move]. White's moves are negative, and so count from the end."""
    images = point_images(size)
    return np.concatenate([images, -images[:, :0:-1]], axis=1).astype("<i2")


def canonical_hash(size: int, moves: Array, setup: int) -> int:
    """64 bits that a game shares with its rotations and reflections, final passes aside."""
    end = len(moves)
    while end and abs(moves[end - 1]) <= PASS:
        end -= 1
    images = _move_images(size).take(moves[:end], axis=1)
    images[:, :setup].sort(axis=1)
    least = min(map(np.ndarray.tobytes, images))
    digest = hashlib.blake2b(b"%d %d " % (size, setup) + least, digest_size=8).digest()
    return int.from_bytes(digest, "little")
