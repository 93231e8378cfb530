"""Ending self-play games once they are settled, and counting them by a few rollouts.

A policy cannot pass, so it would go on to fill its own territory. It has never seen experts do
that, and often ruins a finished position by it.
"""

import numpy as np

from alphago.classic.rollouts.rollout import roll_out_many
from alphago.classic.rollouts.tables import RolloutPolicy
from alphago.classic.rollouts.weights import Rollout, new_rollout
from alphago.core.arrays import Array
from alphago.core.jit import kernel
from alphago.games.go.board import Board
from alphago.games.go.coords import GRID, POINT_OF

ROLLOUTS = 7
_FIRST_LOOK = 0.7  # The move number of a game's first check, over the board's area.
_LEAST_WAIT = 4  # Moves between two checks.


class Settling:
    """Watches some games. `owners` and `leads` hold the count of those that it has ended."""

    def __init__(self, policy: RolloutPolicy, size: int, games: int, seed: int) -> None:
        self._policy, self._rollout, self._size = policy, new_rollout(seed), size
        self._due = np.full(games, int(_FIRST_LOOK * size**2))
        self._leads = np.zeros((games, ROLLOUTS), np.int64)
        self._owners = np.zeros((games, GRID), np.int64)
        self.settled = np.zeros(games, bool)

    def look(self, boards: Array, games: Array) -> None:
        """Update `settled` for these games, whose boards are `boards[games]`."""
        state = self._due, self._leads, self._owners, self.settled
        _look(self._rollout, self._policy, boards, games, *state)

    @property
    def leads(self) -> Array:
        """Black's lead in area. It is the median, since a rollout may blunder."""
        return np.median(self._leads, axis=1)

    @property
    def owners(self) -> Array:
        """[game, index], from 1 (always Black's) to -1."""
        return self._owners[:, POINT_OF[self._size, : self._size**2]] / ROLLOUTS


@kernel
def _doubtful_points(board: Board, owners: Array) -> int:
    """How many points did not go to one side in three rollouts out of four."""
    count = 0
    for index in range(board.size**2):
        count += 2 * abs(owners[POINT_OF[board.size, index]]) < ROLLOUTS
    return count


@kernel
def _look(
    rollout: Rollout,
    policy: RolloutPolicy,
    boards: Array,
    games: Array,
    due: Array,
    leads: Array,
    owners: Array,
    settled: Array,
) -> None:
    for game in games:
        board = boards[game]
        if settled[game] or board.move_number < due[game]:
            continue
        for point in range(GRID):
            owners[game, point] = 0
        roll_out_many(rollout, policy, board, leads[game], owners[game])
        doubtful = _doubtful_points(board, owners[game])
        settled[game] = doubtful <= board.size // 4
        # A move of the endgame settles about two points.
        due[game] = board.move_number + min(max(doubtful // 2, _LEAST_WAIT), 2 * board.size)
