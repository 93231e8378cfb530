"""How well AlphaGo Zero's network predicts the moves and outcomes of recorded games."""

import numpy as np

from alphago.classic.training.measures import constant_error
from alphago.compute.threads import map_threads
from alphago.core.arrays import Array
from alphago.core.statistics import Estimate, mean_by_game
from alphago.games.go.records.store import Positions
from alphago.zero.runtime import Dual, histories_at

_CHUNK = 64


def dual_predictions(
    network: Dual, positions: Positions, symmetries: int, threads: int
) -> dict[str, Estimate]:
    def predict(part: Positions) -> Array:
        policies, values = network(histories_at(part), symmetries)
        return np.array([policies.argmax(axis=1), values])

    moves, values = np.hstack(list(map_threads(predict, positions.chunks(_CHUNK), threads)))
    played = positions.played % (positions.games.size**2 + 1)  # The pass comes last.
    right = mean_by_game(moves == played, positions.game_numbers)
    figures: dict[str, Estimate] = {"policy_accuracy": {**right, "high": min(right["high"], 1)}}
    if (decided := np.isfinite(positions.outcomes)).any():
        errors = (positions.outcomes - values)[decided] ** 2
        figures["value_mse"] = mean_by_game(errors, positions.game_numbers[decided])
        figures["value_mse_constant"] = constant_error(positions[decided])
    return figures
