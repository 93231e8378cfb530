"""Running a policy or value network."""

from collections.abc import Callable

import numpy as np

from alphago.classic.networks.forecast import values_at
from alphago.classic.networks.network import Network
from alphago.compute import processor
from alphago.core.arrays import Array
from alphago.games.go.features.plane_choice import picked
from alphago.games.go.features.planes import FIRST_PLANE, PLANE_NAMES
from alphago.networks.accelerator import keras_runner
from alphago.networks.compiled import CompiledTower
from alphago.networks.dense import Dense
from alphago.networks.layers import Layer, Runner

#: From all the uint8 planes [board, row, column, plane] to a policy's logits [board, index].
Evaluator = Callable[[Array], Array]
#: From planes and the komi, one for all or one for each, to v_θ for the player to move.
ValueFunction = Callable[[Array, float | Array], Array]

_BLACK_TO_MOVE = FIRST_PLANE["black_to_move"]
_SIGN_OF_KOMI = np.array([-1.0, 1.0])  # By that plane.


def _policy_head(head: Layer) -> Runner:
    one_by_one = Dense(Layer(head.kernel, np.zeros(1)))
    return lambda trunk: {"policy": one_by_one(trunk)[..., 0] + head.bias}


def _value_head(*head: Layer) -> Runner:
    one_by_one, hidden, unit = map(Dense, head)
    return lambda trunk: {"value": np.tanh(unit(hidden(one_by_one(trunk)[..., 0], relu=True)))}


def _score_head(*head: Layer) -> Runner:
    owning, pooled, hidden, mixture = map(Dense, head)
    return lambda trunk: {
        "mixture": mixture(hidden(pooled(trunk, relu=True, mean=True), relu=True)),
        "owners": np.tanh(owning(trunk)[..., 0]),
    }


def network_runner(network: Network, int8: bool = False, gpu: bool = False) -> Runner:
    """Takes all the planes, and runs on the calling thread unless `gpu`. Threads may share it.

    `int8` is heeded only where it is faster.
    """
    if gpu:
        from alphago.classic.networks.architecture import model_from

        run = keras_runner(lambda: model_from(network), int8)
        return lambda planes: run(picked(planes, network.planes))
    if int8 and network.ranges is not None and processor.multiplies_bytes():
        from alphago.classic.networks.graphs import network_graph

        graph, outputs = network_graph(network, int8)
        return graph.runner(outputs)
    trunk = CompiledTower(network.reading(PLANE_NAMES).trunk, residual=False)
    if network.kind == "policy":
        head = _policy_head(*network.head)
    else:
        head = (_score_head if network.has_score_head else _value_head)(*network.head)
    return lambda planes: head(trunk(planes))


def evaluator(policy: Network, int8: bool = False, gpu: bool = False) -> Evaluator:
    """A policy network, ready to run."""
    run = network_runner(policy, int8, gpu)
    return lambda planes: run(planes)["policy"]


def value_function(network: Network, int8: bool = False, gpu: bool = False) -> ValueFunction:
    """The paper's head knows only the komi that it learned, and ignores the one that is given."""
    run = network_runner(network, int8, gpu)
    if not network.has_score_head:
        return lambda planes, komi: run(planes)["value"][:, 0]

    def value(planes: Array, komi: float | Array) -> Array:
        outputs, values = run(planes), np.empty(len(planes), np.float32)
        owed = _SIGN_OF_KOMI[planes[:, 0, 0, _BLACK_TO_MOVE]] * komi
        values_at(outputs["mixture"], outputs["owners"], owed, values)
        return values

    return value
