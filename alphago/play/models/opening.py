"""Opening a model of whichever system. This is the one place that tells them apart."""

from pathlib import Path

from alphago.play.models.classic import ClassicModel
from alphago.play.models.model import Model, model_folder, name_for_size
from alphago.play.models.zero import ZeroModel


def _kind(name: str | Path) -> type[Model]:
    return ZeroModel if (model_folder(name) / "dual.h5").is_file() else ClassicModel


def open_model(name: str | Path) -> Model:
    """`name` is a model's folder, a run's, or that of a shipped model."""
    return _kind(name)(name)


def model_for_size(size: int, name: str | Path | None = None) -> Model:
    """The model named, which must be of this size, or else the shipped one."""
    return _kind(name_for_size(size, name)).for_size(size, name)
