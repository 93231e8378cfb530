"""The Python interface: positions, models and trees, and a function for each command.

    from alphago import api
    position = api.Position(9).play("E5")
    api.load("9x9").search(position, simulations=400).best
    api.run("tiny", settings={"sl.filters": 32})["policy_accuracy"]

The names here are the whole of the supported interface; the other modules are there to be read and
changed. Bad input raises `InputError`.
"""

import importlib
from typing import TYPE_CHECKING, Any

from alphago.api.commands import (
    bench,
    compare,
    download,
    evaluate,
    export,
    features,
    gtp,
    ingest,
    inspect,
    match,
    review,
    run,
    serve,
    uci,
    usi,
)
from alphago.core.errors import InputError

if TYPE_CHECKING:
    from alphago.api.examples import Batch, batches
    from alphago.api.games import GameModel, GamePosition, GameTree
    from alphago.api.model import Model, load
    from alphago.api.position import Position
    from alphago.api.tree import Tree

#: These are imported when they are first used, since commands start faster without them.
_MODULE_OF = {
    "Batch": "examples",
    "batches": "examples",
    "GameModel": "games",
    "GamePosition": "games",
    "GameTree": "games",
    "Model": "model",
    "load": "model",
    "Position": "position",
    "Tree": "tree",
}

__all__ = [
    "Batch",
    "GameModel",
    "GamePosition",
    "GameTree",
    "InputError",
    "Model",
    "Position",
    "Tree",
    "batches",
    "bench",
    "compare",
    "download",
    "evaluate",
    "export",
    "features",
    "gtp",
    "ingest",
    "inspect",
    "load",
    "match",
    "review",
    "run",
    "serve",
    "uci",
    "usi",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
