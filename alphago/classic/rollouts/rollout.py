"""Rollouts: games played to the end by sampling from p_π, whose features are kept up to date.

A move's softmax numerator is the weight of its 3x3 square, times the factors of any response
features. The squares' weights are stored for both colours and refreshed only near stones that
changed. They are integers, so that their running sums never drift. The few response moves are
weighed afresh at each turn.
"""

from typing import Any, NamedTuple

import numpy as np

from alphago.classic.rollouts.linear import LinearPolicy
from alphago.classic.rollouts.reply_cache import cached_reply, new_reply_cache
from alphago.core.arrays import Array
from alphago.core.jit import copy_record, inline, kernel, new_record, prefetch, uniform
from alphago.games.go.board import BOARD, Board, play
from alphago.games.go.coords import BLACK, EMPTY, GRID, NOWHERE, PASS, POINT_OF, SIDES, WHITE
from alphago.games.go.features.linear import (
    MAX_SAVES,
    NAKADE,
    NEIGHBOUR,
    RARE_SQUARE,
    RESPONSE,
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
    key_images,
    seen_by,
    square_is_sensible,
)
from alphago.games.go.features.shapes import (
    LARGEST_NAKADE,
    SMALLEST_NAKADE,
    eye_splitting_point,
    nakade_pattern,
    throws_away_stones,
)
from alphago.games.go.features.table import expect, look_up, new_table
from alphago.games.go.scoring import claim_area
from alphago.games.go.symmetry import SYMMETRIES

REPLY_PROBABILITY = 0.9  # Of playing a cached reply, or a nakade's vital point.

