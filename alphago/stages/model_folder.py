"""Putting a model's folder together from the stages' outputs."""

import shutil
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from alphago.core.files import json_bytes, write_bytes
from alphago.play.models.model import MANIFEST, PARTS


def _beside(folder: Path, age: str) -> Path:
    return folder.with_name(f".{folder.name}.alphago-{age}")


def restore_model(folder: Path) -> None:
    """Undo a replacement that was interrupted between its two renamings."""
    if _beside(folder, "old").is_dir() and not folder.exists():
        _beside(folder, "old").rename(folder)


def would_lose_parts(folder: Path, parts: Collection[str]) -> bool:
    """Does the folder hold a part that is not among these?"""
    return any((folder / f"{part}.h5").exists() for part in PARTS if part not in parts)


def manifest_bytes(manifest: Mapping[str, Any]) -> bytes:
    return json_bytes("game model" if "game" in manifest else "model", manifest)


def write_model(folder: Path, manifest: Mapping[str, Any], parts: Mapping[str, Path]) -> None:
    """Replace the model as a whole, unless it is already the same or has parts that this lacks."""
    restore_model(folder)
    if not parts or would_lose_parts(folder, parts):
        return
    files = {f"{part}.h5": file.read_bytes() for part, file in parts.items()}
    files[MANIFEST] = manifest_bytes(manifest)
    new, old = _beside(folder, "new"), _beside(folder, "old")
    for leftover in (new, old):
        shutil.rmtree(leftover, ignore_errors=True)
    if all(
        (folder / name).is_file() and (folder / name).read_bytes() == files[name] for name in files
    ):
        return
    try:
        if folder.is_dir():
            shutil.copytree(folder, new, symlinks=True)  # Whatever else the user keeps there stays.
        for name, content in files.items():
            write_bytes(new / name, content)
        if folder.exists():
            folder.rename(old)
        new.rename(folder)
    finally:
        restore_model(folder)
        for leftover in (new, old):
            shutil.rmtree(leftover, ignore_errors=True)
