"""A game in progress: a board, its history, komi and rules."""

import copy
import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from alphago.core.arrays import Array
from alphago.games.go.board import (
    BOARD,
    FAULT_NAMES,
    LEGAL,
    SUICIDE,
    Board,
    fault,
    give_turn,
    mark_sensible,
    new_board,
    play,
    repeats,
    replay,
)
from alphago.games.go.coords import (
    BLACK,
    COLUMN_LETTERS,
    EMPTY,
    GRID,
    PASS,
    SIDES,
    WHITE,
    colour_of,
    point_at,
)
from alphago.games.go.rules import PAPER, Rules
from alphago.games.go.scoring import komi_at

KOMI, HANDICAP_KOMI = 7.5, 0.5


class IllegalMove(ValueError):
    pass


class Edit(NamedTuple):
    """A change to a position that is no move, as a record may make in mid-game."""

    points: Mapping[int, int]  # What each becomes: BLACK, WHITE or EMPTY.
    to_move: int | None = None


def move_limit(size: int) -> int:
    """Games and rollouts that have not ended by now are scored as they stand."""
    return 3 * size * size


def handicap_played(moves: Sequence[int]) -> int:
    """How many stones Black played before White's first, if that is two or more.

    If White then plays twice running too, someone is setting up a position, and it is 0.
    """
    opening = list(itertools.takewhile(lambda move: move > PASS or move == WHITE * PASS, moves))
    stones, answer = sum(move > PASS for move in opening), moves[len(opening) : len(opening) + 2]
    return stones if stones > 1 and sum(move < -PASS for move in answer) < 2 else 0


