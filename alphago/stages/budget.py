"""Fitting a pipeline into a given time, by scaling the length of all its stages alike."""

import hashlib
import json
import time
from typing import Any

from alphago.core.errors import InputError
from alphago.core.files import read_json, write_json
from alphago.core.progress import say
from alphago.stages.classic import ClassicPipeline
from alphago.stages.settings import ClassicSettings

_MARGIN = 0.85  # Of the time, for what the estimate overlooks.


def _lengths(pipeline: ClassicSettings, factor: float) -> dict[str, Any]:
    """Measuring shrinks with the rest, but never grows."""

    def scaled(count: int, least: int = 1, by: float = factor) -> int:
        return max(round(count * by / least), 1) * least

    sl, rl, data, value = pipeline.sl, pipeline.rl, pipeline.value_data, pipeline.value
    test, less = pipeline.evaluate, min(factor, 1)
    return {
        "sl.steps": scaled(sl.steps),
        "sl.halve_every": scaled(sl.halve_every),
        "sl.curve_points": scaled(sl.curve_points, by=less),
        "rollout.positions": scaled(pipeline.rollout.positions, 10_000, less),
        "rl.steps": scaled(rl.steps),
        "rl.pool_every": scaled(rl.pool_every),
        "rl.curve_points": scaled(rl.curve_points, by=less),
        "value_data.games": scaled(data.games, 4),
        "value_data.shard_games": scaled(data.shard_games, 4, less),
        "value.steps": scaled(value.steps),
        "value.curve_points": scaled(value.curve_points, by=less),
        "evaluate.positions": scaled(test.positions, 100, less),
        "evaluate.rl_games": scaled(test.rl_games, 2, less),
        "evaluate.search_games": scaled(test.search_games, 2, less),
    }


def fitted(plan: ClassicPipeline, minutes: float, keep: bool = True) -> ClassicSettings:
    """The lengths are kept in the run's folder, so that the same command resumes the same run."""
    pipeline, cause = plan.pipeline, json.dumps([minutes, plan.stages["report"].folder.name])
    file = plan.folder / f"budget-{hashlib.sha256(cause.encode()).hexdigest()[:10]}.json"
    if file.exists():
        return pipeline.changed(read_json(file, "budget")["settings"], file)
    started = time.monotonic()
    from alphago.stages.estimate import estimate, measure_rates

    rates = measure_rates(pipeline)
    spent = time.monotonic() - started

    def seconds(factor: float) -> float:
        scaled = pipeline.changed(_lengths(pipeline, factor), "--minutes")
        return (estimate(scaled, rates, plan.stages)["seconds"] / _MARGIN) + spent

    low, high = 1e-9, 1e6
    if seconds(low) > 60 * minutes:
        least = seconds(low) / 60
        raise InputError(f"minutes = {minutes:g}: {plan.name} needs {least:,.1f} or more here")
    while high / low > 1.01:
        middle = (low * high) ** 0.5
        low, high = (middle, high) if seconds(middle) <= 60 * minutes else (low, middle)
    say(f"{plan.name}: its stages are scaled by {low:.3g} to fit {minutes:g} minutes")
    if keep:
        write_json(file, "budget", {"minutes": minutes, "settings": _lengths(pipeline, low)})
    return pipeline.changed(_lengths(pipeline, low), "--minutes")
