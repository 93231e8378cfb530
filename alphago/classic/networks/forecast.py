"""What a value network with the score head says: the result at every komi, and who owns what.

The final lead in area is a mixture of logistic distributions. Each is centred near the sum of the
points' expected owners, and is as wide as those are in doubt, so a finished game is counted
exactly. Everything is from the side of the player to move, who wins if the lead exceeds `komi`:
so White's komi is negative here.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from alphago.core.arrays import Array
from alphago.core.jit import kernel

COMPONENTS = 3
#: The output "mixture" holds each component's weight, offset and width.
MIXTURE_OUTPUTS = 3 * COMPONENTS
_PARTS = np.arange(MIXTURE_OUTPUTS).reshape(3, COMPONENTS)
_LEAST_DOUBT = 0.1


class Forecast:
    """Of a batch of positions. `ops` is NumPy in play, and Keras's or ONNX's otherwise."""

    def __init__(self, outputs: Mapping[str, Any], ops: Any = np) -> None:
        self._ops = ops
        weights, offsets, widths = (ops.take(outputs["mixture"], part, axis=1) for part in _PARTS)
        self.owners = outputs["owners"]  # [position, index], from -1 to 1.
        #: [position, 1]: the lead's standard deviation if the points were independent.
        self.doubt = ops.sqrt(ops.sum(1 - self.owners**2, axis=1, keepdims=True) + _LEAST_DOUBT)
        weights = ops.exp(weights) / ops.sum(ops.exp(weights), axis=1, keepdims=True)
        centres = ops.sum(self.owners, axis=1, keepdims=True) + self.doubt * offsets
        self._components = weights, centres, self.doubt * ops.exp(widths)

    @property
    def lead(self) -> Any:
        """[position, 1]: the expected lead in area, before komi."""
        weights, centres, _ = self._components
        return self._ops.sum(weights * centres, axis=1, keepdims=True)

    def values(self, komis: Any) -> Any:
        """The expected outcome at each of `komis`, which are [position, komi]."""
        ops, shape = self._ops, (-1, 1, COMPONENTS)
        weights, centres, widths = (ops.reshape(part, shape) for part in self._components)
        return ops.sum(weights * ops.tanh((centres - ops.expand_dims(komis, 2)) / widths), axis=2)


@kernel
def values_at(mixtures: Array, owners: Array, komis: Array, out: Array) -> None:
    """`Forecast.values` with one komi for each position. NumPy's steps cost a tenth of v_θ."""
    for i in range(len(out)):
        lead, variance = 0.0, _LEAST_DOUBT
        for index in range(owners.shape[1]):
            lead += owners[i, index]
            variance += 1 - owners[i, index] * owners[i, index]
        doubt, value, weights = math.sqrt(variance), 0.0, 0.0
        for k in range(COMPONENTS):
            weight, offset = math.exp(mixtures[i, k]), mixtures[i, COMPONENTS + k]
            width = doubt * math.exp(mixtures[i, 2 * COMPONENTS + k])
            value += weight * math.tanh((lead + doubt * offset - komis[i]) / width)
            weights += weight
        out[i] = value / weights
