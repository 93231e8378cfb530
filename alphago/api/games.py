"""Positions, models and trees of the games other than Go."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from alphago.api.checks import whole_number
from alphago.core.errors import InputError

if TYPE_CHECKING:  # OpenSpiel is an extra, and `from alphago.api import *` must work without it.
    import pandas as pd

    from alphago.games.spiel.game import Position, SpielGame
    from alphago.play.models.game import GameSearch


class GamePosition:
    """A position of one of OpenSpiel's games, which never changes.

    It is the usual start, or for chess and shogi the one that `start` gives in FEN or SFEN.
    """

    def __init__(self, game: str, start: str | None = None) -> None:
        from alphago.games.spiel.opening import open_game

        if not isinstance(game, str) or not isinstance(start, str | None):
            raise InputError("a game's name and its start are given as strings")
        self._game, self._start = open_game(game, history=1), start
        self._actions: tuple[int, ...] = ()
        self._position = self._seen_by(self._game)

    def _seen_by(self, game: SpielGame) -> Position:
        """With as long a history as that game's planes show."""
        position = game.first_position() if self._start is None else game.read(self._start)
        for action in self._actions:
            position = game.after(position, action)
        return position

    @property
    def game(self) -> str:
        return self._game.name

    @property
    def to_move(self) -> str:
        """In chess and shogi "White" or "Black", and otherwise "first" or "second"."""
        return self._game.sides[self._position.mover]

    @property
    def outcome(self) -> int | None:
        """1, 0 or -1 for the player who moves first in this game; None while it goes on."""
        return None if len(self._position.legal) else int(self._game.outcomes([self._position])[0])

    def _name(self, action: int) -> str:
        return self._game.move_name(self._position, action)

    def legal_moves(self) -> list[str]:
        """As UCI and USI name them, or else as OpenSpiel does."""
        return [self._name(action) for action in self._position.legal.tolist()]

    def play(self, move: str) -> GamePosition:
        """The position after a legal move."""
        if (action := self._game.action_named(self._position, move)) is None:
            raise InputError(f"{move!r}: not a legal move here")
        after = copy.copy(self)
        after._position = self._game.after(self._position.alone(), action)
        after._actions = (*self._actions, action)
        return after

    def __str__(self) -> str:
        """FEN, SFEN, or OpenSpiel's drawing."""
        return str(self._position.state)

    def __repr__(self) -> str:
        return f"<GamePosition of {self.game}, {self.to_move} to move>"


class GameTree:
    """A `position`, and the statistics of the moves from it. `tree["e2e4"]` is the tree below one.

    Iterating gives the moves that were visited, the most visited first.
    """

    def __init__(
        self, position: GamePosition, search: GameSearch, line: tuple[int, ...] = ()
    ) -> None:
        """Trees come from `GameModel.search`."""
        self.position, self._search, self._line = position, search, line
        self._moves = search.moves(line)

    @property
    def best(self) -> str | None:
        """The move to play. It is None at a leaf, where the search went no further."""
        if not self._line and (win := self._search.winning_move()) is not None:
            return self.position._name(win)
        return self.position._name(self._moves[0].action) if self._moves else None

    def table(self) -> pd.DataFrame:
        """A row for each move, the most visited first: its visits N, action value Q and prior P."""
        import pandas as pd

        name = self.position._name
        rows = [(name(m.action), m.visits, m.q if m.visits else None, m.prior) for m in self._moves]
        kinds = {"move": str, "N": int, "Q": float, "P": float}
        return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)

    def __getitem__(self, move: str) -> GameTree:
        after = self.position.play(move)
        return GameTree(after, self._search, (*self._line, after._actions[-1]))

    def __iter__(self) -> Iterator[str]:
        return (self.position._name(move.action) for move in self._moves if move.visits)

    def __repr__(self) -> str:
        return (
            f"<GameTree of {sum(move.visits for move in self._moves):,} visits, best {self.best}>"
        )


class GameModel:
    """A model of AlphaZero for a `game` other than Go."""

    def __init__(self, name: str | Path) -> None:
        from alphago.play.models import game as models

        self._model = models.GameModel(name)
        self.game = self._model.game.name

    def __repr__(self) -> str:
        return f"<GameModel for {self.game} from {self._model.folder}>"

    def _own(self, position: object) -> Position:
        if not isinstance(position, GamePosition):
            raise InputError(f"a GamePosition is needed, but this is a {type(position).__name__}")
        if position.game != self.game:
            raise InputError(f"the position is of {position.game}, but the model plays {self.game}")
        return position._seen_by(self._model.game)

    def policy(self, position: GamePosition) -> dict[str, float]:
        """The probability of each legal move."""
        chances = self._model.evaluate(self._own(position))[0].tolist()
        return dict(zip(position.legal_moves(), chances, strict=True))

    def value(self, position: GamePosition) -> float:
        """The expected outcome for the player to move, from -1 to 1."""
        return self._model.evaluate(self._own(position))[1]

    def search(self, position: GamePosition, *, seed: int = 0, **settings: Any) -> GameTree:
        """Search afresh. Any search setting is a keyword."""
        from alphago.play.models.game import SIMULATIONS

        root, seed = self._own(position), whole_number("seed", seed, 0, 2**50)
        if position.outcome is not None:
            raise InputError("the game is over, so there is nothing to search")
        limit = {} if settings.get("seconds") else {"simulations": SIMULATIONS}
        chosen = self._model.search_settings({**limit, **settings}, "search")
        search = self._model.search(chosen, seed)
        search.set_position(root)
        search.run(chosen.simulations, chosen.seconds)
        return GameTree(position, search)
