"""Moves as training examples, and the loss that both policy networks descend."""

from typing import Any

import numpy as np

from alphago.core.arrays import Array
from alphago.games.go.features.planes import input_planes, legal_moves, sensible_moves
from alphago.games.go.records.store import Positions
from alphago.games.go.symmetry import SYMMETRIES, index_images
from alphago.networks.backend import ops
from alphago.training.objective import Objective


def move_examples(
    positions: Positions, rng: np.random.Generator | None, only_sensible: bool = False
) -> tuple[Array, Array]:
    """Planes and the targets of `log_loss`. With `rng`, both are under random symmetries."""
    count = len(positions)
    symmetries = rng.integers(SYMMETRIES, size=count) if rng else np.zeros(count, np.int64)
    planes = input_planes(positions.boards(), symmetries)
    allowed = sensible_moves(planes) if only_sensible else legal_moves(planes)
    targets = allowed.astype(np.float32) - 1
    played = index_images(positions.games.size)[symmetries, positions.played]
    targets[np.arange(len(targets)), played] = 1
    return planes, targets


def log_probabilities(target: Any, logits: Any) -> Any:
    """`target` is 1 for the move played, 0 for the others that are allowed, and -1 for the rest."""
    return ops.log_softmax(ops.where(target < 0, -1e9, logits))


def log_loss(target: Any, logits: Any) -> Any:
    """-log p(a | s)."""
    return -ops.sum(ops.where(target > 0, log_probabilities(target, logits), 0.0), axis=-1)


def divergence(target: Any, logits: Any, other_logits: Any) -> Any:
    """KL(p ‖ the other policy), over the moves that are allowed."""
    ours, theirs = log_probabilities(target, logits), log_probabilities(target, other_logits)
    return ops.sum(ops.exp(ours) * ops.where(target < 0, 0.0, ours - theirs), axis=1)


#: The log likelihood of the batch's "moves".
MOVE_OBJECTIVE = Objective(
    lambda forward, batch: {"policy": log_loss(batch["moves"], forward(batch["planes"])["policy"])}
)
