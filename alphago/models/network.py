"""A trained policy or value network: the paper's plain stack of layers, as arrays."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np

from alphago.features.planes import PLANES
from alphago.files import put_array, read_hdf5, write_hdf5
from alphago.jit import Array

Kind = Literal["policy", "value"]


class Layer(NamedTuple):
    kernel: Array  # [row, column, input, output], or [input, output] if fully connected.
    bias: Array


@dataclass(frozen=True, eq=False)
class Network:
    """A policy's `head` is the 1x1 filter, with a bias for each point. A value network's is the
    1x1 filter, the layer of ReLU units and the tanh unit."""

    kind: Kind
    size: int
    trunk: tuple[Layer, ...]  # The 5x5 and 3x3 convolutions, each followed by ReLU.
    head: tuple[Layer, ...]
    ranges: Array | None = None  # How high each trunk layer's output goes; int8 needs it.

    @property
    def planes(self) -> int:
        return int(self.trunk[0].kernel.shape[2])

    def architecture(self) -> dict[str, int]:
        """`layers` counts the convolutions."""
        filters = int(self.trunk[0].kernel.shape[3])
        return {"planes": self.planes, "filters": filters, "layers": len(self.trunk) + 1}

    def with_ranges(self, ranges: Array) -> Self:
        return replace(self, ranges=ranges)

    def save(self, path: Path) -> None:
        with write_hdf5(path, "network") as file:
            file.attrs.update(kind=self.kind, size=self.size)
            for part, layers in (("trunk", self.trunk), ("head", self.head)):
                for number, layer in enumerate(layers):
                    put_array(file, f"{part}/{number}/kernel", layer.kernel)
                    put_array(file, f"{part}/{number}/bias", layer.bias)
            if self.ranges is not None:
                put_array(file, "ranges", self.ranges)

    @classmethod
    def load(cls, path: Path) -> Self:
        with read_hdf5(path, "network") as file:
            trunk, head = (
                tuple(
                    Layer(*(file[f"{part}/{n}/{name}"][()].astype("f4") for name in Layer._fields))
                    for n in range(len(file[part]))
                )
                for part in ("trunk", "head")
            )
            ranges = file["ranges"][()] if "ranges" in file else None
            network = cls(file.attrs["kind"], int(file.attrs["size"]), trunk, head, ranges)
            finite = all(np.isfinite(array).all() for layer in trunk + head for array in layer)
            heads = {"policy": 1, "value": 3}[network.kind]
            if not finite or not trunk or len(head) != heads or network.planes > PLANES:
                raise ValueError("not the layers of a network")
        return network
