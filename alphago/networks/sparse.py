"""A network's first layer, which reads planes that are nearly all zero.

Each cell adds a *stamp* to the cells around it: the sum of the filters of its planes that are set.
A position has only a few dozen kinds of cell, and all the cells of a kind share one stamp.
"""

import numpy as np

from alphago.core.arrays import Array
from alphago.core.jit import inline, kernel
from alphago.core.lanes import LANES, aligned_zeros, load, relu, store

_STAMPED = -1  # In place of a cell's kind.


def stamps_of(filters: Array) -> Array:
    """From [row, column, plane, channel] to each plane's stamp: [plane, row, column, channel]."""
    turned = filters[::-1, ::-1].transpose(2, 0, 1, 3)
    stamps = aligned_zeros(*turned.shape)
    stamps[...] = turned
    return stamps


def salts_for(planes: int) -> Array:
    """A cell's kind is the sum of its planes times these. Two kinds all but never share a sum."""
    return np.random.default_rng(0).integers(2**62, size=planes)


@inline
def _make_stamp(cell: Array, stamps: Array, stamp: Array) -> None:
    for i in range(0, stamp.size, LANES):
        store(stamp, i, 0 * load(stamps, i))
    for plane in range(len(stamps)):
        amount = cell[plane]
        for i in range(0, stamp.size if amount else 0, LANES):
            store(stamp, i, load(stamp, i) + amount * load(stamps, plane * stamp.size + i))


@inline
def _press(stamp: Array, row: int, column: int, rows: int, columns: int, flow: Array) -> None:
    """Add as much of the stamp as is on the board."""
    side, _, channels = stamp.shape
    top, left = row - side // 2, column - side // 2
    first, end = max(left, 0), min(left + side, columns)
    for y in range(max(top, 0), min(top + side, rows)):
        source = ((y - top) * side + first - left) * channels
        target = ((y + 1) * flow.shape[1] + first + 1) * channels
        for i in range(0, (end - first) * channels, LANES):
            store(flow, target + i, load(flow, target + i) + load(stamp, source + i))


@kernel
def convolve_planes(
    planes: Array, stamps: Array, salts: Array, bias: Array, flow: Array, stamp: Array, kinds: Array
) -> None:
    """`flow = relu(convolution + bias)` for one board, inside the flow's border of one.

    `stamp` is scratch for one of `stamps`, and `kinds` for an integer a cell.
    """
    (rows, columns, _), (_, width, channels) = planes.shape, flow.shape
    for row in range(rows):
        for column in range(columns):
            kind = 0
            for plane in range(len(salts)):
                kind += planes[row, column, plane] * salts[plane]
            kinds[row * columns + column] = kind & 2**62 - 1
            for i in range(0, channels, LANES):
                store(flow, ((row + 1) * width + column + 1) * channels + i, load(bias, i))
    for first in range(rows * columns):
        kind = kinds[first]
        if kind != _STAMPED:
            _make_stamp(planes[first // columns, first % columns], stamps, stamp)
            for cell in range(first, rows * columns):
                if kinds[cell] == kind:
                    kinds[cell] = _STAMPED
                    _press(stamp, cell // columns, cell % columns, rows, columns, flow)
    for i in range(0, flow.size, LANES):
        store(flow, i, relu(load(flow, i)))
