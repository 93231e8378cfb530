"""A model of 2048: a folder with `manifest.json` and `value.h5`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from alphago.core.errors import InputError
from alphago.core.files import file_digest, read_json
from alphago.play.models.model import MANIFEST, game_of, model_folder
from alphago.twenty48.network import TileNetwork
from alphago.twenty48.settings import GAME, TileSearchSettings


class TileModel:
    """`name` is a model's folder, a run's, or that of a shipped model."""

    def __init__(self, name: str | Path) -> None:
        folder = model_folder(name)
        if (game := game_of(name)) != GAME:
            raise InputError(f"{name}: is a model of {game}, and not of {GAME}")
        manifest = read_json(folder / MANIFEST, "game model")
        if not isinstance(manifest.get("search"), dict):
            raise InputError(f"{folder / MANIFEST}: damaged, or not a model file")
        self._settings = TileSearchSettings.parse(manifest["search"], folder)
        self.network = TileNetwork.load(folder / "value.h5")
        self.digest = file_digest(folder / "value.h5")[:16]

    def search_settings(self, changes: Mapping[str, Any], source: object) -> TileSearchSettings:
        """Its own, with `changes`."""
        settings = self._settings.changed(changes, source)
        if settings.priors == "values" and not self.network.after_move:
            raise InputError(f"{source}: priors=values needs a model made with value.after_move")
        return settings
