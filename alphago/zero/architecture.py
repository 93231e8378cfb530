"""AlphaGo Zero's network and loss in Keras, to and from arrays."""

from collections import OrderedDict
from typing import Any

import numpy as np

from alphago.core.errors import InputError
from alphago.networks.backend import keras, layers, ops
from alphago.networks.layers import Layer, skips_to
from alphago.networks.normalisation import batch_normalisation
from alphago.networks.parts import folded, ownership_head
from alphago.training.objective import Forward, Tensors, squared_error
from alphago.zero.network import DualNetwork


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
) -> keras.Model:
    """Its outputs are "policy", which is logits, "value" and, with `ownership`, "owners"."""
    penalty = {"kernel_regularizer": keras.regularizers.L2(l2) if l2 else None}

    def convolution(flow: Any, count: int, width: int, name: str) -> Any:
        how = {"use_bias": not batch_norm, "kernel_initializer": "he_normal", **penalty}
        flow = layers.Conv2D(count, width, padding="same", name=name, **how)(flow)
        return batch_normalisation(name)(flow) if batch_norm else flow

    def tower(number: int) -> Any:
        flows = [inputs]
        for layer in range(2 * blocks + 1):
            flow = convolution(flows[-1], filters, 3, f"tower{number}_{layer}")
            flows.append(layers.ReLU()(flow + flows[-2] if residual and skips_to(layer) else flow))
        return flows[-1]

    def head(flow: Any, count: int, name: str) -> Any:
        return layers.Flatten()(layers.ReLU()(convolution(flow, count * head_width, 1, name)))

    inputs = keras.Input(shape)
    towers = [tower(number) for number in range(1 + separate)]
    # The outputs start near zero: all moves alike, and tanh where it has a gradient.
    small = keras.initializers.RandomNormal(stddev=0.01)
    last = {"kernel_initializer": small, "dtype": "float32"}
    logits = layers.Dense(actions, name="policy_1", **last, **penalty)
    if tied_policy:
        if actions != shape[0] * shape[1] + 1:
            raise InputError("network.tied_policy: needs an action for each cell, and one more")
        logits = TiedDense(actions - 1, name="policy_1", dtype="float32")
    hidden = layers.Dense(units, "relu", name="value_1", **penalty)
    value = layers.Dense(1, "tanh", name="value_2", **last, **penalty)
    # Keras would sort a plain dict, and the outputs' order decides that of a checkpoint's weights.
    outputs = OrderedDict(
        policy=logits(head(towers[0], 2, "policy_0")),
        value=value(hidden(head(towers[-1], 1, "value_0"))),
    )
    if ownership:
        outputs["owners"] = ownership_head(towers[-1], small)
    return keras.Model(inputs, outputs)


def dual_terms(forward: Forward, batch: Tensors) -> Tensors:
    """(z - v)² - πᵀ log p (equation 1), to which the layers add c‖θ‖²; and any owners' errors."""
    outputs = forward(batch["planes"])
    terms = {
        "value": squared_error(batch["value"], outputs["value"]),
        "policy": -ops.sum(batch["policy"] * ops.log_softmax(outputs["policy"]), axis=-1),
    }
    if "owners" in outputs:
        terms["owners"] = batch["counted"] * squared_error(batch["owners"], outputs["owners"])
    return terms


def _names(model: keras.Model, part: str) -> list[str]:
    count = sum(layer.name.startswith(f"{part}_") for layer in model.layers)
    return [f"{part}_{number}" for number in range(count)]


def export_dual(model: keras.Model, plane_names: tuple[str, ...], residual: bool) -> DualNetwork:
    """Its weights as arrays, without any that served only for training."""

    def arrays(name: str) -> Layer:
        layer = model.get_layer(name)
        return layer.as_dense() if isinstance(layer, TiedDense) else folded(model, name)

    *towers, policy, value = (
        tuple(arrays(name) for name in _names(model, part))
        for part in ("tower0", "tower1", "policy", "value")
    )
    return DualNetwork(
        model.input_shape[1:3], plane_names, residual, tuple(filter(None, towers)), policy, value
    )


def model_from_dual(network: DualNetwork) -> keras.Model:
    """The Keras model with these weights."""
    sizes: dict[str, Any] = network.architecture()
    del sizes["planes"]
    model = dual_network(
        network.shape, len(network.policy_head[-1].bias), **sizes, batch_norm=False
    )
    parts = {f"tower{number}": tower for number, tower in enumerate(network.towers)}
    for part, arrays in {
        **parts,
        "policy": network.policy_head,
        "value": network.value_head,
    }.items():
        for name, layer in zip(_names(model, part), arrays, strict=True):
            model.get_layer(name).set_weights(layer)
    return model
