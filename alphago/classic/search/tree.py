"""What APV-MCTS adds to the tree of `mcts/`. Its actions are points of the board."""

from alphago.classic.search.settings import SearchSettings
from alphago.games.go.board import BOARD
from alphago.games.go.coords import GRID
from alphago.mcts.tree import EDGE, NODE, STATE, Layout, Tree, new_trees

UNASKED, QUEUED, ANSWERED = range(3)  # How far a network's evaluation has come.

_LAYOUT = Layout(
    state=[
        ("board", BOARD),  # At the root.
        ("komi", "f8"),
        ("must_capture", "?"),  # After two passes, every stone counts as alive.
        ("restrictions", "i4", (2, GRID)),
        ("asks_priors", "?"),  # Of p_σ. Otherwise those of p_τ stay.
        ("waits_for_priors", "?"),  # Otherwise those of p_τ serve until they come.
        ("asks_values", "?"),
        ("n_thr", "f8"),  # Starts as the setting, and may adapt.
        *STATE,
        ("tickets", "i8"),
        ("refused", "i8"),  # Requests for priors that met a full queue.
    ],
    node=[
        *NODE,
        ("prior_state", "i1"),  # Of p_σ. Until it answers, the priors are p_τ's.
        ("favourite", "i2"),  # The point with the highest prior.
        # With `read_ladders`; see `ladders.py`. Each may be NOWHERE.
        ("lost_run", "i2"),
        ("failed_chase", "i2"),
    ],
    edge=[*EDGE, ("value_state", "i1")],  # Of v_θ for the position after the move.
)


def new_tree(size: int, settings: SearchSettings) -> Tree:
    width = size * size + 1
    nodes = _LAYOUT.nodes_in(settings.memory_mb, width)
    tree = new_trees(1, nodes, width, -1, settings, _LAYOUT).tree(0)
    tree.state["n_thr"] = settings.n_thr
    return tree
