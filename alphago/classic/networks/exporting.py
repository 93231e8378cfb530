"""A policy or value network that takes all the planes, and gives probabilities or v_θ."""

from functools import partial
from typing import Any

import numpy as np

from alphago.classic.networks.forecast import Forecast
from alphago.classic.networks.graphs import network_graph
from alphago.classic.networks.network import Network
from alphago.games.go.features.planes import FIRST_PLANE, PLANE_NAMES
from alphago.networks.exporting import Exportable, Flows, chances_among, plane_of


def exportable(network: Network, komi: float) -> Exportable:
    """Only a score head heeds `komi`."""
    size, area = network.size, network.size**2

    def finish(ops: Any, planes: Any, outputs: Flows) -> Flows:
        if network.kind == "policy":
            sensible = plane_of(ops, planes, FIRST_PLANE["sensibleness"], area)
            return {"policy": chances_among(ops, outputs["policy"], sensible)}
        if not network.has_score_head:
            return outputs
        is_black = ops.take(plane_of(ops, planes, FIRST_PLANE["black_to_move"], area), [0], axis=1)
        return {"value": Forecast(outputs, ops).values((is_black * 2 - 1) * komi)}

    shapes = {"policy": (size, size)} if network.kind == "policy" else {"value": ()}
    in_keras = partial(_in_keras, network.reading(PLANE_NAMES))
    return Exportable(*network_graph(network), in_keras, finish, shapes, PLANE_NAMES)


def _in_keras(network: Network, planes: Any) -> Flows:
    from alphago.classic.networks.architecture import model_from
    from alphago.networks.backend import keras, layers

    model = model_from(network)
    if network.kind == "value":
        return dict(model(planes))
    # `PointBias` is a layer of our own, so a dense layer that only adds its bias stands in.
    biased = layers.Dense(network.size**2, name="point_bias")
    logits = biased(keras.Model(model.input, model.get_layer("point_bias").input)(planes))
    biased.set_weights([np.eye(network.size**2), network.head[0].bias])
    return {"policy": logits}
