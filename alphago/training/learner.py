"""A Keras network with its optimiser and its objective."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from alphago.compute.hardware import Hardware
from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.networks.backend import keras, ops
from alphago.training.devices import Devices, Steps
from alphago.training.muon import Muon
from alphago.training.objective import Batch, Objective, Run, loss_model, run_by_keras
from alphago.training.settings import Optimisation
from alphago.training.watcher import Report

_OPTIMISERS = {
    "sgd": keras.optimizers.SGD,
    "momentum": partial(keras.optimizers.SGD, momentum=0.9),
    "adam": keras.optimizers.Adam,
    "muon": Muon,
}


class NetworkLearner:
    """A `Learner` for the training loop."""

    def __init__(
        self,
        build: Callable[[], keras.Model],
        objective: Objective,
        settings: Optimisation,
        hardware: Hardware | None = None,
        pieces: int = 1,
    ) -> None:
        """The weights change once in `pieces` calls of `step`, by their mean gradient."""
        self.devices, self._settings = Devices(hardware or Hardware()), settings
        self._objective, self._pieces = objective, pieces
        with self.devices.scope():
            self._network = network = build()
            self._optimiser = optimiser = _OPTIMISERS[settings.optimizer](
                learning_rate=settings.learning_rate,
                weight_decay=settings.weight_decay or None,
                gradient_accumulation_steps=pieces if pieces > 1 else None,
            )
            optimiser.exclude_from_weight_decay(var_names=["bias", "gamma", "beta"])
            optimiser.build(network.trainable_variables)
        self._variables = [*network.weights, *optimiser.variables]
        self._steps: Steps | None = None  # The first batch tells what the loss takes.
        self._step = 0
        self._losses, self._batches, self._positions = 0.0, 0, 0  # Since the last report.

    @property
    def model(self) -> keras.Model:
        """The network, once the device has finished its steps."""
        self._finish()
        return self._network

    def step(self, step: int, batch: Batch, weights: Array | None = None) -> None:
        """Descend the mean over the batch of each example's loss times its weight."""
        if not self._steps:
            with self.devices.scope():
                losses = loss_model(self._network, self._run(), self._objective, batch)
                self._steps = self.devices.steps(losses, self._optimiser, self._pieces)
        weights = np.ones(len(batch["planes"]), np.float32) if weights is None else weights
        self._step = step
        self._batches, self._positions = self._batches + 1, self._positions + len(weights)
        self._check(self._steps.take(self._settings.rate_at(step), batch, weights))

    def _run(self) -> Run:
        """How a step runs the network."""
        return run_by_keras(self._network)

    def _finish(self) -> None:
        if self._steps:
            self._check(self._steps.finish())

    def report(self, **figures: float) -> Report:
        """The mean loss since the last report, with these other figures."""
        self._finish()
        report = Report(self._positions, {"loss": self._losses / max(self._batches, 1), **figures})
        self._losses, self._batches, self._positions = 0.0, 0, 0
        return report

    def _check(self, loss: float) -> None:
        self._losses += loss
        if not np.isfinite(loss):
            raise InputError(f"training diverged at step {self._step + 1}: lower its learning_rate")

    def state(self) -> list[Array]:
        self._finish()
        return [np.asarray(ops.convert_to_numpy(variable)) for variable in self._variables]

    def restore(self, state: Sequence[Array]) -> None:
        self._finish()
        for variable, array in zip(self._variables, state, strict=True):
            variable.assign(array)


def seed_weights(seed: int) -> None:
    """Fix the initial weights of the next network."""
    keras.utils.set_random_seed(seed % 2**31)
