"""A study's rows, and their files: `<name>.csv`, and `<name>.json` for how they were made."""

import math
import platform
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from alphago.core.files import read_json, spreadsheet_text, write_bytes, write_json
from alphago.core.settings import core_count
from alphago.core.statistics import Estimate, agresti_coull

COLUMNS = ["measure", "series", "x", "value", "low", "high", "n"]
#: Student's t for a 95% interval, by degrees of freedom. The last serves for more.
_T_95 = (math.inf, 12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262)

Row = dict[str, Any]


def row(measure: str, series: str, x: object, estimate: Estimate) -> Row:
    """A measure is a panel of the plot, and a series is a colour in it."""
    return {"measure": measure, "series": series, "x": x, **estimate}


def _spread_of_mean(values: Sequence[float]) -> float:
    t = _T_95[min(len(values), len(_T_95)) - 1]
    return t * statistics.stdev(values) / math.sqrt(len(values))


def over_seeds(estimates: Sequence[Estimate], games: bool = False) -> Estimate:
    """The mean, with the wider of two intervals: that from sampling, and that between seeds.

    Matches (`games`) add up to a larger sample; measures on one test set do not.
    """
    if len(estimates) == 1:
        return estimates[0]
    values, n = [e["value"] for e in estimates], sum(e["n"] for e in estimates)
    mean, between = statistics.fmean(values), _spread_of_mean(values)
    if games:
        pooled = agresti_coull(mean * n, n)
        low, high = min(pooled["low"], mean - between), max(pooled["high"], mean + between)
        return Estimate(value=mean, low=max(low, 0), high=min(high, 1), n=n)
    spread = max(between, *((e["high"] - e["low"]) / 2 for e in estimates))
    return Estimate(value=mean, low=max(mean - spread, 0), high=mean + spread, n=estimates[0]["n"])


def timed(works: Mapping[str, Callable[[], float]], rounds: int = 30) -> dict[str, Estimate]:
    """Milliseconds for each of the things that a work does; it returns how many those were.

    The works take turns, so that a drift in the machine's speed falls on all alike.
    """
    samples: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(rounds + 1):
        for name, work in works.items():
            started = time.perf_counter()
            count = work()
            samples[name].append(1000 * (time.perf_counter() - started) / count)
    estimates = {}
    for name, (_, *warm) in samples.items():
        mean, spread = statistics.fmean(warm), _spread_of_mean(warm)
        estimates[name] = Estimate(
            value=mean, low=max(mean - spread, 0), high=mean + spread, n=rounds
        )
    return estimates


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
    return f"{core_count()} cores, {name[1] if name else platform.machine()}"


def write_results(file: Path, rows: Iterable[Row], method: dict[str, Any]) -> None:
    table = pd.DataFrame(list(rows), columns=COLUMNS)
    for column in COLUMNS[:3]:
        table[column] = table[column].map(spreadsheet_text)
    facts = {**method, "commit": _commit(), "hardware": _hardware()}
    write_json(
        file.with_suffix(".json"), "study", facts
    )  # First, since it marks the table as a study's.
    write_bytes(file, table.to_csv(index=False, float_format="%.6g").encode())


def read_results(file: Path) -> pd.DataFrame:
    return pd.read_csv(file, dtype=dict.fromkeys(COLUMNS[:3], str), keep_default_na=False)


def belongs_to_a_study(path: Path) -> bool:
    return bool(read_json(path.with_suffix(".json"), "study"))
