"""What a piece of long work is given: its folder, its seed and its machines."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from alphago.compute.executor import Executor
from alphago.compute.hardware import Hardware, executor_for


@dataclass(frozen=True)
class WorkContext:
    """Where and how a piece of long work runs."""

    name: str
    folder: Path
    seed: int
    threads: int
    checkpoint_seconds: float = 60
    hardware: Hardware = field(default_factory=Hardware)

    def executor(self) -> Executor:
        return executor_for(self.hardware.cluster, self.threads, self.hardware.gpu)

    def rng(self, *unit: int) -> np.random.Generator:
        """Each unit of work has its own randomness, so resuming changes nothing."""
        return np.random.default_rng([self.seed, len(unit), *unit])
