"""Progress on stderr: a bar on a terminal, a line now and then in a log."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Protocol

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress, TextColumn

LOG_SECONDS = 20


class Advance(Protocol):
    def __call__(self, amount: float, note: str = "", /) -> None:
        """So much work has just been done. The `note` is shown beside the progress."""


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def muted() -> Iterator[None]:
    """Discard all that is written to stderr, even by native code."""
    stderr, nothing = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nothing, 2)
    try:
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
        os.close(nothing)


@contextmanager
def progress(label: str, total: float | None, done: float = 0) -> Iterator[Advance]:
    """Show how much of `total` is done and how long the rest will take."""
    if sys.stderr.isatty():
        columns, console = (
            (*Progress.get_default_columns(), TextColumn("{task.fields[note]}")),
            Console(stderr=True),
        )
        with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(escape(label), total=total, completed=int(done), note="")
            yield lambda amount, note="": bar.update(task, advance=amount, note=note)
        return
    started = due = timed_from = 0.0

    def advance(amount: float, note: str = "") -> None:
        nonlocal done, due, started, timed_from
        done += amount
        now = time.monotonic()
        if not started:  # The first piece of work includes warming up, so it is not timed.
            started, due, timed_from = now, now + LOG_SECONDS / 4, done
        if now >= due and total and timed_from < done < total:
            due = now + LOG_SECONDS
            left = (total - done) * (now - started) / (done - timed_from)
            line = f"{label}: {done / total:.0%}, {timedelta(seconds=round(left))} left"
            say(f"{line} ({note})" if note else line)

    yield advance
