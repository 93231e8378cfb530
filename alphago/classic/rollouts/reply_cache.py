"""The rollout cache: moves of the search tree, offered to rollouts that meet the same context.

An entry is one 64-bit word, so threads share the cache without locks. It holds the reply, the
3x3 square around the reply, and enough of the previous move's context to recognise it.
"""

import numpy as np

from alphago.core.arrays import Array
from alphago.core.jit import inline, kernel
from alphago.games.go.board import Board
from alphago.games.go.coords import NOWHERE, PASS
from alphago.games.go.features.patterns import Patterns, square_at
from alphago.games.go.features.table import scramble

_SLOTS = 1 << 14
_POINT_BITS, _SQUARE_BITS = 9, 24


def new_reply_cache(enabled: bool) -> Array:
    return np.zeros(_SLOTS if enabled else 0, np.int64)


@inline
def _context(board: Board, square_of_last: int) -> int:
    return scramble((square_of_last << _POINT_BITS | board.last) * board.to_move)


@inline
def _entry(context: int, square_of_reply: int, reply: int) -> int:
    return ((context // _SLOTS) << _SQUARE_BITS | square_of_reply) << _POINT_BITS | reply


@kernel
def remember_reply(cache: Array, board: Board, reply: int) -> None:
    """Note the tree's answer to the previous move, for rollouts to repeat."""
    if len(cache) and board.last > PASS and reply > PASS:
        context = _context(board, square_at(board, board.last))
        cache[context % _SLOTS] = _entry(context, square_at(board, reply), reply)


@inline
def cached_reply(cache: Array, board: Board, patterns: Patterns) -> int:
    """The stored reply if both squares match, or NOWHERE. Its point may have been filled since."""
    if board.last <= PASS:
        return NOWHERE
    context = _context(board, patterns.square[board.last])
    entry = cache[context % _SLOTS]
    reply = entry & (1 << _POINT_BITS) - 1
    return reply if entry == _entry(context, patterns.square[reply], reply) else NOWHERE
