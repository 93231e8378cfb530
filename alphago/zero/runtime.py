"""Running AlphaGo Zero's network."""

import itertools
from collections.abc import Callable

import numpy as np

from alphago.compute import processor
from alphago.core.arrays import Array, softmax
from alphago.games.interface import Game, turned_planes
from alphago.networks.accelerator import keras_runner
from alphago.networks.compiled import CompiledTower
from alphago.networks.dense import Dense
from alphago.networks.layers import Layer, Runner
from alphago.zero.network import DualNetwork


def _head(layers: tuple[Layer, ...]) -> Callable[[Array], Array]:
    one_by_one, *hidden, last = map(Dense, layers)

    def run(tower: Array) -> Array:
        flow = one_by_one(tower, relu=True)
        if layers[1].kernel.ndim == 2:  # Otherwise it is a filter for each plane of moves.
            flow = flow.reshape(len(tower), -1)
        for layer in hidden:
            flow = layer(flow, relu=True)
        return last(flow).reshape(len(tower), -1)

    return run


def dual_runner(network: DualNetwork, int8: bool = False, gpu: bool = False) -> Runner:
    """Runs on the calling thread unless `gpu`. Threads may share it.

    `int8` is heeded only where it is faster.
    """
    if gpu:
        from alphago.zero.architecture import model_from_dual

        return keras_runner(lambda: model_from_dual(network), int8, network.has_counts)
    if int8 and network.ranges is not None and processor.multiplies_bytes():
        from alphago.zero.graphs import dual_graph

        graph, outputs = dual_graph(network, int8)
        return graph.runner(outputs)
    towers = [CompiledTower(tower, network.residual) for tower in network.towers]
    policy, value = _head(network.policy_head), _head(network.value_head)

    def run(planes: Array) -> dict[str, Array]:
        ends = [tower(planes) for tower in towers]
        return {"policy": policy(ends[0]), "value": np.tanh(value(ends[-1]))}

    return run


def predict(network: Runner, game: Game, planes: Array, symmetries: int = 1) -> tuple[Array, Array]:
    """p [position, action] and v [position], as the mean over the first so many symmetries."""
    policies, values = [], []
    for cells, actions in itertools.islice(zip(*game.symmetries, strict=True), symmetries):
        outputs = network(turned_planes(planes, cells))
        policies.append(softmax(outputs["policy"])[:, actions])
        values.append(outputs["value"][:, 0])
    return np.mean(policies, axis=0), np.mean(values, axis=0)
