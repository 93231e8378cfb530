"""What a search found, to be read and walked."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from alphago.api.position import Position
from alphago.games.go.coords import PASS, to_vertex
from alphago.mcts.search import RootMove
from alphago.play.models.model import GoSearch

if TYPE_CHECKING:
    import pandas as pd

_ROWS_DRAWN = 8


class Tree:
    """A `position`, and the statistics of the moves from it. `tree["Q4"]` is the tree below a move.

    Iterating gives the moves that were visited, the most visited first.
    """

    def __init__(self, position: Position, search: GoSearch, line: tuple[int, ...] = ()) -> None:
        """Trees come from `Model.search`."""
        self.position, self._search, self._line = position, search, line
        self._moves = search.moves(line)

    def _vertex(self, move: RootMove) -> str:
        return to_vertex(move.action, self.position.size)

    @property
    def best(self) -> str | None:
        """The most visited move. It is None at a leaf, where the search went no further."""
        return self._vertex(self._moves[0]) if self._moves else None

    @property
    def visits(self) -> int:
        """The simulations that went on from here."""
        return sum(move.visits for move in self._moves)

    def variation(self) -> list[str]:
        """The most visited line."""
        best = next(iter(self), None)
        return [best, *self[best].variation()] if best else []

    def table(self) -> "pd.DataFrame":
        """A row for each move, the most visited first: its visits N, action value Q and prior P.

        Q mixes `Q_value` and `Q_rollouts`. All three are for the player to move, or else NaN.
        """
        import pandas as pd

        rows = [
            (self._vertex(m), m.visits, m.q if m.visits else None, m.prior, m.q_value, m.q_rollouts)
            for m in self._moves
        ]
        kinds = {"move": str, "N": int} | dict.fromkeys(("Q", "P", "Q_value", "Q_rollouts"), float)
        return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)

    def __getitem__(self, vertex: str) -> "Tree":
        after = self.position.play(vertex)
        return Tree(after, self._search, (*self._line, abs(after._game.moves[-1])))

    def __iter__(self) -> Iterator[str]:
        return (self._vertex(move) for move in self._moves if move.visits)

    def __repr__(self) -> str:
        return f"<Tree of {self.visits:,} visits, best {self.best}>"

    def _repr_svg_(self) -> str:
        shares = np.zeros((self.position.size,) * 2)
        for move in self._moves:
            if move.visits and move.action != PASS:
                shares[self.position.index(self._vertex(move))] = move.visits / self.visits
        return self.position.draw(shares)

    def _repr_html_(self) -> str:
        table = self.table().head(_ROWS_DRAWN).to_html(index=False, float_format="{:.3f}".format)
        layout = "display: flex; flex-wrap: wrap; gap: 1em; align-items: start"
        return f'<div style="{layout}">{self._repr_svg_()}{table}</div>'
