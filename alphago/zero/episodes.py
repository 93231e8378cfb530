"""Self-play games with what their searches found, and the file that holds an iteration's."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from alphago.core.arrays import Array
from alphago.core.files import put_array, read_hdf5, write_hdf5
from alphago.core.statistics import Estimate, agresti_coull
from alphago.games.interface import Paths, Symmetries


def _starts(lengths: Array) -> Array:
    return np.cumsum(lengths, dtype=np.int64) - lengths


class Records(NamedTuple):
    """Whole games. A position is named by its offset: the place in `actions` of the next move."""

    actions: Array  # int16: each game's, end to end.
    lengths: Array
    outcomes: Array  # z for the first player.

    @classmethod
    def joined(cls, parts: Sequence["Records"]) -> "Records":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def locate(self, offsets: Array) -> tuple[Array, Array]:
        """The number of each position's game, and how many moves came before it."""
        starts = _starts(self.lengths)
        games = np.searchsorted(starts, offsets, "right") - 1
        return games, offsets - starts[games]

    def paths(self, games: Array, lengths: Array) -> Paths:
        """The first so many moves of these games, as paths from one starting state."""
        places = _starts(self.lengths)[games, None] + np.arange(lengths.max(initial=0))
        return Paths(np.zeros_like(games), lengths, self.actions.take(places, mode="clip"))

    def win_rate(self, sides: Array, symmetries: Symmetries) -> Estimate:
        """Of the player who moved first where `sides` is 1, and second where it is -1. A game that
        is repeated, even under a symmetry, counts once."""
        lines = np.split(self.actions, _starts(self.lengths)[1:])
        scores = {
            (side, min(image[line].tobytes() for image in symmetries.actions)): (side * z + 1) / 2
            for line, side, z in zip(lines, sides, self.outcomes, strict=True)
        }
        return agresti_coull(float(sum(scores.values())), len(scores))


class Policies(NamedTuple):
    """π of some positions, without the actions whose share is zero."""

    counts: Array  # Of each position's entries in the other two.
    actions: Array
    shares: Array

    @classmethod
    def of(cls, shares: Array, actions: Array | None = None) -> "Policies":
        """From [position, place], and the action in each place, which by default is its number."""
        rounded = shares.astype(np.float16)
        rows, places = np.nonzero(rounded)
        counts = np.bincount(rows, minlength=len(shares)).astype(np.int32)
        kept = places if actions is None else actions[rows, places]
        return cls(counts, kept.astype(np.int16), rounded[rows, places])

    @classmethod
    def joined(cls, parts: Sequence["Policies"]) -> "Policies":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def taken(self, positions: Array) -> "Policies":
        counts = self.counts[positions]
        shifts = np.repeat(_starts(self.counts)[positions] - _starts(counts), counts)
        entries = np.arange(len(shifts)) + shifts
        return Policies(counts, self.actions[entries], self.shares[entries])

    def turned(self, symmetries: Array, images: Array) -> "Policies":
        """Each position's under its own symmetry. `images` is [symmetry, action]."""
        return self._replace(actions=images[np.repeat(symmetries, self.counts), self.actions])

    def dense(self, actions: int) -> Array:
        """float32 [position, action]."""
        dense = np.zeros((len(self.counts), actions), np.float32)
        dense[np.repeat(np.arange(len(dense)), self.counts), self.actions] = self.shares
        return dense


class Episodes(NamedTuple):
    """An example is a position that had a full search."""

    records: Records
    policies: Policies  # Of the examples.
    offsets: Array  # Of the examples.
    values: Array  # [example]: Q of the best move; see `self_play.trace`.
    resigned: Array  # [game]
    #: [game, (the winner's, the loser's)]: the lowest Q that each saw. NaN unless played out.
    lowest: Array

    @classmethod
    def joined(cls, parts: Sequence["Episodes"]) -> "Episodes":
        starts = _starts(np.array([len(part.records.actions) for part in parts]))
        moved = [
            part._replace(offsets=part.offsets + start)
            for part, start in zip(parts, starts, strict=True)
        ]
        records, policies, *arrays = zip(*moved, strict=True)
        return cls(Records.joined(records), Policies.joined(policies), *map(np.concatenate, arrays))

    def with_examples(self, chosen: Array) -> "Episodes":
        """The same games, with only these examples."""
        policies = self.policies.taken(chosen)
        return self._replace(
            policies=policies, offsets=self.offsets[chosen], values=self.values[chosen]
        )

    def save(self, path: Path) -> None:
        with write_hdf5(path, "replay window") as file:
            for group in ("records", "policies"):
                for name, array in getattr(self, group)._asdict().items():
                    put_array(file, f"{group}/{name}", array)
            for name in self._fields[2:]:
                put_array(file, name, getattr(self, name))

    @classmethod
    def load(cls, path: Path) -> "Episodes":
        with read_hdf5(path, "replay window") as file:
            return cls(
                Records(*(file[f"records/{name}"][()] for name in Records._fields)),
                Policies(*(file[f"policies/{name}"][()] for name in Policies._fields)),
                *(file[name][()] for name in cls._fields[2:]),
            )
