"""Runs side by side: the settings in which they differ, and what they achieved."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from alphago.core.errors import InputError
from alphago.core.files import file_digest, read_json
from alphago.stages.stage import RECEIPT

Receipt = dict[str, Any]


def _flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _receipts(run: Path) -> list[Receipt]:
    """Those of the stages that made the run's present model and metrics, the latest last.

    The folder may also hold stages from earlier settings.
    """
    shown = [*run.glob("model/*.h5"), *run.glob("metrics.json")]
    digests, found = {file_digest(file) for file in shown}, {}
    for file in sorted(run.glob(f"stages/*/{RECEIPT}"), key=lambda file: file.stat().st_mtime_ns):
        with contextlib.suppress(InputError, KeyError):
            receipt = read_json(file, "stage")
            if digests & {*receipt["outputs"].values()}:
                found[receipt["stage"]] = receipt
    if not found:
        cause = "is not a run that has trained anything" if run.exists() else "no such folder"
        raise InputError(f"{run}: {cause}")
    return sorted(found.values(), key=lambda receipt: receipt["stage"] == "evaluate")


def _figures(receipts: Sequence[Receipt]) -> dict[str, dict[str, Any]]:
    """The evaluation's and those at the end of each learning curve, with any intervals."""
    figures: dict[str, dict[str, Any]] = {}
    for receipt in receipts:
        stage, results = receipt["stage"], receipt["results"]
        figures |= results.get("intervals", {})
        last = results.get("curve", [{}])[-1] if stage != "evaluate" else {}
        for name in (name for name in last if f"{name}_low" in last):
            bounds = {"low": last[f"{name}_low"], "high": last[f"{name}_high"]}
            figures[f"{stage}.{name}"] = {"value": last[name], **bounds}
        figures[f"{stage}.seconds"] = {"value": receipt["seconds"]}
    return figures


def compare_runs(runs: Sequence[Path]) -> dict[str, Any]:
    """Each setting and metric has a list, with an entry for each run, which may be None."""
    if len(runs) < 2:
        raise InputError("compare: needs at least two runs")
    receipts = [_receipts(run) for run in runs]
    settings = [dict(_flattened(some[-1]["pipeline"])) for some in receipts]
    figures = [_figures(some) for some in receipts]
    rows = {key: [some.get(key) for some in settings] for some in settings for key in some}
    names = sorted({name: None for some in figures for name in some}, key=lambda name: "." in name)
    estimates = {name: [some.get(name) for some in figures] for name in names}
    return {
        "runs": [str(run) for run in runs],
        "settings": {key: row for key, row in rows.items() if any(x != row[0] for x in row)},
        "metrics": {name: [e and e["value"] for e in row] for name, row in estimates.items()},
        "intervals": {
            name: [e if e and "low" in e else None for e in row]
            for name, row in estimates.items()
            if any(e and "low" in e for e in row)
        },
    }
