"""Networks as functions of boards, with the paper's explicit symmetry ensemble."""

from collections.abc import Callable

import numpy as np

from alphago.classic.networks.network import Network
from alphago.classic.networks.runtime import Evaluator, ValueFunction, evaluator
from alphago.core.arrays import Array, softmax
from alphago.games.go.features.planes import input_planes, legal_moves, sensible_moves
from alphago.games.go.symmetry import index_images

#: From boards to logits [board, index], which are -inf for the moves that it never plays.
Policy = Callable[[Array], Array]


def network_policy(
    network: Evaluator, symmetries: int = 1, temperature: float = 1, fill_eyes: bool = False
) -> Policy:
    """Players keep to sensible moves. With `fill_eyes` the softmax is over all legal ones."""

    def one_view(boards: Array, symmetry: int) -> Array:
        planes = input_planes(boards, symmetry)
        allowed = legal_moves(planes) if fill_eyes else sensible_moves(planes)
        logits = np.where(allowed, network(planes), np.float32(-np.inf))
        return logits[:, index_images(planes.shape[1])[symmetry]] if symmetry else logits

    def policy(boards: Array) -> Array:
        if symmetries == 1:
            return one_view(boards, 0) / temperature
        mean = np.mean([softmax(one_view(boards, s)) for s in range(symmetries)], axis=0)
        with np.errstate(divide="ignore"):
            return np.log(mean) / temperature

    return policy


def player_from(network: Network, int8: bool = False, gpu: bool = False) -> Policy:
    """A policy network as self-play uses it: one symmetry, and sensible moves only."""
    return network_policy(evaluator(network, int8, gpu))


def uniform_over_legal_moves(boards: Array) -> Array:
    return np.where(legal_moves(input_planes(boards)), 0, -np.inf)


def values(value: ValueFunction, boards: Array, komi: float | Array, symmetries: int = 1) -> Array:
    """v_θ for the player to move."""
    return np.mean([value(input_planes(boards, s), komi) for s in range(symmetries)], axis=0)
