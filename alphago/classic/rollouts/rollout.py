"""Rollouts: games played to the end by sampling from p_π."""

import numpy as np

from alphago.classic.rollouts.reply_cache import cached_reply
from alphago.classic.rollouts.tables import RolloutPolicy
from alphago.classic.rollouts.weights import (
    BLOCK,
    Rollout,
    advance,
    response_place,
    set_weight,
    side_to_move,
    start,
    weigh_responses,
)
from alphago.core.arrays import Array
from alphago.core.jit import inline, kernel, uniform
from alphago.games.go.board import Board
from alphago.games.go.coords import GRID, NOWHERE, PASS
from alphago.games.go.features.patterns import (
    BITS,
    seen_by,
)
from alphago.games.go.features.shapes import (
    throws_away_stones,
)
from alphago.games.go.scoring import claim_area

REPLY_PROBABILITY = 0.9  # Of playing a cached reply, or a nakade's vital point.


@inline
def _draw_by_square(rollout: Rollout, side: int) -> int:
    total = rollout.total_weight[side]
    left = min(int(uniform(rollout) * total), total - 1)
    block = 0
    while left >= rollout.block_weight[block, side]:
        left -= rollout.block_weight[block, side]
        block += 1
    point = block * BLOCK
    for ahead in range(BLOCK - 1):  # Counting, not branching: the stop cannot be predicted.
        left -= rollout.weight[block * BLOCK + ahead, side]
        point += left >= 0
    return point


@inline
def _draw(rollout: Rollout) -> int:
    """A sample of the softmax, or PASS when no sensible move is left."""
    side = side_to_move(rollout)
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
        if response_place(rollout, point) == rollout.response_count:
            return point
    return PASS


@inline
def _known_reply(rollout: Rollout, policy: RolloutPolicy) -> int:
    """The vital point of an eye space, or the search's answer here, or NOWHERE."""
    board = rollout.board
    point = rollout.vital_point
    if point == NOWHERE and len(policy.replies):
        point = cached_reply(policy.replies, board, rollout.patterns)
    playable = point != board.ko and rollout.weight[point, side_to_move(rollout)] > 0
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
        set_weight(rollout, point, side_to_move(rollout), 0)  # Until its square changes.


@inline
def _drop_response(rollout: Rollout, point: int) -> None:
    place = response_place(rollout, point)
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
