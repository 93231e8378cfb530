"""A trained layer as arrays, and how layers are stored."""

from collections.abc import Callable
from typing import NamedTuple

import h5py
import numpy as np

from alphago.core.arrays import Array
from alphago.core.files import put_array

#: From uint8 planes [board, row, column, plane] to a network's outputs, by their names.
Runner = Callable[[Array], dict[str, Array]]


class Layer(NamedTuple):
    """A convolution or a fully connected layer, with any batch normalisation folded in."""

    kernel: Array  # [row, column, input, output], or [input, output] if fully connected.
    bias: Array


def put_layers(file: h5py.File, name: str, layers: tuple[Layer, ...]) -> None:
    for number, layer in enumerate(layers):
        put_array(file, f"{name}/{number}/kernel", layer.kernel)
        put_array(file, f"{name}/{number}/bias", layer.bias)


def _get_layer(group: h5py.Group) -> Layer:
    kernel, bias = (group[field][()].astype("f4") for field in Layer._fields)
    return Layer(kernel * group["step"][()] if "step" in group else kernel, bias)


def get_layers(file: h5py.File, name: str) -> tuple[Layer, ...]:
    """What `put_layers` stored. Raises ValueError if a weight is not finite."""
    layers = tuple(_get_layer(file[f"{name}/{number}"]) for number in range(len(file[name])))
    if not all(np.isfinite(array).all() for layer in layers for array in layer):
        raise ValueError("not the layers of a network")
    return layers


def skips_to(layer: int) -> bool:
    """Is this layer of a residual tower the second of a block, where the skip arrives?"""
    return layer > 0 and layer % 2 == 0
