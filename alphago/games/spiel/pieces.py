"""What chess and shogi share: AlphaZero's input, and its policy of move planes (Tables S1 and S2).

Both are from the side of the player to move, whose home row is row 0. An action is
`cell * move_planes + plane`, where the cell is the one that a piece leaves or is dropped on.
"""

import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.games.spiel.game import Position, SpielGame

#: A fact about a position, which fills a whole plane: its place among the frame's facts for each
#: mover, and what a count of one is worth to the network.
Fact = tuple[tuple[int, int], float]

PLIES_A_COUNT = 2  # The move count is in whole moves, so that a byte holds all of a game.


class PieceGame(SpielGame):
    """A frame is a plane for each kind and colour of piece, and then a byte for each fact."""

    side: int  # Of the board.
    pieces: Mapping[str, float]  # In OpenSpiel's order, with their usual worth.
    protocol: str  # By which its engines talk.
    _first_colour: int  # Which of each pair of OpenSpiel's planes is the first player's.
    #: [mover, action]: ours for each of OpenSpiel's, and the reverse.
    _ours: Array
    _theirs: list[list[int]]

    def _lay_out(self, turn: Array, past: Mapping[str, Fact], present: Mapping[str, Fact]) -> None:
        """`turn` [row, column] is the cell that the second player sees at each place. The `past`
        facts are shown for every position of the history, and the `present` ones only once."""
        area, planes = self.side**2, {}
        self._board_bytes = 2 * len(self.pieces) * area
        frame_bytes = len(self._frame(self.rules.new_initial_state(), 0, 0))
        cells = np.array([np.arange(area).reshape(turn.shape), turn])

        def fact_plane(places: tuple[int, int], age: int) -> Array:
            first = age * frame_bytes + self._board_bytes
            return np.broadcast_to(np.reshape(places, (2, 1, 1)) + first, cells.shape)

        for age in range(self.history):
            for whose, owner in (("own", 0), ("opponent", 1)):
                colours = np.reshape([0, 1], (2, 1, 1)) ^ owner ^ self._first_colour
                for kind, piece in enumerate(self.pieces):
                    sources = age * frame_bytes + (2 * kind + colours) * area + cells
                    planes[f"{whose}_{piece}_{age}_ago"] = sources, 1.0
            for name, (places, unit) in past.items():
                planes[f"{name}_{age}_ago"] = fact_plane(places, age), unit
        for name, (places, unit) in present.items():
            planes[name] = fact_plane(places, 0), unit
        self.plane_units = np.array([unit for _, unit in planes.values()])
        self._set_planes(list(planes), np.stack([plane for plane, _ in planes.values()], axis=-1))

    def _number_actions(self, ours: Array) -> None:
        """`ours` is [mover, OpenSpiel's action], and -1 for one that no piece can make."""
        self._ours, theirs = ours.astype(np.int16), np.zeros((2, self.actions), int)
        for mover, actions in enumerate(ours):
            theirs[mover, actions[actions >= 0]] = np.flatnonzero(actions >= 0)
        self._theirs = theirs.tolist()

    @abstractmethod
    def _facts(self, others: list[float], mover: int, plies: int) -> list[int]:
        """From one number of each of OpenSpiel's planes that come after the empty cells'."""

    def _frame(self, state: Any, mover: int, plies: int) -> bytes:
        observed, area = self._observed(state, mover), self.side**2
        facts = self._facts(observed[self._board_bytes + area :: area].tolist(), mover, plies)
        return observed[: self._board_bytes].astype(np.uint8).tobytes() + bytes(facts)

    def _legal(self, state: Any, mover: int) -> Array:
        return self._ours[mover].take(state.legal_actions())

    def _in_spiel(self, state: Any, mover: int, action: int) -> int:
        return self._theirs[mover][action]

    def _apply(self, state: Any, mover: int, action: int) -> None:
        state.apply_action(self._in_spiel(state, mover, action))

    def action_for(self, position: Position, theirs: int) -> int:
        return int(self._ours[position.mover, theirs])

    def board(self, position: Position) -> Array:
        """[kind, (the mover's, the other's), cell], with the cells as OpenSpiel numbers them."""
        planes = np.frombuffer(position.frames[0], np.uint8, self._board_bytes)
        pairs = planes.reshape(len(self.pieces), 2, -1)
        return pairs[:, ::-1] if position.mover ^ self._first_colour else pairs

    def material(self, position: Position) -> float:
        """The mover's lead in the usual worth of the pieces on the board."""
        own, other = np.array(list(self.pieces.values())) @ self.board(position).sum(axis=2)
        return float(own - other)

    def going_on(self, position: Position) -> Position:
        """The same board, with any repetition forgotten. A client may play on after one."""
        if len(position.legal):
            return position
        fresh = self.read(self._without_past(str(position.state)))
        fresh.frames = fresh.frames[0], *position.frames[1:]
        return fresh

    def _without_past(self, notation: str) -> str:
        return notation

    def _rows(self, text: str, board: str, piece: str) -> list[Sequence[str]]:
        """A notation's board, top row first, with "" for an empty cell. `piece` is a pattern."""
        rows: list[Sequence[str]] = []
        for row in board.split("/"):
            if not re.fullmatch(f"(?:[1-9]|{piece})+", row):
                raise self._impossible(text, f"{row!r} is not a row of pieces")
            runs = re.findall(f"[1-9]|{piece}", row)
            rows.append([x for run in runs for x in ([""] * int(run) if run.isdigit() else [run])])
        if [len(row) for row in rows] != [self.side] * self.side:
            raise self._impossible(text, f"the board is not {self.side}x{self.side}")
        if (board.count("K"), board.count("k")) != (1, 1):
            raise self._impossible(text, "each side needs one king")
        return rows

    def _impossible(self, text: str, why: str) -> InputError:
        return InputError(f"{text[:120]!r}: not a position of {self.name}: {why}")


def move_count(plies: int) -> int:
    return min(plies // PLIES_A_COUNT, 255)
