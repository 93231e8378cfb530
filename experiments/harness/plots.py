"""One kind of plot for every study: a panel for each measure, with 95% intervals."""

import io
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from alphago.core.files import write_bytes

_COLUMNS = 3


def is_fraction(measure: str) -> bool:
    return "accuracy" in measure.lower() or "win rate" in measure.lower()


def _errors(rows: pd.DataFrame) -> np.ndarray:
    return np.maximum([rows["value"] - rows["low"], rows["high"] - rows["value"]], 0)


def _logarithmic(axes: Axes) -> None:
    """With plain numbers: the usual labels are TeX, which these plots leave as text."""
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())


def _curves(axes: Axes, table: pd.DataFrame, across: str) -> None:
    for series, rows in table.groupby("series", sort=False):
        rows = rows.iloc[np.argsort(rows["x"].astype(float).to_numpy())]
        places = rows["x"].astype(float)
        axes.errorbar(places, rows["value"], _errors(rows), fmt="o-", ms=4, label=series)
    places = np.unique(table["x"].astype(float))
    if len(places) > 2 and places[0] > 0 and (places[1:] >= 1.9 * places[:-1]).all():
        _logarithmic(axes)
    if len(places) <= 8 and (places == places.round()).all():
        axes.set_xticks(places)
    axes.set_xlabel(across)


def _dots(axes: Axes, table: pd.DataFrame, fractions: bool) -> None:
    labels, groups = list(table["x"].unique()), list(table.groupby("series", sort=False))
    for number, (series, rows) in enumerate(groups):
        shift = 0.6 * (number - (len(groups) - 1) / 2) / len(groups)
        places = [labels.index(label) + shift for label in rows["x"]]
        axes.errorbar(rows["value"], places, xerr=_errors(rows), fmt="o", ms=4, label=series)
    axes.set_yticks(range(len(labels)), labels)
    axes.locator_params("x", nbins=5)
    if not fractions and table["value"].max() > 100 * table["low"].min() > 0:
        _logarithmic(axes)
    axes.set_ylim(len(labels) - 0.5, -0.5)


def plot(table: pd.DataFrame, title: str, file: Path) -> None:
    """A measure named "Elo by threads" has numbers for x, and is drawn as curves."""
    panels = list(table.groupby("measure", sort=False))
    columns = min(len(panels), _COLUMNS if len(panels) != 4 else 2)
    down = -(-len(panels) // columns)
    height = max(3.2, 0.24 * max(rows["x"].nunique() for _, rows in panels))
    with rc_context({"text.parse_math": False, "svg.hashsalt": "alphago", "svg.fonttype": "none"}):
        figure = Figure(figsize=(max(4.6 * columns, 6), height * down + 0.5), layout="constrained")
        figure.suptitle(textwrap.fill(title, max(50 * columns, 65)))
        for number, (measure, rows) in enumerate(panels, 1):
            axes = figure.add_subplot(down, columns, number)
            name, by, across = str(measure).partition(" by ")
            if by:
                _curves(axes, rows, across)
            else:
                _dots(axes, rows, is_fraction(name))
            if is_fraction(name):
                (axes.yaxis if by else axes.xaxis).set_major_formatter(lambda x, _: f"{100 * x:g}%")
            if "win rate" in name.lower():
                (axes.axhline if by else axes.axvline)(0.5, color="#888", lw=1, zorder=0)
            if rows["series"].nunique() > 1:
                axes.legend(fontsize=8)
            axes.set_title(textwrap.fill(name, 45), fontsize=10)
            axes.spines[["top", "right"]].set_visible(False)
            axes.grid(alpha=0.25)
        image = io.BytesIO()
        figure.savefig(image, format="svg", metadata={"Date": None})
    write_bytes(file, image.getvalue())
