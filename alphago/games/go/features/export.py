"""The planes of a whole game, and the files that `alphago features` writes them to."""

import io
from pathlib import Path

import numpy as np

from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.core.files import hdf5_kind, put_array, write_bytes, write_hdf5
from alphago.core.outputs import beginning_like, claim
from alphago.games.go.features.planes import PLANES, input_planes
from alphago.games.go.game import boards_of
from alphago.games.go.records.sgf import read_game


def planes_of_game(game: Path, out: Path | None, force: bool = False) -> Array:
    """uint8 [move, row, column, plane], before each move. They are also written to any `out`."""
    if out and out.suffix not in (".npy", ".h5"):
        raise InputError(f"{out}: the name must end in .npy or .h5")
    record = read_game(game)
    if out:
        claim(out, "alphago features", _holds_planes, force)
    boards = boards_of(*record.game().history())[:-1]
    planes = (
        input_planes(boards)
        if len(boards)
        else np.zeros((0, record.size, record.size, PLANES), np.uint8)
    )
    if out and out.suffix == ".h5":
        with write_hdf5(out, "planes") as file:
            put_array(file, "planes", planes)
    elif out:
        np.save(stream := io.BytesIO(), planes)
        write_bytes(out, stream.getvalue())
    return planes


def _holds_planes(path: Path) -> bool:
    if path.suffix == ".h5":
        return hdf5_kind(path, "planes") == "planes"
    header = rf".NUMPY.{{4}}{{'descr': '\|u1', [^(]*\(\d+, (\d+), \1, {PLANES}\)"
    return beginning_like(header)(path)
