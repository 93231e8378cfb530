"""The one training loop: steps, a learning curve, and checkpoints to resume from."""

import json
import time
from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from alphago.compute.threads import map_threads
from alphago.core.arrays import Array
from alphago.core.errors import DamagedFile
from alphago.core.files import put_array, read_hdf5, write_hdf5
from alphago.core.progress import progress, say
from alphago.training.context import WorkContext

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
) -> Curve:
    """Call `take_step` for each step not yet taken. `measure` gives the curve's next point.

    All cores `prepare` batches ahead, so that must not depend on the learner.
    """
    done, curve = _resume(context, learner, steps)
    if done:
        say(f"{context.name}: resuming at step {done:,} of {steps:,}")
    saved = time.monotonic()
    with progress(context.name, steps, done) as advance:
        batches = map_threads(prepare, range(done, steps), context.threads)
        for step, batch in enumerate(batches, done + 1):
            take_step(step - 1, batch)
            if step * curve_points // steps > (step - 1) * curve_points // steps:
                curve.append({"step": step, **measure(curve)})
            if step == steps or time.monotonic() - saved >= context.checkpoint_seconds:
                _save(context, learner, step, curve)
                saved = time.monotonic()
            advance(1)
    return curve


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
