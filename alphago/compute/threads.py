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

_IDLE_SECONDS = 300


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


def map_lasting_processes(
    work: Callable[[Task], Result], tasks: Iterable[Task], workers: int
) -> Iterator[Result]:
    """`map_processes`, with workers that stay for the next call, and keep what they have loaded."""
    from loky import get_reusable_executor

    pool = get_reusable_executor(
        workers, timeout=_IDLE_SECONDS, initializer=_end_with, initargs=(os.getpid(),)
    )
    futures = (pool.submit(work, task) for task in tasks)
    return in_order(futures, workers, Future.result, Future.cancel)


def _map(
    pool: Executor, work: Callable[[Task], Result], tasks: Iterable[Task], workers: int
) -> Iterator[Result]:
    with pool:
        futures = (pool.submit(work, task) for task in tasks)
        yield from in_order(futures, workers, Future.result, Future.cancel)


def in_order(
    started: Iterable[Task],
    workers: int,
    wait: Callable[[Task], Result],
    cancel: Callable[[Task], object],
) -> Iterator[Result]:
    """Each one's result, with only enough of them started ahead to keep the workers busy."""
    pending: deque[Task] = deque()
    try:
        for task in started:
            pending.append(task)
            if len(pending) > 4 * workers:
                yield wait(pending.popleft())
        while pending:
            yield wait(pending.popleft())
    finally:
        for task in pending:
            cancel(task)


def _end_with(parent: int) -> None:
    """A worker must not outlive a parent that was killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
