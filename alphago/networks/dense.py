"""The product of two matrices, on the calling thread. It is most of a network's work."""

from typing import Any

import numpy as np

from alphago.compute import processor
from alphago.core.arrays import Array
from alphago.core.jit import inline, kernel
from alphago.core.lanes import (
    LANES,
    Lanes,
    aligned_zeros,
    load_like,
    store,
    whole_lanes,
    zero_lanes,
)
from alphago.networks.layers import Layer

ROWS_AT_ONCE = 5  # Their sums fill ten of AVX2's sixteen registers.
_DOUBLE, _TRIPLE = 2 * LANES, 3 * LANES
_ZERO, _NO_LEAST = np.float32(0), np.float32(-np.inf)


def _strip_width(outputs: int) -> int:
    """How many outputs are summed at once: the most that divide them and fit in the registers."""
    widths = (_TRIPLE, _DOUBLE, LANES) if processor.has_wide_registers() else (LANES,)
    return next(width for width in widths if whole_lanes(outputs) % width == 0)


def in_strips(weights: Array) -> Array:
    """From [..., input, output] to [..., strip, input, lane], the order in which they are read."""
    *outer, inputs, outputs = weights.shape
    width = _strip_width(outputs)
    padded = np.zeros((*outer, inputs, whole_lanes(outputs)), np.float32)
    padded[..., :outputs] = weights
    strips = aligned_zeros(*outer, whole_lanes(outputs) // width, inputs, width)
    strips[...] = padded.reshape(*outer, inputs, strips.shape[-3], width).swapaxes(-2, -3)
    return strips


@inline
def _multiply(given: Array, rows: int, strips: Array, out: Array, zero: Lanes) -> None:
    (count, inputs, width), outputs = strips.shape, out.shape[1]
    for strip in range(count):
        for a in range(0, rows, ROWS_AT_ONCE):
            last = rows - 1  # It stands in for any rows that the final five lack.
            b, c, d, e = min(a + 1, last), min(a + 2, last), min(a + 3, last), min(a + 4, last)
            sum_a = sum_b = sum_c = sum_d = sum_e = zero
            for i in range(inputs):
                weights = load_like(strips, (strip * inputs + i) * width, zero)
                sum_a += given[a, i] * weights
                sum_b += given[b, i] * weights
                sum_c += given[c, i] * weights
                sum_d += given[d, i] * weights
                sum_e += given[e, i] * weights
            store(out, a * outputs + strip * width, sum_a)
            store(out, b * outputs + strip * width, sum_b)
            store(out, c * outputs + strip * width, sum_c)
            store(out, d * outputs + strip * width, sum_d)
            store(out, e * outputs + strip * width, sum_e)


@kernel
def multiply(given: Array, rows: int, strips: Array, out: Array) -> None:
    """`out[:rows] = given[:rows] @ weights`, with the weights `in_strips`."""
    if strips.shape[2] == _TRIPLE:
        _multiply(given, rows, strips, out, zero_lanes(_TRIPLE))
    elif strips.shape[2] == _DOUBLE:
        _multiply(given, rows, strips, out, zero_lanes(_DOUBLE))
    else:
        _multiply(given, rows, strips, out, zero_lanes(LANES))


@inline
def _add_product(left: Array, right: Array, rows: int, out: Array, width: int, zero: Lanes) -> None:
    outputs = right.shape[1]
    for lane in range(0, outputs, width):
        for a in range(0, left.shape[1], 4):
            at = a * outputs + lane
            sum_a, sum_b = load_like(out, at, zero), load_like(out, at + outputs, zero)
            sum_c = load_like(out, at + 2 * outputs, zero)
            sum_d = load_like(out, at + 3 * outputs, zero)
            for row in range(rows):
                lanes = load_like(right, row * outputs + lane, zero)
                sum_a += left[row, a] * lanes
                sum_b += left[row, a + 1] * lanes
                sum_c += left[row, a + 2] * lanes
                sum_d += left[row, a + 3] * lanes
            store(out, at, sum_a)
            store(out, at + outputs, sum_b)
            store(out, at + 2 * outputs, sum_c)
            store(out, at + 3 * outputs, sum_d)


@kernel
def add_transposed_product(left: Array, right: Array, rows: int, out: Array, width: int) -> None:
    """`out += left[:rows].T @ right[:rows]`, in strips of this `width`. Both have whole lanes."""
    if width == _TRIPLE:
        _add_product(left, right, rows, out, width, zero_lanes(_TRIPLE))
    elif width == _DOUBLE:
        _add_product(left, right, rows, out, width, zero_lanes(_DOUBLE))
    else:
        _add_product(left, right, rows, out, width, zero_lanes(LANES))


@kernel
def _apply(given: Array, strips: Array, bias: Array, least: Any, sums: Array, out: Array) -> None:
    """With only one row of `out` for each board, it takes the mean of the board's rows."""
    boards, rows, _ = given.shape
    share = np.float32(out.shape[1] / rows)
    for board in range(boards):
        multiply(given[board], rows, strips, sums)
        for row in range(rows):
            target = min(row, out.shape[1] - 1)
            for i in range(len(bias)):
                out[board, target, i] += max(sums[row, i] + bias[i], least) * share


class Dense:
    """A fully connected layer or a 1x1 convolution.

    NumPy's own product would start threads, which take the cores from a search.
    """

    def __init__(self, layer: Layer) -> None:
        self._strips = in_strips(layer.kernel.reshape(layer.kernel.shape[-2:]))
        self._bias = layer.bias.astype(np.float32)

    def __call__(self, given: Array, relu: bool = False, mean: bool = False) -> Array:
        """From float32 [board, input] or [board, cell, input]. `mean` is over the cells."""
        if given.ndim == 2:
            return self(given[None], relu)[0]
        boards, rows, _ = given.shape
        sums = np.empty((rows, whole_lanes(len(self._bias))), np.float32)
        out = np.zeros((boards, 1 if mean else rows, len(self._bias)), np.float32)
        least = _ZERO if relu else _NO_LEAST
        _apply(np.ascontiguousarray(given), self._strips, self._bias, least, sums, out)
        return out[:, 0] if mean else out
