"""Running a pipeline: the stages that are not done, then the results at the top of its folder."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from alphago.compute.hardware import executor_for
from alphago.core.errors import DamagedFile, InputError
from alphago.core.locks import locked
from alphago.core.progress import say
from alphago.core.settings import suggestion
from alphago.mcts.settings import TreeSettings
from alphago.mcts.tree import check_memory
from alphago.networks.accelerator import expect_gpu
from alphago.stages.budget import fitted
from alphago.stages.classic.pipeline import ClassicPipeline
from alphago.stages.continuing import take_over_shorter_run
from alphago.stages.estimate import estimate, measured_rates
from alphago.stages.pipeline import Pipeline
from alphago.stages.pipeline_files import find_pipeline, load_settings, read_pipeline
from alphago.stages.publishing import claim_results, publish
from alphago.stages.settings import RunSettings
from alphago.stages.stage import Stage
from alphago.stages.twenty48.pipeline import TilePipeline
from alphago.stages.zero.game_pipeline import GamePipeline
from alphago.stages.zero.pipeline import ZeroPipeline
from alphago.training.log import RunLog

#: A file with one of these keys is of that kind. Any other is of the 2016 pipeline.
_KINDS: dict[str, type[Pipeline[Any]]] = {
    "game": GamePipeline,
    **dict.fromkeys(("loop", "self_play", "network"), ZeroPipeline),
}


def _kind_of(values: Mapping[str, Any]) -> type[Pipeline[Any]]:
    if values.get("game") in ("2048", 2048):
        return TilePipeline
    return next((kind for key, kind in _KINDS.items() if key in values), ClassicPipeline)


def open_pipeline(name: str | Path, out: Path | None, changes: Mapping[str, Any]) -> Pipeline[Any]:
    """With its settings checked and its stages laid out. Nothing is run or written."""
    file = find_pipeline(name)
    kind = _kind_of(read_pipeline(file))
    settings = load_settings(kind.settings_kind, file, changes)
    return kind(file.stem, settings, out or Path("runs", file.stem))


def run_pipeline(
    name: str | Path,
    out: Path | None,
    changes: Mapping[str, Any],
    until: str | None,
    stage: str | None,
    minutes: float | None = None,
    only_estimate: bool = False,
    force: bool = False,
) -> dict[str, Any]:
    """Run every stage up to `until`; or just `stage` and what it needs."""
    pipeline = open_pipeline(name, out, changes)
    wanted = wanted_stages(pipeline, until, stage)
    _check_machine(pipeline.settings)
    if minutes:
        settings = fitted(pipeline, minutes, keep=not only_estimate)
        pipeline = type(pipeline)(pipeline.name, settings, pipeline.folder)
        wanted = wanted_stages(pipeline, until, stage)
    if only_estimate:
        return estimate(wanted, pipeline.settings, measured_rates(pipeline))
    return _carry_out(pipeline, wanted, force)


def _carry_out(pipeline: Pipeline[Any], wanted: list[Stage], force: bool) -> dict[str, Any]:
    with locked(pipeline.folder), _advising_on_damage(pipeline.folder):
        claim_results(pipeline, wanted, force)
        log = RunLog(pipeline.folder, [stage.folder for stage in pipeline.stages.values()])
        log.claim(force)
        due = run_stages(pipeline, wanted, go_on=True, log=log)
        log.gather()
        claim_results(pipeline, wanted, force)  # Hours may have passed.
        publish(pipeline)
        if not due:
            say(f"{pipeline.folder} is up to date")
        evaluation = pipeline.stages["evaluate"]
        if evaluation.is_done():
            metrics = evaluation.facts()
            warnings = metrics.get("warnings", [])
        else:
            metrics, warnings = {}, pipeline.warnings()
        for warning in warnings:
            say(f"WARNING: {warning}")
    return {"out": str(pipeline.folder), "ran": [stage.name for stage in due], **metrics}


@contextmanager
def _advising_on_damage(folder: Path) -> Iterator[None]:
    """A run can make any file of its stages again."""
    try:
        yield
    except DamagedFile as damage:
        if damage.path.is_relative_to(folder / "stages"):
            raise InputError(f"{damage}; delete it to make it again") from None
        raise


def _check_machine(settings: RunSettings) -> None:
    """Better now than after hours of earlier stages."""
    if isinstance(settings.search, TreeSettings):
        check_memory(settings.search.memory_mb)
    hardware = settings.hardware
    executor_for(hardware.cluster, 1, hardware.gpu)
    if hardware.gpu and not hardware.cluster:
        expect_gpu()
    if hardware.devices > 1:
        from alphago.training.devices import device_names

        device_names(hardware.devices)


def run_stages(
    pipeline: Pipeline[Any], wanted: list[Stage], go_on: bool = False, log: RunLog | None = None
) -> list[Stage]:
    """Returns those that were not done before. With `go_on` they continue shorter runs, which the
    arms of a study must not do."""
    due = [stage for stage in wanted if not stage.is_done()]
    for stage in due:
        if stage.needs:  # Reading the games may yet find them to be bad input.
            say(f"{stage.name}: starting")
        if go_on:
            take_over_shorter_run(stage)
        stage.run(pipeline.settings, log)
        say(f"{stage.name}: done in {stage.receipt()['seconds']:,.0f} s")
        if stage is not due[-1] and "warning" in stage.facts():  # There is still time to stop.
            say(f"WARNING: {stage.facts()['warning']}")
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
