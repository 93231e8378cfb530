"""What a piece of long work is given: its folder, its seed and its machines."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from alphago.compute.executor import Executor
from alphago.compute.hardware import Hardware, executor_for
from alphago.core.errors import DamagedFile
from alphago.training.log import RunLog


@dataclass(frozen=True)
class WorkContext:
    """Where and how a piece of long work runs."""

    name: str
    folder: Path
    seed: int
    threads: int
    checkpoint_seconds: float = 60
    hardware: Hardware = field(default_factory=Hardware)
    lineage: str = ""  # Stands for its settings and inputs, in the files that it resumes from.
    log: RunLog | None = None
    in_python: bool = False  # Its units hold Python's lock, and so need a process each.

    @property
    def checkpoint(self) -> Path:
        return self.folder / f"{self.name}.checkpoint.h5"

    def check_lineage(self, path: Path, attributes: Mapping[str, Any]) -> None:
        """Refuse a stored file that says it belongs to other work."""
        if attributes.get("lineage", self.lineage) != self.lineage:
            raise DamagedFile(path, "comes from a run with other settings")

    def executor(self) -> Executor:
        hardware = self.hardware
        return executor_for(hardware.cluster, self.threads, hardware.gpu, in_python=self.in_python)

    def rng(self, *unit: int) -> np.random.Generator:
        """Each unit of work has its own randomness, so resuming changes nothing."""
        return np.random.default_rng([self.seed, len(unit), *unit])
