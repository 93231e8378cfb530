"""Running AlphaGo Zero's network, on planes and on positions."""

from dataclasses import dataclass, replace

import numpy as np
from onnx import TensorProto

from alphago.classic.networks.runtime import Evaluator
from alphago.core.arrays import Array, softmax
from alphago.core.jit import kernel
from alphago.games.go.features.history import HISTORY, history_planes, recall
from alphago.games.go.game import GoGame
from alphago.games.go.records.store import Positions
from alphago.games.go.symmetry import index_images
from alphago.networks.accelerator import keras_runner
from alphago.networks.graph import Graph, Quantised
from alphago.networks.layers import Layer
from alphago.zero.network import DualNetwork, skips_to, with_pass


def _float_tower(graph: Graph, tower: tuple[Layer, ...], residual: bool) -> list[tuple[str, str]]:
    """For each layer, the output of its convolution and its own."""
    planes = graph.add("Transpose", "planes", perm=[0, 3, 1, 2])
    flows = [("", graph.add("Cast", planes, to=TensorProto.FLOAT))]
    for number, layer in enumerate(tower):
        flow = convolved = graph.convolution(flows[-1][1], layer)
        if residual and skips_to(number):
            flow = graph.add("Add", flow, flows[-2][1])
        flows.append((convolved, graph.add("Relu", flow)))
    return flows[1:]


def _int8_tower(graph: Graph, tower: tuple[Layer, ...], residual: bool, ranges: Array) -> str:
    flows = [Quantised.of(graph.add("Transpose", "planes", perm=[0, 3, 1, 2]), 255)]
    for number, (layer, (reach, top)) in enumerate(zip(tower, ranges, strict=True)):
        if residual and skips_to(number):
            convolved = graph.int8_convolution(flows[-1], layer, reach, signed=True)
            flows.append(graph.int8_sum(convolved, flows[-2], top))
        else:
            flows.append(graph.int8_convolution(flows[-1], layer, top))
    return graph.to_float(flows[-1])


def _head(graph: Graph, flow: str, head: tuple[Layer, ...]) -> str:
    one_by_one, *dense = head
    filters = one_by_one.kernel[0, 0]
    flow = graph.add(
        "Gemm", graph.add("Reshape", flow, [-1, len(filters)]), filters, one_by_one.bias
    )
    flow = graph.add("Reshape", flow, [-1, len(dense[0].kernel)])
    for layer in dense:
        flow = graph.add("Gemm", graph.add("Relu", flow), *layer)
    return flow


def _on_cpu(network: DualNetwork, int8: bool) -> Evaluator:
    graph, ends = Graph(), []
    for number, tower in enumerate(network.towers):
        if int8 and network.ranges is not None:
            ends.append(_int8_tower(graph, tower, network.residual, network.ranges[number]))
        else:
            end = _float_tower(graph, tower, network.residual)[-1][1]
            ends.append(graph.add("Transpose", end, perm=[0, 2, 3, 1]))
    value = graph.add("Tanh", _head(graph, ends[-1], network.value_head))
    both = graph.add("Concat", _head(graph, ends[0], network.policy_head), value, axis=1)
    session = graph.session(network.size, network.planes, [both])
    return lambda planes: session.run([both], {"planes": planes})[0]


def calibrated_dual(network: DualNetwork, planes: Array) -> DualNetwork:
    """The network with the ranges that int8 needs, measured on these positions."""
    graph = Graph()
    towers = [_float_tower(graph, tower, network.residual) for tower in network.towers]
    ranges = graph.ranges([flow for tower in towers for layer in tower for flow in layer], planes)
    return replace(network, ranges=ranges.reshape(len(towers), -1, 2))


@dataclass(frozen=True)
class Dual:
    """A network that is ready to run. Threads may share it."""

    run: Evaluator  # Gives [position, the logits of the points and the pass, then v].
    planes: int

    @classmethod
    def of(cls, network: DualNetwork, int8: bool = False, gpu: bool = False) -> "Dual":
        if not gpu:
            return cls(_on_cpu(network, int8), network.planes)
        from alphago.zero.architecture import model_from_dual

        return cls(keras_runner(lambda: model_from_dual(network), int8), network.planes)

    def __call__(self, histories: Array, symmetries: int = 1) -> tuple[Array, Array]:
        """p [position, index, then the pass] and v [position]: the mean over some symmetries."""
        images = with_pass(index_images(int(histories["board"]["size"][0])))
        outputs = [self.run(history_planes(histories, self.planes, s)) for s in range(symmetries)]
        policies = [softmax(output[:, :-1])[:, images[s]] for s, output in enumerate(outputs)]
        return np.mean(policies, axis=0), np.mean(outputs, axis=0)[:, -1]


def histories_of(*games: GoGame) -> Array:
    histories = np.zeros(len(games), HISTORY)
    for history, game in zip(histories, games, strict=True):
        recall(history, game.size, game.move_array(), len(game.setup), game.to_move)
    return histories


@kernel
def _recall_all(
    histories: Array, size: int, moves: Array, starts: Array, setups: Array, ends: Array
) -> None:
    for i in range(len(histories)):
        recall(histories[i], size, moves[starts[i] : ends[i]], setups[i], np.sign(moves[ends[i]]))


def histories_at(positions: Positions) -> Array:
    games, numbers = positions.games, positions.game_numbers
    histories, setups = np.zeros(len(positions), HISTORY), games.table["setup"][numbers]
    _recall_all(
        histories, games.size, games.moves, positions.starts[numbers], setups, positions.offsets
    )
    return histories
