"""When a training loop reports, and what it says in its progress line."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

from alphago.training.context import WorkContext

_LEAST_SECONDS = 2  # Between two reports, unless the learning curve has a point.
_OVERHEAD = 0.02  # The share of the time that reports may take.
_SHOWN = {
    "loss": "loss {:.3g}",
    "accuracy": "accuracy {:.1%}",
    "mse": "MSE {:.3f}",
    "entropy": "entropy {:.2f}",
    "kl": "KL {:.3f}",
    "positions_per_second": "{:,.0f} positions/s",
}


class Report(NamedTuple):
    """How training has gone since the previous report."""

    positions: int  # That were learned from.
    figures: Mapping[str, float]  # At least "loss".


class Watcher:
    """Asks for a report now and then. `note` has the latest, in words."""

    def __init__(
        self, report: Callable[[], Report], write: Callable[[int, float, Mapping[str, float]], None]
    ) -> None:
        self._report, self._write = report, write
        self._started = self._since = self._due = time.monotonic()
        self.note = ""

    def after(self, step: int, measured: Mapping[str, float] | None) -> None:
        """`measured` is the learning curve's point at this step, if it has one."""
        now = time.monotonic()
        if measured is None and now < self._due:
            return
        positions, figures = self._report()
        rate = {"positions_per_second": positions / max(now - self._since, 1e-6)}
        on_curve = {
            name.replace(" ", "_"): figure
            for name, figure in (measured or {}).items()
            if name != "seconds" and not name.endswith(("_low", "_high"))
        }
        figures = {**figures, **rate, **on_curve}
        self._write(step, now - self._started, figures)
        self.note = ", ".join(
            _SHOWN[name].format(figures[name]) for name in _SHOWN if name in figures
        )
        self._since = time.monotonic()
        self._due = self._since + max(_LEAST_SECONDS, (self._since - now) / _OVERHEAD)


@contextmanager
def watching(context: WorkContext, report: Callable[[], Report], done: int) -> Iterator[Watcher]:
    """Reports go to the context's log, if it has one."""
    log = context.log
    nowhere = nullcontext(lambda step, seconds, figures: None)
    with log.of_stage(context.name, context.folder, done) if log else nowhere as write:
        yield Watcher(report, write)
