"""Parts that several Keras networks have, and how their weights become a `Layer`."""

from typing import Any

import numpy as np

from alphago.networks.backend import keras, layers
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
