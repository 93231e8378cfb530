"""Teaching the score head: the result at many komis (Wu et al., 2017) and each point's owner.

A game's end is a noisy label for its middle, so `bootstrap` takes a share of every target from the
network's own forecast a few moves later, as TD learning does. That position is seen under another
symmetry, which also makes the symmetries agree. What an expert game does not tell, its final
count, comes from that forecast alone.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from alphago.classic.networks.forecast import Forecast
from alphago.classic.training.settings import ValueSettings
from alphago.classic.training.value_examples import Examples
from alphago.core.arrays import Array
from alphago.games.go.features.planes import PLANES, input_planes
from alphago.games.go.symmetry import SYMMETRIES, index_images
from alphago.networks.backend import keras, layers, ops
from alphago.networks.bits import packed, packed_length, unpacked

# The other komis: around the game's own, in board sizes, and around the expected lead, in doubts.
_AROUND_KOMI = np.array([[-1.5, -0.7, -0.3, 0.3, 0.7, 1.5]], np.float32)
_AROUND_LEAD = np.array([[-2.5, -1.3, -0.6, -0.2, 0.2, 0.6, 1.3, 2.5]], np.float32)
_NUMBERS = 6  # That start a row of targets. The owners follow, and then the later view's indices.


@functools.cache
def _reindexing(size: int) -> Array:
    """[symmetry, other symmetry, index]: where the other puts the point that the first put here."""
    images = index_images(size)
    return np.array([images[:, np.argsort(first)] for first in images])


def score_examples(
    examples: Examples, settings: ValueSettings, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Packed planes [example, view, byte] of each position and of a later one, and the targets."""
    now, games, count = examples.positions, examples.positions.games, len(examples)
    numbers = now.game_numbers
    last = now.at_the_end().offsets
    ahead = now.offsets + rng.integers(1, settings.lookahead + 1, count)
    later = now.at(np.minimum(ahead, last)) if settings.bootstrap else now
    symmetries = rng.integers(SYMMETRIES, size=(2 if settings.bootstrap else 1, count))
    views = [
        packed(input_planes(positions.boards(), turns), PLANES)
        for positions, turns in zip((now, later), symmetries, strict=False)
    ]
    final_share = np.where(ahead > last, 1, 1 - settings.bootstrap)
    targets = np.column_stack(
        [
            games.table["komi"][numbers] * now.to_move,
            now.outcomes,
            examples.final_leads(),
            final_share,
            final_share * (examples.leads is not None),
            now.to_move * later.to_move,
            examples.final_owners(symmetries[0]),
            _reindexing(games.size)[symmetries[0], symmetries[-1]],
        ]
    )
    return np.stack(views, axis=1), targets.astype(np.float32)


class _Views(layers.Layer):
    """The network's outputs [example, view, output]. Only the first view has a gradient."""

    def __init__(self, network: keras.Model) -> None:
        super().__init__(dtype="float32")
        self.network = network

    def call(self, bits: Any, training: bool = False) -> Any:
        shape = self.network.input_shape[1:]
        now = later = self.network(unpacked(bits[:, 0], shape, ops), training=training)
        if bits.shape[1] > 1:
            later = self.network(unpacked(bits[:, 1], shape, ops), training=False)
        return ops.stack([now, ops.stop_gradient(later)], axis=1)


def reading_views(network: keras.Model, settings: ValueSettings) -> keras.Model:
    """The model that takes the planes of `score_examples`."""
    shape = (2 if settings.bootstrap else 1, packed_length(network.input_shape[1:]))
    bits = keras.Input(shape, dtype="uint8")
    return keras.Model(bits, _Views(network)(bits))


def score_loss(size: int, ownership: float) -> Callable[[Any, Any], Any]:
    """(z - v)² at the game's komi, plus its mean at other komis, plus that of the owners."""

    def loss(targets: Any, outputs: Any) -> Any:
        now, later = Forecast(outputs[:, 0], ops), Forecast(outputs[:, 1], ops)
        numbers = ops.split(targets[:, :_NUMBERS], _NUMBERS, axis=1)
        komi, outcome, lead, outcome_share, count_share, side = numbers
        owners, indices = ops.split(targets[:, _NUMBERS:], 2, axis=1)
        around_lead = ops.stop_gradient(now.lead + now.doubt * _AROUND_LEAD)
        komis = ops.concatenate([komi + size * _AROUND_KOMI, around_lead], axis=1)
        later_owners = ops.take_along_axis(later.owners, ops.cast(indices, "int32"), axis=1)

        def error(guess: Any, final: Any, share: Any, foreseen: Any) -> Any:
            target = share * final + (1 - share) * side * foreseen
            return ops.mean(ops.square(target - guess), axis=1)

        results = ops.sign(lead - komis)
        return (
            error(now.values(komi), outcome, outcome_share, later.values(side * komi))
            + error(now.values(komis), results, count_share, later.values(side * komis))
            + ownership * error(now.owners, owners, count_share, later_owners)
        )

    return loss
