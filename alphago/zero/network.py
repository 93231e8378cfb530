"""AlphaGo Zero's trained network f_θ(s) = (p, v), as arrays, with batch normalisation folded in."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from alphago.core.arrays import Array
from alphago.core.files import put_array, read_hdf5, write_hdf5
from alphago.networks.layers import Layer, get_layers, put_layers


@dataclass(frozen=True, eq=False)
class DualNetwork:
    """Its outputs are named "policy", which is logits, and "value"."""

    board: tuple[int, int]  # Rows and columns.
    plane_names: tuple[str, ...]  # Empty if it comes from a file that did not name them.
    residual: bool
    #: One convolution, then two for each block. A second tower, if any, is the value head's own.
    towers: tuple[tuple[Layer, ...], ...]
    #: 1x1 filters; and then a dense layer with a logit for each action, or a filter for each plane
    #: of moves.
    policy_head: tuple[Layer, ...]
    value_head: tuple[Layer, ...]  # One 1x1 filter; ReLU units; the tanh unit.
    ranges: Array | None = None  # For int8: [tower, layer, (the convolution's, the layer's)].
    has_counts: bool = False  # Do its planes hold more than 0 and 1?

    @property
    def move_planes(self) -> int:
        """0 if the policy ends in a dense layer."""
        last = self.policy_head[-1]
        return len(last.bias) if last.kernel.ndim == 4 else 0

    @property
    def actions(self) -> int:
        return self.move_planes * math.prod(self.board) or len(self.policy_head[-1].bias)

    @property
    def shape(self) -> tuple[int, int, int]:
        """Of the planes that it takes."""
        return *self.board, int(self.towers[0][0].kernel.shape[2])

    def architecture(self) -> dict[str, int]:
        return {
            "planes": self.shape[2],
            "filters": int(self.towers[0][0].kernel.shape[3]),
            "blocks": len(self.towers[0]) // 2,
            "units": len(self.value_head[1].bias),
            "head_width": len(self.value_head[0].bias),
            "residual": self.residual,
            "separate": len(self.towers) > 1,
        }

    def save(self, path: Path) -> None:
        with write_hdf5(path, "dual network") as file:
            file.attrs.update(board=self.board, planes=self.plane_names, residual=self.residual)
            file.attrs["has_counts"] = self.has_counts
            for number, tower in enumerate(self.towers):
                put_layers(file, f"towers/{number}", tower)
            put_layers(file, "policy_head", self.policy_head)
            put_layers(file, "value_head", self.value_head)
            if self.ranges is not None:
                put_array(file, "ranges", self.ranges)

    @classmethod
    def load(cls, path: Path) -> Self:
        with read_hdf5(path, "dual network") as file:
            rows, columns = (
                file.attrs["board"] if "board" in file.attrs else [file.attrs["size"]] * 2
            )
            network = cls(
                (int(rows), int(columns)),
                tuple(file.attrs.get("planes", ())),
                bool(file.attrs["residual"]),
                tuple(get_layers(file, f"towers/{n}") for n in range(len(file["towers"]))),
                get_layers(file, "policy_head"),
                get_layers(file, "value_head"),
                file["ranges"][()] if "ranges" in file else None,
                bool(file.attrs.get("has_counts", False)),
            )
            heads = len(network.policy_head), len(network.value_head)
            whole = heads == (2, 3) and network.towers and all(len(t) % 2 for t in network.towers)
            if not whole or len(network.plane_names) not in (0, network.shape[2]):
                raise ValueError("not the layers of a dual network")
        return network
