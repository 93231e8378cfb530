"""`report.html` for 2048."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from alphago.core.files import write_bytes
from alphago.stages.charts import TEMPLATES, chart, embedded
from alphago.stages.settings import TileSettings
from alphago.training.loop import Curve
from alphago.views.pages import render

_FIGURES = {
    "evaluator_win_rate": ("The evaluator alone wins", "games", "about 65%"),
    "mse": ("Value network's MSE, on held-out games", "positions", "about 0.02"),
    "mse_constant": ("A constant's MSE", "positions", "not given"),
    "win_rate": ("The search wins", "games", "over 85%, at 6 simulations"),
}


def _band(axes: Axes, curve: Curve, key: str, label: str) -> None:
    steps, middle, low, high = (
        [at[name] for at in curve] for name in ("step", key, f"{key}_low", f"{key}_high")
    )
    axes.plot(steps, middle, ".-", label=label)
    axes.fill_between(steps, low, high, alpha=0.2)


def write_tile_report(
    path: Path, name: str, run: TileSettings, receipts: Mapping[str, Any]
) -> None:
    results = {stage: receipt["results"] for stage, receipt in receipts.items()}
    charts = [errors := chart("Value network, on held-out games", "steps", "MSE")]
    _band(errors, results["value"]["curve"], "mse", "the network")
    errors.axhline(results["value"]["mse_constant"], c="grey", ls="--", label="a constant")
    if "own-games" in results:
        charts.append(wins := chart("Its own games, without a search", "rounds", "won"))
        _band(wins, results["own-games"]["curve"], "win_rate", "the network")
        wins.yaxis.set_major_formatter(PercentFormatter(1))
    page = render(
        TEMPLATES / "2048.html",
        name=name,
        pipeline=run.as_dict(),
        receipts=receipts,
        figures=_FIGURES,
        estimates=results["evaluate"]["intervals"],
        plots=[embedded(axes) for axes in charts],
    )
    write_bytes(path, page)
