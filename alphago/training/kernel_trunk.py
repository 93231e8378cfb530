"""Training a network's trunk by our own kernels, as one operation of TensorFlow's graph.

They take a quarter of the multiplications. The weights, the head, the loss and the optimiser stay
in Keras, so the network and its checkpoints are the same either way.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from alphago.core.arrays import Array
from alphago.networks.backend import keras
from alphago.networks.trunk_pass import TrunkPass, TrunkWeights
from alphago.training.objective import Tensors


class KernelTrunk:
    """Runs a network on packed planes, as an objective's `forward` does."""

    def __init__(
        self, convolutions: Sequence[Any], norms: Sequence[Any], head: keras.Model
    ) -> None:
        """Each of the `convolutions` is followed by its batch normalisation, if any, and ReLU."""
        self._convolutions, self._norms, self._head = convolutions, norms, head
        self._shape = tuple(convolutions[0].input.shape[1:])
        self._spare: list[TrunkPass] = []
        self._waiting: dict[int, TrunkPass] = {}  # For their gradients, by ticket.
        self._tickets = itertools.count()

    def _weights(self, training: bool) -> list[Any]:
        """The scales, the shifts, and then each layer's filters."""
        import tensorflow as tf

        def stacked(layers: Sequence[Any], name: str) -> Any:
            return tf.stack([getattr(layer, name).value for layer in layers])

        if self._norms:
            scales, shifts = stacked(self._norms, "gamma"), stacked(self._norms, "beta")
            if not training:
                scales *= (stacked(self._norms, "moving_variance") + self._norms[0].epsilon) ** -0.5
                shifts -= stacked(self._norms, "moving_mean") * scales
        else:
            shifts = stacked(self._convolutions, "bias")
            scales = tf.ones_like(shifts)
        return [scales, shifts, *(tf.identity(layer.kernel.value) for layer in self._convolutions)]

    def _forward(
        self, training: bool, bits: Array, scales: Array, shifts: Array, *filters: Array
    ) -> tuple[Array, Array, int]:
        planes = np.unpackbits(bits, axis=1, count=math.prod(self._shape)).reshape(-1, *self._shape)
        try:
            passage = self._spare.pop()
        except IndexError:
            passage = TrunkPass((self._shape[0], self._shape[1]), filters[0].shape, len(filters))
        epsilon = self._norms[0].epsilon if self._norms and training else None
        output, moments = passage.forward(planes, TrunkWeights(filters, scales, shifts), epsilon)
        results = output.copy(), moments, (ticket := next(self._tickets))
        if training:
            self._waiting[ticket] = passage
        else:
            self._spare.append(passage)
        return results

    def _backward(self, ticket: Array, of_output: Array) -> list[Array]:
        passage = self._waiting.pop(int(ticket))
        gradients = passage.backward(of_output)
        self._spare.append(passage)
        return [gradients.scales, gradients.shifts, *gradients.filters]

    def __call__(self, bits: Any, training: bool) -> Tensors:
        """Unless `training`, the outputs must not be given a gradient."""
        import tensorflow as tf

        def trunk(*weights: Any) -> Any:
            kinds = [tf.float32, tf.float32, tf.int64]
            output, moments, ticket = tf.numpy_function(
                self._forward, [training, bits, *weights], kinds
            )
            output.set_shape([None, *self._head.input_shape[1:]])

            def gradient(of_output: Any, _: Any) -> list[Any]:
                found = tf.numpy_function(
                    self._backward, [ticket, of_output], [tf.float32] * len(weights)
                )
                return [tf.reshape(each, w.shape) for each, w in zip(found, weights, strict=True)]

            return (output, moments), gradient

        output, moments = tf.custom_gradient(trunk)(*self._weights(training))
        for number, norm in enumerate(self._norms if training else ()):
            for which, average in enumerate((norm.moving_mean, norm.moving_variance)):
                latest = tf.reshape(moments[number, which], average.shape)
                average.assign(norm.momentum * average + (1 - norm.momentum) * latest)
        return dict(self._head(output, training=training))
