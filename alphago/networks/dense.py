"""The product of two matrices, on the calling thread. It is most of a network's work."""

from typing import Any

import numpy as np

from alphago.core.arrays import Array
from alphago.core.jit import kernel
from alphago.core.lanes import LANES, aligned_zeros, load, store, whole_lanes
from alphago.networks.layers import Layer

ROWS_AT_ONCE = 5  # Their sums fill ten of AVX2's sixteen registers.
_ZERO, _NO_LEAST = np.float32(0), np.float32(-np.inf)


def in_strips(weights: Array) -> Array:
    """From [..., input, output] to [..., strip, input, lane], the order in which they are read."""
    *outer, inputs, outputs = weights.shape
    padded = np.zeros((*outer, inputs, whole_lanes(outputs)), np.float32)
    padded[..., :outputs] = weights
    strips = aligned_zeros(*outer, whole_lanes(outputs) // LANES, inputs, LANES)
    strips[...] = padded.reshape(*outer, inputs, strips.shape[-3], LANES).swapaxes(-2, -3)
    return strips


@kernel
def multiply(given: Array, rows: int, strips: Array, out: Array) -> None:
    """`out[:rows] = given[:rows] @ weights`, with the weights `in_strips`."""
    inputs, outputs = strips.shape[1], out.shape[1]
    for strip in range(len(strips)):
        for a in range(0, rows, ROWS_AT_ONCE):
            last = rows - 1  # It stands in for any rows that the final five lack.
            b, c, d, e = min(a + 1, last), min(a + 2, last), min(a + 3, last), min(a + 4, last)
            weights = load(strips, strip * inputs * LANES)
            sum_a, sum_b, sum_c = (
                given[a, 0] * weights,
                given[b, 0] * weights,
                given[c, 0] * weights,
            )
            sum_d, sum_e = given[d, 0] * weights, given[e, 0] * weights
            for i in range(1, inputs):
                weights = load(strips, (strip * inputs + i) * LANES)
                sum_a += given[a, i] * weights
                sum_b += given[b, i] * weights
                sum_c += given[c, i] * weights
                sum_d += given[d, i] * weights
                sum_e += given[e, i] * weights
            store(out, a * outputs + strip * LANES, sum_a)
            store(out, b * outputs + strip * LANES, sum_b)
            store(out, c * outputs + strip * LANES, sum_c)
            store(out, d * outputs + strip * LANES, sum_d)
            store(out, e * outputs + strip * LANES, sum_e)


@kernel
def add_transposed_product(left: Array, right: Array, rows: int, out: Array) -> None:
    """`out += left[:rows].T @ right[:rows]`, where both widths are whole lanes."""
    width = right.shape[1]
    for lane in range(0, width, LANES):
        for a in range(0, left.shape[1], 4):
            at = a * width + lane
            sum_a, sum_b = load(out, at), load(out, at + width)
            sum_c, sum_d = load(out, at + 2 * width), load(out, at + 3 * width)
            for row in range(rows):
                lanes = load(right, row * width + lane)
                sum_a += left[row, a] * lanes
                sum_b += left[row, a + 1] * lanes
                sum_c += left[row, a + 2] * lanes
                sum_d += left[row, a + 3] * lanes
            store(out, at, sum_a)
            store(out, at + width, sum_b)
            store(out, at + 2 * width, sum_c)
            store(out, at + 3 * width, sum_d)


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
        sums = np.empty((rows, len(self._strips) * LANES), np.float32)
        out = np.zeros((boards, 1 if mean else rows, len(self._bias)), np.float32)
        least = _ZERO if relu else _NO_LEAST
        _apply(np.ascontiguousarray(given), self._strips, self._bias, least, sums, out)
        return out[:, 0] if mean else out
