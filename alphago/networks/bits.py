"""Planes travel to a device eight to a byte, since copying them would otherwise starve a GPU."""

import math
from typing import Any

import numpy as np

from alphago.core.arrays import Array

_BITS_OF_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float32)


def packed(planes: Array) -> Array:
    """uint8 [board, byte]."""
    return np.packbits(planes.reshape(len(planes), -1), axis=1)


def for_device(planes: Array, has_counts: bool) -> Array:
    """uint8 [board, byte]. Planes that hold more than 0 and 1 take a byte a cell."""
    return planes.reshape(len(planes), -1) if has_counts else packed(planes)


def packed_length(shape: tuple[int, ...]) -> int:
    """The bytes that one board of this shape takes."""
    return math.ceil(math.prod(shape) / 8)


def unpacked(bits: Any, shape: tuple[int, ...], ops: Any) -> Any:
    """float32 [board, *shape], by Keras's `ops`, from what `for_device` gave."""
    if bits.shape[-1] != packed_length(shape):
        return ops.reshape(ops.cast(bits, "float32"), (-1, *shape))
    flat = ops.take(_BITS_OF_BYTE, ops.cast(bits, "int32"), axis=0)
    flat = ops.reshape(flat, (-1, 8 * packed_length(shape)))
    return ops.reshape(flat[:, : math.prod(shape)], (-1, *shape))
