"""Local patterns as integers: three bits a point, giving its colour and liberties (1, 2, 3+).

| Key      | Bits 0-23           | 24-35                  | 36-38      | 39-42            |
|----------|---------------------|------------------------|------------|------------------|
| square   | the 8 points around |                        |            |                  |
| diamond  | the same            | the 4 points two away  | the centre |                  |
| response | the same            | the same               | the same   | the move's place |

Vocabularies hold keys as Black sees them; `seen_by` turns White's view into that.
"""

from typing import Any

import numpy as np

from alphago.core.arrays import Array
from alphago.core.jit import inline, kernel
from alphago.games.go.board import Board, liberties_at
from alphago.games.go.coords import BLACK, EDGE, GRID, POINT_OF, STRIDE, WHITE
from alphago.games.go.symmetry import SYMMETRIES, index_images

#: (row, column) of each place in a pattern: four sides, four diagonals, four points two away.
PLACES = (
    *((-1, 0), (0, -1), (0, 1), (1, 0)),
    *((-1, -1), (-1, 1), (1, -1), (1, 1)),
    *((-2, 0), (0, -2), (0, 2), (2, 0)),
)
OFFSETS = np.array([row * STRIDE + column for row, column in PLACES])
SQUARE, DIAMOND = 8, 12  # How many of the places each shape has.
BITS = 3
PLACE_SHIFT = BITS * (DIAMOND + 1)

# A point's code is its liberties (0 without a stone), plus 4 for White or the edge.
_WHITE_BIT = _EDGE_CODE = 4
_LOW_BITS = sum(1 << BITS * place for place in range(DIAMOND + 1))

Patterns = Any  #: One record of PATTERNS: the codes and square keys of a whole board.
PATTERNS = np.dtype([("code", "i1", GRID), ("square", "i4", GRID)], align=True)


@inline
def code_at(board: Board, point: int) -> int:
    """What a pattern knows about one point: its colour, and its chain's liberties."""
    colour = board.colour[point]
    is_stone, is_white_or_edge = colour & 1, (colour == WHITE) | (colour == EDGE)
    return min(liberties_at(board, point), 3) * is_stone + _WHITE_BIT * is_white_or_edge


@kernel
def square_at(board: Board, point: int) -> int:
    """The key of the 3x3 pattern around a point."""
    key = 0
    for place in range(SQUARE):
        key |= code_at(board, point + OFFSETS[place]) << BITS * place
    return key


@kernel
def describe(board: Board, patterns: Patterns) -> None:
    """Compute `patterns` from scratch."""
    for point in range(GRID):
        patterns.code[point] = _EDGE_CODE
    for index in range(board.size**2):
        point = POINT_OF[board.size, index]
        patterns.code[point] = code_at(board, point)
    for index in range(board.size**2):
        point = POINT_OF[board.size, index]
        key = 0
        for place in range(SQUARE):
            key |= patterns.code[point + OFFSETS[place]] << BITS * place
        patterns.square[point] = key


@inline
def diamond_at(patterns: Patterns, point: int) -> int:
    """The key of the 12-point pattern around a point."""
    key = patterns.square[point] | patterns.code[point] << BITS * DIAMOND
    for place in range(SQUARE, DIAMOND):
        key |= patterns.code[point + OFFSETS[place]] << BITS * place
    return key


@inline
def seen_by(colour: int, key: int) -> int:
    """`key` with its colours swapped unless `colour` is Black."""
    stones = (key | key >> 1) & _LOW_BITS
    return key ^ stones * _WHITE_BIT * (colour != BLACK)


@kernel
def square_is_sensible(key: int) -> bool:
    """May Black play in the middle of this square, ko aside, without filling an eye?"""
    breathes, enclosed = False, True
    for place in range(4):
        code = key >> BITS * place & 7
        breathes |= code == 0 or code == 2 or code == 3 or code == _WHITE_BIT + 1
        enclosed &= 1 <= code <= _EDGE_CODE
    enemies = at_edge = 0
    for place in range(4, SQUARE):
        code = key >> BITS * place & 7
        enemies += code > _WHITE_BIT
        at_edge |= code == _EDGE_CODE
    return breathes and not (enclosed and enemies + at_edge < 2)


def _place_images() -> Array:
    cells = [(row + 2) * 5 + column + 2 for row, column in PLACES]
    return np.array([[cells.index(image[cell]) for cell in cells] for image in index_images(5)])


_PLACE_IMAGES = _place_images()


@kernel
def _turn_keys(keys: Array, is_response: bool, out: Array) -> None:
    for i, key in enumerate(keys):
        for symmetry in range(SYMMETRIES):
            turned = key & 7 << BITS * DIAMOND
            for place in range(DIAMOND):
                turned |= (key >> BITS * place & 7) << BITS * _PLACE_IMAGES[symmetry, place]
            if is_response:
                turned |= _PLACE_IMAGES[symmetry, key >> PLACE_SHIFT] << PLACE_SHIFT
            out[i, symmetry] = turned


def key_images(keys: Array, is_response: bool = False) -> Array:
    """[key, symmetry]: the same pattern, turned. The least of the eight is the canonical one."""
    out = np.empty((len(keys), SYMMETRIES), np.int64)
    _turn_keys(np.ascontiguousarray(keys, np.int64), is_response, out)
    return out
