"""Watching a run: `log.jsonl` and TensorBoard's event files, which grow as it trains.

Each stage keeps its own lines, and the run's file is those of its present stages, end to end.
"""

import contextlib
import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from alphago.core.files import VERSIONS, append_bytes, write_bytes
from alphago.core.outputs import beginning_like, claim

STAGE_LOG = "log.checkpoint.jsonl"  # Like a checkpoint, it is no output of its stage.

Row = dict[str, Any]


def read_rows(file: Path) -> list[Row]:
    """A line that a killed process left unfinished is dropped."""
    rows = []
    for line in file.read_bytes().splitlines() if file.exists() else ():
        with contextlib.suppress(ValueError):
            rows.append(json.loads(line))
    return [row for row in rows if isinstance(row, dict) and {"step", "seconds"} <= row.keys()]


def _lines(rows: Sequence[Row]) -> bytes:
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


@dataclass(frozen=True)
class RunLog:
    """The log of a run that has these stages."""

    folder: Path
    stage_folders: Sequence[Path]

    @property
    def file(self) -> Path:
        return self.folder / "log.jsonl"

    def claim(self, force: bool) -> None:
        claim(self.file, "alphago run", beginning_like(r'\{"stage": "[\w-]+", "step": '), force)

    def gather(self) -> None:
        """Make the run's file agree with its stages."""
        rows = [row for folder in self.stage_folders for row in read_rows(folder / STAGE_LOG)]
        if rows or self.file.exists():
            write_bytes(self.file, _lines(rows))

    @contextmanager
    def of_stage(
        self, name: str, folder: Path, done: int
    ) -> Iterator[Callable[[int, float, Mapping[str, float]], None]]:
        """Yields a function of a step, the seconds since now, and figures. Lines from after the
        step `done` are forgotten, since those steps are taken again."""
        from alphago.training.events import EventFile

        kept = [row for row in read_rows(folder / STAGE_LOG) if row["step"] <= done]
        write_bytes(folder / STAGE_LOG, _lines(kept))
        self.gather()
        earlier = kept[-1]["seconds"] if kept else 0
        with contextlib.closing(
            EventFile(self.folder / "tensorboard" / folder.name, done + 1)
        ) as events:

            def write(step: int, seconds: float, figures: Mapping[str, float]) -> None:
                known = {key: float(f"{x:.6g}") for key, x in figures.items() if math.isfinite(x)}
                row = {"stage": name, "step": step, "seconds": round(earlier + seconds, 2), **known}
                for file in (folder / STAGE_LOG, self.file):
                    append_bytes(file, _lines([{**row, "version": VERSIONS["log"]}]))
                events.add(step, {f"{name}/{key}": figure for key, figure in known.items()})

            yield write
