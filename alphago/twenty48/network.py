"""The trained value network, as arrays: two convolutions of 2x2, a hidden layer and a tanh unit."""

from pathlib import Path
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from alphago.core.arrays import Array
from alphago.core.files import read_hdf5, write_hdf5
from alphago.games.twenty48.board import GOAL
from alphago.games.twenty48.game import after_moves, are_won, planes_of
from alphago.networks.dense import Dense
from alphago.networks.layers import Layer, get_layers, put_layers

_AT_ONCE = 128  # Boards. More would not stay in the cache.


def _squares(side: int) -> Array:
    """The cells of every 2x2 square of a board with this side."""
    return sliding_window_view(np.arange(side**2).reshape(side, side), (2, 2)).flatten()


class TileNetwork:
    """With `after_move`, it was trained on boards on which a tile is due. Threads may share it."""

    def __init__(self, layers: tuple[Layer, ...], after_move: bool) -> None:
        self.layers, self.after_move = layers, after_move
        self._products = [
            Dense(Layer(kernel.reshape(-1, len(bias)), bias)) for kernel, bias in layers
        ]
        self._squares = _squares(4), _squares(3)

    def __call__(self, boards: Array) -> Array:
        """v of each, from -1 to 1."""
        if (count := len(boards)) > _AT_ONCE:
            return np.concatenate([self(boards[i:][:_AT_ONCE]) for i in range(0, count, _AT_ONCE)])
        *convolutions, hidden, last = self._products
        flow = planes_of(boards).reshape(-1, GOAL).astype(np.float32)
        for convolution, squares in zip(convolutions, self._squares, strict=True):
            channels = flow.shape[1]
            patches = flow.reshape(count, -1, channels).take(squares, axis=1)
            flow = convolution(patches.reshape(-1, 4 * channels), relu=True)
        return np.tanh(last(hidden(flow.reshape(count, -1), relu=True))[:, 0])

    def of_moves(self, boards: Array) -> Array:
        """[board, direction]: v after that move; 1 if it wins, and -inf if it is illegal."""
        after, legal = after_moves(boards)
        values = np.full(after.shape, -np.inf, np.float32)
        values[legal] = np.where(are_won(after[legal]), 1, self(after[legal]))
        return values

    def __reduce__(self) -> tuple[type[Self], tuple[tuple[Layer, ...], bool]]:
        """A pickled copy of the products' weights would not be aligned in memory."""
        return type(self), (self.layers, self.after_move)

    def save(self, path: Path) -> None:
        with write_hdf5(path, "2048 network") as file:
            file.attrs["after_move"] = self.after_move
            put_layers(file, "layers", self.layers)

    @classmethod
    def load(cls, path: Path) -> Self:
        with read_hdf5(path, "2048 network") as file:
            layers = get_layers(file, "layers")
            filters, units = len(layers[0].bias), len(layers[-1].kernel)
            shapes = (
                (2, 2, GOAL, filters),
                (2, 2, filters, filters),
                (4 * filters, units),
                (units, 1),
            )
            if [(k.shape, b.shape) for k, b in layers] != [(s, s[-1:]) for s in shapes]:
                raise ValueError("not the layers of this network")
            return cls(layers, bool(file.attrs["after_move"]))
