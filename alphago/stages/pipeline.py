"""A pipeline's settings, read from a TOML file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from alphago.errors import InputError
from alphago.go.coords import MAX_SIZE, MIN_SIZE
from alphago.go.game import KOMI
from alphago.records.filters import Filters
from alphago.search.settings import SearchSettings
from alphago.settings import Settings, bundled, overridden, read_toml, suggestion
from alphago.training.settings import (
    Count,
    LinearSettings,
    ReinforceSettings,
    SupervisedSettings,
    ValueDataSettings,
    ValueSettings,
)

SAMPLE = Path("sample")  # Stands for the bundled games.


class EvaluationSettings(Settings):
    positions: Count = 1_000_000  # At most, of the test games.
    rl_games: Annotated[int, Field(ge=2, multiple_of=2)] = 1000
    search_games: Annotated[int, Field(ge=2, multiple_of=2)] = 100
    simulations: Count = 10_000


class Pipeline(Settings):
    sgf: tuple[Path, ...] = ()
    size: Annotated[int, Field(ge=MIN_SIZE, le=MAX_SIZE)] = 19
    komi: Annotated[float, Field(ge=-100, le=100, multiple_of=0.5)] = KOMI
    seed: Annotated[int, Field(ge=0)] = 1
    passes: Annotated[int, Field(ge=1, le=9)] = 1  # Through rl, value-data and value.
    threads: Count | None = None
    checkpoint_seconds: Annotated[float, Field(ge=0)] = 60

    filters: Filters = Filters()
    sl: SupervisedSettings = SupervisedSettings()
    rollout: LinearSettings = LinearSettings()
    rl: ReinforceSettings = ReinforceSettings()
    value_data: ValueDataSettings = ValueDataSettings()
    value: ValueSettings = ValueSettings()
    search: SearchSettings = SearchSettings()
    evaluate: EvaluationSettings = EvaluationSettings()

    @field_validator("sgf", mode="before")
    @classmethod
    def _one_path(cls, paths: Any) -> Any:
        return (paths,) if isinstance(paths, str) else paths

    @model_validator(mode="after")
    def _has_games(self) -> Self:
        if not self.sgf:
            raise ValueError("no games to learn from: set sgf, or give --sgf")
        return self


def game_paths(paths: tuple[Path, ...]) -> list[Path]:
    sample = bundled("data") / "sample-9x9.sgf.xz"
    return [sample if path == SAMPLE and not path.exists() else path.expanduser() for path in paths]


def find_pipeline(name: str | Path) -> Path:
    """A TOML file, or the name of a bundled one."""
    ours = {file.stem: file for file in bundled("pipelines").glob("*.toml")}
    file = Path(name) if Path(name).is_file() else ours.get(str(name))
    if file is None:
        hint = suggestion(str(name), ours) or f" (the bundled ones are {', '.join(sorted(ours))})"
        raise InputError(f"{name}: no such pipeline{hint}")
    return file


def load_pipeline(file: Path, changes: Mapping[str, Any]) -> Pipeline:
    """A file may start from a bundled pipeline: `extends = "quick"`."""
    values = read_toml(file)
    if "extends" in values:
        values = overridden(read_toml(find_pipeline(str(values.pop("extends")))), values)
    source = f"{file} with its overrides" if changes else file
    return Pipeline.parse(overridden(values, changes), source)
