"""What training a policy or a value network needs beyond the general learner."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from alphago.classic.networks.architecture import export, trunk_and_head
from alphago.classic.networks.graphs import calibrated
from alphago.classic.networks.network import Network
from alphago.compute.hardware import Hardware
from alphago.core.arrays import Array
from alphago.games.go.features.plane_choice import PlaneNames
from alphago.games.go.features.planes import input_planes
from alphago.games.go.records.store import Positions
from alphago.networks.backend import keras
from alphago.training.context import WorkContext
from alphago.training.devices import may_use_kernels
from alphago.training.kernel_trunk import KernelTrunk
from alphago.training.learner import NetworkLearner
from alphago.training.objective import Batch, Objective, Run
from alphago.training.settings import Optimisation

_CALIBRATION_POSITIONS = 256
_PART = 256


def typical_planes(positions: Positions) -> Array:
    """A few of these positions, to measure activations on."""
    return input_planes(positions.sample(_CALIBRATION_POSITIONS, np.random.default_rng(0)).boards())


class ClassicLearner(NetworkLearner):
    """Trains a network that reads these planes."""

    def __init__(
        self,
        build: Callable[[], keras.Model],
        planes: PlaneNames,
        objective: Objective,
        settings: Optimisation,
        hardware: Hardware | None = None,
        pieces: int = 1,
    ) -> None:
        hardware = hardware or Hardware()
        self.planes, self._by_kernels = planes, may_use_kernels(hardware)
        if self._by_kernels:
            hardware = hardware.changed({"mixed_precision": False}, "hardware")
        super().__init__(build, objective, settings, hardware, pieces)

    def _run(self) -> Run:
        return KernelTrunk(*trunk_and_head(self._network)) if self._by_kernels else super()._run()

    def network(self, typical: Positions | None = None) -> Network:
        """The weights as they are now. With `typical` positions, ready for int8 too."""
        network = export(self.model, self.planes)
        return network if typical is None else calibrated(network, typical_planes(typical))


def in_parts(make: Callable[[Any], Batch], *examples: Any) -> Batch:
    """The batch that `make` gives for all the examples. It gets a few at a time, so that their
    planes stay in the CPU's cache until they are packed."""
    parts = [make(some[i : i + _PART]) for some in examples for i in range(0, len(some), _PART)]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def curve_samples(
    context: WorkContext, measured: Mapping[str, Positions], count: int
) -> dict[str, Positions]:
    """The positions that a learning curve is measured on. A few games may have none held out."""
    return {name: some.sample(count, context.rng()) for name, some in measured.items() if len(some)}
