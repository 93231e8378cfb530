"""Running a network with ONNX Runtime, from a graph built out of its weights."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from alphago.features.planes import PLANES, ZEROS
from alphago.jit import Array
from alphago.models.accelerator import keras_evaluator
from alphago.models.network import Layer, Network

#: From uint8 planes [board, row, column, plane] to logits [board, index], or to values [board].
Evaluator = Callable[[Array], Array]

_WEIGHT_LIMIT = 63  # AVX2 adds pairs of byte products in 16 bits, which full int8 would overflow.


class _Graph:
    def __init__(self) -> None:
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

    def session(self, size: int, outputs: list[str]) -> onnxruntime.InferenceSession:
        planes = helper.make_tensor_value_info(
            "planes", TensorProto.UINT8, ["n", size, size, PLANES]
        )
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self.nodes, "alphago", [planes], results, self.constants)
        model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # Callers bring threads.
        options.log_severity_level = 3
        return onnxruntime.InferenceSession(
            model.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )


def _inputs(graph: _Graph, network: Network) -> tuple[str, list[Layer]]:
    """The planes that the network reads, channels first, and its trunk.

    The value network's plane of zeros is dropped: 48 channels run much faster than 49.
    """
    first, *rest = network.trunk
    if network.planes == PLANES:
        first = Layer(np.delete(first.kernel, ZEROS, 2), first.bias)
        before, after = (
            graph.add("Slice", "planes", [start], [end], [3])
            for start, end in ((0, ZEROS), (ZEROS + 1, PLANES))
        )
        planes = graph.add("Concat", before, after, axis=3)
    else:
        planes = graph.add("Slice", "planes", [0], [network.planes], [3])
    return graph.add("Transpose", planes, perm=[0, 3, 1, 2]), [first, *rest]


def _filters(layer: Layer) -> tuple[Array, list[int]]:
    return layer.kernel.transpose(3, 2, 0, 1), [len(layer.kernel) // 2] * 4


def _float_trunk(graph: _Graph, network: Network) -> list[str]:
    planes, trunk = _inputs(graph, network)
    outputs = [graph.add("Cast", planes, to=TensorProto.FLOAT)]
    for layer in trunk:
        filters, pads = _filters(layer)
        outputs.append(
            graph.add("Relu", graph.add("Conv", outputs[-1], filters, layer.bias, pads=pads))
        )
    return outputs[1:]


def _int8_trunk(graph: _Graph, network: Network, ranges: Array) -> str:
    """Activations are bytes counted from zero, so that clamping them is the ReLU."""
    flow, trunk = _inputs(graph, network)
    step, zero = np.float32(1), np.uint8(0)
    for layer, top in zip(trunk, ranges, strict=True):
        filters, pads = _filters(layer)
        steps = np.maximum(np.abs(filters).max(axis=(1, 2, 3)), 1e-4) / _WEIGHT_LIMIT
        weights = np.rint(filters / steps[:, None, None, None]).astype(np.int8)
        bias = np.rint(layer.bias / (steps * step)).clip(-(2**30), 2**30).astype(np.int32)
        next_step = np.float32(max(top, 1e-3) / 255)
        quantised = (weights, steps, np.zeros(len(steps), np.int8))
        flow = graph.add(
            "QLinearConv", flow, step, zero, *quantised, next_step, zero, bias, pads=pads
        )
        step = next_step
    return graph.add(
        "DequantizeLinear", graph.add("Transpose", flow, perm=[0, 2, 3, 1]), step, zero
    )


def evaluator(network: Network, int8: bool = False, gpu: bool = False) -> Evaluator:
    """A function that runs `network`, on the calling thread unless `gpu`. Threads may share it."""
    if gpu:
        return keras_evaluator(network)
    graph = _Graph()
    if int8 and network.ranges is not None:
        flow = _int8_trunk(graph, network, network.ranges)
    else:
        flow = graph.add("Transpose", _float_trunk(graph, network)[-1], perm=[0, 2, 3, 1])
    one_by_one, *dense = network.head
    flow = graph.add("Reshape", flow, [-1, one_by_one.kernel.size])
    flow = graph.add("MatMul", flow, one_by_one.kernel.reshape(-1, 1))
    flow = graph.add("Add", graph.add("Reshape", flow, [-1, network.size**2]), one_by_one.bias)
    if network.kind == "value":
        flow = graph.add("Relu", graph.add("Gemm", flow, *dense[0]))
        flow = graph.add("Reshape", graph.add("Tanh", graph.add("Gemm", flow, *dense[1])), [-1])
    session = graph.session(network.size, [flow])
    return lambda planes: session.run([flow], {"planes": planes})[0]


def calibrated(network: Network, planes: Array) -> Network:
    """The network with the ranges that int8 needs, measured on these positions."""
    graph = _Graph()
    tops = [graph.add("ReduceMax", out, axes=[1, 2, 3]) for out in _float_trunk(graph, network)]
    session = graph.session(network.size, tops)
    parts = [session.run(tops, {"planes": planes[i : i + 32]}) for i in range(0, len(planes), 32)]
    return network.with_ranges(
        np.quantile(np.concatenate(parts, axis=1).reshape(len(tops), -1), 0.98, 1)
    )
