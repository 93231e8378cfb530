"""The hints of the 2048 page, which plays the game itself."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from alphago.core.errors import InputError
from alphago.core.settings import Settings
from alphago.games.twenty48.board import CELLS, DIRECTIONS, GOAL, boards_of
from alphago.games.twenty48.game import after_moves
from alphago.play.models.twenty48 import TileModel
from alphago.twenty48.players import TileSearch


class Hint(Settings):
    model: Annotated[str, Field(max_length=300)]
    #: The tiles' exponents, row by row.
    cells: Annotated[
        list[Annotated[int, Field(ge=0, lt=GOAL)]], Field(min_length=CELLS, max_length=CELLS)
    ]


def hint(model: TileModel, cells: list[int]) -> dict[str, Any]:
    """The search's move, and what it knows of each legal direction."""
    boards = boards_of(np.array([cells]))
    if not after_moves(boards)[1].any():
        raise InputError("there is no move on this board")
    settings = model.search_settings({}, "hint")
    moves, edges = TileSearch(model.network, settings, 1, np.random.default_rng()).search(boards)
    directions = {
        DIRECTIONS[action]: {"prior": prior, "visits": n, "value": total / n if n else None}
        for action, prior, n, total in edges[0][["action", "P", "N_v", "W_v"]].tolist()
    }
    return {"move": DIRECTIONS[moves[0]], "directions": directions}
