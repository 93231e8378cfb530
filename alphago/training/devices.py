"""Data-parallel training and mixed precision, by each backend's own means."""

import functools
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Protocol

import numpy as np

from alphago.compute import processor
from alphago.compute.hardware import Hardware
from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.networks.backend import accelerators, keras, precision
from alphago.training.objective import Batch


def device_names(count: int) -> list[str]:
    """Accelerators if there are any, and otherwise logical CPUs."""
    backend = keras.backend.backend()
    if backend == "tensorflow":
        import tensorflow as tf

        found = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
        names = [device.name for device in found]
    else:
        names = keras.distribution.list_devices() if backend == "jax" else ["one"]
    if len(names) < count:
        raise InputError(f"hardware.devices = {count}: {backend} has only {len(names)} here")
    return names[:count]


@functools.cache
def _mirrored_strategy(count: int) -> Any:
    """One for the process: a second would reuse the keys of the first's collective operations."""
    import tensorflow as tf

    return tf.distribute.MirroredStrategy(device_names(count))


class Steps(Protocol):
    """A backend's way of taking training steps."""

    def take(self, rate: float, batch: Batch, weights: Array) -> float:
        """Start a step. Returns its loss, or an earlier step's."""

    def finish(self) -> float:
        """Bring the variables up to date. Returns the sum of the losses not yet returned."""


class _KerasSteps:
    def __init__(self, devices: "Devices", model: keras.Model) -> None:
        self._devices, self._model = devices, model

    def take(self, rate: float, batch: Batch, weights: Array) -> float:
        self._model.optimizer.learning_rate = rate
        return self._devices.train_on_batch(self._model, batch, weights)

    def finish(self) -> float:
        return 0.0


def _weighted(weights: Any, losses: Any) -> Any:
    return weights * losses


def _is_tensorflow_on_cpu() -> bool:
    return keras.backend.backend() == "tensorflow" and not accelerators()


def may_use_kernels(hardware: Hardware) -> bool:
    """They work in float32, on one CPU device, inside a graph of TensorFlow's."""
    wanted = hardware.kernels and hardware.devices == 1 and hardware.mixed_precision is not True
    return wanted and _is_tensorflow_on_cpu()


def uses_bfloat16(hardware: Hardware) -> bool:
    """Left to itself, it does where TensorFlow trains on a CPU that is faster that way."""
    if hardware.mixed_precision != "auto":
        return bool(hardware.mixed_precision)
    return _is_tensorflow_on_cpu() and processor.trains_faster_in_bfloat16()


class Devices:
    """The devices that share each batch."""

    def __init__(self, hardware: Hardware) -> None:
        self.count = hardware.devices
        self._mixed = uses_bfloat16(hardware)
        self._strategy = self._distribution = None
        if self.count > 1 and keras.backend.backend() == "tensorflow":
            self._strategy = _mirrored_strategy(self.count)
        elif self.count > 1:
            self._distribution = keras.distribution.DataParallel(devices=device_names(self.count))

    def steps(self, model: keras.Model, optimiser: Any, pieces: int) -> Steps:
        """Steps that descend the weighted mean of the model's output, which is a loss."""
        if self.count == 1 and keras.backend.backend() == "jax":
            from alphago.training.jax_steps import JaxSteps

            return JaxSteps(model, optimiser)
        # A TensorFlow graph cannot hold both mirrored variables and accumulated gradients.
        model.compile(optimiser, _weighted, run_eagerly=self._strategy is not None and pieces > 1)
        return _KerasSteps(self, model)

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Models and optimisers must be made in here."""
        with ExitStack() as stack:
            stack.enter_context(precision(self._mixed))
            for way in filter(None, (self._strategy, self._distribution)):
                stack.enter_context(way.scope())
            yield

    def train_on_batch(self, model: keras.Model, *batch: Batch | Array) -> float:
        """One step on a batch and its weights, divided evenly. Returns the loss."""
        if self._strategy:
            return self._mirrored_step(self._strategy, model, batch)
        with self._distribution.scope() if self._distribution else ExitStack():
            return float(model.train_on_batch(*batch))

    def _mirrored_step(self, strategy: Any, model: keras.Model, batch: Any) -> float:
        """Keras's `train_on_batch` would give the whole batch to every replica."""
        import tensorflow as tf

        def share(replica: Any) -> Any:
            place = replica.replica_id_in_sync_group
            return keras.tree.map_structure(
                lambda array: tf.constant(np.split(array, self.count)[place]), batch
            )

        model.make_train_function()
        model.reset_metrics()
        shares = strategy.experimental_distribute_values_from_function(share)
        return float(model.train_function(iter([shares]))["loss"])
