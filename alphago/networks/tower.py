"""A tower of convolutions in an ONNX graph, plain or residual, in floating point or in bytes."""

from collections.abc import Sequence
from typing import NamedTuple

from onnx import TensorProto

from alphago.core.arrays import Array
from alphago.networks.graph import Graph, Quantised
from alphago.networks.layers import Layer, skips_to


class Tower(NamedTuple):
    """Each layer is followed by ReLU. With `residual`, the first is followed by blocks of two."""

    layers: Sequence[Layer]
    residual: bool = False

    def add_to(self, graph: Graph, planes: str, ranges: Array | None = None) -> str:
        """Its output, with the channels last. With the `ranges` measured, it runs in int8."""
        if ranges is not None:
            return self._in_bytes(graph, planes, ranges)
        _, output = self._in_floats(graph, planes)[-1]
        return graph.add("Transpose", output, perm=[0, 2, 3, 1])

    def measure_ranges(self, graph: Graph, planes: str, typical: Array) -> Array:
        """[layer, 2]: how far from zero each convolution goes, and then the layer's output."""
        flows = [flow for pair in self._in_floats(graph, planes) for flow in pair]
        return graph.ranges(flows, typical).reshape(-1, 2)

    def _in_floats(self, graph: Graph, planes: str) -> list[tuple[str, str]]:
        channels_first = graph.add("Transpose", planes, perm=[0, 3, 1, 2])
        convolutions, outputs = [], [graph.add("Cast", channels_first, to=TensorProto.FLOAT)]
        for number, layer in enumerate(self.layers):
            convolutions.append(flow := graph.convolution(outputs[-1], layer))
            if self.residual and skips_to(number):
                flow = graph.add("Add", flow, outputs[-2])
            outputs.append(graph.add("Relu", flow))
        return list(zip(convolutions, outputs[1:], strict=True))

    def _in_bytes(self, graph: Graph, planes: str, ranges: Array) -> str:
        flows = [Quantised.of(graph.add("Transpose", planes, perm=[0, 3, 1, 2]), 255)]
        for number, (layer, (reach, top)) in enumerate(zip(self.layers, ranges, strict=True)):
            if self.residual and skips_to(number):
                convolved = graph.int8_convolution(flows[-1], layer, reach, signed=True)
                flows.append(graph.int8_sum(convolved, flows[-2], top))
            else:
                flows.append(graph.int8_convolution(flows[-1], layer, top))
        return graph.to_float(flows[-1])