_BLOCK = 16  # Points whose weights share one running sum.
_HEAVIEST = 2**30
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
        ("block_weight", "i8", (GRID // _BLOCK, 2)),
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


class RolloutPolicy(NamedTuple):
    """p_π in the form that rollouts read."""

    squares: Array  # Table: square key -> row of `square_weights`.
    square_weights: Array  # [row, side]. Row 0 is not used.
    rare_square: int
    response_rows: Array  # Table: diamond key -> row of `response_factors`.
    response_factors: Array  # [row, place]: neighbour, response and response pattern together.
    factors: Array  # exp(weight) of the features that come before the vocabularies.
    replies: Array  # The rollout cache; empty when it is not used.
    keep_seki: bool
    kill_nakade: bool


def prepare(
    policy: LinearPolicy, keep_seki: bool = True, kill_nakade: bool = True
) -> RolloutPolicy:
    """Turn p_π's weights into the tables that rollouts read."""
    lookup = policy.vocabulary.lookup
    factors = np.exp(policy.weights.astype(np.float64))
    squares = factors[policy.vocabulary.spans["non_response_pattern"]]
    weights = np.ceil(factors * (_HEAVIEST / squares.max())).clip(1, _HEAVIEST).astype(np.int64)
    known = policy.vocabulary.squares
    # Each known square has two rows: as it is, and with its colours swapped.
    keys, pairs = np.repeat(known, 2), np.zeros((2 * len(known) + 1, 2), np.int32)
    _weigh_for_both(keys, lookup.squares, weights, pairs[1:])

    factors = factors.astype(np.float32)
    response_factors = factors[lookup.responses]
    response_factors[lookup.responses > 0] *= factors[RESPONSE]
    response_factors[:, :SQUARE] *= factors[NEIGHBOUR : NEIGHBOUR + SQUARE]
    return RolloutPolicy(
        new_table(key_images(keys).ravel(), np.repeat(np.arange(1, len(pairs)), SYMMETRIES)),
        pairs,
        int(weights[RARE_SQUARE]),
        lookup.response_rows,
        response_factors,
        factors[:RARE_SQUARE],
        new_reply_cache(enabled=False),
        keep_seki,
        kill_nakade,
    )


@kernel
def _weigh_for_both(keys: Array, squares: Array, weights: Array, pairs: Array) -> None:
    """Swap the colours of every second key, and find what each weighs for either side."""
    for i in range(len(keys)):
        keys[i] = seen_by(WHITE if i % 2 else BLACK, keys[i])
        for side, colour in enumerate((BLACK, WHITE)):
            key = seen_by(colour, keys[i])
            feature = look_up(squares, key)
            pairs[i, side] = weights[feature if feature else RARE_SQUARE] * square_is_sensible(key)


def new_rollout(seed: int) -> Rollout:
    rollout = new_record(ROLLOUT)
    rollout["seed"] = np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]
    return rollout


@inline
def _side(rollout: Rollout) -> int:
    return rollout.board.to_move >> 1 & 1


@inline
def _set_weight(rollout: Rollout, point: int, side: int, weight: int) -> None:
    change = weight - rollout.weight[point, side]
    rollout.weight[point, side] = weight
    rollout.block_weight[point // _BLOCK, side] += change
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
    _set_weight(rollout, point, 0, black)
    _set_weight(rollout, point, 1, white)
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
            rollout.weight[point, side] = rollout.block_weight[point // _BLOCK, side] = 0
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
    _set_weight(rollout, point, 0, 0)
    _set_weight(rollout, point, 1, 0)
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
def _response_place(rollout: Rollout, point: int) -> int:
    """Where `point` is among the responses, or their count if it is not one."""
    place = 0
    while place < rollout.response_count and rollout.response[place] != point:
        place += 1
    return place


@kernel
def _scale_response(rollout: Rollout, point: int, factor: float) -> None:
    place = _response_place(rollout, point)
    if place == rollout.response_count:
        rollout.response_count += 1
        rollout.response[place] = point
        rollout.response_weight[place] = rollout.weight[point, _side(rollout)]
    rollout.response_weight[place] *= factor


@inline
def weigh_responses(rollout: Rollout, policy: RolloutPolicy) -> None:
    """List the moves that have response features now, with their whole numerators."""
    board = rollout.board
    rollout.response_count = 0
    if board.last <= PASS:
        return
    last, side, row = board.last, _side(rollout), rollout.response_row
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


@inline
def _draw_by_square(rollout: Rollout, side: int) -> int:
    total = rollout.total_weight[side]
    left = min(int(uniform(rollout) * total), total - 1)
    block = 0
    while left >= rollout.block_weight[block, side]:
        left -= rollout.block_weight[block, side]
        block += 1
    point = block * _BLOCK
    for ahead in range(_BLOCK - 1):  # Counting, not branching: the stop cannot be predicted.
        left -= rollout.weight[block * _BLOCK + ahead, side]
        point += left >= 0
    return point


@inline
def _draw(rollout: Rollout) -> int:
    """A sample of the softmax, or PASS when no sensible move is left."""
    side = _side(rollout)
    responses, others = 0.0, rollout.total_weight[side]
    for place in range(rollout.response_count):
        responses += rollout.response_weight[place]
        others -= rollout.weight[rollout.response[place], side]
    drawn = uniform(rollout) * (responses + others)
    if drawn < responses:
        place, passed = 0, 0.0
        for earlier in range(rollout.response_count - 1):
            passed += rollout.response_weight[earlier]
            place += passed <= drawn
        return rollout.response[place]
    while others > 0:
        point = _draw_by_square(rollout, side)
        if _response_place(rollout, point) == rollout.response_count:
            return point
    return PASS


@inline
def _known_reply(rollout: Rollout, policy: RolloutPolicy) -> int:
    """The vital point of an eye space, or the search's answer here, or NOWHERE."""
    board = rollout.board
    point = rollout.vital_point
    if point == NOWHERE and len(policy.replies):
        point = cached_reply(policy.replies, board, rollout.patterns)
    playable = point != board.ko and rollout.weight[point, _side(rollout)] > 0
    return point if playable and uniform(rollout) < REPLY_PROBABILITY else NOWHERE


def _could_throw_stones_away() -> Array:
    """For Black, by the four sides' codes: a false eye, or no capture and no two liberties."""
    codes = np.arange(1 << 4 * BITS)[:, None] >> BITS * np.arange(4) & 7
    is_cramped = ((codes == 0).sum(axis=1) < 2) & ~np.isin(codes, (3, 5)).any(axis=1)
    return is_cramped | np.isin(codes, (2, 3, 4)).all(axis=1)


_RISKY = _could_throw_stones_away()


@inline
def _throws_away_stones(rollout: Rollout, point: int) -> bool:
    sides = seen_by(rollout.board.to_move, rollout.patterns.square[point]) & len(_RISKY) - 1
    return _RISKY[sides] and throws_away_stones(rollout.board, point, rollout.scratch)


@inline
def choose(rollout: Rollout, policy: RolloutPolicy) -> int:
    """The next move: a known reply, or else a sample of p_π."""
    point = _known_reply(rollout, policy)
    if point != NOWHERE and not _throws_away_stones(rollout, point):
        return point
    weigh_responses(rollout, policy)
    while True:
        point = _draw(rollout)
        if point == PASS or not policy.keep_seki:
            return point
        if not _throws_away_stones(rollout, point):
            return point
        _drop_response(rollout, point)
        _set_weight(rollout, point, _side(rollout), 0)  # Until its square changes.


@inline
def _drop_response(rollout: Rollout, point: int) -> None:
    place = _response_place(rollout, point)
    if place < rollout.response_count:
        rollout.response_weight[place] = 0.0


@kernel
def count_area(rollout: Rollout, board: Board) -> int:
    """Black's lead in area as the board stands. It leaves the owners in `rollout`."""
    for point in range(GRID):
        rollout.owner[point] = board.colour[point]
    return claim_area(rollout.owner, board.size, rollout.scratch)


@kernel
def roll_out(rollout: Rollout, policy: RolloutPolicy, board: Board) -> int:
    """Play from `board` to the end, whatever passes led to it. Returns Black's lead in area."""
    start(rollout, policy, board)
    rollout.board.passes = 0
    for _ in range(3 * board.size**2):  # Only simple ko is known, so a cycle needs a limit.
        advance(rollout, policy, choose(rollout, policy))
        if rollout.board.passes == 2:
            break
    rollout.moves_played += rollout.board.move_number - board.move_number
    return count_area(rollout, rollout.board)


@kernel
def roll_out_many(
    rollout: Rollout, policy: RolloutPolicy, board: Board, leads: Array, owners: Array
) -> None:
    """One rollout for each entry of `leads`, adding up `owners`."""
    for i in range(len(leads)):
        leads[i] = roll_out(rollout, policy, board)
        for point in range(GRID):
            owners[point] += rollout.owner[point]
