"""A batch's way through a plain trunk and back, by our own kernels, on all the cores."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from alphago.core.arrays import Array
from alphago.core.lanes import aligned_zeros, whole_lanes
from alphago.core.settings import core_count
from alphago.networks import layer_passes
from alphago.networks.sparse import filters_of, salts_for, stamps_of
from alphago.networks.winograd import PLACES, filter_gradient, transformed_filters
from alphago.networks.workspace import Workspace, new_flow, widened

_LEAST_SHARE = 8  # Boards for one thread.


class TrunkWeights(NamedTuple):
    """Or their gradients. The first layer has any odd width, and the others are 3x3."""

    filters: Sequence[Array]  # For each layer, [row, column, input, output].
    scales: Array  # [layer, filter]: γ of batch normalisation, or else ones.
    shifts: Array  # [layer, filter]: its β, or else the biases.


class TrunkPass:
    """It keeps what `backward` needs of the last `forward`."""

    def __init__(self, board: tuple[int, int], first_filters: tuple[int, ...], depth: int) -> None:
        """`first_filters` is the shape of the first layer's."""
        side, _, planes, self._width = first_filters
        self._board, self._depth, self._channels = board, depth, whole_lanes(self._width)
        self._salts, self._zeros = salts_for(planes), aligned_zeros(self._channels)
        stamp = side, side, self._channels
        self._workspaces = [Workspace.for_boards(*board, stamp) for _ in range(core_count())]
        self._threads = ThreadPoolExecutor(core_count())
        self._flows: list[Array] = []

    def _in_shares(
        self, work: Callable[..., None], batch: Sequence[Array], terms: Sequence[Any], *sums: Array
    ) -> None:
        """Each thread does its share of the `batch`, with its own copy of the `sums` to add to."""
        count = len(batch[0])
        size = max(math.ceil(count / len(self._workspaces)), _LEAST_SHARE)

        def share(start: int, workspace: Workspace) -> list[Array]:
            own = [aligned_zeros(*total.shape) for total in sums]
            work(*(array[start : start + size] for array in batch), *terms, workspace, *own)
            return own

        for parts in self._threads.map(share, range(0, count, size), self._workspaces):
            for total, part in zip(sums, parts, strict=True):
                total += part

    def _on_board(self, flow: Array) -> Array:
        return flow[:, 1 : self._board[0] + 1, 1 : self._board[1] + 1, : self._width]

    def _make_room(self, count: int) -> None:
        if not self._flows or len(self._flows[0]) < count:
            self._flows = [
                new_flow(count, *self._board, self._channels) for _ in range(self._depth + 2)
            ]
        *self._z, self._top, self._gradient = (flow[:count] for flow in self._flows)

    def forward(
        self, planes: Array, weights: TrunkWeights, epsilon: float | None = None
    ) -> tuple[Array, Array]:
        """From uint8 [board, row, column, plane] to the last layer's output, which is a view.

        With an `epsilon`, each layer is normalised over the batch. Also returns the batch's
        [layer, (mean, variance), filter].
        """
        self._make_room(len(planes))
        channels, (first, *others) = self._channels, weights.filters
        self._planes, self._normalises = planes, epsilon is not None
        self._cells = len(planes) * math.prod(self._board)
        self._filters = widened(
            np.reshape(others, (-1, 3, 3, self._width, self._width)), channels, channels
        ).astype(np.float32)
        filters, stamps = transformed_filters(self._filters), stamps_of(widened(first, channels))
        self._affines = widened(np.stack([weights.scales, weights.shifts], axis=1), channels)
        self._moments = np.zeros((self._depth, 2, channels), np.float32)
        self._inverse_spreads = np.ones((self._depth, channels), np.float32)
        for layer, z in enumerate(self._z):
            sums = np.zeros((2, channels))
            if layer:
                terms = self._board, self._affines[layer - 1], filters[layer - 1], self._zeros
                self._in_shares(layer_passes.forward, (self._z[layer - 1], z), terms, sums)
            else:
                sparse = stamps, self._salts, self._zeros
                self._in_shares(layer_passes.first_forward, (planes, z), sparse, sums)
            if epsilon is not None:
                self._normalise(layer, sums, epsilon)
        layer_passes.activate(self._z[-1], self._board, self._affines[-1], self._top)
        return self._on_board(self._top), self._moments[..., : self._width]

    def _normalise(self, layer: int, sums: Array, epsilon: float) -> None:
        """γ (z - mean) / spread + β, as a scale and a shift."""
        mean, mean_square = sums / self._cells
        self._moments[layer] = mean, np.maximum(mean_square - mean**2, 0)
        self._inverse_spreads[layer] = (self._moments[layer, 1] + epsilon) ** -0.5
        scale, shift = self._affines[layer]
        scale *= self._inverse_spreads[layer]
        shift -= mean * scale

    def _through_affine(self, layer: int, sums: Array) -> tuple[Array, Array, Array]:
        """The gradients of the layer's scale and shift, and the `pull` that gives z's."""
        (of_shift, times_z), scale = sums, self._affines[layer, 0]
        mean, inverse_spread = self._moments[layer, 0], self._inverse_spreads[layer]
        of_scale = (times_z - mean * of_shift) * inverse_spread
        pull = np.zeros((3, self._channels), np.float32)
        pull[0] = scale
        if self._normalises:  # Each z also moves the batch's variance and mean.
            pull[1] = -scale * inverse_spread * of_scale / self._cells
            pull[2] = -scale * of_shift / self._cells - pull[1] * mean
        return of_scale, of_shift, pull

    def backward(self, of_output: Array) -> TrunkWeights:
        """The weights' gradients, from that of the output."""
        channels, width, gradient = self._channels, self._width, self._gradient
        self._on_board(gradient)[...] = of_output
        sums = np.zeros((2, channels), np.float32)
        layer_passes.through_relu(gradient, self._top, self._z[-1], self._board, sums)
        filters = transformed_filters(_reversed(self._filters))
        of_filters, (of_scales, of_shifts) = [], np.zeros((2, self._depth, channels), np.float32)
        for layer in range(self._depth - 1, 0, -1):
            of_scales[layer], of_shifts[layer], pull = self._through_affine(layer, sums)
            sums, by_place = np.zeros_like(sums), np.zeros((PLACES, channels, channels), np.float32)
            batch = gradient, self._z[layer - 1], self._z[layer]
            terms = self._board, self._affines[layer - 1], pull, filters[layer - 1], self._zeros
            self._in_shares(layer_passes.backward, batch, terms, sums, by_place)
            of_filters.append(_reversed(filter_gradient(by_place))[..., :width, :width])
        of_scales[0], of_shifts[0], pull = self._through_affine(0, sums)
        stamps = np.zeros((len(self._salts), *self._workspaces[0].stamp.shape), np.float32)
        batch = gradient, self._planes, self._z[0]
        self._in_shares(layer_passes.first_backward, batch, (pull, self._salts), stamps)
        of_filters.append(filters_of(stamps)[..., :width])
        return TrunkWeights(of_filters[::-1], of_scales[:, :width], of_shifts[:, :width])


def _reversed(filters: Array) -> Array:
    """Turned half round, with inputs for outputs: what carries a gradient back."""
    return filters[..., ::-1, ::-1, :, :].swapaxes(-1, -2)
