"""What a network is trained to minimise: named terms, each with its weight."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

from alphago.core.arrays import Array
from alphago.networks.backend import keras, layers, ops
from alphago.networks.bits import unpacked

#: Arrays by name, with a row for each example. Planes in it are packed.
Batch = dict[str, Array]
Tensors = dict[str, Any]


class Forward(Protocol):
    """How an objective runs the network."""

    def __call__(self, planes: Any, learning: bool = True) -> Tensors:
        """The network's outputs for packed planes. Unless `learning`, they have no gradient."""


#: From packed planes, and whether this is training, to a network's outputs.
Run = Callable[[Any, bool], Tensors]


def run_by_keras(network: keras.Model) -> Run:
    return lambda planes, training: network(
        unpacked(planes, network.input_shape[1:], ops), training=training
    )


class Objective(NamedTuple):
    """`terms` gives each example's losses by name. One that `weights` leaves out has weight 1."""

    terms: Callable[[Forward, Tensors], Tensors]
    weights: Mapping[str, float] = {}


def squared_error(target: Any, output: Any) -> Any:
    """Each example's, summed over its outputs."""
    return ops.sum(ops.square(target - output), axis=-1)


class _Loss(layers.Layer):
    def __init__(self, network: keras.Model, run: Run, objective: Objective) -> None:
        super().__init__(dtype="float32")
        self.network, self._run = network, run
        self._terms, self._weight_of = objective.terms, objective.weights.get

    def build(self, batch_shape: Any) -> None:
        """Its only weights are the network's."""

    def compute_output_shape(self, batch_shape: Any) -> tuple[None]:
        return (None,)

    def call(self, batch: Tensors, training: bool = False) -> Any:
        def forward(planes: Any, learning: bool = True) -> Tensors:
            outputs = self._run(planes, training and learning)
            return outputs if learning else keras.tree.map_structure(ops.stop_gradient, outputs)

        terms = self._terms(forward, batch)
        return sum(self._weight_of(name, 1) * term for name, term in terms.items())


def loss_model(network: keras.Model, run: Run, objective: Objective, batch: Batch) -> keras.Model:
    """The model from batches like this one to each example's whole loss."""
    inputs = {
        name: keras.Input(array.shape[1:], dtype=array.dtype.name, name=name)
        for name, array in batch.items()
    }
    return keras.Model(inputs, _Loss(network, run, objective)(inputs))
