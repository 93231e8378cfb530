"""A tower of convolutions as kernels, in float32 on the calling thread."""

import threading
from collections.abc import Sequence

import numpy as np

from alphago.core.arrays import Array
from alphago.core.jit import kernel
from alphago.core.lanes import LANES, load, relu, store, whole_lanes
from alphago.networks.layers import Layer
from alphago.networks.sparse import convolve_planes, salts_for, stamps_of
from alphago.networks.winograd import (
    ADD_AND_RECTIFY,
    PLACES,
    RECTIFY,
    count_tiles,
    multiply_place,
    transform_windows,
    transformed_filters,
    write_tiles,
)
from alphago.networks.workspace import Workspace, widened


class CompiledTower:
    """From uint8 planes [board, row, column, plane] to float32 [board, cell, filter].

    Threads may share it.
    """

    def __init__(self, layers: Sequence[Layer], residual: bool) -> None:
        first, *rest = layers
        self._filters, self._residual = len(layers[-1].bias), residual
        channels = whole_lanes(max(len(layer.bias) for layer in layers))
        filters = np.array([widened(layer.kernel, channels, channels) for layer in rest])
        self._weights = (
            stamps_of(widened(first.kernel, channels)),
            salts_for(first.kernel.shape[2]),
            transformed_filters(filters.reshape(-1, 3, 3, channels, channels)),
            np.array([widened(layer.bias, channels) for layer in layers], np.float32),
        )
        self._local = threading.local()

    def __call__(self, planes: Array) -> Array:
        count, rows, columns, _ = planes.shape
        if not hasattr(self._local, "workspace"):
            self._local.workspace = Workspace.for_boards(rows, columns, self._weights[0].shape[1:])
        out = np.empty((count, rows * columns, self._filters), np.float32)
        _run(
            np.ascontiguousarray(planes), self._weights, self._residual, self._local.workspace, out
        )
        return out


@kernel
def _run(
    planes: Array, weights: tuple[Array, ...], residual: bool, work: Workspace, out: Array
) -> None:
    stamps, salts, filters, biases = weights
    flow = work.flow
    inner = work.other_flow if residual else flow  # A block's middle must leave its input alone.
    count, rows, columns, _ = planes.shape
    for first in range(0, count, len(flow)):
        boards = min(len(flow), count - first)
        for i in range(boards):
            board = planes[first + i]
            convolve_planes(board, stamps, salts, biases[0], flow[i], work.stamp, work.kinds)
        for i in range(0, boards * flow[0].size, LANES):
            store(flow, i, relu(load(flow, i)))
        for layer in range(len(filters)):
            given, result = (inner, flow) if layer % 2 else (flow, inner)
            ending = ADD_AND_RECTIFY if residual and layer % 2 == 1 else RECTIFY
            shape, bias = (boards, rows, columns), biases[layer + 1]
            transform_windows(given, boards, work.places, work.scratch)
            for place in range(PLACES):
                multiply_place(work.places, place, count_tiles(flow, boards), filters[layer])
            write_tiles(work.places, shape, bias, result, ending, work.scratch)
        for i in range(boards):
            for cell in range(rows * columns):
                row, column = cell // columns + 1, cell % columns + 1
                for channel in range(out.shape[2]):
                    out[first + i, cell, channel] = flow[i, row, column, channel]
