"""The paper's networks in Keras ("Neural network architecture"), to and from arrays."""

from typing import Any

import numpy as np

from alphago.features.planes import PLANES
from alphago.models.backend import keras, layers, ops
from alphago.models.network import Kind, Layer, Network
from alphago.models.normalisation import batch_normalisation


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
    return keras.Model(inputs, logits, name="policy")


def value_network(
    size: int, filters: int = 192, depth: int = 13, units: int = 256, batch_norm: bool = False
) -> keras.Model:
    """v_θ: the stack of a policy of this `depth`, with one more 3x3 layer."""
    inputs, flow = _trunk(size, PLANES, filters, depth, batch_norm)
    flow = layers.Flatten()(layers.Conv2D(1, 1, name="head_0")(flow))
    flow = layers.Dense(units, activation="relu", name="head_1")(flow)
    # It starts near zero, where tanh still has a gradient.
    small = keras.initializers.RandomNormal(stddev=0.01 / units**0.5)
    tanh = layers.Dense(1, "tanh", kernel_initializer=small, dtype="float32", name="head_2")
    return keras.Model(inputs, tanh(flow), name="value")


def folded(model: keras.Model, name: str) -> Layer:
    """A layer's weights, with any batch normalisation that follows it folded in."""
    kernel, *bias = model.get_layer(name).get_weights()
    if bias:
        return Layer(kernel, *bias)
    norm = model.get_layer(f"norm_{name}")
    gamma, beta, mean, variance = norm.get_weights()
    scale = gamma / np.sqrt(variance + norm.epsilon)
    return Layer(kernel * scale, beta - mean * scale)


def export(model: keras.Model) -> Network:
    """The plain stack."""
    trunk = [folded(model, layer.name) for layer in model.layers if layer.name.startswith("trunk_")]
    kind: Kind = model.name
    if kind == "policy":
        head = [Layer(*(model.get_layer(n).get_weights()[0] for n in ("head_0", "point_bias")))]
    else:
        head = [folded(model, f"head_{number}") for number in range(3)]
    return Network(kind, model.input_shape[1], tuple(trunk), tuple(head))


def model_from(network: Network) -> keras.Model:
    size, (planes, filters, depth) = network.size, network.architecture().values()
    if network.kind == "policy":
        model = policy_network(size, planes, filters, depth)
    else:
        model = value_network(size, filters, depth - 1, len(network.head[1].bias))
    model.set_weights([array for layer in network.trunk + network.head for array in layer])
    return model


def value_from_policy(policy: Network, units: int) -> keras.Model:
    """A value network that starts with the policy's layers, and a new one that changes nothing."""
    shape = policy.architecture()
    filters = shape["filters"]
    model = value_network(policy.size, filters, shape["layers"], units)
    first, *rest = policy.trunk
    widened = np.pad(first.kernel, [(0, 0), (0, 0), (0, PLANES - policy.planes), (0, 0)])
    identity = np.pad(np.eye(filters)[None, None], [(1, 1), (1, 1), (0, 0), (0, 0)])
    trunk = [Layer(widened, first.bias), *rest, Layer(identity, np.zeros(filters))]
    for number, layer in enumerate(trunk):
        model.get_layer(f"trunk_{number}").set_weights(layer)
    return model


def with_ownership(value: keras.Model, scale: float) -> keras.Model:
    """After v, the output has who will own each point, times `scale`. `export` leaves that out."""
    trunk = value.get_layer("head_0").input
    owners = layers.Conv2D(1, 1, activation="tanh", kernel_initializer="zeros")(trunk)
    owners = layers.Rescaling(scale, dtype="float32")(layers.Flatten()(owners))
    outputs = layers.Concatenate(dtype="float32")([value.output, owners])
    return keras.Model(value.input, outputs, name="value")


def log_loss(target: Any, logits: Any) -> Any:
    """-log p(a | s). `target` is 1 for the move played, 0 for others allowed, -1 for the rest."""
    log_probabilities = ops.log_softmax(ops.where(target < 0, -1e9, logits))
    return -ops.sum(ops.where(target > 0, log_probabilities, 0.0), axis=-1)


def squared_error(outcome: Any, value: Any) -> Any:
    return ops.sum(ops.square(outcome - value), axis=-1)
