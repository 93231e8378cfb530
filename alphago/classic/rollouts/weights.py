"""A rollout in progress, and p_π's weight of each move, which is kept up to date as it goes.

A move's softmax numerator is the weight of its 3x3 square, times the factors of any response
features. The squares' weights are stored for both colours and refreshed only near stones that
changed. They are integers, so that their running sums never drift. The few response moves are
weighed afresh at each turn.
"""

from typing import Any

import numpy as np

from alphago.classic.rollouts.tables import RolloutPolicy
from alphago.core.jit import copy_record, inline, kernel, new_record, prefetch
from alphago.games.go.board import BOARD, Board, play
from alphago.games.go.coords import EMPTY, GRID, NOWHERE, PASS, POINT_OF, SIDES, WHITE
from alphago.games.go.features.linear import (
    MAX_SAVES,
    NAKADE,
    SAVE_ATARI,
    saving_moves,
)
from alphago.games.go.features.patterns import (
    BITS,
    DIAMOND,
    OFFSETS,
    PATTERNS,
    SQUARE,
    code_at,
    describe,
    diamond_at,
    seen_by,
    square_is_sensible,
)
from alphago.games.go.features.shapes import (
    LARGEST_NAKADE,
    SMALLEST_NAKADE,
    eye_splitting_point,
    nakade_pattern,
)
from alphago.games.go.features.table import expect, look_up

BLOCK = 16  # Points whose weights share one running sum.
_MAX_RESPONSES = DIAMOND + MAX_SAVES + LARGEST_NAKADE

