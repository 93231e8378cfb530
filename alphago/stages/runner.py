"""Running a pipeline: the stages that are not done, then the results at the top of its folder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from alphago.errors import InputError
from alphago.files import locked, write_bytes
from alphago.progress import say
from alphago.settings import core_count, suggestion
from alphago.stages.cache import Stage
from alphago.stages.model_folder import write_model
from alphago.stages.pipeline import find_pipeline, load_pipeline
from alphago.stages.plan import Plan

_PUBLISHED = {"evaluate": "metrics.json", "report": "report.html"}


def run_pipeline(
    name: str | Path,
    out: Path | None,
    changes: Mapping[str, Any],
    until: str | None,
    stage: str | None,
) -> dict[str, Any]:
    """Run every stage up to `until`; or just `stage` and what it needs."""
    file = find_pipeline(name)
    pipeline = load_pipeline(file, changes)
    plan = Plan(file.stem, pipeline, out or Path("runs", file.stem))
    wanted = _wanted(plan, until, stage)
    with locked(plan.folder):
        due = [stage for stage in wanted if not stage.is_done()]
        for step in due:
            if step.needs:  # Reading the games may yet find them to be bad input.
                say(f"{step.name}: starting")
            step.run(
                pipeline.threads or core_count(), pipeline.checkpoint_seconds, pipeline.as_dict()
            )
            say(f"{step.name}: done in {step.receipt()['seconds']:,.0f} s")
        if not due:
            say(f"{plan.folder} is up to date")
        write_model(plan.folder / "model", plan.manifest(), plan.finished_parts())
        for maker, output in _PUBLISHED.items():
            if plan.stages[maker].is_done():
                write_bytes(plan.folder / output, (plan.stages[maker].folder / output).read_bytes())
        evaluation = plan.stages["evaluate"]
        metrics = evaluation.receipt()["results"] if evaluation.is_done() else {}
    return {"out": str(plan.folder), "ran": [stage.name for stage in due], **metrics}


def _wanted(plan: Plan, until: str | None, only: str | None) -> list[Stage]:
    if until and only:
        raise InputError("give --until or --stage, not both")
    goal, stages = until or only or "report", list(plan.stages.values())
    if goal not in plan.stages:
        hint = suggestion(goal, plan.stages) or f" (they are {', '.join(plan.stages)})"
        raise InputError(f"{goal}: no such stage{hint}")
    stages = stages[: stages.index(plan.stages[goal]) + 1]
    needed = {plan.stages[goal]} if only else set(stages)
    for stage in reversed(stages):
        needed.update(stage.needs if stage in needed else ())
    return [stage for stage in stages if stage in needed]
