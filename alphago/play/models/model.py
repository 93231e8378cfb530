"""A model is a folder: `manifest.json`, and a file for each thing that is learned."""

import contextlib
import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

from alphago.classic.rollouts.tables import RolloutPolicy
from alphago.classic.search.models import Guides
from alphago.classic.search.settings import PLACEMENT, SearchSettings
from alphago.compute.portable import PortableFiles, opened
from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.core.files import read_json
from alphago.core.settings import bundled
from alphago.core.statistics import Estimate
from alphago.core.timing import Figures
from alphago.games.go.coords import MAX_SIZE, MIN_SIZE
from alphago.games.go.game import GoGame
from alphago.games.go.records.store import Games, Positions
from alphago.games.go.restrictions import Restrictions
from alphago.mcts.search import RootMove
from alphago.networks.exporting import Exportable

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
PREDICTIONS = (
    "policy_accuracy",
    "rollout_accuracy",
    "tree_accuracy",
    "value_mse",
    "value_mse_constant",
)


def shipped_models() -> dict[str, Path]:
    return {
        path.parent.name: path.parent
        for path in sorted(bundled("data").glob(f"models/*/{MANIFEST}"))
    }


class GoSearch(Protocol):
    """A `TreeSearch` of a game of Go, whose actions are points of the board."""

    settings: SearchSettings
    rollout_policy: RolloutPolicy  # To judge dead stones by.
    any_komi: bool  # Otherwise its values hold only near the model's komi.
    sees_dead_stones: bool  # Otherwise it takes every stone for alive after two passes.

    def set_position(
        self,
        game: GoGame,
        only: Collection[int] | None = None,
        mixing: float | None = None,
        restrictions: Restrictions | None = None,
    ) -> None:
        """`only` limits the moves at the root, and `restrictions` those below. `mixing` overrides
        λ, if there is one."""

    def start(self, simulations: int | None = None) -> None: ...

    def wait(self, seconds: float | None = None) -> bool: ...

    def stop(self) -> None: ...

    def run(
        self,
        simulations: int | None = None,
        seconds: float | None = None,
        watch: Callable[[], None] | None = None,
    ) -> None: ...

    def moves(self, line: Sequence[int] = ()) -> list[RootMove]: ...

    def variation(self, point: int, /) -> list[int]: ...

    @property
    def simulations(self) -> int: ...

    @property
    def mixing(self) -> float: ...


class SpeedTrial(NamedTuple):
    """A model's part of the benchmark."""

    positions_from: str
    one_round: Callable[[], Figures]


def model_folder(name: str | Path) -> Path:
    """`name` is a model's folder, a run's, or that of a shipped model, such as "9x9"."""
    shipped = shipped_models()
    folder = shipped.get(name, Path(name)) if isinstance(name, str) else name
    if (folder / "model" / MANIFEST).is_file():
        folder /= "model"
    if not (folder / MANIFEST).is_file():
        choices = f"; the shipped ones are {', '.join(shipped)}" if shipped else ""
        raise InputError(f"{name}: not a model (a folder with a {MANIFEST}){choices}")
    return folder


def game_of(name: str | Path) -> str:
    """The game that a model plays: "go", "2048", or the name of one of OpenSpiel's."""
    manifest = model_folder(name) / MANIFEST
    with contextlib.suppress(InputError):
        return str(read_json(manifest, "game model").get("game"))
    return "go"


def name_for_size(size: int, name: str | Path | None) -> str | Path:
    """The name given, or else that of the shipped model for this board."""
    if name is None and f"{size}x{size}" not in shipped_models():
        raise InputError(f"no {size}x{size} model is shipped: train one, and give it with --model")
    return name or f"{size}x{size}"


class Model(ABC):
    """What every model can do. Its parts are loaded when first used."""

    def __init__(self, name: str | Path) -> None:
        self.folder = model_folder(name)
        if (game := game_of(name)) != "go":
            raise InputError(f"{name}: is a model of {game}, and not of Go")
        self.manifest = read_json(self.folder / MANIFEST, "model")
        try:
            self.size, self.komi = int(self.manifest["size"]), float(self.manifest["komi"])
            self._search_settings: dict[str, Any] = dict(self.manifest["search"])
            if not MIN_SIZE <= self.size <= MAX_SIZE:
                raise ValueError("impossible board size")
        except (KeyError, TypeError, ValueError):
            raise InputError(f"{self.folder / MANIFEST}: damaged, or not a model file") from None

    def __reduce__(self) -> tuple[Any, ...]:
        """On its way to a cluster's worker, a model takes its files along."""
        return opened, (type(self), PortableFiles(self.folder.resolve()))

    @classmethod
    def for_size(cls, size: int, name: str | Path | None = None) -> Self:
        """The model named, which must be of this size, or else the shipped one."""
        model = cls(name_for_size(size, name))
        if model.size != size:
            raise InputError(f"{name}: a {model.size}x{model.size} model cannot play {size}x{size}")
        return model

    def has(self, part: str) -> bool:
        """Is there a file for this one of the PARTS?"""
        return (self.folder / f"{part}.h5").is_file()

    def digest(self) -> str:
        """Of the weights."""
        files = [self.file(part) for part in PARTS if self.has(part)]
        return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]

    def file(self, part: str) -> Path:
        if not self.has(part):
            raise InputError(f"{self.folder}: this model has no {PARTS[part]} ({part}.h5)")
        return self.folder / f"{part}.h5"

    def search_settings(self, changes: Mapping[str, Any], source: object) -> SearchSettings:
        """Its own settings with `changes`, in which one kind of limit replaces the other."""
        stored = {
            key: value for key, value in self._search_settings.items() if key not in PLACEMENT
        }
        return SearchSettings.parse(stored, self.folder).with_changes(changes, source)

    @abstractmethod
    def searches(
        self, settings: SearchSettings, any_mixing: bool = False
    ) -> Callable[[int], GoSearch]:
        """Loads what a search needs, and returns a way to make one from a seed. With `any_mixing`,
        it loads enough for λ to be changed later."""

    @abstractmethod
    def guided_search(self, settings: SearchSettings, guides: Guides, seed: int) -> GoSearch:
        """APV-MCTS with the guides in place of any networks."""

    @abstractmethod
    def planes(self, games: Sequence[GoGame]) -> Array:
        """uint8 [game, row, column, plane]: what its networks take."""

    @abstractmethod
    def policies(self, games: Sequence[GoGame], part: str = "sl") -> Array:
        """[game, index]: the probability of each point. "sl" is the search's usual prior."""

    @abstractmethod
    def exportable(self, komi: float) -> dict[str, Exportable]:
        """Its networks by part, which give what `policies` and `values` do."""

    @abstractmethod
    def values(self, games: Sequence[GoGame], int8: bool = False) -> Array:
        """The expected outcome of each game, for its player to move."""

    def forecast(self, game: GoGame, int8: bool = False) -> tuple[float, Array] | None:
        """Black's expected lead in area, and each point's owner by index, if a network says."""
        return None

    @abstractmethod
    def predictions(
        self, positions: Positions, symmetries: int, threads: int
    ) -> dict[str, Estimate]:
        """How well it predicts moves and outcomes: those of the PREDICTIONS that it can give."""

    @abstractmethod
    def speed_trial(
        self, settings: SearchSettings, games: Games | None, seconds: float
    ) -> SpeedTrial:
        """Each figure is timed for `seconds`, on positions from `games` if it needs any."""
