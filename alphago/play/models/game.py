"""A model of AlphaZero for one of OpenSpiel's games, and its search."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from alphago.compute.portable import PortableFiles, opened
from alphago.core.arrays import Array, softmax
from alphago.core.errors import InputError
from alphago.core.files import file_digest, read_json
from alphago.games.spiel.game import Position, SpielGame
from alphago.games.spiel.opening import open_game, plain_name
from alphago.networks.layers import Runner
from alphago.play.models.model import MANIFEST, game_of, model_folder, shipped_models
from alphago.zero.network import DualNetwork
from alphago.zero.runtime import dual_runner
from alphago.zero.search import ZeroSearch
from alphago.zero.settings import GameSearchSettings

SIMULATIONS = 800  # The paper's in self-play. A move gets so many if nothing else limits it.


class GameSearch(ZeroSearch):
    """A search that is given whole positions."""

    def __init__(
        self, game: SpielGame, network: Runner, settings: GameSearchSettings, seed: int
    ) -> None:
        super().__init__(game, network, settings, seed)
        self.game, self.settings = game, settings
        self._root: Position | None = None

    def _actions_to(self, position: Position) -> list[int] | None:
        """From the root, if the game has gone on from there to this position."""
        reached, actions = self._root, []
        while reached and reached is not position and len(reached.children) == 1:
            ((action, reached),) = reached.children.items()
            actions.append(action)
        return actions if reached is position else None

    def set_position(self, position: Position, only: Collection[int] = ()) -> None:
        """It must have a legal move. `only` limits the moves at the root."""
        self.set_root([position], self._actions_to(position))
        self._root = position
        self._allow_only(list(only or position.legal))

    def warm_up(self) -> None:
        """Load or compile the kernels now, and not on the clock."""
        self.set_position(self.game.first_position())
        self.run(2)
        self.moves()

    def winning_move(self) -> int | None:
        """With `take_wins`, a move that ends the game with a win."""
        assert self._root
        for move in self.moves() if self.settings.take_wins else ():
            after = self.game.after(self._root.alone(), move.action)
            if not len(after.legal) and self.game.reward(after) < 0:
                return move.action
        return None


class GameModel:
    """A folder with `manifest.json` and `dual.h5`."""

    def __init__(self, name: str | Path) -> None:
        self.folder = folder = model_folder(name)
        if (game := game_of(name)) in ("go", "2048"):
            raise InputError(f"{name}: is a model of {game.title()}")
        manifest = read_json(folder / MANIFEST, "game model")
        try:
            terms = str(manifest["game"]), int(manifest["history"]), int(manifest["max_moves"])
            self._settings = GameSearchSettings.parse(dict(manifest["search"]), folder)
        except (KeyError, TypeError, ValueError):
            raise InputError(f"{folder / MANIFEST}: damaged, or not a model file") from None
        self.game, network = open_game(*terms), DualNetwork.load(folder / "dual.h5")
        if (network.plane_names, network.actions) != (self.game.plane_names, self.game.actions):
            raise InputError(f"{folder / 'dual.h5'}: is not for the game that {MANIFEST} names")
        self._run = dual_runner(network)

    @classmethod
    def for_game(cls, game: str, name: str | Path | None = None) -> "GameModel":
        """The model named, which must be of this game, or else the shipped one."""
        game, shipped = plain_name(game), plain_name(game).replace("_", "-")
        if name is None and shipped not in shipped_models():
            raise InputError(f"no {game} model is shipped: train one, and give it with --model")
        if (found := game_of(name or shipped)) != game:
            raise InputError(f"{name}: is a model of {found}, and not of {game}")
        return cls(name or shipped)

    def __reduce__(self) -> tuple[Any, ...]:
        """On its way to a worker, a model takes its files along."""
        return opened, (type(self), PortableFiles(self.folder.resolve()))

    def digest(self) -> str:
        return file_digest(self.folder / "dual.h5")[:16]

    def search_settings(self, changes: Mapping[str, Any], source: object) -> GameSearchSettings:
        return self._settings.with_changes(changes, source)

    def search(self, settings: GameSearchSettings, seed: int = 0) -> GameSearch:
        return GameSearch(self.game, self._run, settings, seed)

    def evaluate(self, position: Position) -> tuple[Array, float]:
        """p of each legal action, and v. A finished game has its result for v."""
        if not len(position.legal):
            return position.legal.astype(float), self.game.reward(position)
        outputs = self._run(self.game.planes(position)[None])
        return softmax(outputs["policy"][0, position.legal]), float(outputs["value"][0, 0])
