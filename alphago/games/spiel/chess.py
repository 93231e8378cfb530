"""Chess as AlphaZero sees it: 119 planes for a history of eight, and 73 planes of moves."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from alphago.games.spiel.game import Position
from alphago.games.spiel.library import pyspiel
from alphago.games.spiel.pieces import Fact, PieceGame, move_count

_FEN = re.compile(
    r"(\S{15,71}) ([wb]) (-|[KQkq]{1,4}) (-|[a-h][36])(?: (\d{1,4}))?(?: (\d{1,4}))?", re.ASCII
)
_CASTLES = (4672, 4673)  # OpenSpiel's actions for the queen's side and the king's.
_DRAWN_AT = 100  # Plies without a capture or a pawn's move.

_PAST: dict[str, Fact] = {"repeated_once": ((0, 0), 1), "repeated_twice": ((1, 1), 1)}
_PRESENT: dict[str, Fact] = {
    "black_to_move": ((2, 2), 1),
    "move_count": ((3, 3), 1 / 128),
    "own_long_castling": ((5, 7), 1),
    "own_short_castling": ((6, 8), 1),
    "opponent_long_castling": ((7, 5), 1),
    "opponent_short_castling": ((8, 6), 1),
    "no_progress_count": ((4, 4), 1 / _DRAWN_AT),
}


class Chess(PieceGame):
    """Black sees the board with its ranks reversed. Castling is the king's move of two squares."""

    side, move_planes, actions, max_legal = 8, 73, 8 * 8 * 73, 320
    pieces = {"king": 0, "queen": 9, "rook": 5, "bishop": 3, "knight": 3, "pawn": 1}  # noqa: RUF012
    sides, protocol, _first_colour = ("White", "Black"), "uci", 0

    def __init__(self, name: str, rules: Any, history: int, max_moves: int) -> None:
        super().__init__(name, rules, history, max_moves)
        # OpenSpiel has the paper's planes of moves, but counts cells by files, and castles apart.
        file, rank, plane = np.unravel_index(np.arange(self.actions), (8, 8, self.move_planes))
        ours = (rank * 8 + file) * self.move_planes + plane
        self._number_actions(np.array([ours, ours]))
        rook_at_e1 = rules.new_initial_state("7k/8/8/8/8/8/7K/4R3 w - - 0 1")
        two_squares = ours[[rook_at_e1.parse_move_to_action(move) for move in ("e1c1", "e1g1")]]
        self._ours = np.column_stack([self._ours, [two_squares] * 2]).astype(np.int16)
        self._castles = dict(zip(two_squares.tolist(), _CASTLES, strict=True))
        self._lay_out(np.arange(64).reshape(8, 8)[::-1], _PAST, _PRESENT)

    def _facts(self, others: list[float], mover: int, plies: int) -> list[int]:
        repetitions, _, no_progress, *castling = others
        counts = move_count(plies), min(round(no_progress * 101), 255)
        return [repetitions > 0, repetitions > 0.5, mover, *counts, *map(int, castling)]

    def _in_spiel(self, state: Any, mover: int, action: int) -> int:
        if action in self._castles and self._castles[action] in state.legal_actions():
            return self._castles[action]
        return self._theirs[mover][action]

    def _move(self, position: Position, action: int) -> Any:
        theirs = self._in_spiel(position.state, position.mover, action)
        return pyspiel.chess.action_to_move(theirs, position.state.board())

    def move_name(self, position: Position, action: int) -> str:
        return str(self._move(position, action).to_lan())

    def san(self, position: Position, action: int) -> str:
        """The move as PGN writes it."""
        theirs = self._in_spiel(position.state, position.mover, action)
        return str(position.state.action_to_string(theirs))

    def read(self, text: str) -> Position:
        """FEN. A right to castle or to take en passant that the board rules out is dropped."""
        if not (found := _FEN.fullmatch(" ".join(text.split()))):
            raise self._impossible(text, "it is not FEN")
        board, turn, castling, passed, clock, number = found.groups()
        rows = self._rows(text, board, "[KQRBNPkqrbnp]")
        if {"P", "p"} & {*rows[0], *rows[7]}:
            raise self._impossible(text, "a pawn is on the first or last rank")
        if max(sum(map(str.isupper, board)), sum(map(str.islower, board))) > 16:
            raise self._impossible(text, "a side has over 16 pieces")
        mover, moves = "wb".index(turn), max(int(number or 1), 1)
        rights = _possible_rights(rows, castling), _possible_passed(rows, passed, mover)
        fen = f"{board} {turn} {' '.join(rights)} {min(int(clock or 0), _DRAWN_AT)} {moves}"
        position = self._position(self.rules.new_initial_state(fen), mover, 2 * moves - 2 + mover)
        for action in position.legal.tolist():
            target = self._move(position, action).to_square
            if rows[7 - target.y][target.x] in ("K", "k"):
                raise self._impossible(text, "the side that has just moved is in check")
        return position

    def _without_past(self, notation: str) -> str:
        *fields, clock, number = notation.split()
        return " ".join([*fields, str(min(int(clock), _DRAWN_AT // 2)), number])


def _possible_rights(rows: list[Sequence[str]], castling: str) -> str:
    homes = {"K": (7, 7, "KR"), "Q": (7, 0, "KR"), "k": (0, 7, "kr"), "q": (0, 0, "kr")}
    rights = [
        right
        for right, (row, corner, pieces) in homes.items()
        if right in castling and rows[row][4] + rows[row][corner] == pieces
    ]
    return "".join(rights) or "-"


def _possible_passed(rows: list[Sequence[str]], square: str, mover: int) -> str:
    """A pawn must just have crossed the square."""
    if square[-1] != "63"[mover]:
        return "-"
    column = ord(square[0]) - ord("a")
    crossing = [rows[row][column] for row in ((1, 2, 3), (6, 5, 4))[mover]]
    return square if crossing == ["", "", "pP"[mover]] else "-"
