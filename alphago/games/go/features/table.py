"""A read-only hash table from pattern keys to integers, for use inside kernels."""

import numpy as np

from alphago.core.arrays import Array
from alphago.core.jit import inline, kernel

_FREE = -1


@inline
def scramble(key: int) -> int:
    """32 well-mixed bits (Fibonacci hashing)."""
    product = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64(product >> np.uint64(32))  # type: ignore[return-value]


@inline
def _slot(table: Array, key: int) -> int:
    """Where `key` is, or would go."""
    mask = len(table) - 1
    slot = scramble(key) & mask
    while table[slot, 0] != key and table[slot, 0] != _FREE:
        slot = (slot + 1) & mask
    return slot


@inline
def look_up(table: Array, key: int) -> int:
    """The key's value, or 0."""
    return table[_slot(table, key), 1]


@kernel
def _fill(table: Array, keys: Array, values: Array) -> None:
    for i in range(len(keys)):
        slot = _slot(table, keys[i])
        table[slot, 0], table[slot, 1] = keys[i], values[i]


def new_table(keys: Array, values: Array) -> Array:
    """Earlier keys are found faster, so give the common ones first."""
    table = np.zeros((1 << (2 * len(keys)).bit_length(), 2), np.int64)
    table[:, 0] = _FREE
    _fill(table, np.ascontiguousarray(keys, np.int64), np.ascontiguousarray(values, np.int64))
    return table
