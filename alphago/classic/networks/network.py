"""A trained policy or value network: the paper's plain stack of layers, as arrays."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np

from alphago.core.arrays import Array
from alphago.core.files import put_array, read_hdf5, write_hdf5
from alphago.games.go.features.plane_choice import UNNAMED_PLANES, PlaneNames, check_known
from alphago.networks.layers import Layer, get_layers, put_layers

Kind = Literal["policy", "value"]


@dataclass(frozen=True, eq=False)
class Network:
    """A policy's `head` is the 1x1 filter, with a bias for each point. A value network's is the
    1x1 filter, the layer of ReLU units and the tanh unit. A score head has four layers instead: the
    owners' 1x1 filter, the 1x1 filters that are pooled, the ReLU units and the mixture."""

    kind: Kind
    size: int
    planes: PlaneNames  # Those that it reads.
    trunk: tuple[Layer, ...]  # The 5x5 and 3x3 convolutions, each followed by ReLU.
    head: tuple[Layer, ...]
    ranges: Array | None = None  # How high each trunk layer's output goes; int8 needs it.

    @property
    def has_score_head(self) -> bool:
        """Its output is then a `Forecast`'s, and serves at any komi."""
        return len(self.head) == 4

    def architecture(self) -> dict[str, int]:
        """`layers` counts the convolutions."""
        filters = int(self.trunk[0].kernel.shape[3])
        return {"planes": len(self.planes), "filters": filters, "layers": len(self.trunk) + 1}

    def reading(self, planes: PlaneNames) -> Self:
        """The same weights for these planes. One that it did not read has weights of zero."""
        first, *rest = self.trunk
        kernel = np.zeros((*first.kernel.shape[:2], len(planes), len(first.bias)), np.float32)
        for number, name in enumerate(planes):
            if name in self.planes:
                kernel[:, :, number] = first.kernel[:, :, self.planes.index(name)]
        return replace(self, planes=planes, trunk=(Layer(kernel, first.bias), *rest))

    def at_temperature(self, temperature: float) -> Self:
        """The policy whose logits are this one's over `temperature`."""
        return replace(self, head=(Layer(*(array / temperature for array in self.head[0])),))

    def save(self, path: Path) -> None:
        with write_hdf5(path, "network") as file:
            file.attrs.update(kind=self.kind, size=self.size, planes=self.planes)
            put_layers(file, "trunk", self.trunk)
            put_layers(file, "head", self.head)
            if self.ranges is not None:
                put_array(file, "ranges", self.ranges)

    @classmethod
    def load(cls, path: Path) -> Self:
        with read_hdf5(path, "network") as file:
            trunk, head = get_layers(file, "trunk"), get_layers(file, "head")
            ranges = file["ranges"][()] if "ranges" in file else None
            kind, size = file.attrs["kind"], int(file.attrs["size"])
            if not trunk or len(head) not in {"policy": (1,), "value": (3, 4)}[kind]:
                raise ValueError("not the layers of a network")
            inputs = trunk[0].kernel.shape[2]
            planes = tuple(file.attrs.get("planes", UNNAMED_PLANES[:inputs]))
            if len(planes) != inputs:
                raise ValueError("the planes do not fit the first layer")
        check_known(planes, path)
        return cls(kind, size, planes, trunk, head, ranges)
