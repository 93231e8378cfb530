"""Finding and reading the TOML files that hold pipelines' settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from alphago.core.errors import InputError
from alphago.core.settings import bundled, overridden, read_toml, suggestion
from alphago.stages.settings import RunSettings

Kind = TypeVar("Kind", bound=RunSettings)


def find_pipeline(name: str | Path) -> Path:
    """A TOML file, or the name of a bundled one."""
    ours = {file.stem: file for file in bundled("pipelines").glob("*.toml")}
    file = Path(name) if Path(name).is_file() else ours.get(str(name))
    if file is None:
        hint = suggestion(str(name), ours) or f" (the bundled ones are {', '.join(sorted(ours))})"
        raise InputError(f"{name}: no such pipeline{hint}")
    return file


def read_pipeline(file: Path) -> dict[str, Any]:
    """A file may start from another pipeline: `extends = "quick"`."""
    values, seen = read_toml(file), [file.resolve()]
    while "extends" in values:
        seen.append(find_pipeline(str(values.pop("extends"))).resolve())
        if seen[-1] in seen[:-1]:
            raise InputError(f"{file}: its `extends` leads round in a circle")
        values = overridden(read_toml(seen[-1]), values)
    return values


def load_settings(kind: type[Kind], file: Path, changes: Mapping[str, Any]) -> Kind:
    """Those of a file, with `changes`."""
    source = f"{file} with its overrides" if changes else file
    return kind.parse(overridden(read_pipeline(file), changes), source)
