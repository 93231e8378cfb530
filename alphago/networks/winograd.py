"""A 3x3 convolution with a quarter of the multiplications: F(4x4, 3x3) of Lavin and Gray (2016).

The board is cut into tiles of 4x4, each of which reads a window of 6x6. The tile is
Aᵀ [(G g Gᵀ) ⊙ (Bᵀ d B)] A, for a filter g and a window d. Summed over the input channels, each of
the 36 places in the middle becomes one product of matrices, with a row for each tile.

A *flow* is float32 [board, row, column, channel]: whole tiles, in a border of one. All that is off
the board stays zero.
"""

import numpy as np

from alphago.core.arrays import Array
from alphago.core.jit import inline, kernel
from alphago.core.lanes import LANES, Lanes, load, relu, store
from alphago.networks.dense import in_strips, multiply

TILE, WINDOW = 4, 6
PLACES = WINDOW * WINDOW
#: How a convolution ends, after its bias: as it is, with ReLU, or with a skip connection and ReLU.
LINEAR, RECTIFY, ADD_AND_RECTIFY = range(3)

_G = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_G_BOTH_WAYS = np.kron(_G, _G).astype(np.float32)  # [place, cell of the filter]


def transformed_filters(filters: Array) -> Array:
    """G g Gᵀ, from [layer, row, column, input, output] to [layer, place] matrices `in_strips`."""
    layers, _, _, inputs, outputs = filters.shape
    turned = np.einsum("pc,lcw->lpw", _G_BOTH_WAYS, filters.reshape(layers, 9, inputs * outputs))
    return in_strips(turned.reshape(layers, PLACES, inputs, outputs))


def filter_gradient(by_place: Array) -> Array:
    """Gᵀ m G: from the gradient of one layer's [place] matrices to that of its filters."""
    by_cell = np.einsum("pc,pw->cw", _G_BOTH_WAYS, by_place.reshape(PLACES, -1))
    return by_cell.reshape(3, 3, *by_place.shape[1:])


@inline
def _line(array: Array, start: int, step: int) -> tuple[Lanes, ...]:
    """A row or a column of a window."""
    return (
        load(array, start),
        load(array, start + step),
        load(array, start + 2 * step),
        load(array, start + 3 * step),
        load(array, start + 4 * step),
        load(array, start + 5 * step),
    )


@inline
def _times_b(line: tuple[Lanes, ...], out: Array, start: int, step: int) -> None:
    d0, d1, d2, d3, d4, d5 = line
    store(out, start, 4 * d0 - 5 * d2 + d4)
    store(out, start + step, (d4 - 4 * d2) + (d3 - 4 * d1))
    store(out, start + 2 * step, (d4 - 4 * d2) - (d3 - 4 * d1))
    store(out, start + 3 * step, (d4 - d2) + 2 * (d3 - d1))
    store(out, start + 4 * step, (d4 - d2) - 2 * (d3 - d1))
    store(out, start + 5 * step, 4 * d1 - 5 * d3 + d5)


@inline
def _times_a(line: tuple[Lanes, ...], out: Array, start: int, step: int) -> None:
    m0, m1, m2, m3, m4, m5 = line
    store(out, start, m0 + (m1 + m2) + (m3 + m4))
    store(out, start + step, (m1 - m2) + 2 * (m3 - m4))
    store(out, start + 2 * step, (m1 + m2) + 4 * (m3 + m4))
    store(out, start + 3 * step, (m1 - m2) + 8 * (m3 - m4) + m5)


@inline
def _transform_window(flow: Array, corner: int, places: Array, tile: int, scratch: Array) -> None:
    """Bᵀ d B of the window whose first number is `corner`, into `places[1:, tile]`."""
    _, _, width, channels = flow.shape
    place = places.shape[1] * channels
    for channel in range(0, channels, LANES):
        for x in range(WINDOW):
            column = _line(flow, corner + x * channels + channel, width * channels)
            _times_b(column, scratch, x * LANES, WINDOW * LANES)
        for y in range(WINDOW):
            row = _line(scratch, y * WINDOW * LANES, LANES)
            _times_b(row, places, (1 + y * WINDOW) * place + tile * channels + channel, place)


