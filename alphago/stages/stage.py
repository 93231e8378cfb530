"""Stages and their folders. A folder is named after all that decides what goes into it."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from alphago import __version__
from alphago.core.errors import DamagedFile
from alphago.core.files import file_digest, read_json, write_json
from alphago.core.settings import Settings, core_count
from alphago.stages.settings import RunSettings
from alphago.stages.stopwatch import stopwatch
from alphago.training.context import WorkContext
from alphago.training.log import RunLog

RECEIPT = "stage.json"
_LENGTHS = ("steps", "curve_points")


def chosen(settings: Settings, *leaving_out: str) -> dict[str, Any]:
    """Only what differs from the defaults, so that a setting added later renames no folder."""
    return settings.model_dump(
        mode="json", by_alias=True, exclude_defaults=True, exclude={*leaving_out}
    )


def lineage(recipe: Mapping[str, Any]) -> str:
    """A digest of all that decides a stage's training, except how long it is."""
    settings = {key: value for key, value in recipe["settings"].items() if key not in _LENGTHS}
    cause = json.dumps([settings, recipe["seed"], recipe["inputs"]], sort_keys=True)
    return hashlib.sha256(cause.encode()).hexdigest()[:16]


class Cost(NamedTuple):
    """What a stage is expected to take."""

    seconds: float = 0
    disk_bytes: float = 0
    memory_bytes: float = 0  # Beyond the process's own.


#: From a pipeline's settings and the rates that it measured. `--minutes` tries many settings.
CostOf = Callable[[Any, Any], Cost]


@dataclass(frozen=True, eq=False)
class Stage:
    """One step of a pipeline. It is done once its folder has a receipt."""

    name: str
    run_folder: Path
    settings: Mapping[str, Any]
    #: Writes into the context's folder, and returns its results.
    work: Callable[[WorkContext], dict[str, Any]]
    needs: list["Stage"] = field(default_factory=list)
    seed: int = 0
    steps: int | None = None  # Of training that can go on from a shorter run's checkpoint.
    cost: CostOf = field(default=lambda settings, rates: Cost())

    @cached_property
    def folder(self) -> Path:
        cause = [self.settings, self.seed, self.recipe["inputs"]]
        digest = hashlib.sha256(json.dumps(cause, sort_keys=True).encode()).hexdigest()
        return self.run_folder / "stages" / f"{self.name}-{digest[:10]}"

    @property
    def recipe(self) -> dict[str, Any]:
        """All that decides what it makes."""
        inputs = [need.folder.name for need in self.needs]
        return {"settings": self.settings, "seed": self.seed, "inputs": inputs}

    def receipt(self) -> dict[str, Any]:
        return read_json(self.folder / RECEIPT, "stage")

    def facts(self) -> dict[str, Any]:
        """The results that a model's manifest repeats."""
        return {key: value for key, value in self.receipt()["results"].items() if key != "curve"}

    def is_done(self) -> bool:
        """False if an output is missing. Raises InputError if one has been damaged."""
        if not (self.folder / RECEIPT).exists():
            return False
        for name, digest in self.receipt()["outputs"].items():
            file = self.folder / name
            if not file.exists():
                return False
            if file_digest(file) != digest:
                raise DamagedFile(file, "damaged since it was written")
        return True

    def run(self, run: RunSettings, log: RunLog | None = None) -> None:
        """Do the work, or the rest of it, and write the receipt."""
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / RECEIPT).unlink(missing_ok=True)
        how = (run.threads or core_count(), run.checkpoint_seconds, run.hardware)
        with stopwatch(self.folder / "stopwatch.json") as seconds:
            results = self.work(
                WorkContext(self.name, self.folder, self.seed, *how, lineage(self.recipe), log)
            )
        outputs = [
            f
            for f in sorted(self.folder.iterdir())
            if f.is_file() and ".checkpoint" not in f.name and not f.name.startswith(".")
        ]
        receipt = {
            "stage": self.name,
            "alphago": __version__,
            "seed": self.seed,
            "settings": self.settings,
            "pipeline": run.as_dict(),
            "inputs": self.recipe["inputs"],
            "outputs": {file.name: file_digest(file) for file in outputs},
            "seconds": round(seconds(), 1),
            "results": results,
        }
        write_json(self.folder / RECEIPT, "stage", receipt)
