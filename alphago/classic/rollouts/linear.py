"""The rollout policy p_π and the tree policy p_τ: a linear softmax over Table 4's features."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from alphago.core.arrays import Array
from alphago.core.files import put_array, read_hdf5, write_hdf5
from alphago.core.jit import kernel, new_record
from alphago.games.go.board import Board
from alphago.games.go.coords import INDEX_OF
from alphago.games.go.features.linear import (
    CANDIDATES,
    Candidates,
    Lookup,
    Vocabulary,
    list_candidates,
)

_KEYS = ("squares", "responses", "diamonds")


@dataclass(frozen=True, eq=False)
class LinearPolicy:
    """A weight for each feature of a vocabulary. Called on boards, it is a `Policy`."""

    vocabulary: Vocabulary
    weights: Array  # float32

    @classmethod
    def uniform(cls, for_tree: bool = False) -> Self:
        """Plays every sensible move equally often."""
        nothing = np.zeros(0, np.int64)
        vocabulary = Vocabulary(nothing, nothing, nothing, for_tree)
        return cls(vocabulary, np.zeros(vocabulary.weight_count, np.float32))

    def __call__(self, boards: Array) -> Array:
        """Log probabilities [board, index], which are -inf where a move is not sensible."""
        out = np.full((len(boards), int(boards["size"][0]) ** 2), -np.inf, np.float32)
        _log_probabilities(
            boards, self.vocabulary.lookup, self.weights, new_record(CANDIDATES), out
        )
        return out

    def save(self, path: Path) -> None:
        with write_hdf5(path, "linear policy") as file:
            file.attrs["for_tree"] = self.vocabulary.for_tree
            put_array(file, "weights", self.weights)
            for name in _KEYS:
                put_array(file, name, getattr(self.vocabulary, name))

    @classmethod
    def load(cls, path: Path) -> Self:
        with read_hdf5(path, "linear policy") as file:
            squares, responses, diamonds = (file[name][()] for name in _KEYS)
            vocabulary = Vocabulary(squares, responses, diamonds, bool(file.attrs["for_tree"]))
            weights = file["weights"][()].astype(np.float32)
            if weights.shape != (vocabulary.weight_count,) or not np.isfinite(weights).all():
                raise ValueError("the weights do not fit the vocabulary")
        return cls(vocabulary, weights)


@kernel
def linear_softmax(board: Board, lookup: Lookup, weights: Array, moves: Candidates) -> None:
    """List the sensible moves in `moves`, with their features and probabilities."""
    list_candidates(board, lookup, moves)
    total = 0.0
    for move in range(moves.count):
        logit = np.float32(0)
        for i in range(moves.active_count[move]):
            logit += weights[moves.active[move, i]]
        moves.probability[move] = math.exp(logit)
        total += moves.probability[move]
    for move in range(moves.count):
        moves.probability[move] /= total


@kernel
def _log_probabilities(
    boards: Array, lookup: Lookup, weights: Array, moves: Candidates, out: Array
) -> None:
    for i in range(len(boards)):
        linear_softmax(boards[i], lookup, weights, moves)
        for move in range(moves.count):
            out[i, INDEX_OF[boards[i].size, moves.point[move]]] = math.log(moves.probability[move])
