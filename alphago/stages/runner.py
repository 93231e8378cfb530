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
from alphago.stages.budget import fitted
from alphago.stages.classic.pipeline import ClassicPipeline
from alphago.stages.continuing import take_over_shorter_run
from alphago.stages.estimate import estimate, measured_rates
from alphago.stages.model_folder import write_model
from alphago.stages.pipeline import Pipeline
from alphago.stages.pipeline_files import find_pipeline, load_settings, read_pipeline
from alphago.stages.stage import Stage
from alphago.stages.zero.pipeline import ZeroPipeline

#: A file with one of these sections is of that kind. Any other is of the 2016 pipeline.
_KINDS: dict[str, type[Pipeline[Any]]] = dict.fromkeys(
    ("loop", "self_play", "network"), ZeroPipeline
)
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
    sections = read_pipeline(file).keys()
    kind: type[Pipeline[Any]] = next(
        (kind for section, kind in _KINDS.items() if section in sections), ClassicPipeline
    )
    pipeline = kind(file.stem, load_settings(kind.settings_kind, file, changes), folder)
    wanted = wanted_stages(pipeline, until, stage)
    _check_hardware(pipeline.settings.hardware)
    if minutes:
        pipeline = kind(file.stem, fitted(pipeline, minutes, keep=not only_estimate), folder)
        wanted = wanted_stages(pipeline, until, stage)
    if only_estimate:
        return estimate(wanted, pipeline.settings, measured_rates(pipeline))
    return _carry_out(pipeline, wanted)


def _carry_out(pipeline: Pipeline[Any], wanted: list[Stage]) -> dict[str, Any]:
    held = {part for part in PARTS if (pipeline.folder / "model" / f"{part}.h5").exists()}
    if not held <= pipeline.parts.keys():
        raise InputError(f"{pipeline.folder}: holds the other kind of model; give another --out")
    with locked(pipeline.folder):
        due = run_stages(pipeline, wanted, go_on=True)
        if not due:
            say(f"{pipeline.folder} is up to date")
        write_model(pipeline.folder / "model", pipeline.manifest(), pipeline.finished_parts())
        for maker, output in _PUBLISHED.items():
            if pipeline.stages[maker].is_done():
                write_bytes(
                    pipeline.folder / output, (pipeline.stages[maker].folder / output).read_bytes()
                )
        evaluation = pipeline.stages["evaluate"]
        metrics = evaluation.facts() if evaluation.is_done() else {}
    return {"out": str(pipeline.folder), "ran": [stage.name for stage in due], **metrics}


def _check_hardware(hardware: Hardware) -> None:
    """Better now than after hours of earlier stages."""
    executor_for(hardware.cluster, 1, hardware.gpu)
    if hardware.gpu and not hardware.cluster:
        expect_gpu()
    if hardware.devices > 1:
        from alphago.training.devices import device_names

        device_names(hardware.devices)


def run_stages(pipeline: Pipeline[Any], wanted: list[Stage], go_on: bool = False) -> list[Stage]:
    """Returns those that were not done before. With `go_on` they continue shorter runs, which the
    arms of a study must not do."""
    due = [stage for stage in wanted if not stage.is_done()]
    for stage in due:
        if stage.needs:  # Reading the games may yet find them to be bad input.
            say(f"{stage.name}: starting")
        if go_on:
            take_over_shorter_run(stage)
        stage.run(pipeline.settings)
        say(f"{stage.name}: done in {stage.receipt()['seconds']:,.0f} s")
    return due


def wanted_stages(pipeline: Pipeline[Any], until: str | None, only: str | None) -> list[Stage]:
    """In order: all up to `until`, or else `only` and those that it needs."""
    if until and only:
        raise InputError("give --until or --stage, not both")
    goal, stages = until or only or "report", list(pipeline.stages.values())
    if goal not in pipeline.stages:
        hint = suggestion(goal, pipeline.stages) or f" (they are {', '.join(pipeline.stages)})"
        raise InputError(f"{goal}: no such stage{hint}")
    stages = stages[: stages.index(pipeline.stages[goal]) + 1]
    needed = {pipeline.stages[goal]} if only else set(stages)
    for stage in reversed(stages):
        needed.update(stage.needs if stage in needed else ())
    return [stage for stage in stages if stage in needed]
