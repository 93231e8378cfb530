"""A network for use elsewhere: its last steps are written once, for both ONNX and Keras.

Those steps get `ops`, which has a few of Keras's operations under their own names.
"""

import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:  # Playing needs nothing of ONNX.
    from alphago.networks.graph import Graph

Flows = Mapping[str, Any]
#: From `ops`, the planes and the network's own outputs, to what the exported file gives.
Finish = Callable[[Any, Any, Flows], Flows]


class _Flow:
    """An output in a `Graph`, with arithmetic."""

    def __init__(self, graph: "Graph", name: str) -> None:
        self.graph, self.name = graph, name

    def apply(self, operation: str, *others: Any, **attributes: Any) -> "_Flow":
        inputs = [other.name if isinstance(other, _Flow) else other for other in others]
        return _Flow(self.graph, self.graph.add(operation, self.name, *inputs, **attributes))

    def _with(self, operation: str, other: Any) -> "_Flow":
        return self.apply(operation, other if isinstance(other, _Flow) else np.float32(other))

    def __add__(self, other: Any) -> "_Flow":
        return self._with("Add", other)

    def __sub__(self, other: Any) -> "_Flow":
        return self._with("Sub", other)

    def __mul__(self, other: Any) -> "_Flow":
        return self._with("Mul", other)

    def __truediv__(self, other: Any) -> "_Flow":
        return self._with("Div", other)

    def __pow__(self, other: Any) -> "_Flow":
        return self._with("Pow", other)

    def __rsub__(self, other: float) -> "_Flow":
        return self * -1 + other


class _GraphOps:
    """As `keras.ops`."""

    def exp(self, flow: _Flow) -> _Flow:
        return flow.apply("Exp")

    def sqrt(self, flow: _Flow) -> _Flow:
        return flow.apply("Sqrt")

    def tanh(self, flow: _Flow) -> _Flow:
        return flow.apply("Tanh")

    def softmax(self, flow: _Flow) -> _Flow:
        return flow.apply("Softmax")

    def reshape(self, flow: _Flow, shape: tuple[int, ...]) -> _Flow:
        return flow.apply("Reshape", shape)

    def expand_dims(self, flow: _Flow, axis: int) -> _Flow:
        return flow.apply("Unsqueeze", [axis])

    def take(self, flow: _Flow, indices: Any, axis: int) -> _Flow:
        return flow.apply("Gather", np.asarray(indices, np.int64), axis=axis)

    def sum(self, flow: _Flow, axis: int, keepdims: bool = False) -> _Flow:
        return flow.apply("ReduceSum", [axis], keepdims=int(keepdims))


class Exportable(NamedTuple):
    """One network of a model."""

    graph: "Graph"
    flows: Mapping[str, str]  # The network's own outputs in the graph.
    in_keras: Callable[[Any], Flows]  # The same, from a Keras input. It uses only built-in layers.
    finish: Finish
    shapes: Mapping[str, tuple[int, ...]]  # Of each output, for one board.
    planes: tuple[str, ...]  # The names of the input's planes.

    def as_onnx(self) -> bytes:
        flows = {name: _Flow(self.graph, flow) for name, flow in self.flows.items()}
        finished = self.finish(_GraphOps(), _Flow(self.graph, "planes"), flows)
        return self.graph.exported({n: (finished[n].name, s) for n, s in self.shapes.items()})

    def as_keras(self, size: int) -> bytes:
        from alphago.networks.backend import keras, ops

        planes = keras.Input((size, size, len(self.planes)), name="planes")
        finished = self.finish(ops, planes, self.in_keras(planes))
        outputs = [ops.reshape(finished[name], (-1, *shape)) for name, shape in self.shapes.items()]
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "network.keras")
            keras.Model(planes, outputs if len(outputs) > 1 else outputs[0]).save(file)
            return file.read_bytes()


def plane_of(ops: Any, planes: Any, number: int, area: int) -> Any:
    """[board, index]."""
    return ops.reshape(ops.take(planes, [number], axis=3), (-1, area))


def chances_among(ops: Any, logits: Any, allowed: Any) -> Any:
    """The softmax over the moves where `allowed` is 1, and 0 for the others."""
    return ops.softmax(logits + (allowed - 1) * 1e9) * allowed
