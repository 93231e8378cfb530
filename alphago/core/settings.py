"""Typed settings that refuse unknown keys, and the `KEY=VALUE` form of the command line."""

import difflib
import os
import reprlib
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from alphago.core.errors import InputError

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")

Count = Annotated[int, Field(ge=1)]
Even = Annotated[int, Field(ge=2, multiple_of=2)]
Share = Annotated[float, Field(ge=0, le=1)]


class Settings(BaseModel):
    """Values that never change, and are checked when they are made."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, values: Mapping[str, Any], source: object) -> Self:
        """Validate `values`; the InputError for a bad one starts with `source`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(f"{source}: {cls._explain(error.errors()[0])}") from None

    @classmethod
    def _explain(cls, fault: Mapping[str, Any]) -> str:
        key = ".".join(map(str, fault["loc"]))
        if fault["type"] == "extra_forbidden":
            return f"unknown setting {key!r}{suggestion(key, cls._keys())}"
        cause = fault["msg"].removeprefix("Value error, ")
        cause = cause[0].lower() + cause[1:]
        if isinstance(fault["input"], Mapping):
            return f"{key}: {cause}" if key else cause
        return f"{key} = {reprlib.repr(fault['input'])}: {cause}"

    @classmethod
    def _keys(cls) -> list[str]:
        keys = []
        for name, field in cls.model_fields.items():
            keys.append(field.alias or name)
            if isinstance(field.annotation, type) and issubclass(field.annotation, Settings):
                keys += [f"{keys[-1]}.{inner}" for inner in field.annotation._keys()]
        return keys

    def as_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True)

    def changed(self, changes: Mapping[str, Any], source: object) -> Self:
        return self.parse(overridden(self.as_dict(), changes), source)


def suggestion(word: str, known: Iterable[str]) -> str:
    """The words that end an error message by naming a likely meaning, if there is one."""
    close = difflib.get_close_matches(word, list(known), n=1)
    return f" (did you mean {close[0]!r}?)" if close else ""


def overridden(values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of nested `values` with `changes`, whose keys may be dotted, applied."""
    result = dict(values)
    for key, value in changes.items():
        section, dot, rest = key.partition(".")
        inner = {rest: value} if dot else value
        if isinstance(inner, Mapping):
            before = result.get(section)
            inner = overridden(before if isinstance(before, Mapping) else {}, inner)
        result[section] = inner
    return result


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Read `KEY=VALUE` texts. A value is TOML if it can be read so, and otherwise plain text."""
    changes = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not key or not equals:
            raise InputError(f"{assignment!r}: a setting is written KEY=VALUE")
        try:
            changes[key] = tomllib.loads(f"value = {text}")["value"]
        except (tomllib.TOMLDecodeError, RecursionError):
            changes[key] = text
    return changes


def read_toml(path: Path) -> dict[str, Any]:
    """Read a TOML file, also as Windows editors save it."""
    import chardet

    raw = path.read_bytes()
    text = raw.decode(
        chardet.detect(raw, include_encodings=_ENCODINGS)["encoding"] or "utf-8", "replace"
    )
    try:
        # Lines may end in any way, and text pasted from a web page has no-break spaces.
        return tomllib.loads("\n".join(text.splitlines()).replace("\xa0", " "))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None


def core_count() -> int:
    """Those that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def bundled(folder: str) -> Path:
    """Where `data` or `pipelines` is: inside an installed package, or beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / folder if (package / folder).is_dir() else package.parent / folder
