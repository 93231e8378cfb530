"""Things that draw themselves in a notebook."""

from typing import Any

import numpy as np

from alphago.core.arrays import Array
from alphago.games.go.game import GoGame
from alphago.views.board import Overlay, board_svg, heat_of


class Picture(str):
    """The text of an SVG file."""

    def _repr_svg_(self) -> str:
        return str(self)


def picture_of(game: GoGame, shares: Array | None = None) -> Picture:
    """`shares` has a number for each point."""
    heat = {} if shares is None else heat_of(game.size, shares.ravel())
    pixels = 170 + 19 * game.size
    svg = board_svg(game, Overlay(heat=heat))
    return Picture(svg.replace("<svg ", f'<svg width="{pixels}" height="{pixels}" ', 1))


class DrawnPolicy(np.ndarray[Any, Any]):
    """An array that knows its position. Whatever is computed from it is a plain array."""

    game: GoGame | None = None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array.view(np.ndarray)

    def _repr_svg_(self) -> str | None:
        return picture_of(self.game, np.asarray(self)) if self.game else None
