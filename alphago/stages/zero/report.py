"""`report.html` for AlphaGo Zero and AlphaZero."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from matplotlib.ticker import PercentFormatter

from alphago.core.files import write_bytes
from alphago.stages.charts import TEMPLATES, chart, embedded
from alphago.stages.settings import SelfPlayRunSettings
from alphago.views.pages import render


def write_zero_report(
    path: Path, name: str, run: SelfPlayRunSettings, receipts: Mapping[str, Any]
) -> None:
    training, test = (receipts[stage]["results"] for stage in ("self-play", "evaluate"))
    is_new = getattr(run.network, "start_from", "random") == "random"
    origin, curve = "random weights" if is_new else "starting weights", training["curve"]
    figures = {
        "elo": (f"Elo over the {origin}", "games", "not comparable"),
        "random_win_rate": ("Search against a random player", "games", "not given"),
    }
    minutes = [at["seconds"] / 60 for at in curve]
    when = {0: 0} | {at["step"]: at["seconds"] / 60 for at in curve}
    rated = [when[at["iteration"]] for at in test["curve"]]
    strength = chart("Strength", "minutes of training", "Elo, with 95% intervals")
    elo, low, high = ([at[key] for at in test["curve"]] for key in ("value", "low", "high"))
    strength.plot(rated, elo, ".-", label="the player")
    strength.axhline(0, color="grey", linestyle="--", label=origin)
    verdict = "stronger than" if low[-1] > 0 else "not measurably stronger than"
    reading = f"It ends at {elo[-1]:,.0f} Elo, which is {verdict} its {origin}."
    strength.fill_between(rated, low, high, alpha=0.2)
    length = chart("Self-play games", "minutes of training", "moves")
    length.plot(minutes, [at["moves"] for at in curve], ".-")
    resigning = chart("Resignation", "minutes of training", "share")
    for key, label in (
        ("resigned", "games resigned"),
        ("false_resignations", "false, if played out"),
    ):
        resigning.plot(minutes, [at[key] for at in curve], ".-", label=label)
    resigning.yaxis.set_major_formatter(PercentFormatter(1))
    page = render(
        TEMPLATES / "zero.html",
        name=name,
        pipeline=run.as_dict(),
        receipts=receipts,
        training=training,
        figures=figures,
        origin=origin,
        estimates=test["intervals"],
        plots=[{**embedded(strength), "reading": reading}, embedded(length), embedded(resigning)],
    )
    write_bytes(path, page)
