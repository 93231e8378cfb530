"""Finding one of OpenSpiel's games by name, and refusing those that AlphaZero cannot play."""

import functools
from typing import Any

from alphago.core.errors import InputError
from alphago.core.progress import muted
from alphago.core.settings import suggestion
from alphago.games.spiel.chess import Chess
from alphago.games.spiel.game import SpielGame
from alphago.games.spiel.library import pyspiel
from alphago.games.spiel.observed import ObservedGame
from alphago.games.spiel.shogi import Shogi

HISTORY, MAX_MOVES = 8, 512  # The paper's, for chess and shogi.
_MOST_ACTIONS = 2**15 - 2  # Actions are stored in 16 bits.
_OWN_PLANES = {"chess": Chess, "shogi": Shogi}
#: Games that can show the board from the side of the player to move, if they are asked to.
_FROM_THE_MOVERS_SIDE = {"connect_four": "connect_four(egocentric_obs_tensor=true)"}


def plain_name(name: str) -> str:
    """With hyphens as OpenSpiel's underscores. Parameters may follow, as in "hex(board_size=7)"."""
    short, bracket, parameters = name.strip().partition("(")
    return short.replace("-", "_") + bracket + parameters


def _objection(rules: Any) -> str | None:
    kind, kinds = rules.get_type(), pyspiel.GameType
    objections = {
        f"it has {rules.num_players()} players, and not two": rules.num_players() != 2,
        "its players do not move in turn": kind.dynamics != kinds.Dynamics.SEQUENTIAL,
        "it hides information": kind.information != kinds.Information.PERFECT_INFORMATION,
        "it has chance": kind.chance_mode != kinds.ChanceMode.DETERMINISTIC,
        "one player's gain is not the other's loss": kind.utility != kinds.Utility.ZERO_SUM,
        "OpenSpiel has no planes for it": not kind.provides_observation_tensor,
        f"it has over {_MOST_ACTIONS:,} actions": rules.num_distinct_actions() > _MOST_ACTIONS,
    }
    objection = next((reason for reason, holds in objections.items() if holds), None)
    return objection or ("it has chance" if rules.new_initial_state().is_chance_node() else None)


@functools.cache
def open_game(name: str, history: int | None = None, max_moves: int = MAX_MOVES) -> SpielGame:
    """`history` is how many positions the planes show: by default 8 for chess and shogi, else 1."""
    name, known = plain_name(name), pyspiel.registered_names()
    if name == "go":
        raise InputError("go: has pipelines and a board of its own here; see zero-9x9")
    if (short := name.partition("(")[0]) not in known:
        raise InputError(f"{name}: OpenSpiel has no such game{suggestion(short, known)}")
    try:
        with muted():  # It prints its errors, as well as raising them.
            rules = pyspiel.load_game(_FROM_THE_MOVERS_SIDE.get(name, name))
    except (pyspiel.SpielError, IndexError, ValueError) as error:
        raise InputError(
            f"{name}: OpenSpiel cannot load it: {str(error).splitlines()[0]}"
        ) from None
    if objection := _objection(rules):
        raise InputError(f"{name}: AlphaZero cannot play it, since {objection}")
    if name in _OWN_PLANES:
        return _OWN_PLANES[name](name, rules, history or HISTORY, max_moves)
    return ObservedGame(name, rules, history or 1, max_moves)