class GoGame:
    """`setup` and `moves` hold moves, `colour * point`."""

    board: Board

    def __init__(
        self,
        size: int,
        komi: float = KOMI,
        setup: Iterable[int] = (),
        rules: Rules = PAPER,
        handicap: int = 0,
        first: int | None = None,
    ) -> None:
        """Setup stones are a handicap only if `handicap` says so. White is then `first`."""
        self.size, self.komi, self.rules = size, komi, rules
        self.setup = tuple(int(stone) for stone in setup)
        self._handicap, self._first = handicap, first or (WHITE if handicap else BLACK)
        self.moves: list[int] = []
        self.edits: dict[int, Edit] = {}  # By the number of moves before each.
        self.prisoners = {BLACK: 0, WHITE: 0}  # That each has taken.
        self._past: list[tuple[int, int]] = []  # Each position's hash, and who was to move.
        self._lay_out(self.setup, self._first)

    @classmethod
    def with_handicap(
        cls, size: int, komi: float, points: Sequence[int], rules: Rules = PAPER
    ) -> Self:
        """With no points, it is an even game."""
        return cls(size, komi, points, rules, len(points))

    @property
    def to_move(self) -> int:
        return int(self.board["to_move"])

    @to_move.setter
    def to_move(self, colour: int) -> None:
        give_turn(self.board, colour)

    @property
    def handicap(self) -> int:
        """The stones that Black was given, whether as setup stones or as moves."""
        return self._handicap if self.setup else handicap_played(self.moves)

    @property
    def full_komi(self) -> float:
        """Komi, with what the rules give White for the handicap."""
        return self.komi + self.rules.compensation_for(self.handicap)

    @property
    def area_komi(self) -> float:
        """The komi that would have the same effect here under area scoring."""
        return komi_at(self.board, float(self.full_komi))

    @property
    def is_over(self) -> bool:
        return bool(self.board["passes"] >= 2)

    def play(self, point: int, colour: int | None = None) -> None:
        """Raises IllegalMove and changes nothing, or plays. Superko is left to `play_strictly`."""
        self._play(int(point), colour or self.to_move, self.rules.suicide)

    def _play(self, point: int, colour: int, allows_suicide: bool) -> None:
        board = self.board.copy()
        give_turn(board, colour)
        why = fault(board, point)
        if why == SUICIDE and allows_suicide and (lost := _joined_by(board, point)):
            self.moves.append(colour * point)
            self.prisoners[-colour] += len(lost) + 1
            self._lay_out(self._stones_with(dict.fromkeys(lost, EMPTY)), -colour)
            return
        if why != LEGAL:
            raise IllegalMove(FAULT_NAMES[why])
        play(board, point)
        self.board = board
        self.moves.append(colour * point)
        self.prisoners[colour] += int(board["captured_count"])
        self._past.append((board["hash"], -colour))

    def play_strictly(self, point: int) -> None:
        """As `play`, but it also refuses a repetition that the rules forbid."""
        trial = self.turned_to(self.to_move)
        trial.play(point)
        if point != PASS and self.rules.ko != "simple" and trial.board["hash"] in self._seen():
            raise IllegalMove("a repetition of an earlier position")
        self.play(point)

    def edit(self, edit: Edit) -> None:
        """Raises IllegalMove and changes nothing, or changes the position."""
        if edit.points:
            self._lay_out(self._stones_with(edit.points), self.to_move)
        self.to_move = edit.to_move or self.to_move
        self.edits = {**self.edits, len(self.moves): edit}

    def _stones_with(self, points: Mapping[int, int]) -> list[int]:
        now = {point: colour for colour in (BLACK, WHITE) for point in self.stones(colour)}
        return [colour * point for point, colour in {**now, **points}.items() if colour]

    def _lay_out(self, stones: Sequence[int], to_move: int) -> None:
        """Make a board that has just these stones."""
        board = new_board(self.size)
        if replay(board, self.size, np.array(stones, np.int16), len(stones))[1] != LEGAL:
            raise IllegalMove("the setup stones overlap or have no liberties")
        give_turn(board, to_move)
        self.board, self._laid_out = board, (tuple(stones), len(self.moves))
        self._past.append((board["hash"], to_move))
        self._price_stones()

    def _price_stones(self) -> None:
        black, white = (len(self.stones(c)) + self.prisoners[-c] for c in (BLACK, WHITE))
        price = int(self.rules.by_territory)
        self.board["stone_price"], self.board["paid"] = price, price * (black - white)

    def after(self, moves: Iterable[int], edits: Mapping[int, Edit] | None = None) -> Self:
        """A new game with the same start, and these moves instead. By default it keeps its edits,
        as far as the moves reach."""
        game = type(self)(self.size, self.komi, self.setup, self.rules, self._handicap, self._first)
        edits = self.edits if edits is None else edits
        for number, move in enumerate(moves):
            was_played = move in self.moves[number : number + 1]  # Perhaps under other rules.
            game._play(abs(move), colour_of(move), self.rules.suicide or was_played)
            if len(game.moves) in edits:
                game.edit(edits[len(game.moves)])
        return game

    def history(self) -> list[Self]:
        """The game before each of its moves, and then as it is now."""
        game, past = self.after([]), []
        for number, move in enumerate(self.moves, 1):
            past.append(game.turned_to(colour_of(move)))
            game._play(abs(move), colour_of(move), allows_suicide=True)
            if number in self.edits:
                game.edit(self.edits[number])
        return [*past, self]

    def turned_to(self, colour: int) -> Self:
        """A copy with this colour to move."""
        game = copy.copy(self)
        game.board, game.moves, game._past = self.board.copy(), [*self.moves], [*self._past]
        game.prisoners, game.to_move = {**self.prisoners}, colour
        return game

    def under(self, rules: Rules, komi: float | None = None) -> Self:
        """A copy with other rules, and perhaps another komi."""
        game = self.turned_to(self.to_move)
        game.rules, game.komi = rules, self.komi if komi is None else komi
        game._price_stones()
        return game

    def continues(self, earlier: "GoGame") -> bool:
        """Is this the same game, at the same move or a later one?"""
        ours, theirs = ((g.setup, g.edits, g.full_komi, g.rules) for g in (self, earlier))
        return ours == theirs and self.moves[: len(earlier.moves)] == earlier.moves

    def points_since(self, earlier: "GoGame") -> list[int] | None:
        """What was played since then; None unless this continues it, with the players in turn."""
        moves = self.moves[len(earlier.moves) :]
        colours = [*map(colour_of, moves), self.to_move]
        in_turn = colours == [earlier.to_move * (-1) ** ply for ply in range(len(colours))]
        return [abs(move) for move in moves] if in_turn and self.continues(earlier) else None

    def choices(self, only: Collection[int] | None = None) -> list[int]:
        """The sensible points and the pass; or else just these, unless there are none."""
        return [*self.sensible_points(), PASS] if only is None else list(only) or [PASS]

    def _seen(self) -> Array:
        """The hashes of the positions that the player to move is not to bring back.

        Simple ko allows a longer cycle, but our players go round one only once.
        """
        if self.rules.ko == "positional":
            return np.array([key for key, _ in self._past], np.int64)
        times = Counter(key for key, to_move in self._past if to_move != self.to_move)
        allowed = 1 if self.rules.ko == "simple" else 0
        return np.array([key for key in times if times[key] > allowed], np.int64)

    def repeats(self, point: int) -> bool:
        """Would this legal move bring back a position that it is not to?"""
        return point != PASS and repeats(self.board, point, self._seen())

    def sensible_points(self) -> list[int]:
        """Where our players may move: legal, no suicide, not an own eye, and no repetition."""
        marks = np.zeros(GRID, bool)
        mark_sensible(self.board, self._seen(), marks)
        return np.flatnonzero(marks).tolist()

    def stones(self, colour: int) -> list[int]:
        return np.flatnonzero(self.board["colour"] == colour).tolist()

    def chain_at(self, stone: int) -> list[int]:
        """The stones of its chain; none, for an empty point."""
        return _chain_at(self.board, stone)

    def move_array(self) -> Array:
        """The setup stones, then the moves."""
        return np.array([*self.setup, *self.moves], np.int16)

    def replayable(self) -> tuple[Array, int]:
        """The moves and the count of setup stones from which `board.replay` gives this position.

        They start at the latest edit or suicide, since kernels know neither.
        """
        stones, moves_before = self._laid_out
        return np.array([*stones, *self.moves[moves_before:]], np.int16), len(stones)

    def __str__(self) -> str:
        symbols = {BLACK: "X", WHITE: "O", EMPTY: "."}
        lines = ["   " + " ".join(COLUMN_LETTERS[: self.size])]
        for row in range(self.size):
            colours = self.board["colour"][point_at(row, 0) : point_at(row, self.size)]
            lines.append(f"{self.size - row:2} " + " ".join(symbols[c] for c in colours))
        return "\n".join(lines)


