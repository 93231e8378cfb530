"""One layer of a plain trunk, forwards and backwards, over some boards of a batch.

A layer is z = convolution(a), and then a = relu(z · scale + shift), with a scale and a shift for
each channel. They stand for its bias or its batch normalisation. Only z is stored, as a flow, and a
is made again whenever it is needed. The gradient that is passed down is that of z · scale + shift.

`affine` is [2, channel]: the scale and the shift. `pull` is [3, channel], such that z's gradient is
pull[0] · gradient + pull[1] · z + pull[2]. `board` counts the rows and columns.
"""

from alphago.core.arrays import Array
from alphago.core.jit import inline, kernel, prefetch
from alphago.core.lanes import LANES, load, relu, store, where_positive
from alphago.networks.dense import add_transposed_product
from alphago.networks.sparse import add_stamp_gradients, convolve_planes
from alphago.networks.winograd import (
    LINEAR,
    PLACES,
    count_tiles,
    multiply_place,
    transform_tiles,
    transform_windows,
    write_tiles,
)
from alphago.networks.workspace import Workspace

Board = tuple[int, int]


@inline
def _row_start(flow: Array, number: int, row: int) -> int:
    _, height, width, channels = flow.shape
    return ((number * height + row + 1) * width + 1) * channels


@inline
def _fetch_ahead(flow: Array, first: int, end: int, place: int) -> None:
    """A batch does not fit in the cache, so these boards come in bit by bit during the products."""
    board = flow.shape[1] * flow.shape[2] * flow.shape[3]
    share = (min(end, len(flow)) - first) * board // PLACES
    for i in range(first * board + place * share, first * board + (place + 1) * share, LANES):
        prefetch(flow, i)


@kernel
def activate(z: Array, board: Board, affine: Array, a: Array) -> None:
    channels = z.shape[3]
    for number in range(len(z)):
        for row in range(board[0]):
            start = _row_start(z, number, row)
            for cell in range(start, start + board[1] * channels, channels):
                for i in range(0, channels, LANES):
                    scaled = load(z, cell + i) * load(affine, i)
                    store(a, cell + i, relu(scaled + load(affine, channels + i)))


@kernel
def _add_sums(x: Array, z: Array, board: Board, sums: Array) -> None:
    """Each channel's Σ x and Σ x · z."""
    channels = z.shape[3]
    for number in range(len(z)):
        for i in range(0, channels, LANES):
            total = products = 0 * load(sums, i)
            for row in range(board[0]):
                start = _row_start(z, number, row) + i
                for cell in range(start, start + board[1] * channels, channels):
                    total += load(x, cell)
                    products += load(x, cell) * load(z, cell)
            store(sums, i, load(sums, i) + total)
            store(sums, channels + i, load(sums, channels + i) + products)


@kernel
def through_relu(gradient: Array, a: Array, z: Array, board: Board, sums: Array) -> None:
    """Take a's gradient back through the ReLU, and add up what the scale's and shift's need."""
    for i in range(0, z.size, LANES):
        store(gradient, i, where_positive(load(a, i), load(gradient, i)))
    _add_sums(gradient, z, board, sums)


@kernel
def _gradient_of_z(gradient: Array, z: Array, board: Board, pull: Array, out: Array) -> None:
    channels = z.shape[3]
    for number in range(len(z)):
        for row in range(board[0]):
            start = _row_start(z, number, row)
            for cell in range(start, start + board[1] * channels, channels):
                for i in range(0, channels, LANES):
                    constant = load(pull, 2 * channels + i)
                    by_z = load(pull, channels + i) * load(z, cell + i) + constant
                    store(out, cell + i, load(pull, i) * load(gradient, cell + i) + by_z)


@kernel
def first_forward(
    planes: Array, z: Array, stamps: Array, salts: Array, zeros: Array, work: Workspace, sums: Array
) -> None:
    """It adds Σ z and Σ z² to `sums`, as `forward` does."""
    for i in range(len(planes)):
        convolve_planes(planes[i], stamps, salts, zeros, z[i], work.stamp, work.kinds)
        _add_sums(z[i : i + 1], z[i : i + 1], (planes.shape[1], planes.shape[2]), sums)


@kernel
def forward(
    below: Array,
    z: Array,
    board: Board,
    affine: Array,
    filters: Array,
    zeros: Array,
    work: Workspace,
    sums: Array,
) -> None:
    """From the z of the layer `below`, and its `affine`, to this layer's z."""
    for first in range(0, len(z), len(work.flow)):
        end = min(first + len(work.flow), len(z))
        shape, own = (end - first, board[0], board[1]), z[first:end]
        activate(below[first:end], board, affine, work.flow)
        transform_windows(work.flow, end - first, work.places, work.scratch)
        for place in range(PLACES):
            _fetch_ahead(z, first, end, place)
            _fetch_ahead(below, end, 2 * end - first, place)
            multiply_place(work.places, place, count_tiles(z, end - first), filters)
        write_tiles(work.places, shape, zeros, own, LINEAR, work.scratch)
        _add_sums(own, own, board, sums)


@kernel
def backward(
    gradient: Array,
    below: Array,
    z: Array,
    board: Board,
    affine: Array,
    pull: Array,
    reversed_filters: Array,
    zeros: Array,
    work: Workspace,
    sums: Array,
    by_place: Array,
) -> None:
    """Replace this layer's `gradient` by that of the layer `below`, whose `affine` is given.

    That is a convolution with the filters reversed. Their own gradient, which is added to
    `by_place`, shares its transformed windows.
    """
    a, places, scratch = work.other_flow, work.places, work.scratch
    strip = reversed_filters.shape[3]
    for first in range(0, len(z), len(a)):
        end = min(first + len(a), len(z))
        boards, own = end - first, gradient[first:end]
        _gradient_of_z(own, z[first:end], board, pull, work.flow)
        transform_windows(work.flow, boards, places, scratch)
        activate(below[first:end], board, affine, a)
        transform_tiles(a, boards, work.other_places, scratch)
        tiles, shape = count_tiles(a, boards), (boards, board[0], board[1])
        for place in range(PLACES):
            _fetch_ahead(gradient, end, end + boards, place)
            _fetch_ahead(z, end, end + boards, place)
            add_transposed_product(
                places[place + 1], work.other_places[place], tiles, by_place[place], strip
            )
            _fetch_ahead(below, end, end + boards, place)
            multiply_place(places, place, tiles, reversed_filters)
        write_tiles(places, shape, zeros, own, LINEAR, scratch)
        through_relu(own, a, below[first:end], board, sums)


@kernel
def first_backward(
    gradient: Array,
    planes: Array,
    z: Array,
    pull: Array,
    salts: Array,
    work: Workspace,
    stamps: Array,
) -> None:
    """Add the gradient of the first layer's stamps to `stamps`."""
    board = planes.shape[1], planes.shape[2]
    for i in range(len(planes)):
        _gradient_of_z(gradient[i : i + 1], z[i : i + 1], board, pull, work.flow)
        add_stamp_gradients(planes[i], work.flow[0], salts, stamps, work.stamp, work.kinds)
