"""The replay window: a file for each iteration's games, and batches drawn from the latest.

A file is a game store with more arrays, which are the other fields of `Episodes`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from alphago.classic.training.value_examples import final_owners
from alphago.core.arrays import Array
from alphago.core.files import put_array, read_hdf5, write_hdf5
from alphago.games.go.features.history import history_planes
from alphago.games.go.records.store import Games, Positions
from alphago.games.go.symmetry import SYMMETRIES, index_images
from alphago.zero.architecture import UNKNOWN_OWNER
from alphago.zero.network import with_pass
from alphago.zero.runtime import histories_at
from alphago.zero.selfplay import NEVER, Episodes
from alphago.zero.settings import DualTraining

_ARRAYS = Episodes._fields[1:]
_LEAST_EVIDENCE = 20  # Games that would have been resigned.


def save_episodes(path: Path, episodes: Episodes) -> None:
    with write_hdf5(path, "game store") as file:
        episodes.games.append_to(file)
        for name in _ARRAYS:
            put_array(file, name, getattr(episodes, name))


def load_episodes(path: Path) -> Episodes:
    with read_hdf5(path, "game store") as file:
        return Episodes(Games.load(path), *(file[name][()] for name in _ARRAYS))


def _examples(episodes: Episodes, chosen: Array) -> Episodes:
    names = ("offsets", "policies", "values")
    return episodes._replace(**{name: getattr(episodes, name)[chosen] for name in names})


def false_share(lowest: Array, threshold: float) -> float:
    """Of the played-out games that a threshold would have ended, those that the winner gave up."""
    below = lowest < threshold
    return float(below[:, 0].sum() / max(below.any(axis=1).sum(), 1))


def resignation_threshold(lowest: Array, most_false: float) -> float:
    """The highest that the evidence allows."""
    for threshold in np.arange(-50, -100, -1) / 100:
        enough = (lowest < threshold).any(axis=1).sum() >= _LEAST_EVIDENCE
        if enough and false_share(lowest, threshold) < most_false:
            return float(threshold)
    return NEVER


@dataclass(frozen=True)
class Sample:
    """Examples that were drawn evenly from some files, which are read one at a time."""

    episodes: Episodes
    positions: Positions

    @classmethod
    def drawn(cls, files: Sequence[Path], count: int, rng: np.random.Generator) -> "Sample":
        sizes = []
        for path in files:
            with read_hdf5(path, "game store") as file:
                sizes.append(len(file["offsets"]))
        parts = []
        for path, share in zip(
            files, rng.multinomial(count, np.divide(sizes, sum(sizes))), strict=True
        ):
            whole = load_episodes(path)
            parts.append(_examples(whole, np.resize(rng.permutation(len(whole.offsets)), share)))
        joined = Episodes.joined(parts)
        shuffled = _examples(joined, rng.permutation(count))
        return cls(shuffled, shuffled.games.positions(shuffled.offsets))

    def batch(
        self, number: int, settings: DualTraining, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """Planes under random symmetries, and the targets of `joint_loss` turned to match."""
        rows = slice(number * settings.batch, (number + 1) * settings.batch)
        positions, episodes = self.positions[rows], self.episodes
        symmetries = rng.integers(SYMMETRIES, size=len(positions))
        images = with_pass(index_images(episodes.games.size))[symmetries]
        policies = np.zeros(images.shape, np.float32)
        np.put_along_axis(policies, images, episodes.policies[rows], axis=1)
        mix = settings.search_value
        targets: list[Array] = [
            policies,
            ((1 - mix) * positions.outcomes + mix * episodes.values[rows])[:, None],
        ]
        if settings.ownership:
            resigned = episodes.resigned[positions.game_numbers, None]
            targets.append(np.where(resigned, UNKNOWN_OWNER, final_owners(positions, symmetries)))
        planes = history_planes(histories_at(positions), settings.planes, symmetries)
        return planes, np.hstack(targets, dtype=np.float32)
