"""Where units of work run: on this machine's threads, or on a cluster. The work is the same."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Protocol, TypeVar

from pydantic import Field

from alphago.compute.threads import Result, Task, map_threads
from alphago.core.settings import Settings

Function = TypeVar("Function", bound=Callable[..., Any])


class Hardware(Settings):
    """What a run works on. It changes how long a stage takes, and so never makes one stale."""

    cluster: str | None = None  # A Ray cluster's address.
    gpu: bool = False  # Play through Keras, instead of ONNX Runtime on the CPU.
    devices: Annotated[int, Field(ge=1, le=1024)] = 1  # That share each training batch.
    mixed_precision: bool = False


class Executor(Protocol):
    def shared(self, build: Callable[..., Function], *arguments: Any) -> Function:
        """`build(*arguments)`, for units to call. Each worker gets the arguments once."""

    def map(self, work: Callable[[Task], Result], units: Iterable[Task]) -> Iterator[Result]:
        """Each unit's result, once and in order.

        A unit may be run twice, so it carries its own seed and leaves the writing to the caller.
        """


@dataclass(frozen=True)
class Threads:
    count: int

    def shared(self, build: Callable[..., Function], *arguments: Any) -> Function:
        return build(*arguments)

    def map(self, work: Callable[[Task], Result], units: Iterable[Task]) -> Iterator[Result]:
        return map(work, units) if self.count == 1 else map_threads(work, units, self.count)


def executor_for(cluster: str | None, threads: int, gpu: bool = False, cores: int = 1) -> Executor:
    """`threads` units run at once here. On a cluster, each is given `cores` cores."""
    if not cluster:
        return Threads(threads)
    from alphago.compute.cluster import Cluster

    return Cluster(cluster, gpu, cores)
