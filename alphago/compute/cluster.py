"""All that knows about Ray: joining a cluster, units of work as tasks, and servers as actors."""

import functools
import logging
import os
import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import Any, cast

from alphago.compute.executor import Function, Remade
from alphago.compute.threads import Result, Task, in_order
from alphago.core.errors import InputError
from alphago.core.progress import muted

os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
try:
    import ray
except ImportError:
    raise InputError("a cluster needs Ray: pip install ray") from None

_KNOCK_SECONDS, _JOIN_SECONDS = 5, 20
_RETRIES = 10  # Of a unit whose worker died.
_joined: list[str] = []


@functools.cache
def _join(address: str) -> None:
    """Ray itself retries a wrong address for minutes."""
    if _joined:
        raise InputError(f"cluster {address}: this process has already joined {_joined[0]}")
    host, _, port = address.rpartition(":")
    if address != "auto":
        if not (host and port.isdecimal() and int(port) < 2**16):
            raise InputError(f"cluster {address}: an address is HOST:PORT, or auto")
        try:
            socket.create_connection((host, int(port)), _KNOCK_SECONDS).close()
        except OSError as error:
            raise InputError(f"cluster {address}: cannot be reached ({error})") from None
    faults = ["no Ray head answered, or this machine is not one of its nodes"]

    # Ray has no public way to keep its news of dead nodes off stdout, which GTP and --json need.
    ray._private.worker._worker_logs_enabled = False

    def join() -> None:
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
            faults.clear()
        except Exception as error:
            faults[0] = str(error).strip().partition("\n")[0]

    thread = threading.Thread(target=join, daemon=True)
    with muted():
        thread.start()
        thread.join(_JOIN_SECONDS)
    if faults:
        raise InputError(f"cluster {address}: {faults[0]}")
    _joined.append(address)


def _built(reference: Any) -> Any:
    build, arguments = ray.get(reference)
    return build(*arguments)


def _call(work: Callable[[Task], Result], unit: Task) -> Result:
    return work(unit)


class _Server:
    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function

    def answer(self, question: Any) -> Any:
        return self._function(question)


class Cluster:
    """An `Executor`."""

    def __init__(self, address: str, gpu: bool = False, cores: int = 1) -> None:
        _join(address)
        self._address = address
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        if not any(node.get("CPU", 0) >= cores for node in nodes):
            raise InputError(f"cluster {address}: no node offers {cores} CPU(s)")
        # The cores of a node share its GPUs evenly.
        shares = [cores * n["GPU"] / n["CPU"] for n in nodes if n.get("GPU") and n.get("CPU")]
        if gpu and not shares:
            raise InputError(f"cluster {address}: no node offers a GPU")
        self._needs = {"num_cpus": cores, "num_gpus": min(1, *shares) if gpu else 0}
        self._task = ray.remote(**self._needs, max_retries=_RETRIES, max_calls=0)(_call)

    @property
    def capacity(self) -> int:
        """How many units can run at once."""
        return max(int(ray.cluster_resources().get("CPU", 0) // self._needs["num_cpus"]), 1)

    def shared(self, build: Callable[..., Function], *arguments: Any) -> Function:
        """The arguments travel with each unit as a mere reference."""
        return cast(Function, Remade(functools.partial(_built, ray.put((build, arguments)))))

    def map(self, work: Callable[[Task], Result], units: Iterable[Task]) -> Iterator[Result]:
        references = (self._task.remote(work, unit) for unit in units)
        return in_order(references, self.capacity, self._result, ray.cancel)

    def _result(self, reference: Any) -> Any:
        try:
            return ray.get(reference)
        except ray.exceptions.RayTaskError as error:
            if isinstance(error.cause, InputError | ImportError):
                raise InputError(f"cluster {self._address}: on a worker, {error.cause}") from None
            raise

    def servers(
        self, count: int, function: Callable[[Any], Any]
    ) -> list[Callable[[Any], Future[Any]]]:
        """Ways to ask `function` on that many workers. One that dies is started again."""
        kind = ray.remote(**self._needs, max_restarts=-1)(_Server)
        actors = [kind.remote(function) for _ in range(count)]
        return [functools.partial(_ask, actor, function) for actor in actors]


def _ask(actor: Any, function: object, question: Any) -> Future[Any]:
    """Holding `function` keeps alive what it refers to, which a restarted worker fetches again."""
    return actor.answer.remote(question).future()
