"""The easy way to write a `Game`: four plain methods about one position."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np

from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.games.interface import Leaves, Paths, Symmetries

State = TypeVar("State")


class PythonGame(ABC, Generic[State]):
    """A subclass sets `shape`, `actions` and `max_moves`, and may set the other attributes."""

    shape: tuple[int, int, int]
    actions: int
    max_moves: int
    first_state: State
    discount = -1
    plane_units: Array | None = None
    move_planes = 0

    def __init__(self) -> None:
        rows, columns, planes = self.shape
        self.max_legal = self.actions
        self.plane_names = tuple(f"plane_{number}" for number in range(planes))
        self.symmetries = Symmetries.none(rows * columns, self.actions)

    @abstractmethod
    def legal_actions(self, state: State) -> Sequence[int]:
        """None at all once the game is over."""

    @abstractmethod
    def after(self, state: State, action: int) -> State:
        """A new state. The given one must not change."""

    @abstractmethod
    def reward(self, state: State) -> float:
        """The result of a finished game, from -1 to 1, for the player whose turn it would be."""

    @abstractmethod
    def planes(self, state: State) -> Array:
        """Zeros and ones of `shape`, from the side of the player to move."""

    def start(self, count: int) -> list[tuple[State, int]]:
        """Each game's state, and how many moves it has had."""
        return [(self.first_state, 0)] * count

    def step(self, states: list[tuple[State, int]], paths: Paths) -> Leaves:
        leaves = Leaves.empty(len(paths.games), self)
        for leaf, (game, length, actions) in enumerate(zip(*paths, strict=True)):
            state = functools.reduce(self.after, actions[:length].tolist(), states[game][0])
            if len(legal := self.legal_actions(state)):
                leaves.planes[leaf], leaves.counts[leaf] = self.planes(state), len(legal)
                leaves.legal[leaf, : len(legal)] = legal
            else:
                leaves.rewards[leaf] = self.reward(state)
        return leaves

    def legal(self, states: list[tuple[State, int]], games: Array) -> Array:
        legal = np.zeros((len(games), self.actions), bool)
        for row, game in zip(legal, games, strict=True):
            row[list(self.legal_actions(states[game][0]))] = True
        return legal

    def play(self, states: list[tuple[State, int]], games: Array, actions: Array) -> Array:
        for game, action in zip(games, actions.tolist(), strict=True):
            state, moves = states[game]
            states[game] = self.after(state, action), moves + 1
        return self.legal(states, games).sum(axis=1) == 0

    def outcomes(self, states: list[tuple[State, int]]) -> Array:
        """A game that was stopped is drawn."""
        return np.array(
            [
                0 if len(self.legal_actions(state)) else self.reward(state) * self.discount**moves
                for state, moves in states
            ]
        )

    def owners(self, states: list[tuple[State, int]], paths: Paths) -> Array:
        raise InputError(f"network.ownership: nobody owns the cells in {type(self).__name__}")
