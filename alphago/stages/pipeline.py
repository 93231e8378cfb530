"""What every kind of pipeline is: stages in order, which between them make a model."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Generic, TypeVar

from alphago.stages.settings import RunSettings
from alphago.stages.stage import Stage, chosen

Results = dict[str, Any]
OwnSettings = TypeVar("OwnSettings", bound=RunSettings)


class Pipeline(ABC, Generic[OwnSettings]):
    """A subclass fills `stages` and `parts`. Its last stages are "evaluate" and "report"."""

    settings_kind: type[OwnSettings]

    def __init__(self, name: str, settings: OwnSettings, folder: Path) -> None:
        self.name, self.settings, self.folder = name, settings, folder
        self.stages: dict[str, Stage] = {}
        #: The stage and file of each part of the model.
        self.parts: dict[str, tuple[Stage, str]] = {}

    @abstractmethod
    def measure_rates(self) -> Any:
        """Time a little of each kind of work, for the stages to reckon their costs from."""

    @abstractmethod
    def lengths(self, factor: float) -> dict[str, Any]:
        """Changes to the settings that make the run about so many times as long."""

    def finished_parts(self) -> dict[str, Path]:
        return {
            part: stage.folder / file
            for part, (stage, file) in self.parts.items()
            if stage.is_done()
        }

    def warnings(self) -> list[str]:
        """About finished stages whose training came to nothing, by their own measurements."""
        facts = [stage.facts() for stage in self.stages.values() if stage.is_done()]
        return [found["warning"] for found in facts if "warning" in found]

    def manifest(self) -> dict[str, Any]:
        """Of the model that the finished parts make."""
        stores = [s for name, s in self.stages.items() if name.startswith("ingest") and s.is_done()]
        return {
            **self.settings.what_it_plays(),
            "search": chosen(self.settings.search),
            "parts": {part: self.parts[part][0].facts() for part in self.finished_parts()},
            "data": {stage.name: stage.facts() for stage in stores},
        }


def scaled(count: int, factor: float, unit: int = 1) -> int:
    """To the nearest multiple of `unit`, and at least one."""
    return max(round(count * factor / unit), 1) * unit
