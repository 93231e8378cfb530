"""AlphaGo Zero's network and loss in Keras, to and from arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np

from alphago.classic.networks.architecture import folded
from alphago.networks.backend import keras, layers, ops
from alphago.networks.layers import Layer
from alphago.networks.normalisation import batch_normalisation
from alphago.zero.network import DualNetwork, skips_to

UNKNOWN_OWNER = 2  # As a target: the game was resigned.


class TiedDense(layers.Layer):
    """The policy's last layer, in which every point weighs its own filters, and in the same way.

    The pass sees their means over the board. It is stored as the dense layer that does the same.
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
    size: int,
    planes: int = 17,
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
    """The output is the logits of the points and the pass, then v, then any ownership."""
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

    inputs = keras.Input((size, size, planes))
    towers = [tower(number) for number in range(1 + separate)]
    # The outputs start near zero: all moves alike, and tanh where it has a gradient.
    last = {"kernel_initializer": keras.initializers.RandomNormal(stddev=0.01), "dtype": "float32"}
    logits = layers.Dense(size * size + 1, name="policy_1", **last, **penalty)
    if tied_policy:
        logits = TiedDense(size * size, name="policy_1", dtype="float32")
    hidden = layers.Dense(units, "relu", name="value_1", **penalty)
    value = layers.Dense(1, "tanh", name="value_2", **last, **penalty)
    outputs = [
        logits(head(towers[0], 2, "policy_0")),
        value(hidden(head(towers[-1], 1, "value_0"))),
    ]
    if ownership:
        outputs.append(layers.Flatten()(layers.Conv2D(1, 1, activation="tanh", **last)(towers[-1])))
    return keras.Model(inputs, layers.Concatenate(dtype="float32")(outputs), name="dual")


def joint_loss(size: int, ownership: float = 0) -> Callable[[Any, Any], Any]:
    """(z - v)² - πᵀ log p, for targets laid out as the output is. The layers add c‖θ‖²."""
    moves = size * size + 1

    def loss(target: Any, output: Any) -> Any:
        policy = -ops.sum(target[:, :moves] * ops.log_softmax(output[:, :moves]), axis=-1)
        errors = ops.square(target[:, moves:] - output[:, moves:])
        owners = ops.where(target[:, moves + 1 :] == UNKNOWN_OWNER, 0.0, errors[:, 1:])
        return errors[:, 0] + policy + ownership / size**2 * ops.sum(owners, axis=-1)

    return loss


def _names(model: keras.Model, part: str) -> list[str]:
    count = sum(layer.name.startswith(f"{part}_") for layer in model.layers)
    return [f"{part}_{number}" for number in range(count)]


def export_dual(model: keras.Model, residual: bool) -> DualNetwork:
    def arrays(name: str) -> Layer:
        layer = model.get_layer(name)
        return layer.as_dense() if isinstance(layer, TiedDense) else folded(model, name)

    *towers, policy, value = (
        tuple(arrays(name) for name in _names(model, part))
        for part in ("tower0", "tower1", "policy", "value")
    )
    return DualNetwork(model.input_shape[1], residual, tuple(filter(None, towers)), policy, value)


def model_from_dual(network: DualNetwork) -> keras.Model:
    shape: dict[str, Any] = network.architecture()
    model = dual_network(network.size, **shape, batch_norm=False)
    parts = {f"tower{number}": tower for number, tower in enumerate(network.towers)}
    for part, arrays in {
        **parts,
        "policy": network.policy_head,
        "value": network.value_head,
    }.items():
        for name, layer in zip(_names(model, part), arrays, strict=True):
            model.get_layer(name).set_weights(layer)
    return model
