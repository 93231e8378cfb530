"""The one timing loop, for benchmarks and estimates."""

import time
from collections.abc import Callable

USUAL_SECONDS = 1.5

Figures = dict[str, float]  #: Measurements, by name.


def seconds_a_call(work: Callable[[], object], seconds: float | None = None) -> float:
    """The mean over about so many seconds, once a first call has compiled whatever it needs."""
    work()
    started, calls = time.perf_counter(), 0
    while calls < 2 or time.perf_counter() - started < (seconds or USUAL_SECONDS):
        work()
        calls += 1
    return (time.perf_counter() - started) / calls
