"""The game store: games as moves, two bytes each, in HDF5. Boards are replayed when wanted."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import h5py
import numpy as np

from alphago.core.arrays import Array
from alphago.core.files import read_hdf5, write_hdf5
from alphago.core.jit import kernel
from alphago.games.go.board import BOARD, give_turn, replay
from alphago.games.go.coords import BLACK, INDEX_OF, MAX_SIZE, MIN_SIZE, PASS, WHITE
from alphago.games.go.game import HANDICAP_KOMI, KOMI
from alphago.games.go.symmetry import canonical_hash

UNKNOWN = -128  # As a winner.
GAME = np.dtype(
    [
        ("hash", "<u8"),  # Shared with the game's rotations.
        ("length", "<i4"),  # Entries of `moves`, setup included.
        ("setup", "<i4"),
        ("komi", "<f4"),  # NaN if unknown.
        ("winner", "i1"),  # BLACK, WHITE, DRAW or UNKNOWN.
    ]
)

Split = Literal["train", "validation", "test"]
#: A game's part is decided by its hash modulo 100, so it never changes as a store grows.
SPLITS: dict[Split, range] = {"test": range(4), "validation": range(4, 6), "train": range(6, 100)}


@dataclass(frozen=True, eq=False)
class Games:
    """Games of one board size, in memory."""

    size: int
    moves: Array  # int16 `colour * point`: each game's setup stones and moves, end to end.
    table: Array  # A GAME for each.

    @classmethod
    def of(cls, size: int, games: Iterable[tuple[Array, int, float | None, int | None]]) -> Self:
        """From each game's moves, number of setup stones, komi and winner."""
        games = list(games)
        rows = [
            (
                canonical_hash(size, moves, setup),
                len(moves),
                setup,
                np.nan if komi is None else komi,
                UNKNOWN if winner is None else winner,
            )
            for moves, setup, komi, winner in games
        ]
        every_move = np.concatenate([np.zeros(0, np.int16), *(game[0] for game in games)])
        return cls(size, every_move, np.array(rows, GAME))

    @classmethod
    def joined(cls, parts: Sequence["Games"]) -> Self:
        moves = np.concatenate([part.moves for part in parts])
        return cls(parts[0].size, moves, np.concatenate([part.table for part in parts]))

    def __len__(self) -> int:
        return len(self.table)

    @property
    def starts(self) -> Array:
        return np.cumsum(self.table["length"], dtype=np.int64) - self.table["length"]

    def where(self, chosen: Array) -> Self:
        """The games for which `chosen` is true."""
        moves = self.moves[np.repeat(chosen, self.table["length"])]
        return type(self)(self.size, moves, self.table[chosen])

    def taken(self, numbers: Array) -> Self:
        """The games with these numbers, in that order."""
        table = self.table[numbers]
        spans = zip(self.starts[numbers], table["length"], strict=True)
        moves = [self.moves[start : start + length] for start, length in spans]
        return type(self)(self.size, np.concatenate([self.moves[:0], *moves]), table)

    def in_split(self, split: Split) -> Array:
        return np.isin(self.table["hash"] % 100, SPLITS[split])

    def split(self, split: Split) -> Self:
        return self.where(self.in_split(split))

    def is_position(self) -> Array:
        """For each entry of `moves`: is it a stone played, and not a pass or a setup stone?"""
        runs = np.column_stack([self.table["setup"], self.table["length"] - self.table["setup"]])
        played = np.repeat(np.tile([False, True], len(self)), runs.ravel())
        return played & (np.abs(self.moves) != PASS)

    def positions(self, offsets: Array | None = None) -> "Positions":
        """The positions before these entries of `moves`; by default, before every stone played."""
        return Positions(
            self, self.starts, np.flatnonzero(self.is_position()) if offsets is None else offsets
        )

    def save(self, path: Path) -> None:
        with write_hdf5(path, "game store") as file:
            self.append_to(file)

    def append_to(self, file: h5py.File) -> None:
        file.attrs["size"] = self.size
        for name, rows in (("moves", self.moves), ("games", self.table)):
            if name not in file:
                packing = {"compression": 1, "shuffle": True, "fletcher32": True}
                chunk = (2**17 // rows.itemsize,)
                file.create_dataset(
                    name, (0,), rows.dtype, maxshape=(None,), chunks=chunk, **packing
                )
            before = len(file[name])
            file[name].resize((before + len(rows),))
            file[name][before:] = rows

    @classmethod
    def load(cls, path: Path) -> Self:
        with read_hdf5(path, "game store") as file:
            games = cls(int(file.attrs["size"]), file["moves"][()], file["games"][()].astype(GAME))
            if not MIN_SIZE <= games.size <= MAX_SIZE:
                raise ValueError("impossible board size")
            if games.table["length"].sum() != len(games.moves):
                raise ValueError("the moves do not match the games")
        return games


@dataclass(frozen=True, eq=False)
class Positions:
    """Positions of some games, each named by the place in `games.moves` of the next move."""

    games: Games
    starts: Array
    offsets: Array

    def __len__(self) -> int:
        return len(self.offsets)

    def __getitem__(self, chosen: Array | slice) -> "Positions":
        return self.at(self.offsets[chosen])

    def at(self, offsets: Array) -> "Positions":
        """Other positions of the same games."""
        return Positions(self.games, self.starts, offsets)

    def at_the_end(self) -> "Positions":
        """For each, the position before its game's last move."""
        numbers = self.game_numbers
        return self.at(self.starts[numbers] + self.games.table["length"][numbers] - 1)

    def sample(self, count: int, rng: np.random.Generator) -> "Positions":
        """Up to `count` different positions, in random order."""
        return self[rng.choice(len(self), min(count, len(self)), replace=False)]

    def chunks(self, count: int) -> list["Positions"]:
        return [self[start : start + count] for start in range(0, len(self), count)]

    @property
    def game_numbers(self) -> Array:
        return np.searchsorted(self.starts, self.offsets, "right") - 1

    @property
    def to_move(self) -> Array:
        return np.sign(self.games.moves[self.offsets])

    @property
    def played(self) -> Array:
        """The index of the move that was played, or -1 for a pass."""
        return INDEX_OF[self.games.size, np.abs(self.games.moves[self.offsets])]

    @property
    def outcomes(self) -> Array:
        """z for the player to move: +1, -1, 0 for a draw, NaN if the record does not say."""
        winner = self.games.table["winner"][self.game_numbers]
        return np.where(winner == UNKNOWN, np.nan, winner * self.to_move).astype(np.float32)

    @property
    def komis(self) -> Array:
        """The usual komi stands in where a record has none."""
        games = self.games.table[self.game_numbers]
        usual = np.where(games["setup"] > 1, HANDICAP_KOMI, KOMI).astype(np.float32)
        return np.where(np.isnan(games["komi"]), usual, games["komi"])

    def boards(self) -> Array:
        boards, numbers = np.zeros(len(self), BOARD), self.game_numbers
        setups = self.games.table["setup"][numbers]
        _replay_all(
            boards, self.games.size, self.games.moves, self.starts[numbers], setups, self.offsets
        )
        return boards


@kernel
def _replay_all(
    boards: Array, size: int, moves: Array, starts: Array, setups: Array, ends: Array
) -> None:
    for i in range(len(boards)):
        replay(boards[i], size, moves[starts[i] : ends[i]], setups[i])
        give_turn(boards[i], BLACK if moves[ends[i]] > 0 else WHITE)
