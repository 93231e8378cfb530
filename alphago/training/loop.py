"""The one training loop: steps, a learning curve, and checkpoints to resume from."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Protocol, TypeVar

from alphago.compute.threads import map_threads
from alphago.core.arrays import Array
from alphago.core.errors import DamagedFile
from alphago.core.files import put_array, read_hdf5, write_hdf5
from alphago.core.progress import progress, say
from alphago.core.statistics import Estimate
from alphago.training.context import WorkContext
from alphago.training.watcher import Report, watching

Curve = list[dict[str, float]]
Prepared = TypeVar("Prepared")


class Learner(Protocol):
    """Anything that learns, as far as a checkpoint needs to know it."""

    def state(self) -> list[Array]: ...

    def restore(self, state: Sequence[Array]) -> None: ...


def train(
    context: WorkContext,
    learner: Learner,
    steps: int,
    prepare: Callable[[int], Prepared],
    take_step: Callable[[int, Prepared], None],
    measure: Callable[[Curve], dict[str, float]],
    curve_points: int,
    report: Callable[[], Report],
) -> Curve:
    """Call `take_step` for each step not yet taken. `measure` gives the curve's next point,
    and `report` the figures for the log.

    All cores `prepare` batches ahead, so that must not depend on the learner.
    """
    done, curve = _resume(context, learner, steps)
    if done:
        say(f"{context.name}: resuming at step {done:,} of {steps:,}")
    saved = time.monotonic()
    with progress(context.name, steps, done) as advance, watching(context, report, done) as watcher:
        batches = map_threads(prepare, range(done, steps), context.threads)
        for step, batch in enumerate(batches, done + 1):
            take_step(step - 1, batch)
            measured = None
            if step * curve_points // steps > (step - 1) * curve_points // steps:
                measured = measure(curve)
                curve.append({"step": step, **measured})
            watcher.after(step, measured)
            if step == steps or time.monotonic() - saved >= context.checkpoint_seconds:
                _save(context, learner, step, curve)
                saved = time.monotonic()
            advance(1, watcher.note)
    return curve


def with_intervals(estimates: Mapping[str, Estimate]) -> dict[str, float]:
    """A point of a curve. Each figure's 95% interval is under its name, with _low and _high."""
    return {
        name + suffix: figure
        for name, e in estimates.items()
        for suffix, figure in (("", e["value"]), ("_low", e["low"]), ("_high", e["high"]))
    }


def _save(context: WorkContext, learner: Learner, step: int, curve: Curve) -> None:
    with write_hdf5(context.checkpoint, "checkpoint") as file:
        file.attrs.update(step=step, curve=json.dumps(curve), lineage=context.lineage)
        for number, array in enumerate(learner.state()):
            put_array(file, f"state/{number}", array)


def stored_curve(context: WorkContext) -> Curve:
    """The curve that training would resume with."""
    if not context.checkpoint.exists():
        return []
    with read_hdf5(context.checkpoint, "checkpoint") as file:
        context.check_lineage(context.checkpoint, file.attrs)
        return list(json.loads(file.attrs["curve"]))


def _resume(context: WorkContext, learner: Learner, steps: int) -> tuple[int, Curve]:
    if not context.checkpoint.exists():
        return 0, []
    curve = stored_curve(context)
    with read_hdf5(context.checkpoint, "checkpoint") as file:
        if file.attrs["step"] > steps:
            raise DamagedFile(context.checkpoint, "comes from a longer run")
        learner.restore([file[f"state/{number}"][()] for number in range(len(file["state"]))])
        return int(file.attrs["step"]), curve
