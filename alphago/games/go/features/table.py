"""A read-only hash table from pattern keys of 39 bits to positive integers, for kernels."""

import numpy as np

from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.core.jit import inline, kernel, prefetch

# A slot holds a key and its value in one word, so that the cache holds twice as many. 0 is free.
_VALUE_BITS = 24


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
    while (table[slot] >> _VALUE_BITS != key) & (table[slot] != 0):
        slot = (slot + 1) & mask
    return slot


@inline
def look_up(table: Array, key: int) -> int:
    """The key's value, or 0."""
    return table[_slot(table, key)] & (1 << _VALUE_BITS) - 1


@inline
def expect(table: Array, key: int) -> None:
    """Fetch the key's slot from memory now, since it is about to be looked up."""
    prefetch(table, scramble(key) & len(table) - 1)


@kernel
def _fill(table: Array, keys: Array, values: Array) -> None:
    for i in range(len(keys)):
        table[_slot(table, keys[i])] = keys[i] << _VALUE_BITS | values[i]


def new_table(keys: Array, values: Array) -> Array:
    """Earlier keys are found faster, so give the common ones first."""
    if values.max(initial=0) >> _VALUE_BITS:
        raise InputError(f"a linear policy may have {1 << _VALUE_BITS:,} patterns, counting images")
    table = np.zeros(1 << (2 * len(keys)).bit_length(), np.int64)
    _fill(table, np.ascontiguousarray(keys, np.int64), np.ascontiguousarray(values, np.int64))
    return table
