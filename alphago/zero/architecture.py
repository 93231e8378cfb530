"""AlphaGo Zero's network and loss in Keras, to and from arrays."""

from collections import OrderedDict
from typing import Any

import numpy as np

from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.networks.backend import keras, layers, ops
from alphago.networks.layers import Layer, skips_to
from alphago.networks.normalisation import batch_normalisation
from alphago.networks.parts import folded, ownership_head, unfold
from alphago.training.objective import Forward, Tensors, squared_error
from alphago.zero.network import DualNetwork

_UNITS = "plane_units"  # The layer that scales counts.
_FIRST_LAYERS = {"tower0_0", "tower1_0"}
_NEVER = 1e4  # Taken from a logit, it leaves that move no probability.


class TiedDense(layers.Layer):
    """The policy's last layer, in which every cell weighs its own filters, and in the same way.

    It suits a game with an action for each cell and then a pass, which sees the filters' means over
    the board. It is stored as the dense layer that does the same.
    """

    def __init__(self, area: int, **options: Any) -> None:
        super().__init__(**options)
        self.area = area

    def build(self, shape: tuple[int, ...]) -> None:
        self.mix = self.add_weight(shape=(shape[-1] // self.area, 2), initializer="random_normal")
        self.bias = self.add_weight(shape=(self.area + 1,), initializer="zeros", name="bias")

    def call(self, filters: Any) -> Any:
        mixed = ops.reshape(filters, (-1, self.area, self.mix.shape[0])) @ self.mix
        passing = ops.mean(mixed[:, :, 1], axis=1, keepdims=True)
        return ops.concatenate([mixed[:, :, 0], passing], axis=1) + self.bias

    def as_dense(self) -> Layer:
        mix, bias = self.get_weights()
        columns = np.kron(np.eye(self.area), mix[:, :1]), np.tile(mix[:, 1], self.area) / self.area
        return Layer(np.column_stack(columns).astype(np.float32), bias)


def dual_network(
    shape: tuple[int, int, int],
    actions: int,
    filters: int = 256,
    blocks: int = 19,
    units: int = 256,
    residual: bool = True,
    separate: bool = False,
    head_width: int = 1,
    tied_policy: bool = False,
    l2: float = 0,
    ownership: bool = False,
    batch_norm: bool = True,
    move_planes: int = 0,
    plane_units: Array | None = None,
) -> keras.Model:
    """Its outputs are "policy", which is logits, "value" and, with `ownership`, "owners".

    `move_planes` and `plane_units` are as a `Game` has them.
    """
    penalty = {"kernel_regularizer": keras.regularizers.L2(l2) if l2 else None}

    def convolution(flow: Any, count: int, width: int, name: str) -> Any:
        how = {"use_bias": not batch_norm, "kernel_initializer": "he_normal", **penalty}
        flow = layers.Conv2D(count, width, padding="same", name=name, **how)(flow)
        return batch_normalisation(name)(flow) if batch_norm else flow

    def tower(number: int) -> Any:
        flows = [scaled]
        for layer in range(2 * blocks + 1):
            flow = convolution(flows[-1], filters, 3, f"tower{number}_{layer}")
            flows.append(layers.ReLU()(flow + flows[-2] if residual and skips_to(layer) else flow))
        return flows[-1]

    def head(flow: Any, count: int, name: str) -> Any:
        return layers.Flatten()(layers.ReLU()(convolution(flow, count * head_width, 1, name)))

    inputs = scaled = keras.Input(shape)
    if plane_units is not None:
        scaled = layers.Rescaling(plane_units.astype(np.float32), name=_UNITS)(inputs)
    towers = [tower(number) for number in range(1 + separate)]
    # The outputs start near zero: all moves alike, and tanh where it has a gradient.
    small = keras.initializers.RandomNormal(stddev=0.01)
    last = {"kernel_initializer": small, "dtype": "float32"}
    logits = layers.Dense(actions, name="policy_1", **last, **penalty)
    if tied_policy:
        if actions != shape[0] * shape[1] + 1:
            raise InputError("network.tied_policy: needs an action for each cell, and one more")
        logits = TiedDense(actions - 1, name="policy_1", dtype="float32")

    def policy_head(flow: Any) -> Any:
        if not move_planes:
            return logits(head(flow, 2, "policy_0"))
        flow = layers.ReLU()(convolution(flow, filters, 1, "policy_0"))
        flow = layers.Conv2D(move_planes, 1, name="policy_1", **last, **penalty)(flow)
        return layers.Flatten(dtype="float32")(flow)

    hidden = layers.Dense(units, "relu", name="value_1", **penalty)
    value = layers.Dense(1, "tanh", name="value_2", **last, **penalty)
    # Keras would sort a plain dict, and the outputs' order decides that of a checkpoint's weights.
    outputs = OrderedDict(
        policy=policy_head(towers[0]),
        value=value(hidden(head(towers[-1], 1, "value_0"))),
    )
    if ownership:
        outputs["owners"] = ownership_head(towers[-1], small)
    return keras.Model(inputs, outputs)


def dual_terms(forward: Forward, batch: Tensors) -> Tensors:
    """(z - v)² - πᵀ log p (equation 1), to which the layers add c‖θ‖²; and any owners' errors."""
    outputs = forward(batch["planes"])
    logits = outputs["policy"]
    if "illegal" in batch:
        logits = logits - _NEVER * ops.cast(batch["illegal"], "float32")
    terms = {
        "value": squared_error(batch["value"], outputs["value"]),
        "policy": -ops.sum(batch["policy"] * ops.log_softmax(logits), axis=-1),
    }
    if "owners" in outputs:
        terms["owners"] = batch["counted"] * squared_error(batch["owners"], outputs["owners"])
    return terms


def _names(model: keras.Model, part: str) -> list[str]:
    count = sum(layer.name.startswith(f"{part}_") for layer in model.layers)
    return [f"{part}_{number}" for number in range(count)]


def _units(model: keras.Model) -> Array:
    """[plane, 1]"""
    return np.asarray(model.get_layer(_UNITS).scale)[:, None]


def export_dual(model: keras.Model, plane_names: tuple[str, ...], residual: bool) -> DualNetwork:
    """Its weights as arrays, without any that served only for training."""
    has_counts = any(layer.name == _UNITS for layer in model.layers)

    def arrays(name: str) -> Layer:
        layer = model.get_layer(name)
        if isinstance(layer, TiedDense):
            return layer.as_dense()
        kernel, bias = folded(model, name)
        if has_counts and name in _FIRST_LAYERS:  # It is stored to take the counts.
            kernel = kernel * _units(model)
        return Layer(kernel, bias)

    *towers, policy, value = (
        tuple(arrays(name) for name in _names(model, part))
        for part in ("tower0", "tower1", "policy", "value")
    )
    parts = tuple(filter(None, towers)), policy, value
    return DualNetwork(model.input_shape[1:3], plane_names, residual, *parts, has_counts=has_counts)


def model_from_dual(network: DualNetwork) -> keras.Model:
    """The Keras model with these weights."""
    sizes: dict[str, Any] = network.architecture()
    del sizes["planes"]
    model = dual_network(
        network.shape, network.actions, **sizes, batch_norm=False, move_planes=network.move_planes
    )
    for name, layer in _layers_by_name(network).items():
        model.get_layer(name).set_weights(layer)
    return model


def _layers_by_name(network: DualNetwork) -> dict[str, Layer]:
    parts = {f"tower{number}": tower for number, tower in enumerate(network.towers)}
    parts |= {"policy": network.policy_head, "value": network.value_head}
    return {f"{part}_{n}": layer for part, given in parts.items() for n, layer in enumerate(given)}


def go_on_from(model: keras.Model, network: DualNetwork, planes: Array) -> None:
    """Make a model in training compute what a stored network does. `planes` are typical ones."""
    given, own = _layers_by_name(network), {layer.name for layer in model.layers}
    for name in given.keys() & _FIRST_LAYERS if network.has_counts else ():
        given[name] = given[name]._replace(kernel=given[name].kernel / _units(model))
    normalised = {name: given.pop(name) for name in list(given) if f"norm_{name}" in own}
    unfold(model, model_from_dual(network), normalised, planes)
    for name, layer in given.items():
        model.get_layer(name).set_weights(layer)
