"""One of OpenSpiel's games as a `Game`. A subclass says how it is seen, and how moves are named."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.games.interface import Leaves, Paths, Symmetries
from alphago.games.spiel.library import make_observation, pyspiel

_MOST_KEPT = 20_000  # Positions below one root, at some 10 KB each. Others are played out again.


@dataclass(slots=True, eq=False)
class Position:
    """It never changes, apart from its memory of the positions that a search reached from it."""

    state: Any  # OpenSpiel's.
    mover: int  # 0 for the player who moves first in a game, and 1 for the other.
    plies: int
    frames: tuple[bytes, ...]  # This position and those before it, as `SpielGame._frame` gives.
    legal: Array  # int16 actions: none once the game is over.
    children: dict[int, "Position"] = field(default_factory=dict)
    kept: int = 0  # How many were remembered below it, since it became a root.

    def alone(self) -> "Position":
        """A copy that remembers nothing."""
        return Position(self.state, self.mover, self.plies, self.frames, self.legal)


class SpielGame(ABC):
    """Its states are a list with a `Position` for each game."""

    actions: int
    max_legal: int
    plane_names: tuple[str, ...]
    plane_units: Array | None = None
    move_planes = 0
    discount = -1
    sides = ("first", "second")
    #: [mover, row, column, plane]: where each input is, in a position's frames laid end to end.
    _sources: Array

    def __init__(self, name: str, rules: Any, history: int, max_moves: int) -> None:
        """`rules` is OpenSpiel's game. The planes show the last `history` positions."""
        self.name, self.rules, self.history, self.max_moves = name, rules, history, max_moves
        self._first_player = rules.new_initial_state().current_player()
        self._local = threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name, self.rules, self.history, self.max_moves)

    def _set_planes(self, names: Sequence[str], sources: Array) -> None:
        self.plane_names, self._sources = tuple(names), np.ascontiguousarray(sources, np.intp)
        _, rows, columns, planes = sources.shape
        self.shape = rows, columns, planes
        self.symmetries = Symmetries.none(rows * columns, self.actions)

    @abstractmethod
    def _frame(self, state: Any, mover: int, plies: int) -> bytes:
        """All that the planes show of one position."""

    @abstractmethod
    def _legal(self, state: Any, mover: int) -> Array:
        """Our actions, as int16."""

    @abstractmethod
    def _apply(self, state: Any, mover: int, action: int) -> None:
        """Change the state by one of our actions."""

    @abstractmethod
    def move_name(self, position: Position, action: int) -> str:
        """As people and protocols write it."""

    @abstractmethod
    def action_for(self, position: Position, theirs: int) -> int:
        """Our action for one of OpenSpiel's."""

    def player(self, mover: int) -> int:
        """OpenSpiel's number for that player."""
        return int(self._first_player ^ mover)

    def _observed(self, state: Any, mover: int) -> Array:
        """OpenSpiel's own planes, flat, until this thread next asks."""
        if not hasattr(self._local, "observer"):
            self._local.observer = make_observation(self.rules)
        self._local.observer.set_from(state, self.player(mover))
        return self._local.observer.tensor

    def _position(self, state: Any, mover: int, plies: int) -> Position:
        """One that has no past: the boards before it are all zeros."""
        frame = self._frame(state, mover, plies)
        frames = frame, *[bytes(len(frame))] * (self.history - 1)
        return Position(state, mover, plies, frames, self._legal(state, mover))

    def first_position(self) -> Position:
        return self._position(self.rules.new_initial_state(), 0, 0)

    def read(self, text: str) -> Position:
        """A position from its notation. Raises InputError for one that cannot be played from."""
        raise InputError(f"{self.name}: its positions have no notation; give the moves instead")

    def _followed(self, position: Position, actions: Sequence[int]) -> Position:
        state, frames = position.state.clone(), position.frames
        mover, plies, end = position.mover, position.plies, position.plies + len(actions)
        for action in actions:
            self._apply(state, mover, action)
            mover, plies = 1 - mover, plies + 1
            if end - plies < self.history:
                frames = self._frame(state, mover, plies), *frames[:-1]
        return Position(state, mover, plies, frames, self._legal(state, mover))

    def _reached(self, root: Position, actions: list[int]) -> Position:
        position, depth = root, 0
        while depth < len(actions) and (child := position.children.get(actions[depth])):
            position, depth = child, depth + 1
        if depth == len(actions):
            return position
        leaf = self._followed(position, actions[depth:])
        if depth == len(actions) - 1 and root.kept < _MOST_KEPT:
            position.children[actions[-1]] = leaf
            root.kept += 1
        return leaf

    def after(self, position: Position, action: int) -> Position:
        """After a legal action. What was remembered of the other actions is let go."""
        child = position.children.get(action) or self._followed(position, [action])
        position.children = {action: child}
        return child

    def action_named(self, position: Position, name: str) -> int | None:
        """None unless it is a legal move."""
        legal = position.legal.tolist()
        return next((action for action in legal if self.move_name(position, action) == name), None)

    def reward(self, position: Position) -> float:
        """For the player to move; 0 while the game goes on."""
        return float(np.sign(position.state.returns()[self.player(position.mover)]))

    def planes(self, position: Position) -> Array:
        return np.frombuffer(b"".join(position.frames), np.uint8)[self._sources[position.mover]]

    def start(self, count: int) -> list[Position]:
        return [self.first_position() for _ in range(count)]

    def step(self, states: list[Position], paths: Paths) -> Leaves:
        """A path that continues the one before it is played on from there."""
        leaves = Leaves.empty(len(paths.games), self)
        lines = zip(paths.games.tolist(), paths.lengths.tolist(), paths.actions, strict=True)
        last_game, last_line, position = None, [0], states[0]
        for leaf, (game, length, actions) in enumerate(lines):
            line = actions[:length].tolist()
            if game == last_game and line[: len(last_line)] == last_line:
                position = self._followed(position, line[len(last_line) :])
            else:
                position = self._reached(states[game], line)
            last_game, last_line = game, line
            if count := len(position.legal):
                leaves.planes[leaf], leaves.counts[leaf] = self.planes(position), count
                leaves.legal[leaf, :count] = position.legal
            else:
                leaves.rewards[leaf] = self.reward(position)
        return leaves

    def _may_be_lost(self, state: Any) -> bool:
        """False where it is quick to see that the player to move has not lost."""
        return True

    def wins(self, states: list[Position], games: Array, actions: Array) -> Array:
        wins = []
        for game, action in zip(games.tolist(), actions.tolist(), strict=True):
            state, mover = states[game].state.clone(), states[game].mover
            self._apply(state, mover, action)
            wins.append(self._may_be_lost(state) and state.returns()[self.player(mover)] > 0)
        return np.array(wins, bool)

    def legal(self, states: list[Position], games: Array) -> Array:
        legal = np.zeros((len(games), self.actions), bool)
        for row, game in zip(legal, games, strict=True):
            row[states[game].legal] = True
        return legal

    def play(self, states: list[Position], games: Array, actions: Array) -> Array:
        for game, action in zip(games, actions.tolist(), strict=True):
            states[game] = self.after(states[game], action)
        return np.array([not len(states[game].legal) for game in games], bool)

    def outcomes(self, states: list[Position]) -> Array:
        """A game that was stopped is drawn."""
        return np.array([self.reward(position) * (-1) ** position.mover for position in states])

    def owners(self, states: list[Position], paths: Paths) -> Array:
        raise InputError(f"network.ownership: nobody owns the cells in {self.name}")

    def uct_bot(self, c: float, simulations: int, seconds: float, solve: bool, seed: int) -> Any:
        """OpenSpiel's MCTS: UCB1, with one uniformly random rollout for each leaf."""
        rollouts = pyspiel.RandomRolloutEvaluator(1, seed)
        terms = c, simulations, 1024, solve, seed, False
        return pyspiel.MCTSBot(self.rules, rollouts, *terms, max_wall_clock_time=seconds or -1)
