"""The features of the rollout and tree policies (Extended Data Table 4), computed from scratch.

A feature is the number of its weight. Number 0 means "absent", and its weight stays zero.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from alphago.core.arrays import Array
from alphago.core.jit import inline, kernel
from alphago.games.go.board import Board, chains_around, is_sensible
from alphago.games.go.coords import GRID, MAX_AREA, PASS, POINT_OF
from alphago.games.go.features.patterns import (
    DIAMOND,
    OFFSETS,
    PATTERNS,
    PLACE_SHIFT,
    SQUARE,
    describe,
    diamond_at,
    key_images,
    seen_by,
)
from alphago.games.go.features.shapes import NAKADE_PATTERNS, distance, nakade_pattern
from alphago.games.go.features.table import look_up, new_table
from alphago.games.go.symmetry import SYMMETRIES
from alphago.games.go.tactics import defences, is_self_atari

Feature = Literal[
    "response",
    "save_atari",
    "neighbour",
    "nakade",
    "response_pattern",
    "non_response_pattern",
    "self_atari",
    "last_move_distance",
    "diamond_pattern",
]

DISTANCES = 17  # For each of the last two moves: 1 .. 17 and more.
MAX_SAVES = 12

# The first weight of each feature. The three vocabularies follow, starting with the squares.
RESPONSE = 1
SAVE_ATARI = RESPONSE + 1
NEIGHBOUR = SAVE_ATARI + 1
NAKADE = NEIGHBOUR + SQUARE
SELF_ATARI = NAKADE + NAKADE_PATTERNS
LAST_MOVE_DISTANCE = SELF_ATARI + 1
RARE_SQUARE = LAST_MOVE_DISTANCE + 2 * DISTANCES  # Shared by all squares outside the vocabulary.

MAX_ACTIVE = 10
Candidates = Any  #: One record of CANDIDATES: the sensible moves of a position, with features.
CANDIDATES = np.dtype(
    [
        ("count", "i8"),
        ("point", "i2", MAX_AREA),
        ("active_count", "i1", MAX_AREA),
        ("active", "i4", (MAX_AREA, MAX_ACTIVE)),
        ("probability", "f8", MAX_AREA),
        ("place", "i2", GRID),  # Of each point in the lists above, or -1.
        ("saves", "i2", MAX_SAVES),
        ("patterns", PATTERNS),
    ],
    align=True,
)


class Lookup(NamedTuple):
    """A vocabulary in every orientation, ready for kernels."""

    squares: Array  # Table: square key -> feature.
    response_rows: Array  # Table: diamond key around the previous move -> row of `responses`.
    responses: Array  # [row, place] -> feature. Row 0 is empty.
    diamonds: Array  # Table: diamond key around the move -> feature.
    for_tree: bool  # Whether the tree policy's extra features are wanted.


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The canonical keys that have a weight, commonest first."""

    squares: Array
    responses: Array
    diamonds: Array
    for_tree: bool

    @cached_property
    def spans(self) -> dict[Feature, range]:
        """The weights of each row of Table 4."""
        responses = RARE_SQUARE + 1 + len(self.squares)
        diamonds = responses + len(self.responses)
        return {
            "response": range(RESPONSE, SAVE_ATARI),
            "save_atari": range(SAVE_ATARI, NEIGHBOUR),
            "neighbour": range(NEIGHBOUR, NAKADE),
            "nakade": range(NAKADE, SELF_ATARI),
            "self_atari": range(SELF_ATARI, LAST_MOVE_DISTANCE),
            "last_move_distance": range(LAST_MOVE_DISTANCE, RARE_SQUARE),
            "non_response_pattern": range(RARE_SQUARE, responses),
            "response_pattern": range(responses, diamonds),
            "diamond_pattern": range(diamonds, diamonds + len(self.diamonds)),
        }

    @property
    def weight_count(self) -> int:
        return self.spans["diamond_pattern"].stop

    @cached_property
    def lookup(self) -> Lookup:
        def features(span: range) -> Array:
            return np.repeat(np.arange(span.start, span.stop), SYMMETRIES)

        keys = key_images(self.responses, is_response=True).ravel()
        around, row = np.unique(keys & (1 << PLACE_SHIFT) - 1, return_inverse=True)
        responses = np.zeros((len(around) + 1, DIAMOND), np.int32)
        responses[row + 1, keys >> PLACE_SHIFT] = features(self.spans["response_pattern"])
        squares, diamonds = key_images(self.squares).ravel(), key_images(self.diamonds).ravel()
        return Lookup(
            new_table(squares, features(self.spans["non_response_pattern"][1:])),
            new_table(around[row], row + 1),
            responses,
            new_table(diamonds, features(self.spans["diamond_pattern"])),
            self.for_tree,
        )


