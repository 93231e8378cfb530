"""A study's rows, and their files: `<name>.csv`, and `<name>.json` for how they were made."""

import platform
import re
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from alphago.core.files import read_json, spreadsheet_text, write_bytes, write_json
from alphago.core.outputs import beginning_like, claim
from alphago.core.settings import core_count
from alphago.core.statistics import Estimate
from experiments.harness.intervals import over_seeds

COLUMNS = ["measure", "series", "x", "value", "low", "high", "n"]
#: The further tables that a study may have, as `<name>.<table>.csv`, and their columns.
DETAILS = {"seeds": [*COLUMNS, "seed"], "differences": COLUMNS, "curves": COLUMNS}

Row = dict[str, Any]


def row(measure: str, series: str, x: object, estimate: Estimate, table: str = "") -> Row:
    """A measure is a panel of the plot, and a series is a colour in it."""
    return {"measure": measure, "series": series, "x": x, **estimate, "table": table}


def seeded_rows(
    measure: str, series: str, x: object, seeds: Sequence[int], estimates: Sequence[Estimate]
) -> Iterator[Row]:
    """The row of the mean over the seeds, and one for each seed."""
    yield row(measure, series, x, over_seeds(estimates, games="win rate" in measure.lower()))
    for seed, estimate in zip(seeds, estimates, strict=True):
        yield {**row(measure, series, x, estimate, "seeds"), "seed": seed}


def detail_file(file: Path, table: str) -> Path:
    return file.with_suffix(f".{table}.csv")


def _commit() -> str:
    """With "-dirty" if anything but results has been changed."""

    def git(*arguments: str) -> str:
        root = Path(__file__).parents[2]
        done = subprocess.run(["git", *arguments], cwd=root, capture_output=True, text=True)
        return done.stdout.strip()

    try:
        changed = git("status", "--porcelain", "--", ".", ":!experiments/results", ":!docs")
        return (git("rev-parse", "--short", "HEAD") or "unknown") + "-dirty" * bool(changed)
    except OSError:
        return "unknown"


def _hardware() -> str:
    about = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", about.read_text()) if about.exists() else None
    cores = "1 core" if core_count() == 1 else f"{core_count()} cores"
    return f"{cores}, {name[1] if name else platform.machine()}"


def claim_results(file: Path, command: str, force: bool) -> None:
    """Refuse to go on if any file that the study may write is somebody else's."""
    for suffix in (".csv", ".json", ".svg"):
        claim(file.with_suffix(suffix), command, belongs_to_a_study, force)
    for table in DETAILS:
        claim(detail_file(file, table), command, beginning_like(",".join(COLUMNS)), force)


def _write_table(file: Path, rows: list[Row], columns: list[str]) -> None:
    table = pd.DataFrame(rows, columns=columns)
    for column in COLUMNS[:3]:
        table[column] = table[column].map(spreadsheet_text)
    write_bytes(file, table.to_csv(index=False, float_format="%.6g").encode())


def write_results(file: Path, rows: Sequence[Row], method: dict[str, Any]) -> None:
    facts = {**method, "commit": _commit(), "hardware": _hardware()}
    write_json(file.with_suffix(".json"), "study", facts)  # It marks the table as a study's.
    _write_table(file, [r for r in rows if not r["table"]], COLUMNS)
    for table, columns in DETAILS.items():
        if own := [r for r in rows if r["table"] == table]:
            _write_table(detail_file(file, table), own, columns)
        else:
            detail_file(file, table).unlink(missing_ok=True)


def read_results(file: Path, *details: str) -> pd.DataFrame:
    """The main table, followed by those of these `details` that the study has."""
    files = [file, *filter(Path.exists, (detail_file(file, table) for table in details))]
    texts = dict.fromkeys(COLUMNS[:3], str)
    tables = [pd.read_csv(each, dtype=texts, keep_default_na=False) for each in files]
    return pd.concat(tables, ignore_index=True)


def belongs_to_a_study(path: Path) -> bool:
    return bool(read_json(path.with_suffix(".json"), "study"))
