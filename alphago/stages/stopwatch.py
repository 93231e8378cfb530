"""The time that a stage has taken, over all the processes that worked on it."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from alphago.core.errors import InputError
from alphago.core.files import read_json, write_json

TICK_SECONDS = 10.0  # A killed process loses at most this much of its count.


@contextmanager
def stopwatch(file: Path) -> Iterator[Callable[[], float]]:
    """Yields the reading in seconds. `file` carries it over, until a block succeeds."""
    earlier = 0
    with contextlib.suppress(InputError):
        earlier = read_json(file, "stopwatch")["seconds"]
    started, stopped = time.monotonic(), threading.Event()

    def seconds() -> float:
        return float(earlier + time.monotonic() - started)

    def tick() -> None:
        while not stopped.wait(TICK_SECONDS) and file.parent.exists():
            with contextlib.suppress(OSError):  # The stage's own writing will report a full disk.
                write_json(file, "stopwatch", {"seconds": seconds()})

    thread = threading.Thread(target=tick, daemon=True)
    thread.start()
    try:
        yield seconds
    finally:
        stopped.set()
        thread.join()
    file.unlink(missing_ok=True)
