"""A network as an ONNX graph, which is how it is exported, and how it runs in int8."""

from dataclasses import replace

import numpy as np

from alphago.classic.networks.network import Network
from alphago.core.arrays import Array
from alphago.games.go.features.plane_choice import plane_runs, planes_without
from alphago.games.go.features.planes import PLANES
from alphago.networks.graph import Graph
from alphago.networks.tower import Tower


def _graph_for(network: Network) -> tuple[Graph, str, Tower]:
    """A graph that takes all the planes, those of them that the trunk reads, and the trunk."""
    if len(network.planes) % 16 == 1 < len(network.planes):  # 48 run much faster than 49.
        network = network.reading(planes_without(network.planes, ["zeros"]))
    graph = Graph((network.size, network.size, PLANES))
    runs = [
        graph.add("Slice", "planes", [run.start], [run.stop], [3])
        for run in plane_runs(network.planes)
    ]
    planes = graph.add("Concat", *runs, axis=3) if len(runs) > 1 else runs[0]
    return graph, planes, Tower(network.trunk)


def _papers_head(graph: Graph, network: Network, flow: str) -> dict[str, str]:
    one_by_one, *dense = network.head
    flow = graph.add("MatMul", flow, one_by_one.kernel.reshape(-1, 1))
    flow = graph.add("Add", graph.add("Reshape", flow, [-1, network.size**2]), one_by_one.bias)
    if network.kind == "policy":
        return {"policy": flow}
    flow = graph.add("Relu", graph.add("Gemm", flow, *dense[0]))
    return {"value": graph.add("Tanh", graph.add("Gemm", flow, *dense[1]))}


def _score_head(graph: Graph, network: Network, flow: str) -> dict[str, str]:
    owning, pooled, hidden, mixture = network.head
    owners = graph.add("Tanh", graph.add("Gemm", flow, owning.kernel[0, 0], owning.bias))
    flow = graph.add("Relu", graph.add("Gemm", flow, pooled.kernel[0, 0], pooled.bias))
    flow = graph.add("Reshape", flow, [-1, network.size**2, len(pooled.bias)])
    flow = graph.add("ReduceMean", flow, axes=[1], keepdims=0)
    flow = graph.add("Gemm", graph.add("Relu", graph.add("Gemm", flow, *hidden)), *mixture)
    return {"mixture": flow, "owners": graph.add("Reshape", owners, [-1, network.size**2])}


def network_graph(network: Network, int8: bool = False) -> tuple[Graph, dict[str, str]]:
    """A graph that takes all the planes, and its outputs by name."""
    graph, planes, trunk = _graph_for(network)
    ranges = None
    if int8 and network.ranges is not None:  # Without skips, only a layer's output matters.
        ranges = np.column_stack([network.ranges, network.ranges])
    flow = trunk.add_to(graph, planes, ranges)
    flow = graph.add("Reshape", flow, [-1, len(network.trunk[-1].bias)])  # A row for each point.
    head = _score_head if network.has_score_head else _papers_head
    return graph, head(graph, network, flow)


def calibrated(network: Network, typical: Array) -> Network:
    """The network with the ranges that int8 needs, measured on these planes."""
    graph, planes, trunk = _graph_for(network)
    return replace(network, ranges=trunk.measure_ranges(graph, planes, typical)[:, 1])
