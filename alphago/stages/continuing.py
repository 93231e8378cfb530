"""Raising `steps` goes on from the checkpoint of the shorter run, whether that finished or not."""

import contextlib
from pathlib import Path

from alphago.core.errors import InputError
from alphago.core.files import read_hdf5, read_json, write_bytes, write_json
from alphago.core.progress import say
from alphago.stages.stage import RECEIPT, Stage, lineage

_RECIPE = "recipe.checkpoint.json"  # What an unfinished stage has instead of a receipt.


def _steps_taken(checkpoint: Path, wanted: str) -> int | None:
    """None if it is of another lineage, or if that cannot be told."""
    recipes = filter(Path.exists, (checkpoint.with_name(name) for name in (RECEIPT, _RECIPE)))
    with (
        contextlib.suppress(InputError, StopIteration),
        read_hdf5(checkpoint, "checkpoint") as file,
    ):
        if (
            lineage(read_json(next(recipes), "stage"))
            == wanted
            == file.attrs.get("lineage", wanted)
        ):
            return int(file.attrs["step"])
    return None


def take_over_shorter_run(stage: Stage) -> None:
    """Give a stage that has not begun the furthest checkpoint of the same training, if any."""
    if stage.steps is None:
        return
    write_json(stage.folder / _RECIPE, "stage", stage.recipe)
    name = f"{stage.name}.checkpoint.h5"
    if (stage.folder / name).exists():
        return
    reached = {
        checkpoint.parent: _steps_taken(checkpoint, lineage(stage.recipe)) or 0
        for checkpoint in sorted(stage.folder.parent.glob(f"*/{name}"))
    }
    shorter = [folder for folder, steps in reached.items() if 0 < steps < stage.steps]
    if not shorter:
        return
    source = max(shorter, key=reached.__getitem__)
    say(f"{stage.name}: going on from {source}")
    # The checkpoint comes last, so that an interruption here leaves a stage that has not begun.
    files = [*source.glob("pool/*.h5"), *source.glob("chosen.checkpoint.h5"), source / name]
    for file in files:
        write_bytes(stage.folder / file.relative_to(source), file.read_bytes())
