"""A trained layer as arrays, and how layers are stored."""

from typing import NamedTuple

import h5py
import numpy as np

from alphago.core.arrays import Array
from alphago.core.files import put_array


class Layer(NamedTuple):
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
    layers = tuple(_get_layer(file[f"{name}/{number}"]) for number in range(len(file[name])))
    if not all(np.isfinite(array).all() for layer in layers for array in layer):
        raise ValueError("not the layers of a network")
    return layers
