"""The Python interface: one function for each command, returning what its `--json` prints.

    from alphago import api
    api.run("quick", settings={"sl.filters": 64})["policy_accuracy"]

The names here are the whole of the supported interface; the other modules are there to be read and
changed. Bad input raises `InputError`.
"""

from alphago.api.commands import (
    bench,
    download,
    evaluate,
    features,
    gtp,
    ingest,
    inspect,
    match,
    review,
    run,
    serve,
)
from alphago.core.errors import InputError

__all__ = [
    "InputError",
    "bench",
    "download",
    "evaluate",
    "features",
    "gtp",
    "ingest",
    "inspect",
    "match",
    "review",
    "run",
    "serve",
]