@inline
def saving_moves(board: Board, saves: Array) -> int:
    """List the moves that save a chain which the previous move left in atari; return how many."""
    count = 0
    for chain in chains_around(board, board.last):
        if (board.colour[chain] == board.to_move) & (board.liberties[chain] == 1):
            before, count = count, defences(board, chain, saves, count)
            extension = board.liberty_xor[chain]
            if count > before and saves[count - 1] == extension and is_self_atari(board, extension):
                count -= 1
    return count


@inline
def _activate(moves: Candidates, point: int, feature: int) -> None:
    place = moves.place[point]
    if place >= 0 and feature > 0:
        moves.active[place, moves.active_count[place]] = feature
        moves.active_count[place] += 1


@kernel
def _add_response_features(board: Board, lookup: Lookup, moves: Candidates) -> None:
    around = seen_by(board.to_move, diamond_at(moves.patterns, board.last))
    row = look_up(lookup.response_rows, around)
    for place in range(DIAMOND):
        point = board.last + OFFSETS[place]
        if place < SQUARE:
            _activate(moves, point, NEIGHBOUR + place)
        if lookup.responses[row, place]:
            _activate(moves, point, RESPONSE)
            _activate(moves, point, lookup.responses[row, place])
    for i in range(saving_moves(board, moves.saves)):
        _activate(moves, moves.saves[i], SAVE_ATARI)
    for i in range(board.captured_count):
        pattern = nakade_pattern(board, board.captured[i])
        if pattern >= 0:
            _activate(moves, board.captured[i], NAKADE + pattern)


@inline
def _add_tree_features(board: Board, point: int, lookup: Lookup, moves: Candidates) -> None:
    if is_self_atari(board, point):
        _activate(moves, point, SELF_ATARI)
    for age, earlier in enumerate((board.last, board.before_last)):
        if earlier > PASS:
            apart = min(max(distance(point, earlier), 1), DISTANCES)
            _activate(moves, point, LAST_MOVE_DISTANCE + age * DISTANCES + apart - 1)
    diamond = seen_by(board.to_move, diamond_at(moves.patterns, point))
    _activate(moves, point, look_up(lookup.diamonds, diamond))


@kernel
def list_candidates(board: Board, lookup: Lookup, moves: Candidates) -> None:
    """Fill `moves` with the sensible moves and their active features."""
    describe(board, moves.patterns)
    moves.count = 0
    for point in range(GRID):
        moves.place[point] = -1
    for index in range(board.size**2):
        point = POINT_OF[board.size, index]
        if is_sensible(board, point):
            moves.place[point] = moves.count
            moves.point[moves.count] = point
            moves.active_count[moves.count] = 0
            moves.count += 1
            square = look_up(lookup.squares, seen_by(board.to_move, moves.patterns.square[point]))
            _activate(moves, point, square if square else RARE_SQUARE)
            if lookup.for_tree:
                _add_tree_features(board, point, lookup, moves)
    if board.last > PASS:
        _add_response_features(board, lookup, moves)
