"""A model is a folder: `manifest.json`, and a file for each thing that is learned."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from alphago.classic.networks.network import Network
from alphago.classic.networks.runtime import Evaluator, ValueFunction, evaluator, value_function
from alphago.classic.rollouts.linear import LinearPolicy
from alphago.compute.portable import PortableFiles
from alphago.core.errors import InputError
from alphago.core.files import read_json
from alphago.core.settings import bundled
from alphago.games.go.coords import MAX_SIZE, MIN_SIZE
from alphago.zero.network import DualNetwork
from alphago.zero.runtime import Dual

NetworkPart = Literal["sl", "rl", "value"]
#: Each is stored as `<part>.h5`.
PARTS = {
    "sl": "SL policy",
    "rl": "RL policy",
    "value": "value network",
    "rollout": "rollout policy",
    "tree": "tree policy",
    "dual": "Zero network",  # A model has either this or the others.
}
MANIFEST = "manifest.json"


def shipped_models() -> dict[str, Path]:
    return {
        path.parent.name: path.parent
        for path in sorted(bundled("data").glob(f"models/*/{MANIFEST}"))
    }


class Model:
    """Parts are loaded when first used."""

    def __init__(self, name: str | Path) -> None:
        """`name` is a folder, or that of a shipped model, such as "9x9"."""
        shipped = shipped_models()
        self.folder = shipped.get(name, Path(name)) if isinstance(name, str) else name
        if (self.folder / "model" / MANIFEST).is_file():  # The folder of a run.
            self.folder /= "model"
        if not (self.folder / MANIFEST).is_file():
            choices = f"; the shipped ones are {', '.join(shipped)}" if shipped else ""
            raise InputError(f"{name}: not a model (a folder with a {MANIFEST}){choices}")
        self.manifest = read_json(self.folder / MANIFEST, "model")
        try:
            self.size, self.komi = int(self.manifest["size"]), float(self.manifest["komi"])
            self.search_settings: dict[str, Any] = dict(self.manifest["search"])
            if not MIN_SIZE <= self.size <= MAX_SIZE:
                raise ValueError("impossible board size")
        except (KeyError, TypeError, ValueError):
            raise InputError(f"{self.folder / MANIFEST}: damaged, or not a model file") from None
        self._evaluators: dict[tuple[str, bool, bool], Evaluator] = {}
        self._values: dict[tuple[bool, bool], ValueFunction] = {}
        self._duals: dict[tuple[bool, bool], Dual] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """On its way to a cluster's worker, a model takes its files along."""
        return _unpacked, (PortableFiles(self.folder.resolve()),)

    @classmethod
    def for_size(cls, size: int, name: str | Path | None = None) -> "Model":
        """The model named, which must be of this size, or else the shipped one."""
        if name is None and f"{size}x{size}" not in shipped_models():
            raise InputError(
                f"no {size}x{size} model is shipped: train one, and give it with --model"
            )
        model = cls(name or f"{size}x{size}")
        if model.size != size:
            raise InputError(f"{name}: a {model.size}x{model.size} model cannot play {size}x{size}")
        return model

    def has(self, part: str) -> bool:
        return (self.folder / f"{part}.h5").is_file()

    @property
    def is_zero(self) -> bool:
        return self.has("dual")

    def digest(self) -> str:
        """Of the weights."""
        files = [self.file(part) for part in PARTS if self.has(part)]
        return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]

    def file(self, part: str) -> Path:
        if not self.has(part):
            raise InputError(f"{self.folder}: this model has no {PARTS[part]} ({part}.h5)")
        return self.folder / f"{part}.h5"

    def network(self, part: NetworkPart) -> Network:
        network = Network.load(self.file(part))
        if network.size != self.size or (network.kind == "value") != (part == "value"):
            found = f"a {network.size}x{network.size} {network.kind} network"
            raise InputError(f"{self.file(part)}: {found} is no {PARTS[part]} for this model")
        return network

    def evaluator(self, part: NetworkPart, int8: bool = False, gpu: bool = False) -> Evaluator:
        if (part, int8, gpu) not in self._evaluators:
            self._evaluators[part, int8, gpu] = evaluator(self.network(part), int8, gpu)
        return self._evaluators[part, int8, gpu]

    def value(self, int8: bool = False, gpu: bool = False) -> ValueFunction:
        if (int8, gpu) not in self._values:
            self._values[int8, gpu] = value_function(self.network("value"), int8, gpu)
        return self._values[int8, gpu]

    @cached_property
    def knows_any_komi(self) -> bool:
        """Otherwise its values hold only near `komi`."""
        return self.has("value") and self.network("value").has_score_head

    def dual(self, int8: bool = False, gpu: bool = False) -> Dual:
        if (int8, gpu) not in self._duals:
            network = DualNetwork.load(self.file("dual"))
            if network.size != self.size:
                raise InputError(f"{self.file('dual')}: is not for {self.size}x{self.size}")
            self._duals[int8, gpu] = Dual.of(network, int8, gpu)
        return self._duals[int8, gpu]

    @cached_property
    def rollout(self) -> LinearPolicy:
        return LinearPolicy.load(self.file("rollout"))

    @cached_property
    def tree(self) -> LinearPolicy:
        return LinearPolicy.load(self.file("tree"))


def _unpacked(portable: PortableFiles) -> Model:
    model = Model(portable.path)
    model.__dict__["portable"] = portable  # The files last as long as it does.
    return model
