"""How one iteration's positions of RL are divided into updates of the weights."""

import math
from collections.abc import Callable

import numpy as np

from alphago.classic.training.learner import ClassicLearner, in_parts
from alphago.classic.training.settings import ReinforceSettings
from alphago.compute.threads import map_threads
from alphago.core.arrays import Array
from alphago.training.objective import Batch


def _padded(count: int, devices: int) -> int:
    """Batches have few different sizes, since each size costs a compilation."""
    unit = math.lcm(max(64, 2 ** count.bit_length() // 8), devices)
    return -(-count // unit) * unit


def take_updates(
    learner: ClassicLearner,
    step: int,
    encoded: Callable[[Array], Batch],
    weights: Array,
    settings: ReinforceSettings,
    rng: np.random.Generator,
    threads: int,
) -> None:
    """Descend the sum of each example's loss times its weight. `encoded` takes their numbers."""
    order = rng.permutation(len(weights))
    if settings.batch:
        size, count = settings.batch, max(len(order) // (settings.batch * settings.pieces), 1)
        parts = np.array_split(order[: size * count * settings.pieces], count * settings.pieces)
    else:
        parts = np.array_split(order, settings.updates * settings.pieces)
        size = _padded(len(parts[0]), learner.devices.count)
    scale = np.float32(size * settings.pieces)  # The learner takes means over these.

    def prepare(part: Array) -> tuple[Batch, Array]:
        chosen = np.pad(part, (0, size - len(part)))
        return in_parts(encoded, chosen), scale * (np.arange(size) < len(part)) * weights[chosen]

    for batch in map_threads(prepare, parts, threads):
        learner.step(step, *batch)
