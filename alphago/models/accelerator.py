"""Running a network through Keras, on a GPU if there is one, with all callers in one batch."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np

from alphago.jit import Array
from alphago.models.network import Network

_LARGEST_BATCH = 1024


def keras_evaluator(network: Network) -> Callable[[Array], Array]:
    from alphago.models.architecture import model_from

    run = keras_runner(model_from(network))
    return run if network.kind == "policy" else lambda planes: run(planes).ravel()


def keras_runner(model: Any) -> Callable[[Array], Array]:
    def run(planes: Array) -> Array:
        results = []
        for part in np.array_split(planes, -(-len(planes) // _LARGEST_BATCH)):
            # Each size of batch costs a compilation, so sizes are powers of two.
            padded = np.zeros((1 << (len(part) - 1).bit_length(), *model.input_shape[1:]), "f4")
            padded[: len(part)] = part[..., : padded.shape[-1]]
            results.append(np.asarray(model.predict_on_batch(padded), "f4")[: len(part)])
        return np.concatenate(results)

    return batched(run)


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
