"""Parts that several Keras networks have, and how their weights become a `Layer`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from alphago.core.arrays import Array
from alphago.networks.backend import keras, layers, ops
from alphago.networks.layers import Layer


def ownership_head(tower: Any, initializer: Any = "zeros", name: str | None = None) -> Any:
    """[board, cell]: who will own each, from 1 for the player to move to -1 for the other."""
    how = {"activation": "tanh", "kernel_initializer": initializer, "dtype": "float32"}
    return layers.Flatten(dtype="float32")(layers.Conv2D(1, 1, name=name, **how)(tower))


def folded(model: keras.Model, name: str) -> Layer:
    """A layer's weights, with any batch normalisation that follows it folded in."""
    kernel, *bias = model.get_layer(name).get_weights()
    if bias:
        return Layer(kernel, *bias)
    norm = model.get_layer(f"norm_{name}")
    gamma, beta, mean, variance = norm.get_weights()
    scale = gamma / np.sqrt(variance + norm.epsilon)
    return Layer(kernel * scale, beta - mean * scale)


def unfold(
    model: keras.Model, plain: keras.Model, given: Mapping[str, Layer], planes: Array
) -> None:
    """The reverse of `folded`, for the `given` layers, at their statistics on these planes.

    `plain` is the model without batch normalisation. Folded kernels have sizes of their own, so
    each filter is brought to the size of a new one.
    """
    sums = keras.Model(plain.input, [plain.get_layer(name).output for name in given])
    outputs = keras.tree.flatten(sums(planes.astype(np.float32)))
    for (name, (kernel, bias)), output in zip(given.items(), outputs, strict=True):
        seen = np.asarray(ops.cast(output, "float32")).reshape(-1, len(bias))
        scale = np.sqrt(2 / np.square(kernel).sum(axis=(0, 1, 2)).clip(1e-6))
        mean, variance = (seen.mean(axis=0) - bias) * scale, seen.var(axis=0) * scale**2
        norm = model.get_layer(f"norm_{name}")
        gamma = np.sqrt(variance + norm.epsilon) / scale
        model.get_layer(name).set_weights([kernel * scale])
        norm.set_weights([gamma, seen.mean(axis=0), mean, variance])
