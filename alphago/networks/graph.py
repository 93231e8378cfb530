"""Building an ONNX graph out of a network's layers, in floating point or in bytes."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from alphago.core.arrays import Array
from alphago.networks.layers import Layer, Runner

_WEIGHT_LIMIT = 63  # AVX2 adds pairs of byte products in 16 bits, which full int8 would overflow.
_EXTENSIONS = "com.microsoft"  # ONNX Runtime's own operations.


class Quantised(NamedTuple):
    """Bytes that stand for `step * (byte - zero)`. Counted from 0, their clamping is a ReLU."""

    flow: str
    step: np.float32
    zero: np.uint8

    @classmethod
    def of(cls, flow: str, top: float, signed: bool = False) -> Self:
        step = max(top, 1e-3) / (127 if signed else 255)
        return cls(flow, np.float32(step), np.uint8(128 * signed))


def _filters(layer: Layer) -> tuple[Array, list[int]]:
    return layer.kernel.transpose(3, 2, 0, 1), [len(layer.kernel) // 2] * 4


class Graph:
    """Its input is "planes": uint8 [board, row, column, plane]. Convolutions put channels first."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        """`shape` is that of one board's planes."""
        self._shape = shape
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operation: str, *inputs: Any, **attributes: Any) -> str:
        """Append a node whose inputs are earlier outputs or arrays; return its output."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(operation, names, [output], **attributes))
        return output

    def _constant(self, array: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(array), f"c{len(self.constants)}"))
        return str(self.constants[-1].name)

    def convolution(self, flow: str, layer: Layer) -> str:
        filters, pads = _filters(layer)
        return self.add("Conv", flow, filters, layer.bias, pads=pads)

    def int8_convolution(
        self, given: Quantised, layer: Layer, top: float, signed: bool = False
    ) -> Quantised:
        """With a ReLU, unless it is `signed`. `top` is how far from zero the output goes."""
        filters, pads = _filters(layer)
        steps = np.maximum(np.abs(filters).max(axis=(1, 2, 3)), 1e-4) / _WEIGHT_LIMIT
        weights = np.rint(filters / steps[:, None, None, None]).astype(np.int8)
        bias = np.rint(layer.bias / (steps * given.step)).clip(-(2**30), 2**30).astype(np.int32)
        _, *scale = Quantised.of("", top, signed)
        zeros = np.zeros(len(steps), np.int8)
        flow = self.add("QLinearConv", *given, weights, steps, zeros, *scale, bias, pads=pads)
        return Quantised.of(flow, top, signed)

    def int8_sum(self, first: Quantised, second: Quantised, top: float) -> Quantised:
        """With a ReLU."""
        _, *scale = Quantised.of("", top)
        return Quantised.of(
            self.add("QLinearAdd", *first, *second, *scale, domain=_EXTENSIONS), top
        )

    def to_float(self, given: Quantised) -> str:
        """With the channels last."""
        flow = self.add("Transpose", given.flow, perm=[0, 2, 3, 1])
        return self.add("DequantizeLinear", flow, given.step, given.zero)

    def ranges(self, flows: list[str], planes: Array) -> Array:
        """How far from zero each goes, on all but a few of these positions."""
        tops = [self.add("ReduceMax", self.add("Abs", flow), axes=[1, 2, 3]) for flow in flows]
        session = self._session(tops)
        parts = [
            session.run(tops, {"planes": planes[i : i + 32]}) for i in range(0, len(planes), 32)
        ]
        return np.quantile(np.concatenate(parts, axis=1).reshape(len(tops), -1), 0.98, 1)

    def runner(self, outputs: Mapping[str, str]) -> Runner:
        """Computes these flows on the calling thread, and gives them these names."""
        names, flows = list(outputs), list(outputs.values())
        run = self._session(flows).run
        return lambda planes: dict(zip(names, run(flows, {"planes": planes}), strict=True))

    def exported(self, outputs: Mapping[str, tuple[str, tuple[int, ...]]]) -> bytes:
        """An ONNX file that takes float32 planes. Each output is a flow and one board's shape."""
        nodes, results = [*self.nodes], []
        for name, (flow, shape) in outputs.items():
            nodes.append(helper.make_node("Reshape", [flow, self._constant([-1, *shape])], [name]))
            results.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n", *shape]))
        given = helper.make_tensor_value_info("planes", TensorProto.FLOAT, ["n", *self._shape])
        graph = helper.make_graph(nodes, "alphago", [given], results, self.constants)
        model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
        return bytes(model.SerializeToString())

    def _session(self, outputs: list[str]) -> onnxruntime.InferenceSession:
        given = helper.make_tensor_value_info("planes", TensorProto.UINT8, ["n", *self._shape])
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self.nodes, "alphago", [given], results, self.constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_EXTENSIONS, 1)]
        model = helper.make_model(graph, ir_version=8, opset_imports=versions)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # Callers bring threads.
        options.log_severity_level = 3
        return onnxruntime.InferenceSession(
            model.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )
