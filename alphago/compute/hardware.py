"""The machines that a run is given, and the executor that uses them."""

from typing import Annotated, Literal

from pydantic import Field

from alphago.compute.executor import Executor, Processes, Threads
from alphago.core.settings import Settings


class Hardware(Settings):
    """What a run works on. It changes how long a stage takes, and so never makes one stale."""

    cluster: str | None = None  # A Ray cluster's address.
    gpu: bool = False  # Play through Keras, instead of the kernels on the CPU.
    devices: Annotated[int, Field(ge=1, le=1024)] = 1  # That share each training batch.
    mixed_precision: bool | Literal["auto"] = "auto"  # Which is on for a CPU that gains by it.
    kernels: bool = True  # Train the trunks of 2016's networks by our kernels, where they can.


def executor_for(
    cluster: str | None, threads: int, gpu: bool = False, cores: int = 1, in_python: bool = False
) -> Executor:
    """`threads` units run at once here: as processes, if their work is mostly `in_python`. On a
    cluster, each is given `cores` cores."""
    if not cluster:
        return Processes(threads) if in_python and threads > 1 else Threads(threads)
    from alphago.compute.cluster import Cluster

    return Cluster(cluster, gpu, cores)