def _chain_at(board: Board, stone: int) -> list[int]:
    chain = board["chain"][stone]
    return np.flatnonzero(board["chain"] == chain).tolist() if chain else []


def _joined_by(board: Board, point: int) -> set[int]:
    """The stones of the player to move that a stone at this point would join."""
    friends = [point + side for side in SIDES if board["colour"][point + side] == board["to_move"]]
    return {stone for friend in friends for stone in _chain_at(board, friend)}


def boards_of(*games: GoGame) -> Array:
    """The games' positions, as the array that planes and policies take."""
    boards = np.zeros(len(games), BOARD)
    for i, game in enumerate(games):
        boards[i] = game.board
    return boards


def most_fixed_handicap(size: int) -> int:
    return 0 if size < 7 else 9 if size % 2 and size > 7 else 4


def handicap_points(size: int, stones: int) -> list[int]:
    """GTP's fixed placement. Raises ValueError if the board has none for that many stones."""
    if not 2 <= stones <= most_fixed_handicap(size):
        raise ValueError(f"a {size}x{size} board has no fixed handicap of {stones}")
    near = 3 if size >= 13 else 2
    middle, far = size // 2, size - 1 - near
    places = [(far, near), (near, far), (near, near), (far, far)]
    places += [(middle, near), (middle, far), (far, middle), (near, middle)]
    if stones >= 5 and stones % 2:
        places[stones - 1 :] = [(middle, middle)]
    return [point_at(row, column) for row, column in places[:stones]]
