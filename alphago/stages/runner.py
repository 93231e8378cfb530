"""Running a pipeline: the stages that are not done, then the results at the top of its folder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from alphago.compute.hardware import Hardware, executor_for
from alphago.core.errors import InputError
from alphago.core.files import locked, write_bytes
from alphago.core.progress import say
from alphago.core.settings import suggestion
from alphago.networks.accelerator import expect_gpu
from alphago.play.models.model import PARTS
from alphago.stages.classic import ClassicPipeline
from alphago.stages.continuing import take_over_shorter_run
from alphago.stages.model_folder import write_model
from alphago.stages.pipeline_files import find_pipeline, is_zero, load_pipeline, load_run
from alphago.stages.settings import ZeroSettings
from alphago.stages.stage import Stage
from alphago.stages.zero import ZeroPipeline

_PUBLISHED = {"evaluate": "metrics.json", "report": "report.html"}


def run_pipeline(
    name: str | Path,
    out: Path | None,
    changes: Mapping[str, Any],
    until: str | None,
    stage: str | None,
    minutes: float | None = None,
    only_estimate: bool = False,
) -> dict[str, Any]:
    """Run every stage up to `until`; or just `stage` and what it needs."""
    file = find_pipeline(name)
    folder = out or Path("runs", file.stem)
    if is_zero(file):
        if minutes or only_estimate:
            raise InputError(f"{file}: --minutes and --estimate are not for Zero's pipelines")
        zero = ZeroPipeline(file.stem, load_run(ZeroSettings, file, changes), folder)
        _check_hardware(zero.pipeline.hardware)
        return _carry_out(zero, wanted_stages(zero, until, stage))
    plan = ClassicPipeline(file.stem, load_pipeline(file, changes), folder)
    wanted = wanted_stages(plan, until, stage)
    _check_hardware(plan.pipeline.hardware)
    if minutes:
        from alphago.stages.budget import fitted

        plan = ClassicPipeline(
            plan.name, fitted(plan, minutes, keep=not only_estimate), plan.folder
        )
        wanted = wanted_stages(plan, until, stage)
    if only_estimate:
        from alphago.stages.estimate import estimate, measure_rates

        return estimate(plan.pipeline, measure_rates(plan.pipeline), [s.name for s in wanted])
    return _carry_out(plan, wanted)


def _carry_out(plan: ClassicPipeline | ZeroPipeline, wanted: list[Stage]) -> dict[str, Any]:
    held = {part for part in PARTS if (plan.folder / "model" / f"{part}.h5").exists()}
    if held and ("dual" in held) != isinstance(plan, ZeroPipeline):
        raise InputError(f"{plan.folder}: holds the other kind of model; give another --out")
    with locked(plan.folder):
        due = run_stages(plan, wanted, go_on=True)
        if not due:
            say(f"{plan.folder} is up to date")
        write_model(plan.folder / "model", plan.manifest(), plan.finished_parts())
        for maker, output in _PUBLISHED.items():
            if plan.stages[maker].is_done():
                write_bytes(plan.folder / output, (plan.stages[maker].folder / output).read_bytes())
        evaluation = plan.stages["evaluate"]
        metrics = evaluation.facts() if evaluation.is_done() else {}
    return {"out": str(plan.folder), "ran": [stage.name for stage in due], **metrics}


def _check_hardware(hardware: Hardware) -> None:
    """Better now than after hours of earlier stages."""
    executor_for(hardware.cluster, 1, hardware.gpu)
    if hardware.gpu and not hardware.cluster:
        expect_gpu()
    if hardware.devices > 1:
        from alphago.training.devices import device_names

        device_names(hardware.devices)


def run_stages(
    plan: ClassicPipeline | ZeroPipeline, wanted: list[Stage], go_on: bool = False
) -> list[Stage]:
    """Returns those that were not done before. With `go_on` they continue shorter runs, which the
    arms of a study must not do."""
    due = [stage for stage in wanted if not stage.is_done()]
    for stage in due:
        if stage.needs:  # Reading the games may yet find them to be bad input.
            say(f"{stage.name}: starting")
        if go_on:
            take_over_shorter_run(stage)
        stage.run(plan.pipeline)
        say(f"{stage.name}: done in {stage.receipt()['seconds']:,.0f} s")
    return due


def wanted_stages(
    plan: ClassicPipeline | ZeroPipeline, until: str | None, only: str | None
) -> list[Stage]:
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
