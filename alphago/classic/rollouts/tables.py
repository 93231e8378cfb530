"""p_π's weights as the tables that rollouts read."""

from typing import NamedTuple

import numpy as np

from alphago.classic.rollouts.linear import LinearPolicy
from alphago.classic.rollouts.reply_cache import new_reply_cache
from alphago.core.arrays import Array
from alphago.core.jit import kernel
from alphago.games.go.coords import BLACK, WHITE
from alphago.games.go.features.linear import (
    NEIGHBOUR,
    RARE_SQUARE,
    RESPONSE,
)
from alphago.games.go.features.patterns import (
    SQUARE,
    key_images,
    seen_by,
    square_is_sensible,
)
from alphago.games.go.features.table import look_up, new_table
from alphago.games.go.symmetry import SYMMETRIES

_HEAVIEST = 2**30


class RolloutPolicy(NamedTuple):
    """p_π in the form that rollouts read."""

    squares: Array  # Table: square key -> row of `square_weights`.
    square_weights: Array  # [row, side]. Row 0 is not used.
    rare_square: int
    response_rows: Array  # Table: diamond key -> row of `response_factors`.
    response_factors: Array  # [row, place]: neighbour, response and response pattern together.
    factors: Array  # exp(weight) of the features that come before the vocabularies.
    replies: Array  # The rollout cache; empty when it is not used.
    keep_seki: bool
    kill_nakade: bool


def prepare(
    policy: LinearPolicy, keep_seki: bool = True, kill_nakade: bool = True
) -> RolloutPolicy:
    """Turn p_π's weights into the tables that rollouts read."""
    lookup = policy.vocabulary.lookup
    factors = np.exp(policy.weights.astype(np.float64))
    squares = factors[policy.vocabulary.spans["non_response_pattern"]]
    weights = np.ceil(factors * (_HEAVIEST / squares.max())).clip(1, _HEAVIEST).astype(np.int64)
    known = policy.vocabulary.squares
    # Each known square has two rows: as it is, and with its colours swapped.
    keys, pairs = np.repeat(known, 2), np.zeros((2 * len(known) + 1, 2), np.int32)
    _weigh_for_both(keys, lookup.squares, weights, pairs[1:])

    factors = factors.astype(np.float32)
    response_factors = factors[lookup.responses]
    response_factors[lookup.responses > 0] *= factors[RESPONSE]
    response_factors[:, :SQUARE] *= factors[NEIGHBOUR : NEIGHBOUR + SQUARE]
    return RolloutPolicy(
        new_table(key_images(keys).ravel(), np.repeat(np.arange(1, len(pairs)), SYMMETRIES)),
        pairs,
        int(weights[RARE_SQUARE]),
        lookup.response_rows,
        response_factors,
        factors[:RARE_SQUARE],
        new_reply_cache(enabled=False),
        keep_seki,
        kill_nakade,
    )


@kernel
def _weigh_for_both(keys: Array, squares: Array, weights: Array, pairs: Array) -> None:
    """Swap the colours of every second key, and find what each weighs for either side."""
    for i in range(len(keys)):
        keys[i] = seen_by(WHITE if i % 2 else BLACK, keys[i])
        for side, colour in enumerate((BLACK, WHITE)):
            key = seen_by(colour, keys[i])
            feature = look_up(squares, key)
            pairs[i, side] = weights[feature if feature else RARE_SQUARE] * square_is_sensible(key)
