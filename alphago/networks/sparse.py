"""A network's first layer, which reads planes that are nearly all zero.

Each cell adds a *stamp* to the cells around it: the sum of the filters of its planes that are set.
A position has only a few dozen kinds of cell, and all the cells of a kind share one stamp.
"""

import numpy as np

from alphago.core.arrays import Array
from alphago.core.jit import inline, kernel
from alphago.core.lanes import LANES, aligned_zeros, load, store

_STAMPED = -1  # In place of a cell's kind.


def stamps_of(filters: Array) -> Array:
    """From [row, column, plane, channel] to each plane's stamp: [plane, row, column, channel]."""
    turned = filters[::-1, ::-1].transpose(2, 0, 1, 3)
    stamps = aligned_zeros(*turned.shape)
    stamps[...] = turned
    return stamps


def filters_of(stamps: Array) -> Array:
    """The reverse."""
    return stamps.transpose(1, 2, 0, 3)[::-1, ::-1]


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
def _add_lanes(source: Array, start: int, target: Array, first: int, count: int) -> None:
    for i in range(0, count, LANES):
        store(target, first + i, load(target, first + i) + load(source, start + i))


@inline
def _press(stamp: Array, cell: int, rows: int, columns: int, flow: Array, lifts: bool) -> None:
    """Add as much of the stamp as is on the board. If it `lifts`, add the flow to the stamp."""
    side, _, channels = stamp.shape
    top, left = cell // columns - side // 2, cell % columns - side // 2
    first, end = max(left, 0), min(left + side, columns)
    for y in range(max(top, 0), min(top + side, rows)):
        in_stamp = ((y - top) * side + first - left) * channels
        in_flow = ((y + 1) * flow.shape[1] + first + 1) * channels
        if lifts:
            _add_lanes(flow, in_flow, stamp, in_stamp, (end - first) * channels)
        else:
            _add_lanes(stamp, in_stamp, flow, in_flow, (end - first) * channels)


@inline
def _find_kinds(planes: Array, salts: Array, kinds: Array) -> None:
    rows, columns, _ = planes.shape
    for row in range(rows):
        for column in range(columns):
            kind = 0
            for plane in range(len(salts)):
                kind += planes[row, column, plane] * salts[plane]
            kinds[row * columns + column] = kind & 2**62 - 1


@inline
def _press_kind(
    stamp: Array, first: int, rows: int, columns: int, flow: Array, kinds: Array, lifts: bool
) -> None:
    """At every cell of the same kind as `first`."""
    kind = kinds[first]
    for cell in range(first, rows * columns):
        if kinds[cell] == kind:
            kinds[cell] = _STAMPED
            _press(stamp, cell, rows, columns, flow, lifts)


@kernel
def convolve_planes(
    planes: Array, stamps: Array, salts: Array, bias: Array, flow: Array, stamp: Array, kinds: Array
) -> None:
    """`flow = convolution + bias` for one board, inside the flow's border of one.

    `stamp` is scratch for one of `stamps`, and `kinds` for an integer a cell.
    """
    (rows, columns, _), (_, width, channels) = planes.shape, flow.shape
    _find_kinds(planes, salts, kinds)
    for row in range(rows):
        for column in range(columns):
            for i in range(0, channels, LANES):
                store(flow, ((row + 1) * width + column + 1) * channels + i, load(bias, i))
    for first in range(rows * columns):
        if kinds[first] != _STAMPED:
            _make_stamp(planes[first // columns, first % columns], stamps, stamp)
            _press_kind(stamp, first, rows, columns, flow, kinds, False)


@kernel
def add_stamp_gradients(
    planes: Array, gradient: Array, salts: Array, stamps: Array, stamp: Array, kinds: Array
) -> None:
    """Add to `stamps` their gradient on one board, from that of the flow."""
    rows, columns, _ = planes.shape
    _find_kinds(planes, salts, kinds)
    for first in range(rows * columns):
        if kinds[first] != _STAMPED:
            for i in range(0, stamp.size, LANES):
                store(stamp, i, 0 * load(stamps, i))
            _press_kind(stamp, first, rows, columns, gradient, kinds, True)
            for plane in range(len(stamps)):
                amount, start = planes[first // columns, first % columns, plane], plane * stamp.size
                for i in range(0, stamp.size if amount else 0, LANES):
                    store(stamps, start + i, load(stamps, start + i) + amount * load(stamp, i))
