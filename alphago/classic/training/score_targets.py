"""Teaching the score head: the result at many komis (Wu et al., 2017) and each point's owner.

A game's end is a noisy label for its middle, so `bootstrap` takes a share of every target from the
network's own forecast a few moves later, as TD learning does. That position is seen under another
symmetry, which also makes the symmetries agree. What an expert game does not tell, its final
count, comes from that forecast alone, unless `expert_counts` estimates it.
"""

import functools
from typing import Any

import numpy as np

from alphago.classic.networks.forecast import Forecast
from alphago.classic.training.settings import ValueSettings
from alphago.classic.training.value_examples import Examples
from alphago.core.arrays import Array
from alphago.games.go.features.plane_choice import picked
from alphago.games.go.features.planes import input_planes
from alphago.games.go.symmetry import SYMMETRIES, index_images
from alphago.networks.backend import keras, ops
from alphago.networks.bits import packed
from alphago.training.objective import Batch, Forward, Tensors, squared_error

# The other komis: around the game's own, in board sizes, and around the expected lead, in doubts.
_AROUND_KOMI = np.array([[-1.5, -0.7, -0.3, 0.3, 0.7, 1.5]], np.float32)
_AROUND_LEAD = np.array([[-2.5, -1.3, -0.6, -0.2, 0.2, 0.6, 1.3, 2.5]], np.float32)


@functools.cache
def _reindexing(size: int) -> Array:
    """[symmetry, other symmetry, index]: where the other puts the point that the first put here."""
    images = index_images(size)
    return np.array([images[:, np.argsort(first)] for first in images])


def score_batch(examples: Examples, settings: ValueSettings, rng: np.random.Generator) -> Batch:
    """The planes of each position and, with `bootstrap`, of a later one; and what is known."""
    now, games, count = examples.positions, examples.positions.games, len(examples)
    last = now.at_the_end().offsets
    ahead = now.offsets + rng.integers(1, settings.lookahead + 1, count)
    later = now.at(np.minimum(ahead, last)) if settings.bootstrap else now
    symmetries = rng.integers(SYMMETRIES, size=(2 if settings.bootstrap else 1, count))
    views = {
        name: packed(picked(input_planes(positions.boards(), turns), settings.plane_names))
        for name, positions, turns in zip(
            ("planes", "later_planes"), (now, later), symmetries, strict=False
        )
    }
    final_share = np.where(ahead > last, 1, 1 - settings.bootstrap)
    numbers = {
        "komi": games.table["komi"][now.game_numbers] * now.to_move,
        "outcome": now.outcomes,
        "lead": examples.final_leads(),
        "outcome_share": final_share,  # Of the target. The rest is the later forecast.
        "count_share": final_share * (examples.leads is not None),
        "later_side": now.to_move * later.to_move,  # 1 if the same player is then to move.
    }
    return {
        **views,
        **{name: column[:, None].astype(np.float32) for name, column in numbers.items()},
        "owners": examples.final_owners(symmetries[0]),
        "later_indices": _reindexing(games.size)[symmetries[0], symmetries[-1]].astype(np.int32),
    }


def score_terms(forward: Forward, batch: Tensors, size: int) -> Tensors:
    """(z - v)² at the game's komi, its mean at other komis, and the same for the owners."""
    outputs = forward(batch["planes"])
    if "later_planes" in batch:
        foreseen = forward(batch["later_planes"], learning=False)
    else:
        foreseen = keras.tree.map_structure(ops.stop_gradient, outputs)
    now, later = Forecast(outputs, ops), Forecast(foreseen, ops)
    komi, side, counted = batch["komi"], batch["later_side"], batch["count_share"]
    around_lead = ops.stop_gradient(now.lead + now.doubt * _AROUND_LEAD)
    komis = ops.concatenate([komi + size * _AROUND_KOMI, around_lead], axis=1)

    def target(final: Any, share: Any, forecast: Any) -> Any:
        return share * final + (1 - share) * side * forecast

    value = target(batch["outcome"], batch["outcome_share"], later.values(side * komi))
    others = target(ops.sign(batch["lead"] - komis), counted, later.values(side * komis))
    later_owners = ops.take_along_axis(later.owners, batch["later_indices"], axis=1)
    return {
        "value": squared_error(value, now.values(komi)),
        "other_komis": squared_error(others, now.values(komis)) / komis.shape[1],
        "owners": squared_error(target(batch["owners"], counted, later_owners), now.owners),
    }
