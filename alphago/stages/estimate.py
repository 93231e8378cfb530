"""What a pipeline will cost on this machine: the sum of what its stages say."""

from collections.abc import Iterable
from typing import Any

import psutil

from alphago.core.progress import say
from alphago.stages.pipeline import Pipeline
from alphago.stages.settings import RunSettings
from alphago.stages.stage import Stage

_MB = 2**20


def measured_rates(pipeline: Pipeline[Any]) -> Any:
    say("estimate: timing a few steps of each stage")
    return pipeline.measure_rates()


def estimate(stages: Iterable[Stage], settings: RunSettings, rates: Any) -> dict[str, Any]:
    """As if none of them were done, and on this machine alone."""
    costs = {stage.name: stage.cost(settings, rates) for stage in stages}
    rows = {
        name: {"seconds": cost.seconds, "disk_mb": cost.disk_bytes / _MB}
        for name, cost in costs.items()
    }
    memory = psutil.Process().memory_info().rss + max(cost.memory_bytes for cost in costs.values())
    return {
        **{key: sum(row[key] for row in rows.values()) for key in ("seconds", "disk_mb")},
        "memory_mb": memory / _MB,
        "stages": rows,
    }
