"""Whole games, played in step, and the file that holds them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from alphago.core.arrays import Array
from alphago.core.files import put_array, read_hdf5, write_hdf5
from alphago.games.twenty48.game import Twenty48, after_moves

#: From boards to a direction for each. It is given nothing from which to foresee a tile.
Player = Callable[[Array], Array]


class Games(NamedTuple):
    """A position is named by its offset in `boards`."""

    boards: Array  # Before each move, game after game.
    moves: Array
    lengths: Array  # [game]
    last_boards: Array  # [game]
    won: Array  # [game]

    @classmethod
    def joined(cls, parts: Sequence["Games"]) -> "Games":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def locate(self) -> tuple[Array, Array]:
        """Each position's game, and the number t of its move, from 1."""
        games = np.repeat(np.arange(len(self.lengths)), self.lengths)
        return games, np.arange(len(games)) - (np.cumsum(self.lengths) - self.lengths)[games] + 1

    def boards_after_moves(self) -> Array:
        """Of each position, before the new tile."""
        return after_moves(self.boards)[0][np.arange(len(self.boards)), self.moves]

    def save(self, path: Path) -> None:
        with write_hdf5(path, "2048 games") as file:
            for name, array in self._asdict().items():
                put_array(file, name, array)

    @classmethod
    def load(cls, path: Path) -> "Games":
        with read_hdf5(path, "2048 games") as file:
            return cls(*(file[name][()] for name in cls._fields))


def play_games(player: Player, count: int, rng: np.random.Generator) -> Games:
    """Each is played until it has the tile 2048, or no move."""
    rules = Twenty48(rng)
    states, games, turns = rules.start(count), np.arange(count), []
    while len(games):
        boards = states["board"][games]
        moves = player(boards)
        turns.append((games, boards, moves.astype(np.int8)))
        games = games[~rules.play(states, games, moves)]
    numbers, boards, moves = map(np.concatenate, zip(*turns, strict=True))
    order, won = np.argsort(numbers, kind="stable"), rules.outcomes(states) > 0
    return Games(boards[order], moves[order], np.bincount(numbers), states["board"].copy(), won)
