"""Running a network through Keras, on a GPU if there is one, with all callers in one batch."""

import functools
import itertools
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np

from alphago.core.arrays import Array
from alphago.core.progress import say
from alphago.networks.bits import for_device, unpacked
from alphago.networks.layers import Runner

_BATCHES = (16, 128, 1024)  # Each size costs a compilation, and the last keeps a GPU busy.
_BATCHES_IN_FLIGHT = 2  # A GPU works on one while the next is on its way.
_compiled: dict[str, Callable[..., Any]] = {}


@functools.cache
def expect_gpu() -> None:
    """Warn, once, if Keras has no GPU: the same work would take a CPU a thousand times as long."""
    from alphago.networks.backend import accelerators, keras

    if not accelerators():
        backend = keras.backend.backend()
        package = "jax[cuda12]" if backend == "jax" else "tensorflow[and-cuda]"
        say(
            f"WARNING: a GPU was asked for, but {backend} finds none, so THIS RUNS ON THE CPU. "
            f"Check nvidia-smi, and install CUDA's libraries: pip install '{package}'"
        )


def keras_runner(build: Callable[[], Any], rough: bool = False, has_counts: bool = False) -> Runner:
    """Runs the model that `build` makes; in bfloat16, if `rough`. Threads may share it."""
    from alphago.networks.backend import ops, precision

    expect_gpu()
    with precision(rough):
        model = build()
    forward = _forward(model)
    weights = [
        [ops.convert_to_tensor(variable.value) for variable in variables]
        for variables in (model.trainable_variables, model.non_trainable_variables)
    ]

    def start(part: Array) -> Any:
        missing = min(n for n in _BATCHES if n >= len(part)) - len(part)
        return forward(*weights, np.pad(part, [(0, missing), (0, 0)]) if missing else part)

    def run(bits: Array) -> dict[str, Array]:
        results = [start(bits[i : i + _BATCHES[-1]]) for i in range(0, len(bits), _BATCHES[-1])]
        return {
            name: np.concatenate([np.asarray(result[name]) for result in results])[: len(bits)]
            for name in results[0]
        }

    together = batched(run)
    return lambda planes: together(for_device(planes, has_counts))


def _architecture(model: Any) -> str:
    """Each operation's kind and shape, and those that feed it, so that skip connections count."""
    from alphago.networks.backend import keras

    numbers = {id(step.output): number for number, step in enumerate(model.operations)}
    wiring = [
        (type(step).__name__, [numbers.get(id(given)) for given in keras.tree.flatten(step.input)])
        for step in model.operations
    ]
    types = [layer.compute_dtype for layer in model.layers]
    shapes = [weight.shape for weight in model.weights]
    return str([model.input_shape, list(model.output), wiring, types, shapes])


def _forward(model: Any) -> Callable[..., Any]:
    """From weights and packed planes to outputs. Self-play has new weights at every step, so all
    models of one architecture share the compilation."""
    from alphago.networks.backend import compiled, ops

    def forward(trainable: list[Any], others: list[Any], bits: Array) -> Any:
        planes = unpacked(bits, model.input_shape[1:], ops)
        outputs, _ = model.stateless_call(trainable, others, planes)
        return {name: ops.cast(output, "float32") for name, output in outputs.items()}

    return _compiled.setdefault(_architecture(model), compiled(forward))


def batched(run: Runner) -> Runner:
    """Whoever gets the device runs, as one batch, all that threads asked while it was busy."""
    waiting: list[tuple[Array, Future[dict[str, Array]]]] = []
    device, lock = threading.Semaphore(_BATCHES_IN_FLIGHT), threading.Lock()

    def serve(requests: list[tuple[Array, Future[dict[str, Array]]]]) -> None:
        inputs, answers = zip(*requests, strict=True)
        try:
            outputs = run(np.concatenate(inputs))
        except BaseException as error:
            for future in answers:
                future.set_exception(error)
        else:
            bounds = np.cumsum([0, *map(len, inputs)])
            for future, (start, end) in zip(answers, itertools.pairwise(bounds), strict=True):
                future.set_result({name: array[start:end] for name, array in outputs.items()})

    def evaluate(planes: Array) -> dict[str, Array]:
        answer: Future[dict[str, Array]] = Future()
        with lock:
            waiting.append((planes, answer))
            first = len(waiting) == 1
        if first:  # It waits for the device on behalf of all who come after it.
            with device:
                with lock:
                    requests, waiting[:] = waiting[:], []
                serve(requests)
        return answer.result()

    return evaluate
