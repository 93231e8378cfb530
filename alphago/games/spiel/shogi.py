"""Shogi as AlphaZero sees it: 362 planes for a history of eight, and 139 planes of moves."""

import itertools
import re
from collections import Counter
from typing import Any

import numpy as np

from alphago.core.arrays import Array
from alphago.games.spiel.game import Position
from alphago.games.spiel.pieces import Fact, PieceGame, move_count

_SFEN = re.compile(
    r"(\S{17,130}) ([bw]) (-|(?:(?:[1-9]\d?)?[PLNSGBRplnsgbr]){1,40})(?: (\d{1,4}))?", re.A
)
_PIECES = {
    **{"king": 0, "lance": 3, "knight": 4, "silver": 5, "gold": 6, "pawn": 1, "bishop": 8},
    **{"rook": 10, "promoted_lance": 6, "promoted_knight": 6, "promoted_silver": 6},
    **{"tokin": 7, "horse": 10, "dragon": 12},
}
_IN_HAND = ("pawn", "lance", "knight", "silver", "gold", "bishop", "rook")
_SET = {"k": 2, "p": 18, "l": 4, "n": 4, "s": 4, "g": 4, "b": 2, "r": 2}
_HANDS = 5  # The first of a frame's facts that counts pieces in hand: White's, and then Black's.

#: (rows, columns) of the 64 moves of a queen and the two of a knight. With promotion they are the
#: next 66 planes, and drops are the last seven.
_STEPS = [
    *(
        (rows * distance, columns * distance)
        for rows, columns in itertools.product((1, 0, -1), repeat=2)
        for distance in range(1, 9)
        if rows or columns
    ),
    *((2, -1), (2, 1)),
]

_PAST: dict[str, Fact] = {
    **{f"repeated_{times}_times": ((times - 1,) * 2, 1) for times in (1, 2, 3)},
    **{
        f"{whose}_{piece}_in_hand": ((_HANDS + black + i, _HANDS + white + i), 1 / 2)
        for whose, black, white in (("own", 7, 0), ("opponent", 0, 7))
        for i, piece in enumerate(_IN_HAND)
    },
}
_PRESENT: dict[str, Fact] = {"white_to_move": ((3, 3), 1), "move_count": ((4, 4), 1 / 128)}


class Shogi(PieceGame):
    """Black moves first. White sees the board turned round."""

    side, move_planes, actions, max_legal = 9, 139, 9 * 9 * 139, 800
    pieces, sides, protocol, _first_colour = _PIECES, ("Black", "White"), "usi", 1

    def __init__(self, name: str, rules: Any, history: int, max_moves: int) -> None:
        super().__init__(name, rules, history, max_moves)
        cells = np.arange(81)
        self._number_actions(np.array([self._actions_seen(cells), self._actions_seen(80 - cells)]))
        self._lay_out(80 - cells.reshape(9, 9), _PAST, _PRESENT)

    def _actions_seen(self, seen: Array) -> Array:
        """OpenSpiel's actions are [from, to, promotion], and then [piece, to] for the drops."""
        moves, planes = np.full((81, 81, 2), -1), {step: i for i, step in enumerate(_STEPS)}
        for (start, here), (end, there) in itertools.product(enumerate(seen.tolist()), repeat=2):
            if (step := (there // 9 - here // 9, there % 9 - here % 9)) in planes:
                moves[start, end] = (
                    here * self.move_planes + planes[step] + np.array([0, len(_STEPS)])
                )
        drops = seen * self.move_planes + 2 * len(_STEPS) + np.arange(len(_IN_HAND))[:, None]
        return np.concatenate([moves.ravel(), drops.ravel()])

    def _facts(self, others: list[float], mover: int, plies: int) -> list[int]:
        repetitions, _, *hands = others
        repeated = [repetitions > 0, repetitions > 0.5, repetitions > 1]
        return [*repeated, mover, move_count(plies), *(round(16 * share) for share in hands)]

    def _may_be_lost(self, state: Any) -> bool:
        """This overlooks the rare wins without a check, such as by stalemate."""
        return bool(state.in_check())

    def move_name(self, position: Position, action: int) -> str:
        return str(position.state.action_to_string(self._theirs[position.mover][action]))

    def material(self, position: Position) -> float:
        """Pieces in hand count too."""
        hands = np.frombuffer(position.frames[0], np.uint8)[self._board_bytes + _HANDS :]
        white, black = hands.reshape(2, -1) @ [_PIECES[piece] for piece in _IN_HAND]
        return super().material(position) + float(black - white) * (-1) ** position.mover

    def read(self, text: str) -> Position:
        """SFEN."""
        if not (found := _SFEN.fullmatch(" ".join(text.split()))):
            raise self._impossible(text, "it is not SFEN")
        board, turn, hands, number = found.groups()
        rows = self._rows(text, board, r"[KGkg]|\+?[PLNSBRplnsbr]")
        pieces = Counter(piece[-1].lower() for row in rows for piece in row if piece)
        for count, piece in re.findall(r"(\d*)([a-z])", hands.lower()):
            pieces[piece] += int(count or 1)
        if pieces - Counter(_SET):
            raise self._impossible(text, "it has more pieces than a set")
        mover, plies = "bw".index(turn), max(int(number or 1), 1) - 1
        ours, theirs = (
            self.rules.new_initial_state(f"{board} {side} {hands} {plies + 1}")
            for side in (turn, "wb"[mover])
        )
        if theirs.in_check():
            raise self._impossible(text, "the side that has just moved is in check")
        return self._position(ours, mover, plies)
