"""Raising `steps` goes on from the checkpoint of the shorter run, whether that finished or not."""

import contextlib
from pathlib import Path

from alphago.core.errors import InputError
from alphago.core.files import read_hdf5, read_json, write_bytes, write_json
from alphago.core.progress import say
from alphago.stages.stage import RECEIPT, Stage, lineage
from alphago.training.log import STAGE_LOG

_RECIPE = "recipe.checkpoint.json"  # What an unfinished stage has instead of a receipt.


def _steps_taken(checkpoint: Path, wanted: str) -> int:
    """Zero if it is not of the `wanted` lineage, or if that cannot be told."""
    receipt = checkpoint.with_name(RECEIPT)
    with contextlib.suppress(InputError):
        recipe = read_json(receipt if receipt.exists() else checkpoint.with_name(_RECIPE), "stage")
        if lineage(recipe) != wanted:
            return 0
        with read_hdf5(checkpoint, "checkpoint") as file:
            if file.attrs.get("lineage", wanted) == wanted:
                return int(file.attrs["step"])
    return 0


def take_over_shorter_run(stage: Stage) -> None:
    """Give a stage that has not begun the furthest checkpoint of the same training, if any."""
    if stage.steps is None:
        return
    write_json(stage.folder / _RECIPE, "stage", stage.recipe)
    name = f"{stage.name}.checkpoint.h5"
    if (stage.folder / name).exists():
        return
    reached = {
        checkpoint.parent: _steps_taken(checkpoint, lineage(stage.recipe))
        for checkpoint in sorted(stage.folder.parent.glob(f"*/{name}"))
    }
    shorter = [folder for folder, steps in reached.items() if 0 < steps < stage.steps]
    if not shorter:
        return
    source = max(shorter, key=reached.__getitem__)
    say(f"{stage.name}: going on from {source}")
    # The checkpoint comes last, so that an interruption here leaves a stage that has not begun.
    beside = ("pool/*.h5", "chosen.checkpoint.h5", STAGE_LOG)
    files = [*(file for pattern in beside for file in source.glob(pattern)), source / name]
    for file in files:
        write_bytes(stage.folder / file.relative_to(source), file.read_bytes())
