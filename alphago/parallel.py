"""Ordered, streaming maps over threads and over processes."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


def map_threads(
    work: Callable[[Task], Result], tasks: Iterable[Task], workers: int
) -> Iterator[Result]:
    """For work that is done in kernels and networks, which release the GIL."""
    return _map(ThreadPoolExecutor(workers), work, tasks, workers)


def map_processes(
    work: Callable[[Task], Result], tasks: Iterable[Task], workers: int
) -> Iterator[Result]:
    """For work that is done in Python."""
    if workers == 1:
        return map(work, tasks)
    from loky import ProcessPoolExecutor  # Unlike multiprocessing, safe in scripts and notebooks.

    pool = ProcessPoolExecutor(workers, initializer=_end_with, initargs=(os.getpid(),))
    return _map(pool, work, tasks, workers)


def _map(
    pool: Executor, work: Callable[[Task], Result], tasks: Iterable[Task], workers: int
) -> Iterator[Result]:
    pending: deque[Future[Result]] = deque()
    with pool:
        try:
            for task in tasks:
                pending.append(pool.submit(work, task))
                if len(pending) > 4 * workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


def _end_with(parent: int) -> None:
    """A worker must not outlive a parent that was killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
