"""Writing a model's networks as files that other programs can run."""

import contextlib
import hashlib
from pathlib import Path
from typing import Any

from alphago.core.errors import InputError
from alphago.core.files import file_digest, read_json, write_bytes, write_json
from alphago.core.outputs import claim
from alphago.play.models.model import Model

INDEX = "export.json"  # Describes the files. Its digests tell them from any that a user changed.


def export_model(model: Model, out: Path, komi: float | None, force: bool) -> dict[str, Any]:
    komi = model.komi if komi is None else komi
    networks = model.exportable(komi)
    if not networks:
        raise InputError(f"{model.folder}: this model has no network to export")
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: is a file, but a folder is needed")
    ours: list[str] = []
    claim(out / INDEX, "alphago export", lambda path: bool(read_json(path, "export")), force)
    with contextlib.suppress(InputError, KeyError):
        ours = read_json(out / INDEX, "export")["digests"]
    for name in (f"{part}.{kind}" for part in networks for kind in ("onnx", "keras")):
        claim(out / name, "alphago export", lambda path: file_digest(path) in ours, force)
    files = {f"{part}.onnx": network.as_onnx() for part, network in networks.items()}
    files |= {f"{part}.keras": network.as_keras(model.size) for part, network in networks.items()}
    facts = {
        "size": model.size,
        "komi": komi,
        "files": sorted(files),
        "planes": list(next(iter(networks.values())).planes),
    }
    digests = {*ours, *(hashlib.sha256(content).hexdigest() for content in files.values())}
    write_json(out / INDEX, "export", {**facts, "digests": sorted(digests)})
    for name, content in files.items():
        write_bytes(out / name, content)
    return {"out": str(out), **facts}
