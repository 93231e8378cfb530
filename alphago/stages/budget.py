"""Fitting a pipeline into a given time, by scaling the length of all its stages alike."""

import hashlib
import json
import time

from alphago.core.errors import InputError
from alphago.core.files import read_json, write_json
from alphago.core.progress import say
from alphago.stages.estimate import estimate, measured_rates
from alphago.stages.pipeline import OwnSettings, Pipeline

_MARGIN = 0.85  # Of the time, for what the estimate overlooks.


def fitted(pipeline: Pipeline[OwnSettings], minutes: float, keep: bool = True) -> OwnSettings:
    """The lengths are kept in the run's folder, so that the same command resumes the same run."""
    settings, cause = (
        pipeline.settings,
        json.dumps([minutes, pipeline.stages["report"].folder.name]),
    )
    file = pipeline.folder / f"budget-{hashlib.sha256(cause.encode()).hexdigest()[:10]}.json"
    if file.exists():
        return settings.changed(read_json(file, "budget")["settings"], file)
    started = time.monotonic()
    rates = measured_rates(pipeline)
    spent = time.monotonic() - started

    def seconds(factor: float) -> float:
        scaled = settings.changed(pipeline.lengths(factor), "--minutes")
        return estimate(pipeline.stages.values(), scaled, rates)["seconds"] / _MARGIN + spent

    low, high = 1e-9, 1e6
    if seconds(low) > 60 * minutes:
        least = seconds(low) / 60
        raise InputError(f"minutes = {minutes:g}: {pipeline.name} needs {least:,.1f} or more here")
    while high / low > 1.01:
        middle = (low * high) ** 0.5
        low, high = (middle, high) if seconds(middle) <= 60 * minutes else (low, middle)
    say(f"{pipeline.name}: its stages are scaled by {low:.3g} to fit {minutes:g} minutes")
    if keep:
        write_json(file, "budget", {"minutes": minutes, "settings": pipeline.lengths(low)})
    return settings.changed(pipeline.lengths(low), "--minutes")
