"""What the value network learns from: positions of self-play games and of expert games."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from alphago.classic.training.selfplay import owners_of
from alphago.classic.training.value_data import load_counts, load_examples
from alphago.core.arrays import Array
from alphago.games.go.records.store import UNKNOWN, Games, Positions
from alphago.games.go.symmetry import index_images

_FAIR_KOMIS = (5.5, 7.5)
_LEAST_LENGTH = 0.22  # In moves for each point, so 80 on 19x19. Shorter games were often abandoned.


def even_games(games: Games) -> Games:
    """Those whose result tells about their positions. A handicap, or a small komi, makes up for a
    weaker player, so the side that is ahead on the board is no more likely to win."""
    table = games.table
    fair = (table["komi"] >= _FAIR_KOMIS[0]) & (table["komi"] <= _FAIR_KOMIS[1])
    long_enough = table["length"] >= _LEAST_LENGTH * games.size**2
    return games.where(fair & long_enough & (table["setup"] == 0) & (table["winner"] != UNKNOWN))


def _seen(owners: Array, positions: Positions, symmetries: Array) -> Array:
    """From the side of the player to move, and turned as the planes are."""
    turned = np.zeros(owners.shape, np.float32)
    np.put_along_axis(turned, index_images(positions.games.size)[symmetries], owners, axis=1)
    return turned * positions.to_move[:, None].astype(np.float32)


def final_owners(positions: Positions, symmetries: Array) -> Array:
    """[position, index]: 1 where the player to move owns the point in the end, -1 if the other."""
    return _seen(owners_of(positions.at_the_end().boards()), positions, symmetries)


@dataclass(frozen=True)
class Examples:
    """Positions, with the final count of each of their games if that is known."""

    positions: Positions
    leads: Array | None = None  # Black's, before komi.
    owners: Array | None = None  # [game, index], 1 for Black.

    @classmethod
    def of_self_play(cls, shards: Sequence[Path], counted: bool) -> Self:
        _, *counts = load_counts(shards, "train") if counted else (None,)
        return cls(load_examples(shards, "train"), *counts)

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, chosen: Array | slice) -> "Examples":
        return Examples(self.positions[chosen], self.leads, self.owners)

    def final_leads(self) -> Array:
        """For the player to move; zero where it is not known."""
        if self.leads is None:
            return np.zeros(len(self))
        return self.leads[self.positions.game_numbers] * self.positions.to_move

    def final_owners(self, symmetries: Array) -> Array:
        """As the function of that name; zero where they are not known."""
        if self.owners is None:
            return np.zeros((len(self), self.positions.games.size**2), np.float32)
        return _seen(self.owners[self.positions.game_numbers], self.positions, symmetries)
