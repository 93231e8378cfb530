"""Raising `steps` goes on from the checkpoint of the shorter run, whether that finished or not."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from alphago.core.files import read_hdf5, read_json, write_bytes, write_json
from alphago.core.progress import say
from alphago.stages.stage import RECEIPT, Stage

_RECIPE = "recipe.checkpoint.json"  # What an unfinished stage has instead of a receipt.
_LENGTHS = ("steps", "curve_points")


def _lineage(recipe: Mapping[str, Any]) -> str:
    """All that decides a stage's training, except how long it is."""
    settings = {key: value for key, value in recipe["settings"].items() if key not in _LENGTHS}
    return json.dumps([settings, recipe["seed"], recipe["inputs"]], sort_keys=True)


def _lineage_in(folder: Path) -> str | None:
    files = [file for file in (folder / RECEIPT, folder / _RECIPE) if file.exists()]
    return _lineage(read_json(files[0], "stage")) if files else None


def _steps_taken(checkpoint: Path) -> int:
    with read_hdf5(checkpoint, "checkpoint") as file:
        return int(file.attrs["step"])


def take_over_shorter_run(stage: Stage) -> None:
    """Give a stage that has not begun the furthest checkpoint of the same training, if any."""
    if stage.steps is None:
        return
    inputs = [need.folder.name for need in stage.needs]
    recipe = {"settings": stage.settings, "seed": stage.seed, "inputs": inputs}
    write_json(stage.folder / _RECIPE, "stage", recipe)
    name = f"{stage.name}.checkpoint.h5"
    if (stage.folder / name).exists():
        return
    reached = {
        checkpoint.parent: _steps_taken(checkpoint)
        for checkpoint in sorted(stage.folder.parent.glob(f"*/{name}"))
        if _lineage_in(checkpoint.parent) == _lineage(recipe)
    }
    shorter = [folder for folder, steps in reached.items() if steps < stage.steps]
    if not shorter:
        return
    source = max(shorter, key=reached.__getitem__)
    say(f"{stage.name}: going on from {source}")
    if (source / "pool").is_dir():
        shutil.copytree(source / "pool", stage.folder / "pool", dirs_exist_ok=True)
    # The checkpoint comes last, so that an interruption here leaves a stage that has not begun.
    for file in filter(Path.exists, (source / "chosen.checkpoint.h5", source / name)):
        write_bytes(stage.folder / file.name, file.read_bytes())
