"""Go as a `Game`. An action is the index of a point, and the last action is the pass."""

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from alphago.core.arrays import Array
from alphago.core.jit import copy_record, inline, kernel, new_record
from alphago.games.go.board import Board, is_legal, is_sensible, play, repeats
from alphago.games.go.coords import GRID, INDEX_OF, PASS, POINT_OF
from alphago.games.go.features.history import (
    BOARDS,
    HISTORY,
    HISTORY_PLANES,
    History,
    advance,
    encode_history,
    histories_of,
)
from alphago.games.go.features.plane_choice import PlaneNames, picked
from alphago.games.go.features.planes import PLANES, Workspace, encode, own_workspace
from alphago.games.go.game import GoGame
from alphago.games.go.restrictions import Restrictions, is_left_out, no_restrictions
from alphago.games.go.scoring import claim_area, komi_at, score
from alphago.games.go.symmetry import index_images
from alphago.games.interface import Leaves, Paths, Symmetries

_SCRATCH = np.dtype(
    [("history", HISTORY), ("owners", "i1", GRID), ("region", "i2", GRID)], align=True
)
_local = threading.local()


class GoStates(NamedTuple):
    """Games in progress."""

    histories: Array
    seen: Array  # [game, move number]: the board's hash, for superko.

    @classmethod
    def to_look_at(cls, histories: Array) -> "GoStates":
        """Positions from elsewhere. They serve `step` only, since their past is not known."""
        return cls(histories, np.zeros((len(histories), 0), np.int64))


def _own_memory() -> tuple[Any, Workspace]:
    """The calling thread's scratch record, and its workspace for planes."""
    try:
        return _local.memory
    except AttributeError:
        _local.memory = new_record(_SCRATCH), own_workspace()
        return _local.memory


@inline
def _point(size: int, action: int) -> int:
    return POINT_OF[size, action] if action < size * size else PASS


@inline
def _may_play(board: Board, action: int, fill_eyes: bool) -> bool:
    point = _point(board.size, action)
    return point == PASS or (is_legal(board, point) if fill_eyes else is_sensible(board, point))


@kernel
def _follow(histories: Array, paths: Paths, number: int, history: History) -> None:
    copy_record(history, histories[paths.games[number]])
    for ply in range(paths.lengths[number]):
        point = _point(history.board.size, paths.actions[number, ply])
        if ply < paths.lengths[number] - BOARDS:  # No plane will show this board.
            play(history.board, point)
        else:
            advance(history, point)


@inline
def _count(scratch: Any) -> int:
    """Black's lead in area, with the board as it stands. It leaves the owners in `scratch`."""
    for point in range(GRID):
        scratch.owners[point] = scratch.history.board.colour[point]
    return claim_area(scratch.owners, scratch.history.board.size, scratch.region)


@inline
def _encode(history: History, handmade: bool, unturned: Array, work: Workspace, out: Array) -> None:
    if handmade:
        encode(history.board, unturned, work, out)
    else:
        encode_history(history, out)


@kernel
def _encode_all(
    histories: Array, handmade: bool, unturned: Array, work: Workspace, out: Array
) -> None:
    for i in range(len(histories)):
        _encode(histories[i], handmade, unturned, work, out[i])


@kernel
def _step(
    histories: Array,
    paths: Paths,
    terms: tuple[float, bool, bool],
    restrictions: Restrictions,
    unturned: Array,
    scratch: Any,
    work: Workspace,
    planes: Array,
    legal: Array,
    counts: Array,
    rewards: Array,
) -> None:
    (komi, fill_eyes, handmade), board = terms, scratch.history.board
    for leaf in range(len(paths.games)):
        _follow(histories, paths, leaf, scratch.history)
        count, rewards[leaf] = 0, 0.0
        if board.passes >= 2 and paths.lengths[leaf]:  # A game that is over may still be resumed.
            rewards[leaf] = np.sign(_count(scratch) - komi_at(board, komi)) * board.to_move
        else:
            for action in range(board.size**2 + 1):
                legal[leaf, count] = action
                point, ply = _point(board.size, action), paths.lengths[leaf]
                left_out = ply > 0 and is_left_out(restrictions, board.to_move, point, ply)
                count += _may_play(board, action, fill_eyes) and not left_out
            count = max(count, 1)  # If every move is left out, the pass remains.
            _encode(scratch.history, handmade, unturned, work, planes[leaf])
        counts[leaf] = count