@inline
def _transform_back(places: Array, tile: int, channel: int, scratch: Array) -> None:
    """Aᵀ m A of one tile's lanes. Cell (y, x) ends up where a window's would be in `scratch`."""
    channels = places.shape[2]
    place = places.shape[1] * channels
    for x in range(WINDOW):
        column = _line(places, x * place + tile * channels + channel, WINDOW * place)
        _times_a(column, scratch, x * LANES, WINDOW * LANES)
    for y in range(TILE):
        _times_a(_line(scratch, y * WINDOW * LANES, LANES), scratch, y * WINDOW * LANES, LANES)


@inline
def _corner(flow: Array, tile: int) -> tuple[int, int, int]:
    """Where a tile's window starts in the flow, and the tile's first row and column."""
    _, height, width, channels = flow.shape
    across = (width - 2) // TILE
    tiles = (height - 2) // TILE * across
    top, left = tile % tiles // across * TILE, tile % across * TILE
    return ((tile // tiles * height + top) * width + left) * channels, top, left


@inline
def count_tiles(flow: Array, boards: int) -> int:
    return boards * ((flow.shape[1] - 2) // TILE) * ((flow.shape[2] - 2) // TILE)


@kernel
def transform_windows(flow: Array, boards: int, places: Array, scratch: Array) -> None:
    """The first step of a convolution: Bᵀ d B of every window, into `places[1:]`.

    `places` is [PLACES + 1, tile, channel], and `scratch` holds PLACES `Lanes`.
    """
    for tile in range(count_tiles(flow, boards)):
        _transform_window(flow, _corner(flow, tile)[0], places, tile, scratch)


@kernel
def multiply_place(places: Array, place: int, tiles: int, filters: Array) -> None:
    """The second step, for each place in turn. To spare the cache, it overwrites the last input."""
    multiply(places[place + 1], tiles, filters[place], places[place])


@kernel
def write_tiles(
    places: Array, shape: tuple[int, int, int], bias: Array, out: Array, ending: int, scratch: Array
) -> None:
    """The last step, into the flow `out`. `shape` counts the boards, rows and columns."""
    (boards, rows, columns), (_, _, width, channels) = shape, out.shape
    for tile in range(count_tiles(out, boards)):
        corner, top, left = _corner(out, tile)
        for channel in range(0, channels, LANES):
            _transform_back(places, tile, channel, scratch)
            for y in range(min(TILE, rows - top)):
                for x in range(min(TILE, columns - left)):
                    cell = corner + ((y + 1) * width + x + 1) * channels + channel
                    total = load(scratch, (y * WINDOW + x) * LANES) + load(bias, channel)
                    if ending == ADD_AND_RECTIFY:
                        total += load(out, cell)
                    store(out, cell, total if ending == LINEAR else relu(total))


@inline
def _spread(array: Array, start: int, step: int, out: Array, first: int, out_step: int) -> None:
    """A times a row or a column of a tile."""
    y0, y1 = load(array, start), load(array, start + step)
    y2, y3 = load(array, start + 2 * step), load(array, start + 3 * step)
    store(out, first, y0)
    store(out, first + out_step, (y0 + y2) + (y1 + y3))
    store(out, first + 2 * out_step, (y0 + y2) - (y1 + y3))
    store(out, first + 3 * out_step, (y0 + 4 * y2) + 2 * (y1 + 4 * y3))
    store(out, first + 4 * out_step, (y0 + 4 * y2) - 2 * (y1 + 4 * y3))
    store(out, first + 5 * out_step, y3)


@kernel
def transform_tiles(flow: Array, boards: int, places: Array, scratch: Array) -> None:
    """A y Aᵀ of every tile, into `places`. Only the filters' gradient needs this."""
    _, _, width, channels = flow.shape
    place, line = places.shape[1] * channels, WINDOW * LANES
    for tile in range(count_tiles(flow, boards)):
        corner = _corner(flow, tile)[0] + (width + 1) * channels
        for channel in range(0, channels, LANES):
            for x in range(TILE):
                top = corner + x * channels + channel
                _spread(flow, top, width * channels, scratch, x * LANES, line)
            for y in range(WINDOW):
                first = y * WINDOW * place + tile * channels + channel
                _spread(scratch, y * line, LANES, places, first, place)
