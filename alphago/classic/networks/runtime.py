"""Running a network with ONNX Runtime, from a graph built out of its weights."""

from collections.abc import Callable

import numpy as np
from onnx import TensorProto

from alphago.classic.networks.forecast import Forecast
from alphago.classic.networks.network import Network
from alphago.core.arrays import Array
from alphago.games.go.features.planes import COLOUR, PLANES, ZEROS
from alphago.networks.accelerator import keras_evaluator
from alphago.networks.graph import Graph, Quantised
from alphago.networks.layers import Layer

#: From uint8 planes [board, row, column, plane] to a network's outputs: logits [board, index],
#: values [board], or what a `Forecast` reads.
Evaluator = Callable[[Array], Array]
#: From planes and the komi, one for all or one for each, to v_θ for the player to move.
ValueFunction = Callable[[Array, float | Array], Array]


def _inputs(graph: Graph, network: Network) -> tuple[str, list[Layer]]:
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


def _float_trunk(graph: Graph, network: Network) -> list[str]:
    planes, trunk = _inputs(graph, network)
    outputs = [graph.add("Cast", planes, to=TensorProto.FLOAT)]
    for layer in trunk:
        outputs.append(graph.add("Relu", graph.convolution(outputs[-1], layer)))
    return outputs[1:]


def _int8_trunk(graph: Graph, network: Network, ranges: Array) -> str:
    planes, trunk = _inputs(graph, network)
    flow = Quantised.of(planes, 255)
    for layer, top in zip(trunk, ranges, strict=True):
        flow = graph.int8_convolution(flow, layer, top)
    return graph.to_float(flow)


def _papers_head(graph: Graph, network: Network, flow: str) -> str:
    one_by_one, *dense = network.head
    flow = graph.add("MatMul", flow, one_by_one.kernel.reshape(-1, 1))
    flow = graph.add("Add", graph.add("Reshape", flow, [-1, network.size**2]), one_by_one.bias)
    if network.kind == "policy":
        return flow
    flow = graph.add("Relu", graph.add("Gemm", flow, *dense[0]))
    return graph.add("Reshape", graph.add("Tanh", graph.add("Gemm", flow, *dense[1])), [-1])


def _score_head(graph: Graph, network: Network, flow: str) -> str:
    owning, pooled, hidden, mixture = network.head
    owners = graph.add("Tanh", graph.add("Gemm", flow, owning.kernel[0, 0], owning.bias))
    flow = graph.add("Relu", graph.add("Gemm", flow, pooled.kernel[0, 0], pooled.bias))
    flow = graph.add("Reshape", flow, [-1, network.size**2, len(pooled.bias)])
    flow = graph.add("ReduceMean", flow, axes=[1], keepdims=0)
    flow = graph.add("Gemm", graph.add("Relu", graph.add("Gemm", flow, *hidden)), *mixture)
    return graph.add("Concat", flow, graph.add("Reshape", owners, [-1, network.size**2]), axis=1)


def evaluator(network: Network, int8: bool = False, gpu: bool = False) -> Evaluator:
    """A function that runs `network`, on the calling thread unless `gpu`. Threads may share it."""
    if gpu:
        return keras_evaluator(network, int8)
    graph = Graph()
    if int8 and network.ranges is not None:
        flow = _int8_trunk(graph, network, network.ranges)
    else:
        flow = graph.add("Transpose", _float_trunk(graph, network)[-1], perm=[0, 2, 3, 1])
    flow = graph.add("Reshape", flow, [-1, len(network.trunk[-1].bias)])  # A row for each point.
    flow = (_score_head if network.has_score_head else _papers_head)(graph, network, flow)
    session = graph.session(network.size, PLANES, [flow])
    return lambda planes: session.run([flow], {"planes": planes})[0]


def value_function(network: Network, int8: bool = False, gpu: bool = False) -> ValueFunction:
    """The paper's head knows only the komi that it learned, and ignores the one that is given."""
    run = evaluator(network, int8, gpu)
    if not network.has_score_head:
        return lambda planes, komi: run(planes)

    def value(planes: Array, komi: float | Array) -> Array:
        owed = np.where(planes[:, 0, 0, COLOUR], komi, -komi).astype(np.float32)
        return Forecast(run(planes)).values(owed[:, None])[:, 0]

    return value


def calibrated(network: Network, planes: Array) -> Network:
    """The network with the ranges that int8 needs, measured on these positions."""
    graph = Graph()
    return network.with_ranges(graph.ranges(_float_trunk(graph, network), planes))
