"""Any other of OpenSpiel's games, seen through OpenSpiel's own planes."""

import random
from typing import Any

import numpy as np

from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.games.spiel.game import Position, SpielGame

_TRIAL_GAMES = 8


class ObservedGame(SpielGame):
    """Our players always take turns. Where one moves twice running, the other has to *wait* in
    between, which is the last action."""

    def __init__(self, name: str, rules: Any, history: int, max_moves: int) -> None:
        super().__init__(name, rules, history, min(max_moves, 2 * rules.max_game_length()))
        self.wait = rules.num_distinct_actions()
        self.actions = self.max_legal = self.wait + 1
        shape = rules.observation_tensor_shape()
        planes, rows, columns = shape if len(shape) == 3 else (int(np.prod(shape)), 1, 1)
        seen = self._values_in_random_games()
        self._scale = 1 if np.array_equal(seen, seen.round()) else 255
        if seen.min() < 0 or seen.max() * self._scale > 255:
            raise InputError(f"{name}: its planes are neither counts nor shares from 0 to 1")
        if (top := seen.max() * self._scale) > 1:
            self.plane_units = np.tile([*[1 / top] * planes, 1, 1], history)
        # A frame is OpenSpiel's planes, and then a byte each for the mover and for waiting.
        cells = np.arange(planes * rows * columns).reshape(planes, rows, columns)
        facts = cells.size + np.arange(2)[:, None, None] + np.zeros_like(cells[0])
        frame = np.concatenate([cells, facts]).transpose(1, 2, 0)
        sources = np.concatenate([frame + age * (cells.size + 2) for age in range(history)], axis=2)
        names = [*(f"plane_{number}" for number in range(planes)), "second_player", "waiting"]
        self._set_planes(
            [f"{name}_{age}_ago" for age in range(history) for name in names],
            np.array([sources, sources]),
        )

    def _values_in_random_games(self) -> Array:
        """OpenSpiel does not say what its planes can hold."""
        rng, seen = random.Random(0), []
        for _ in range(_TRIAL_GAMES):
            state = self.rules.new_initial_state()
            while not state.is_terminal() and state.move_number() < 300:
                seen.append(np.unique(self._observed(state, 0)))
                state.apply_action(rng.choice(state.legal_actions()))
        return np.unique(np.concatenate(seen))

    def _waits(self, state: Any, mover: int) -> bool:
        return bool(state.current_player() == self.player(1 - mover))

    def _frame(self, state: Any, mover: int, plies: int) -> bytes:
        planes = np.minimum(self._observed(state, mover) * self._scale + 0.5, 255)
        return planes.astype(np.uint8).tobytes() + bytes([mover, self._waits(state, mover)])

    def _legal(self, state: Any, mover: int) -> Array:
        return np.array([self.wait] if self._waits(state, mover) else state.legal_actions(), "i2")

    def _apply(self, state: Any, mover: int, action: int) -> None:
        if action != self.wait:
            state.apply_action(action)

    def move_name(self, position: Position, action: int) -> str:
        return "wait" if action == self.wait else str(position.state.action_to_string(action))

    def action_for(self, position: Position, theirs: int) -> int:
        return theirs
