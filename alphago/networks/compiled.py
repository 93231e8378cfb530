"""A tower of convolutions as kernels, in float32 on the calling thread."""

import math
import threading
from collections.abc import Sequence

import numpy as np

from alphago.core.arrays import Array
from alphago.core.jit import kernel
from alphago.core.lanes import LANES, aligned_zeros, whole_lanes
from alphago.networks.layers import Layer
from alphago.networks.sparse import convolve_planes, salts_for, stamps_of
from alphago.networks.winograd import PLACES, TILE, convolve, transformed_filters

_TILES_AT_ONCE = 45  # Small boards go through together, as many as the cache has room for.


def _widened(array: Array, *sizes: int) -> Array:
    """With zeros added to its last axes, up to these sizes."""
    wanted = array.shape[: -len(sizes)] + sizes
    return np.pad(array, [(0, new - old) for old, new in zip(array.shape, wanted, strict=True)])


class CompiledTower:
    """From uint8 planes [board, row, column, plane] to float32 [board, cell, filter].

    Threads may share it.
    """

    def __init__(self, layers: Sequence[Layer], residual: bool) -> None:
        first, *rest = layers
        self._filters, self._residual = len(layers[-1].bias), residual
        channels = whole_lanes(max(len(layer.bias) for layer in layers))
        filters = np.array([_widened(layer.kernel, channels, channels) for layer in rest])
        self._weights = (
            stamps_of(_widened(first.kernel, channels)),
            salts_for(first.kernel.shape[2]),
            transformed_filters(filters.reshape(-1, 3, 3, channels, channels)),
            np.array([_widened(layer.bias, channels) for layer in layers], np.float32),
        )
        self._local = threading.local()

    def _new_workspace(self, rows: int, columns: int) -> tuple[Array, ...]:
        stamp_shape = self._weights[0].shape[1:]
        down, across, channels = math.ceil(rows / TILE), math.ceil(columns / TILE), stamp_shape[-1]
        boards = max(_TILES_AT_ONCE // (down * across), 1)
        return (
            aligned_zeros(2, boards, down * TILE + 2, across * TILE + 2, channels),
            aligned_zeros(PLACES + 1, boards * down * across, channels),
            aligned_zeros(PLACES, LANES),
            aligned_zeros(*stamp_shape),
            np.zeros(rows * columns, np.int64),
        )

    def __call__(self, planes: Array) -> Array:
        count, rows, columns, _ = planes.shape
        if not hasattr(self._local, "workspace"):
            self._local.workspace = self._new_workspace(rows, columns)
        out = np.empty((count, rows * columns, self._filters), np.float32)
        _run(
            np.ascontiguousarray(planes), self._weights, self._residual, self._local.workspace, out
        )
        return out


@kernel
def _run(
    planes: Array, weights: tuple[Array, ...], residual: bool, work: tuple[Array, ...], out: Array
) -> None:
    stamps, salts, filters, biases = weights
    flows, places, scratch, stamp, kinds = work
    flow, inner = flows[0], flows[int(residual)]  # A block's middle must leave its input alone.
    count, rows, columns, _ = planes.shape
    for first in range(0, count, len(flow)):
        boards = min(len(flow), count - first)
        for i in range(boards):
            convolve_planes(planes[first + i], stamps, salts, biases[0], flow[i], stamp, kinds)
        for layer in range(len(filters)):
            given, result = (inner, flow) if layer % 2 else (flow, inner)
            adds, bias = residual and layer % 2 == 1, biases[layer + 1]
            shape = boards, rows, columns
            convolve(given, shape, filters[layer], bias, result, adds, places, scratch)
        for i in range(boards):
            for cell in range(rows * columns):
                row, column = cell // columns + 1, cell % columns + 1
                for channel in range(out.shape[2]):
                    out[first + i, cell, channel] = flow[i, row, column, channel]
