"""The paper's networks in Keras ("Neural network architecture"), to and from arrays.

A policy's output is named "policy". A value network's is "value", or with the score head "mixture"
and "owners".
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from alphago.classic.networks.forecast import COMPONENTS, MIXTURE_OUTPUTS
from alphago.classic.networks.network import Kind, Network
from alphago.core.arrays import Array
from alphago.games.go.features.plane_choice import PlaneNames, picked
from alphago.networks.backend import keras, layers
from alphago.networks.layers import Layer
from alphago.networks.normalisation import batch_normalisation
from alphago.networks.parts import folded, ownership_head, unfold

_POOLED_FILTERS = 32


class PointBias(layers.Layer):
    """A different bias for each point of the board."""

    def build(self, shape: tuple[int, ...]) -> None:
        self.bias = self.add_weight(shape=(shape[-1],), initializer="zeros", name="bias")

    def call(self, logits: Any) -> Any:
        return logits + self.bias


def _trunk(size: int, planes: int, filters: int, depth: int, batch_norm: bool) -> tuple[Any, Any]:
    flow = inputs = keras.Input((size, size, planes))
    for number in range(depth):
        flow = layers.Conv2D(
            filters,
            5 if number == 0 else 3,
            padding="same",
            use_bias=not batch_norm,
            kernel_initializer="he_normal",
            name=f"trunk_{number}",
        )(flow)
        if batch_norm:
            flow = batch_normalisation(f"trunk_{number}")(flow)
        flow = layers.ReLU()(flow)
    return inputs, flow


def policy_network(
    size: int, planes: int = 48, filters: int = 192, depth: int = 13, batch_norm: bool = False
) -> keras.Model:
    """p_σ and p_ρ, as logits; the loss and the players take the softmax over the moves allowed."""
    inputs, flow = _trunk(size, planes, filters, depth - 1, batch_norm)
    flow = layers.Conv2D(1, 1, use_bias=False, name="head_0")(flow)
    logits = PointBias(name="point_bias", dtype="float32")(layers.Flatten()(flow))
    return keras.Model(inputs, {"policy": logits})


def value_network(
    size: int,
    planes: int = 49,
    filters: int = 192,
    depth: int = 13,
    units: int = 256,
    batch_norm: bool = False,
    score_head: bool = False,
) -> keras.Model:
    """v_θ: the stack of a policy of this `depth`, with one more 3x3 layer."""
    inputs, flow = _trunk(size, planes, filters, depth, batch_norm)
    if score_head:
        return keras.Model(inputs, _score_head(flow, units))
    flow = layers.Flatten()(layers.Conv2D(1, 1, name="head_0")(flow))
    flow = layers.Dense(units, activation="relu", name="head_1")(flow)
    # It starts near zero, where tanh still has a gradient.
    small = keras.initializers.RandomNormal(stddev=0.01 / units**0.5)
    tanh = layers.Dense(1, "tanh", kernel_initializer=small, dtype="float32", name="head_2")
    return keras.Model(inputs, {"value": tanh(flow)})


def _score_head(trunk: Any, units: int) -> dict[str, Any]:
    """The outputs that a `Forecast` reads. Counting needs more precision than bfloat16 has."""
    exact = {"dtype": "float32"}
    owners = ownership_head(trunk, name="head_0")
    flow = layers.Conv2D(_POOLED_FILTERS, 1, activation="relu", name="head_1")(trunk)
    flow = layers.GlobalAveragePooling2D(**exact)(flow)
    flow = layers.Dense(units, activation="relu", name="head_2", **exact)(flow)
    # The components start with different widths, or they would stay alike.
    start = np.concatenate([np.zeros(2 * COMPONENTS), np.linspace(-0.5, 1, COMPONENTS)])
    mixture = layers.Dense(MIXTURE_OUTPUTS, kernel_initializer="zeros", name="head_3", **exact)
    flow = mixture(flow)
    mixture.bias.assign(start)
    return {"mixture": flow, "owners": owners}


def with_ownership(value: keras.Model) -> keras.Model:
    """The paper's value network with a second output to learn, which `export` leaves out."""
    owners = ownership_head(value.get_layer("head_0").input)
    return keras.Model(value.input, {**value.output, "owners": owners})


def trunk_and_head(model: keras.Model) -> tuple[list[Any], list[Any], keras.Model]:
    """The trunk's convolutions and any batch normalisations, and the rest as a model of its own."""
    convolutions = [layer for layer in model.layers if layer.name.startswith("trunk_")]
    norms = [layer for layer in model.layers if layer.name.startswith("norm_trunk_")]
    return convolutions, norms, keras.Model(model.get_layer("head_0").input, model.output)


def export(model: keras.Model, planes: PlaneNames) -> Network:
    """The plain stack of a model that reads these planes."""
    names = [layer.name for layer in model.layers]
    trunk = [folded(model, name) for name in names if name.startswith("trunk_")]
    kind: Kind = "policy" if "policy" in model.output else "value"
    if kind == "policy":
        head = [Layer(*(model.get_layer(n).get_weights()[0] for n in ("head_0", "point_bias")))]
    else:
        head = [folded(model, name) for name in sorted(names) if name.startswith("head_")]
    return Network(kind, model.input_shape[1], planes, tuple(trunk), tuple(head))


def _set_layers(model: keras.Model, part: str, weights: Sequence[Layer]) -> None:
    for number, layer in enumerate(weights):
        model.get_layer(f"{part}_{number}").set_weights(layer)


def _set_head(model: keras.Model, network: Network) -> None:
    if network.kind == "value":
        _set_layers(model, "head", network.head)
    else:
        model.get_layer("head_0").set_weights([network.head[0].kernel])
        model.get_layer("point_bias").set_weights([network.head[0].bias])


def _like(network: Network, batch_norm: bool = False) -> keras.Model:
    size, (planes, filters, depth) = network.size, network.architecture().values()
    if network.kind == "policy":
        return policy_network(size, planes, filters, depth, batch_norm)
    units = len(network.head[-2].bias)
    return value_network(
        size, planes, filters, depth - 1, units, batch_norm, network.has_score_head
    )


def model_from(network: Network) -> keras.Model:
    """The Keras model with these weights."""
    model = _like(network)
    _set_layers(model, "trunk", network.trunk)
    _set_head(model, network)
    return model


def value_starting_from(start: Network, units: int, score_head: bool = False) -> keras.Model:
    """A value network with all of `start` that fits it. A policy's layers get one more, which
    changes nothing. A head of another kind is replaced by a new one."""
    if start.kind == "value" and start.has_score_head == score_head:
        return model_from(start)
    (planes, filters, _), trunk = start.architecture().values(), list(start.trunk)
    if start.kind == "policy":
        identity = np.pad(np.eye(filters)[None, None], [(1, 1), (1, 1), (0, 0), (0, 0)])
        trunk.append(Layer(identity, np.zeros(filters)))
    model = value_network(start.size, planes, filters, len(trunk), units, score_head=score_head)
    _set_layers(model, "trunk", trunk)
    return model


def unfolded(network: Network, planes: Array) -> keras.Model:
    """The same function with batch normalisation put back, at its statistics on these positions."""
    model = _like(network, batch_norm=True)
    trunk = {f"trunk_{number}": layer for number, layer in enumerate(network.trunk)}
    unfold(model, model_from(network), trunk, picked(planes, network.planes))
    _set_head(model, network)
    return model