@kernel
def _mark_legal(states: GoStates, games: Array, fill_eyes: bool, legal: Array) -> None:
    for i, game in enumerate(games):
        board = states.histories[game].board
        seen = states.seen[game, : board.move_number + 1]
        for action in range(board.size**2):
            point = POINT_OF[board.size, action]
            legal[i, action] = _may_play(board, action, fill_eyes) and not repeats(
                board, point, seen
            )


@kernel
def _play(states: GoStates, games: Array, actions: Array) -> None:
    for i, game in enumerate(games):
        history = states.histories[game]
        advance(history, _point(history.board.size, actions[i]))
        states.seen[game, history.board.move_number] = history.board.hash


@kernel
def _mark_owners(histories: Array, paths: Paths, scratch: Any, owners: Array) -> None:
    for number in range(len(owners)):
        _follow(histories, paths, number, scratch.history)
        _count(scratch)
        for index in range(owners.shape[1]):
            owners[number, index] = scratch.owners[POINT_OF[scratch.history.board.size, index]]


class Go:
    """Two passes end a game, and the board is scored as it then stands."""

    discount = -1
    plane_units: Array | None = None
    move_planes = 0

    def __init__(
        self,
        size: int,
        komi: float,
        plane_names: PlaneNames = HISTORY_PLANES,
        fill_eyes: bool = True,
    ) -> None:
        """The planes are Zero's, or any of the handmade ones of 2016."""
        self.size, self.komi, self.plane_names, self.fill_eyes = size, komi, plane_names, fill_eyes
        self.shape = size, size, len(plane_names)
        self.actions = self.max_legal = size * size + 1
        self.max_moves = 2 * size * size
        cells = index_images(size)
        self.symmetries = Symmetries(
            cells, np.pad(cells, [(0, 0), (0, 1)], constant_values=size**2)
        )
        self._handmade = plane_names != HISTORY_PLANES
        self._unturned = cells[0]
        self.restrictions = no_restrictions()  # Of `step`, below the root.

    def start(self, count: int) -> GoStates:
        histories = histories_of(GoGame(self.size)).repeat(count)
        return GoStates(histories, np.zeros((count, self.max_moves + 1), np.int64))

    def step(self, states: GoStates, paths: Paths) -> Leaves:
        """It knows simple ko, but not superko."""
        count = len(paths.games)
        planes = self._room_for_planes(count)
        legal, counts = np.zeros((count, self.actions), np.int16), np.empty(count, np.int64)
        rewards, terms = np.empty(count), (float(self.komi), self.fill_eyes, self._handmade)
        _step(
            states.histories,
            paths,
            terms,
            self.restrictions,
            self._unturned,
            *_own_memory(),
            planes,
            legal,
            counts,
            rewards,
        )
        return Leaves(self._own_planes(planes), legal, counts, rewards)

    def _room_for_planes(self, count: int) -> Array:
        width = PLANES if self._handmade else len(HISTORY_PLANES)
        return np.empty((count, self.size**2, width), np.uint8)

    def _own_planes(self, encoded: Array) -> Array:
        if self._handmade:
            encoded = np.ascontiguousarray(picked(encoded, self.plane_names))
        return encoded.reshape(len(encoded), *self.shape)

    def legal(self, states: GoStates, games: Array) -> Array:
        legal = np.ones((len(games), self.actions), bool)
        _mark_legal(states, games, self.fill_eyes, legal)
        return legal

    def play(self, states: GoStates, games: Array, actions: Array) -> Array:
        _play(states, games, actions)
        return states.histories["board"]["passes"][games] >= 2

    def outcomes(self, states: GoStates) -> Array:
        return np.sign([score(board, self.komi) for board in states.histories["board"]])

    def owners(self, states: GoStates, paths: Paths) -> Array:
        owners = np.zeros((len(paths.games), self.size**2), np.float32)
        _mark_owners(states.histories, paths, _own_memory()[0], owners)
        return owners

    def planes_of(self, histories: Array) -> Array:
        """uint8 [position, row, column, plane], for an array of HISTORY."""
        planes = self._room_for_planes(len(histories))
        _encode_all(histories, self._handmade, self._unturned, own_workspace(), planes)
        return self._own_planes(planes)

    def actions_at(self, points: Sequence[int] | Array) -> Array:
        return (
            INDEX_OF[self.size].take(points).astype(np.int64) % self.actions
        )  # A pass has the index -1.

    def point_of(self, action: int) -> int:
        return PASS if action == self.size**2 else int(POINT_OF[self.size, action])
