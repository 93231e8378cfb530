"""AlphaGo Zero's trained network f_θ(s) = (p, v), as arrays, with batch normalisation folded in."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from alphago.core.arrays import Array
from alphago.core.files import put_array, read_hdf5, write_hdf5
from alphago.games.go.features.history import HISTORY_PLANES
from alphago.games.go.features.planes import PLANES
from alphago.networks.layers import Layer, get_layers, put_layers


@dataclass(frozen=True, eq=False)
class DualNetwork:
    size: int
    residual: bool
    #: One convolution, then two for each block. A second tower, if any, is the value head's own.
    towers: tuple[tuple[Layer, ...], ...]
    policy_head: tuple[Layer, ...]  # Two 1x1 filters; a logit for each point, and one for the pass.
    value_head: tuple[Layer, ...]  # One 1x1 filter; ReLU units; the tanh unit.
    ranges: Array | None = None  # For int8: [tower, layer, (the convolution's, the layer's)].

    @property
    def planes(self) -> int:
        return int(self.towers[0][0].kernel.shape[2])

    def architecture(self) -> dict[str, int]:
        return {
            "planes": self.planes,
            "filters": int(self.towers[0][0].kernel.shape[3]),
            "blocks": len(self.towers[0]) // 2,
            "units": len(self.value_head[1].bias),
            "head_width": len(self.value_head[0].bias),
            "residual": self.residual,
            "separate": len(self.towers) > 1,
        }

    def save(self, path: Path) -> None:
        with write_hdf5(path, "dual network") as file:
            file.attrs.update(size=self.size, residual=self.residual)
            for number, tower in enumerate(self.towers):
                put_layers(file, f"towers/{number}", tower)
            put_layers(file, "policy_head", self.policy_head)
            put_layers(file, "value_head", self.value_head)
            if self.ranges is not None:
                put_array(file, "ranges", self.ranges)

    @classmethod
    def load(cls, path: Path) -> Self:
        with read_hdf5(path, "dual network") as file:
            network = cls(
                int(file.attrs["size"]),
                bool(file.attrs["residual"]),
                tuple(get_layers(file, f"towers/{n}") for n in range(len(file["towers"]))),
                get_layers(file, "policy_head"),
                get_layers(file, "value_head"),
                file["ranges"][()] if "ranges" in file else None,
            )
            heads = len(network.policy_head), len(network.value_head)
            whole = heads == (2, 3) and network.towers and all(len(t) % 2 for t in network.towers)
            if not whole or network.planes not in (HISTORY_PLANES, PLANES):
                raise ValueError("not the layers of a dual network")
        return network


def skips_to(layer: int) -> bool:
    """Is this layer of a tower the second of a block, where the skip connection arrives?"""
    return layer > 0 and layer % 2 == 0


def with_pass(images: Array) -> Array:
    """Rows of `index_images`, and the pass, which comes last and stays where it is."""
    return np.pad(images, [(0, 0), (0, 1)], constant_values=images.shape[1])
