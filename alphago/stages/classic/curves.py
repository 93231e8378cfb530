"""A stage's learning curve in the report: its plot, and what can be read from it."""

from typing import NamedTuple

import numpy as np
from matplotlib.ticker import PercentFormatter

from alphago.stages.charts import chart, embedded
from alphago.training.loop import Curve


class _Kind(NamedTuple):
    title: str
    across: str
    up: str
    judged: str  # The figure that the reading is about.
    baseline: str
    sign: int = 1  # -1 where lower is better.


_KINDS = {
    "sl": _Kind("SL policy", "step", "accuracy", "validation", "the most popular free point"),
    "rollout": _Kind(
        "Linear policies", "step", "validation accuracy", "rollout", "the most popular free point"
    ),
    "rl": _Kind(
        "RL policy", "iteration", "wins against the SL policy", "win_rate", "an even match"
    ),
    "value": _Kind("Value network", "step", "mean squared error", "validation", "a constant", -1),
}


def _baseline(stage: str, curve: Curve) -> float | None:
    """A curve from an earlier release has none, and no intervals."""
    return 0.5 if stage == "rl" else curve[-1].get("constant")


def _is_better(
    first: dict[str, float], name: str, second: dict[str, float], other: str, sign: int
) -> bool:
    """Are the two intervals apart, with the first on the better side?"""
    worst, best = ("_low", "_high") if sign > 0 else ("_high", "_low")
    return sign * first.get(name + worst, np.nan) > sign * second.get(other + best, np.nan)


def reading(stage: str, curve: Curve) -> str:
    """Whether it beats its baseline, whether it was still gaining, and whether it overfits."""
    kind, last, baseline = _KINDS[stage], curve[-1], _baseline(stage, curve)
    name, sign = kind.judged, kind.sign
    if baseline is None or f"{name}_low" not in last:
        return ""
    value, low, high, level = (
        f"{x:.3f}" if stage == "value" else f"{x:.1%}"
        for x in (last[name], last[f"{name}_low"], last[f"{name}_high"], baseline)
    )
    flat = {"flat_low": baseline, "flat_high": baseline}
    verdict = "which cannot be told from"
    if _is_better(last, name, flat, "flat", sign):
        verdict = "which is better than"
    elif _is_better(flat, "flat", last, name, sign):
        verdict = "which is worse than"
    words = [f"It ends at {value} ({low} to {high}), {verdict} {kind.baseline} ({level})."]
    if len(curve) > 1:
        halfway = curve[(len(curve) - 1) // 2]
        if _is_better(last, name, halfway, name, sign):
            words.append("It gained clearly in the second half, so more steps may help.")
        elif _is_better(halfway, name, last, name, sign):
            words.append("It got clearly worse in the second half.")
        else:
            words.append("Any change in the second half is within the noise.")
    if _is_better(last, "train", last, name, sign):
        words.append(
            "It does clearly better on training positions: it overfits, and wants more games."
        )
    return " ".join(words)


def plot(stage: str, curve: Curve) -> dict[str, str]:
    """With 95% intervals, and the baseline dashed."""
    stage, _, number = stage.partition("-")
    kind = _KINDS[stage]
    axes = chart(kind.title + (f", pass {number}" if number else ""), kind.across, kind.up)
    for name in curve[-1]:
        if name not in ("step", "constant") and not name.endswith(("_low", "_high")):
            steps, values, lows, highs = (
                np.array([at.get(key, np.nan) for at in curve])
                for key in ("step", name, f"{name}_low", f"{name}_high")
            )
            spread = np.maximum([values - lows, highs - values], 0)
            label = name.replace("_", " ")
            axes.errorbar(steps, values, spread, fmt=".-", capsize=2, elinewidth=0.8, label=label)
    if (baseline := _baseline(stage, curve)) is not None:
        axes.axhline(baseline, color="grey", linestyle="--", label=kind.baseline)
    if stage != "value":
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return {**embedded(axes), "reading": reading(stage, curve)}
