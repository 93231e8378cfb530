"""AlphaGo Zero's network as an ONNX graph, which is how it is exported, and how it runs in int8."""

from dataclasses import replace

import numpy as np

from alphago.core.arrays import Array
from alphago.networks.graph import Graph
from alphago.networks.layers import Layer
from alphago.networks.tower import Tower
from alphago.zero.network import DualNetwork


def _head(graph: Graph, flow: str, head: tuple[Layer, ...], cells: int) -> str:
    one_by_one, *dense = head
    filters = one_by_one.kernel[0, 0]
    flow = graph.add(
        "Gemm", graph.add("Reshape", flow, [-1, len(filters)]), filters, one_by_one.bias
    )
    if dense[0].kernel.ndim == 4:  # A filter for each plane of moves.
        flow = graph.add("Gemm", graph.add("Relu", flow), dense[0].kernel[0, 0], dense[0].bias)
        return graph.add("Reshape", flow, [-1, cells * len(dense[0].bias)])
    flow = graph.add("Reshape", flow, [-1, len(dense[0].kernel)])
    for layer in dense:
        flow = graph.add("Gemm", graph.add("Relu", flow), *layer)
    return flow


def dual_graph(network: DualNetwork, int8: bool = False) -> tuple[Graph, dict[str, str]]:
    """Its graph, and its outputs by name."""
    graph, ends = Graph(network.shape), []
    for number, tower in enumerate(network.towers):
        ranges = network.ranges[number] if int8 and network.ranges is not None else None
        ends.append(Tower(tower, network.residual).add_to(graph, "planes", ranges))
    cells = network.board[0] * network.board[1]
    value = graph.add("Tanh", _head(graph, ends[-1], network.value_head, cells))
    return graph, {"policy": _head(graph, ends[0], network.policy_head, cells), "value": value}


def calibrated_dual(network: DualNetwork, typical: Array) -> DualNetwork:
    """The network with the ranges that int8 needs, measured on these planes."""
    ranges = [
        Tower(tower, network.residual).measure_ranges(Graph(network.shape), "planes", typical)
        for tower in network.towers
    ]
    return replace(network, ranges=np.array(ranges))
