"""Running a network through Keras, on a GPU if there is one, with all callers in one batch."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np

from alphago.jit import Array
from alphago.models.network import Network

_BATCHES = (16, 64, 256)  # Each size costs a compilation, and the last keeps a GPU busy.
_compiled: dict[str, Callable[..., Any]] = {}


def keras_evaluator(network: Network, rough: bool = False) -> Callable[[Array], Array]:
    from alphago.models.architecture import model_from

    run = keras_runner(lambda: model_from(network), rough)
    return run if network.kind == "policy" else lambda planes: run(planes).ravel()


def keras_runner(build: Callable[[], Any], rough: bool = False) -> Callable[[Array], Array]:
    """Runs the model that `build` makes; in bfloat16, if `rough`."""
    from alphago.models.backend import ops, precision

    with precision(rough):
        model = build()
    forward, (*board, planes_read) = _forward(model), model.input_shape[1:]
    weights = [
        [ops.convert_to_tensor(variable.value) for variable in variables]
        for variables in (model.trainable_variables, model.non_trainable_variables)
    ]

    def start(part: Array) -> Any:
        padded = np.zeros((min(n for n in _BATCHES if n >= len(part)), *board, planes_read), "u1")
        padded[: len(part)] = part[..., :planes_read]
        return forward(*weights, padded)

    def run(planes: Array) -> Array:
        # A GPU works on one part while the next is on its way.
        results = [start(planes[i : i + _BATCHES[-1]]) for i in range(0, len(planes), _BATCHES[-1])]
        return np.concatenate([np.asarray(result) for result in results])[: len(planes)]

    return batched(run)


def _forward(model: Any) -> Callable[..., Any]:
    """From weights and planes to outputs. Self-play has new weights at every step, so all models
    of one architecture share the compilation."""
    from alphago.models.backend import compiled, ops

    def forward(trainable: list[Any], others: list[Any], planes: Array) -> Any:
        outputs, _ = model.stateless_call(trainable, others, ops.cast(planes, "float32"))
        return ops.cast(outputs, "float32")

    steps = [(type(layer).__name__, layer.compute_dtype) for layer in model.layers]
    architecture = str([model.input_shape, steps, [weight.shape for weight in model.weights]])
    return _compiled.setdefault(architecture, compiled(forward))


def batched(run: Callable[[Array], Array]) -> Callable[[Array], Array]:
    """Whoever gets the device runs, as one batch, all that threads asked while it was busy."""
    waiting: list[tuple[Array, Future[Array]]] = []
    device = threading.Lock()

    def evaluate(planes: Array) -> Array:
        answer: Future[Array] = Future()
        waiting.append((planes, answer))
        with device:
            if not answer.done():
                inputs, answers = zip(*(waiting.pop(0) for _ in range(len(waiting))), strict=True)
                try:
                    ends = np.cumsum([len(part) for part in inputs])[:-1]
                    outputs = np.split(run(np.concatenate(inputs)), ends)
                except BaseException as error:
                    for future in answers:
                        future.set_exception(error)
                else:
                    for future, output in zip(answers, outputs, strict=True):
                        future.set_result(output)
        return answer.result()

    return evaluate
