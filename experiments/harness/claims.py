"""The paper's claims, our verdicts on them, and the page that is generated from the results."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd

from alphago.core.files import read_json
from experiments.harness.plots import is_fraction
from experiments.harness.results import read_results

#: A row: its measure, its series, and its x or else its place in that series.
Where = tuple[str, str, str | int]


@dataclass(frozen=True)
class Claim:
    """That one figure is above another, or above a number."""

    text: str
    higher: Where
    lower: Where | float
    effect: float  # The least difference that would be in the paper's spirit.
    opponent: str | None = None  # An outside program, without which it is not tested.

    def figures(self, table: pd.DataFrame) -> list[pd.Series]:
        places = [place for place in (self.higher, self.lower) if isinstance(place, tuple)]
        found = []
        for measure, series, x in places:
            rows = table[(table["measure"] == measure) & (table["series"] == series)]
            found.append(rows.iloc[x] if isinstance(x, int) else rows[rows["x"] == x].iloc[0])
        return found

    def verdict(self, table: pd.DataFrame) -> str:
        higher, *rest = self.figures(table)
        lower: Any = rest[0] if rest else dict.fromkeys(("value", "low", "high"), self.lower)
        gap = higher["value"] - lower["value"]
        if gap > math.hypot(higher["value"] - higher["low"], lower["high"] - lower["value"]):
            return "replicated"
        most = gap + math.hypot(higher["high"] - higher["value"], lower["value"] - lower["low"])
        return "not replicated" if most < self.effect else "too few games to tell"


def _figure(row: pd.Series) -> str:
    measure = row["measure"].partition(" by ")[0]
    form = "{:.1%}" if is_fraction(measure) else "{:.0f}" if "Elo" in measure else "{:.3g}"
    value, low, high = (form.format(row[key]) for key in ("value", "low", "high"))
    anchored = "Elo" in measure and row["low"] == row["high"]
    return f"{value} (fixed)" if anchored else f"{value} ({low} to {high})"


def markdown_table(table: pd.DataFrame) -> str:
    lines = ["| Measure | Series | At | Result (95% interval) | n |", "|---|---|---|---|---|"]
    for _, row in table.iterrows():
        cells = [row["measure"], row["series"], row["x"], _figure(row), f"{row['n']:,}"]
        lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    return "\n".join(lines)


def question(study: ModuleType) -> str:
    return (study.__doc__ or "").partition("\n")[0]


TITLE = "# The paper's claims and our results"


def page(studies: Mapping[str, ModuleType], results: Path, link: str, preface: str) -> str:
    """For the studies that have results. `link` leads from the page to their folder."""
    parts = [
        TITLE,
        "`make figures` writes this page from the CSV files. Brackets hold 95% intervals. "
        "*Replicated* means that the effect has the paper's direction, whatever its size.",
        preface,
    ]
    for name, study in studies.items():
        if not (results / f"{name}.csv").exists():
            continue
        table, method = read_results(results / f"{name}.csv"), results / f"{name}.json"
        made = read_json(method, "study")
        claims = [
            f"| {claim.text} | {' against '.join(map(_figure, claim.figures(table)))} "
            f"| *{claim.verdict(table)}* |"
            for claim in study.CLAIMS
            if claim.opponent in (None, *made["opponents"])
        ]
        parts += [
            f"## {name}",
            " ".join((study.__doc__ or "").split()),
            "\n".join(["| The paper | Ours | Verdict |", "|---|---|---|", *claims] * bool(claims)),
            f"![{name}]({link}/{name}.svg)",
            f"<details><summary>All figures</summary>\n\n{markdown_table(table)}\n\n</details>",
            f"`{made['command']}` at commit {made['commit']}, on {made['hardware']}; "
            f"{made['size']}x{made['size']}, seeds {', '.join(map(str, made['seeds'])) or 'none'}.",
        ]
    return "\n\n".join(filter(None, parts)) + "\n"
