"""Copy a model with its large kernels rounded and compressed, to about an eighth of the size."""

import zlib
from pathlib import Path
from typing import Annotated

import h5py
import numpy as np
from typer import Argument, Option

from alphago.cli.running import new_app, run_app
from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.core.files import put_array, read_hdf5, write_bytes, write_hdf5
from alphago.play.models.classic import ClassicModel
from alphago.play.models.model import MANIFEST

_NETWORKS = {"sl": "network", "rl": "network", "value": "network", "dual": "dual network"}
_LARGE = 5000  # Weights. Smaller kernels cost little, and each of their weights matters more.

app = new_app()


def rounded(kernel: Array, coarseness: float) -> tuple[Array, Array]:
    """Whole numbers, and the step that each output's are multiples of.

    Inputs are alike at neighbouring points, so the taps of a filter are rounded to keep their sum.
    """
    taps = kernel.reshape(-1, *kernel.shape[-2:])
    typical, largest = np.sqrt(np.square(taps).mean(axis=(0, 1))), np.abs(taps).max(axis=(0, 1))
    step = np.maximum(coarseness * typical, largest / 126).clip(1e-30).astype(np.float32)
    whole = np.rint(taps / step)
    errors = taps / step - whole
    lacking = np.rint(errors.sum(axis=0))
    turn = np.argsort(np.argsort(-errors * np.sign(lacking), axis=0), axis=0)
    whole += np.sign(lacking) * (turn < np.abs(lacking))
    return whole.astype(np.int8).reshape(kernel.shape), step


def _put_compressed(file: h5py.File, name: str, whole: Array) -> None:
    """Plain gzip to a reader. Looking for repeats, as HDF5's own would, costs a tenth more."""
    packer = zlib.compressobj(memLevel=9, strategy=zlib.Z_HUFFMAN_ONLY)
    dataset = file.create_dataset(name, whole.shape, "i1", chunks=whole.shape, compression="gzip")
    dataset.id.write_direct_chunk(
        [0] * whole.ndim, packer.compress(whole.tobytes()) + packer.flush()
    )


def _compact_network(source: Path, target: Path, kind: str, coarseness: float) -> None:
    names: list[str] = []
    with read_hdf5(source, kind) as old:
        old.visit(names.append)
        arrays = {name: old[name][()] for name in names if isinstance(old[name], h5py.Dataset)}
        attributes = dict(old.attrs)
    with write_hdf5(target, kind) as new:
        new.attrs.update(attributes)
        for name, array in arrays.items():
            if array.dtype == np.int8:
                _put_compressed(new, name, array)
            elif name.endswith("/kernel") and array.size >= _LARGE:
                whole, step = rounded(array, coarseness)
                _put_compressed(new, name, whole)
                put_array(new, name.replace("/kernel", "/step"), step)
            else:
                put_array(new, name, array)


@app.command(help=__doc__)
def main(
    name: Annotated[str, Argument(metavar="MODEL", help="A model's folder, or a run's.")],
    out: Annotated[Path, Argument(help="A new folder.")],
    coarseness: Annotated[
        float, Option(min=0, max=1, help="The rounding step, over the typical weight.")
    ] = 0.25,
) -> None:
    model = ClassicModel(name)
    if out.exists():
        raise InputError(f"{out}: already exists")
    for part, kind in _NETWORKS.items():
        if model.has(part):
            _compact_network(model.file(part), out / f"{part}.h5", kind, coarseness)
    for file in [*map(model.file, filter(model.has, ("rollout", "tree"))), model.folder / MANIFEST]:
        write_bytes(out / file.name, file.read_bytes())


if __name__ == "__main__":
    run_app(app, "python -m experiments.compact")