Rollout = Any  #: One record of ROLLOUT: a thread's rollout in progress.
ROLLOUT = np.dtype(
    [
        ("seed", "u8"),
        ("moves_played", "i8"),  # In all its rollouts.
        ("board", BOARD),
        ("patterns", PATTERNS),
        # The squares' weights, for Black [0] and for White [1].
        ("weight", "i4", (GRID, 2)),
        ("block_weight", "i8", (GRID // BLOCK, 2)),
        ("total_weight", "i8", 2),
        # Empty points whose square has changed since they were weighed.
        ("stale_count", "i8"),
        ("stale", "i2", GRID),
        ("is_fresh", "i1", GRID),  # Empty, and not in `stale`.
        # The moves that have response features now, with their whole numerators.
        ("response_count", "i8"),
        ("response", "i2", _MAX_RESPONSES),
        ("response_weight", "f8", _MAX_RESPONSES),
        # What the previous move calls for.
        ("response_row", "i8"),
        ("vital_point", "i8"),  # Of an eye space that it threatens to split, or NOWHERE.
        ("save_count", "i8"),
        ("saves", "i2", MAX_SAVES),
        ("scratch", "i2", GRID),
        ("owner", "i1", GRID),  # Once the rollout is over.
    ],
    align=True,
)


def new_rollout(seed: int) -> Rollout:
    rollout = new_record(ROLLOUT)
    rollout["seed"] = np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]
    return rollout


@inline
def side_to_move(rollout: Rollout) -> int:
    return rollout.board.to_move >> 1 & 1


@inline
def set_weight(rollout: Rollout, point: int, side: int, weight: int) -> None:
    change = weight - rollout.weight[point, side]
    rollout.weight[point, side] = weight
    rollout.block_weight[point // BLOCK, side] += change
    rollout.total_weight[side] += change


@inline
def _weigh_square(rollout: Rollout, policy: RolloutPolicy, point: int) -> None:
    key = rollout.patterns.square[point]
    row = look_up(policy.squares, key)
    if row:
        black, white = policy.square_weights[row, 0], policy.square_weights[row, 1]
    else:
        black = policy.rare_square * square_is_sensible(key)
        white = policy.rare_square * square_is_sensible(seen_by(WHITE, key))
    set_weight(rollout, point, 0, black)
    set_weight(rollout, point, 1, white)
    rollout.is_fresh[point] = 1


@inline
def _refresh(rollout: Rollout, policy: RolloutPolicy) -> None:
    """Weigh the stale squares, and see what the previous move calls for.

    The tables are too large for the cache, so tactics are read while their entries are on the way.
    """
    board = rollout.board
    rollout.vital_point = NOWHERE
    if board.last > PASS:
        around = seen_by(board.to_move, diamond_at(rollout.patterns, board.last))
        expect(policy.response_rows, around)
        for i in range(rollout.stale_count):
            expect(policy.squares, rollout.patterns.square[rollout.stale[i]])
        rollout.save_count = saving_moves(board, rollout.saves)
        chain = board.chain[board.last]
        cramped = (board.stones[chain] > 4) & (board.liberties[chain] <= LARGEST_NAKADE)
        if policy.kill_nakade and (cramped or board.captured_count >= SMALLEST_NAKADE):
            rollout.vital_point = eye_splitting_point(board, rollout.scratch)
        rollout.response_row = look_up(policy.response_rows, around)
        prefetch(policy.response_factors, rollout.response_row * DIAMOND)
        prefetch(policy.response_factors, rollout.response_row * DIAMOND + DIAMOND - 1)
    for i in range(rollout.stale_count):
        _weigh_square(rollout, policy, rollout.stale[i])
    rollout.stale_count = 0


@kernel
def start(rollout: Rollout, policy: RolloutPolicy, board: Board) -> None:
    """Begin a rollout at this position, weighing every empty point."""
    copy_record(rollout.board, board)
    describe(board, rollout.patterns)
    for point in range(GRID):
        rollout.is_fresh[point] = 0
        for side in range(2):
            rollout.weight[point, side] = rollout.block_weight[point // BLOCK, side] = 0
    rollout.total_weight[0] = rollout.total_weight[1] = rollout.stale_count = 0
    for index in range(board.size**2):
        if board.colour[POINT_OF[board.size, index]] == EMPTY:
            rollout.stale[rollout.stale_count] = POINT_OF[board.size, index]
            rollout.stale_count += 1
    _refresh(rollout, policy)


@inline
def _recode(rollout: Rollout, point: int, code: int) -> None:
    """Change one point's code, and with it the eight squares that contain it."""
    change = code ^ rollout.patterns.code[point]
    rollout.patterns.code[point] = code
    stale = rollout.stale_count
    for place in range(SQUARE):
        centre = point - OFFSETS[place]
        rollout.patterns.square[centre] ^= change << BITS * place
        rollout.stale[stale] = centre
        stale += rollout.is_fresh[centre]
        rollout.is_fresh[centre] = 0
    rollout.stale_count = stale


@inline
def _recode_chains_around(rollout: Rollout, point: int) -> None:
    board = rollout.board
    for side in SIDES:
        stone = point + side
        code = code_at(board, stone)
        if code != rollout.patterns.code[stone]:
            for _ in range(board.stones[board.chain[stone]]):
                if code != rollout.patterns.code[stone]:
                    _recode(rollout, stone, code)
                stone = board.next_stone[stone]


@inline
def advance(rollout: Rollout, policy: RolloutPolicy, point: int) -> None:
    """Play a legal move, and bring the patterns and weights up to date."""
    board = rollout.board
    play(board, point)
    if point == PASS:
        rollout.vital_point = NOWHERE
        return
    rollout.is_fresh[point] = 0
    set_weight(rollout, point, 0, 0)
    set_weight(rollout, point, 1, 0)
    _recode(rollout, point, code_at(board, point))
    for i in range(board.captured_count):
        _recode(rollout, board.captured[i], 0)
        rollout.stale[rollout.stale_count] = board.captured[i]
        rollout.stale_count += 1
    _recode_chains_around(rollout, point)
    for i in range(board.captured_count):
        _recode_chains_around(rollout, board.captured[i])
    _refresh(rollout, policy)


@inline
def response_place(rollout: Rollout, point: int) -> int:
    """Where `point` is among the responses, or their count if it is not one."""
    place = 0
    while place < rollout.response_count and rollout.response[place] != point:
        place += 1
    return place


@kernel
def _scale_response(rollout: Rollout, point: int, factor: float) -> None:
    place = response_place(rollout, point)
    if place == rollout.response_count:
        rollout.response_count += 1
        rollout.response[place] = point
        rollout.response_weight[place] = rollout.weight[point, side_to_move(rollout)]
    rollout.response_weight[place] *= factor


@inline
def weigh_responses(rollout: Rollout, policy: RolloutPolicy) -> None:
    """List the moves that have response features now, with their whole numerators."""
    board = rollout.board
    rollout.response_count = 0
    if board.last <= PASS:
        return
    last, side, row = board.last, side_to_move(rollout), rollout.response_row
    for place in range(DIAMOND):
        point = last + OFFSETS[place]
        rollout.response[place] = point
        factor = policy.response_factors[row, place]
        rollout.response_weight[place] = rollout.weight[point, side] * factor
    rollout.response_count = DIAMOND
    for i in range(rollout.save_count):
        _scale_response(rollout, rollout.saves[i], float(policy.factors[SAVE_ATARI]))
    if board.ko != NOWHERE:
        _scale_response(rollout, board.ko, 0.0)
    if SMALLEST_NAKADE <= board.captured_count <= LARGEST_NAKADE:
        for i in range(board.captured_count):
            pattern = nakade_pattern(board, board.captured[i])
            if pattern >= 0:
                _scale_response(rollout, board.captured[i], float(policy.factors[NAKADE + pattern]))
