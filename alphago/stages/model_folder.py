"""Putting a model's folder together from the stages' outputs."""

import filecmp
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from alphago.core.files import write_bytes, write_json
from alphago.play.models.model import MANIFEST, PARTS


def write_model(folder: Path, manifest: Mapping[str, Any], parts: Mapping[str, Path]) -> None:
    """Replace the model as a whole, unless it is already the same or has parts that this lacks."""
    if not parts or any((folder / f"{part}.h5").exists() for part in PARTS if part not in parts):
        return
    new, old = (folder.with_name(f".{folder.name}.{age}") for age in ("new", "old"))
    for leftover in (new, old):
        shutil.rmtree(leftover, ignore_errors=True)
    if folder.is_dir():
        shutil.copytree(folder, new)  # Whatever else the user keeps there stays.
    write_json(new / MANIFEST, "model", manifest)
    for part, file in parts.items():
        write_bytes(new / f"{part}.h5", file.read_bytes())
    names = [MANIFEST, *(f"{part}.h5" for part in parts)]
    if len(filecmp.cmpfiles(new, folder, names, shallow=False)[0]) < len(names):
        if folder.exists():
            folder.rename(old)
        new.rename(folder)
    for leftover in (new, old):
        shutil.rmtree(leftover, ignore_errors=True)
