"""A Keras network with its optimiser: what the SL, RL and value stages each train."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from alphago.classic.networks.architecture import export, log_loss, squared_error
from alphago.classic.networks.network import Network
from alphago.classic.networks.runtime import calibrated
from alphago.compute.hardware import Hardware
from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.games.go.features.planes import input_planes, legal_moves, sensible_moves
from alphago.games.go.records.store import Positions
from alphago.games.go.symmetry import SYMMETRIES, index_images
from alphago.networks.backend import keras, layers, ops
from alphago.networks.bits import packed, packed_length, unpacked
from alphago.training.devices import Devices
from alphago.training.muon import Muon
from alphago.training.settings import Optimisation

_OPTIMISERS = {
    "sgd": keras.optimizers.SGD,
    "momentum": partial(keras.optimizers.SGD, momentum=0.9),
    "adam": keras.optimizers.Adam,
    "muon": Muon,
}
_CALIBRATION_POSITIONS = 256
_PART = 256


def reading_bits(network: keras.Model) -> keras.Model:
    """The model that takes packed planes."""
    shape = network.input_shape[1:]
    bits = keras.Input((packed_length(shape),), dtype="uint8")
    planes = layers.Lambda(lambda given: unpacked(given, shape, ops), shape)(bits)
    return keras.Model(bits, network(planes))


class NetworkLearner:
    def __init__(
        self,
        build: Callable[[], keras.Model],
        settings: Optimisation,
        hardware: Hardware | None = None,
        pieces: int = 1,
        loss: Callable[[Any, Any], Any] | None = None,
        reader: Callable[[keras.Model], keras.Model] = reading_bits,
    ) -> None:
        """The weights change once in `pieces` calls of `step`, by their mean gradient. `reader`
        wraps the network in a model that takes the batches, and gives what `loss` needs."""
        self.devices, self._settings = Devices(hardware or Hardware()), settings
        with self.devices.scope():
            self._network = network = build()
            self._reader = reader(network)
            optimiser = _OPTIMISERS[settings.optimizer](
                learning_rate=settings.learning_rate,
                weight_decay=settings.weight_decay or None,
                gradient_accumulation_steps=pieces if pieces > 1 else None,
            )
            optimiser.exclude_from_weight_decay(var_names=["bias", "gamma", "beta"])
            optimiser.build(network.trainable_variables)
            loss = loss or (log_loss if network.name == "policy" else squared_error)
            self._steps = self.devices.steps(self._reader, optimiser, loss, pieces)
        self._variables = [*network.weights, *optimiser.variables]
        self._step = 0
        self.planes = int(network.input_shape[-1])

    @property
    def model(self) -> keras.Model:
        """The network, once the device has finished its steps."""
        self._check(self._steps.finish())
        return self._network

    def step(self, step: int, planes: Array, targets: Array, weights: Array | None = None) -> None:
        """Descend the mean over the batch of each example's loss times its weight.

        The planes may be packed already, which spares this thread the work.
        """
        bits = packed(planes, self.planes) if planes.ndim == 4 else planes
        weights = np.ones(len(bits), np.float32) if weights is None else weights
        self._step = step
        self._check(self._steps.take(self._settings.rate_at(step), bits, targets, weights))

    def _check(self, loss: float) -> None:
        if not np.isfinite(loss):
            raise InputError(f"training diverged at step {self._step + 1}: lower its learning_rate")

    def network(self, typical: Positions | None = None) -> Network:
        """The weights as they are now. With `typical` positions, ready for int8 too."""
        network = export(self.model)
        return network if typical is None else ready_for_int8(network, typical)

    def state(self) -> list[Array]:
        self._check(self._steps.finish())
        return [np.asarray(ops.convert_to_numpy(variable)) for variable in self._variables]

    def restore(self, state: Sequence[Array]) -> None:
        self._steps.finish()
        for variable, array in zip(self._variables, state, strict=True):
            variable.assign(array)


def in_parts(make: Callable[[Any], tuple[Array, ...]], *examples: Any) -> tuple[Array, ...]:
    """The arrays that `make` gives for all the examples. It gets a few at a time, so that their
    planes stay in the CPU's cache until they are packed."""
    parts = [make(some[i : i + _PART]) for some in examples for i in range(0, len(some), _PART)]
    return tuple(np.concatenate(arrays) for arrays in zip(*parts, strict=True))


def typical_planes(positions: Positions) -> Array:
    return input_planes(positions.sample(_CALIBRATION_POSITIONS, np.random.default_rng(0)).boards())


def ready_for_int8(network: Network, typical: Positions) -> Network:
    return calibrated(network, typical_planes(typical))


def seed_weights(seed: int) -> None:
    """Fix the initial weights of the next network."""
    keras.utils.set_random_seed(seed % 2**31)


def move_examples(
    positions: Positions, rng: np.random.Generator | None, only_sensible: bool = False
) -> tuple[Array, Array]:
    """Planes and the targets of `log_loss`. With `rng`, both are under random symmetries."""
    count = len(positions)
    symmetries = rng.integers(SYMMETRIES, size=count) if rng else np.zeros(count, np.int64)
    planes = input_planes(positions.boards(), symmetries)
    allowed = sensible_moves(planes) if only_sensible else legal_moves(planes)
    targets = allowed.astype(np.float32) - 1
    played = index_images(positions.games.size)[symmetries, positions.played]
    targets[np.arange(len(targets)), played] = 1
    return planes, targets
