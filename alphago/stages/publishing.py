"""Copying a run's results to the top of its folder: `model/`, `metrics.json` and `report.html`.

`stages/published.json` notes the digests of what was put there, so that a file which the user has
changed, or which was never ours, is not replaced.
"""

import contextlib
import hashlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from alphago.core.errors import InputError
from alphago.core.files import file_digest, read_json, write_bytes, write_json
from alphago.core.outputs import claim
from alphago.core.progress import say
from alphago.play.models.model import MANIFEST, PARTS
from alphago.stages.model_folder import manifest_bytes, restore_model, would_lose_parts, write_model
from alphago.stages.pipeline import Pipeline
from alphago.stages.stage import RECEIPT, Stage

_PAGES = {"metrics.json": "evaluate", "report.html": "report"}  # With the stage that makes each.
_MANIFEST = f"model/{MANIFEST}"


def _ledger(pipeline: Pipeline[Any]) -> Path:
    return pipeline.folder / "stages" / "published.json"


def _origins(pipeline: Pipeline[Any]) -> dict[str, tuple[Stage, str]]:
    """The stage and file that each result is a copy of."""
    parts = {f"model/{part}.h5": origin for part, origin in pipeline.parts.items()}
    return parts | {name: (pipeline.stages[stage], name) for name, stage in _PAGES.items()}


def _our_digests(pipeline: Pipeline[Any]) -> dict[str, list[str]]:
    """For each result. A run that has no ledger is judged by its stages' receipts."""
    with contextlib.suppress(InputError):
        return dict(read_json(_ledger(pipeline), "published")["digests"])
    digests: dict[str, list[str]] = {}
    for name, (stage, file) in _origins(pipeline).items():
        for receipt in pipeline.folder.glob(f"stages/{stage.name.partition('-')[0]}-*/{RECEIPT}"):
            with contextlib.suppress(InputError, KeyError):
                digests.setdefault(name, []).append(read_json(receipt, "stage")["outputs"][file])
    if any(digests.values()) and (pipeline.folder / _MANIFEST).is_file():
        digests[_MANIFEST] = [file_digest(pipeline.folder / _MANIFEST)]
    return digests


def claim_results(pipeline: Pipeline[Any], wanted: Sequence[Stage], force: bool) -> None:
    """Refuse a run that would replace a file which it did not write."""
    model = pipeline.folder / "model"
    restore_model(model)
    if model.exists() and not model.is_dir():
        raise InputError(f"{model}: is a file, but a folder is needed")
    if would_lose_parts(model, pipeline.parts):
        raise InputError(f"{pipeline.folder}: holds the other kind of model; give another --out")
    names = [
        name
        for name, (stage, _) in _origins(pipeline).items()
        if stage in wanted or (stage.folder / RECEIPT).exists()
    ]
    if any(name.startswith("model/") for name in names):
        names.append(_MANIFEST)
    ours = _our_digests(pipeline)
    for name in names:
        claim(
            pipeline.folder / name, "alphago run", partial(_has_digest, ours.get(name, [])), force
        )


def _has_digest(digests: list[str], path: Path) -> bool:
    return file_digest(path) in digests


def publish(pipeline: Pipeline[Any]) -> None:
    """Copy whatever is finished."""
    folder, parts, manifest = pipeline.folder, pipeline.finished_parts(), pipeline.manifest()
    files = {
        name: stage.folder / file
        for name, (stage, file) in _origins(pipeline).items()
        if stage.is_done()
    }
    digests = {name: file_digest(file) for name, file in files.items()}
    new = {name: [digest] for name, digest in digests.items()}
    if would_lose_parts(folder / "model", parts) or not parts:
        new = {name: new[name] for name in new if name in _PAGES}
        for part, file in parts.items():
            held = folder / "model" / f"{part}.h5"
            if not held.exists() or file_digest(held) != digests[f"model/{part}.h5"]:
                say(
                    f"{held.parent} is still the earlier model, which has more parts; "
                    f"the new {PARTS[part]} is {file}"
                )
    else:
        new[_MANIFEST] = [hashlib.sha256(manifest_bytes(manifest)).hexdigest()]
    if not new:
        return
    old = _our_digests(pipeline)
    # Until the copying is over, a file may be the old one or the new.
    either = {name: sorted({*old.get(name, []), *new[name]}) for name in new}
    write_json(_ledger(pipeline), "published", {"digests": old | either})
    write_model(folder / "model", manifest, parts)
    for name in _PAGES.keys() & files.keys():
        write_bytes(folder / name, files[name].read_bytes())
    write_json(_ledger(pipeline), "published", {"digests": old | new})
