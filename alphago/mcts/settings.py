"""The settings that every search has. The defaults are those of 2016 (Extended Data Table 5)."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args, get_origin

import numpy as np
from pydantic import Field, model_validator

from alphago.core.settings import Settings, core_count

Simulations = Annotated[int, Field(ge=1, le=10**9)]
LIMITS = ("seconds", "simulations")


class TreeSettings(Settings):
    """A kernel reads any of these, or of a subclass's, as `tree.settings.name`."""

    c_puct: Annotated[float, Field(gt=0)] = 5
    beta: Annotated[float, Field(ge=0.01)] = 0.67
    n_vl: Annotated[int, Field(ge=1, le=1000)] = 3
    random_symmetry: bool = True
    tree_reuse: bool = True

    # Not in the paper: an untried move has Q = 0, or its parent's less a reduction.
    first_play: Literal["zero", "parent"] = "zero"
    first_play_reduction: Annotated[float, Field(ge=0, le=2)] = 0.1

    # How much to search.
    seconds: Annotated[float, Field(gt=0)] | None = None
    simulations: Simulations | None = None
    threads: Annotated[int, Field(ge=1, le=1024)] | None = None  # See `thread_count`.
    batch: Annotated[int, Field(ge=1, le=1024)] = 1
    memory_mb: Annotated[int, Field(ge=1, le=60_000)] = 1024

    @model_validator(mode="after")
    def _one_limit(self) -> Self:
        if self.seconds and self.simulations:
            raise ValueError("give seconds or simulations, not both")
        return self

    def with_changes(self, changes: Mapping[str, Any], source: object) -> Self:
        """`changed`, in which one kind of limit replaces the other."""
        limits = dict.fromkeys(LIMITS) if {*LIMITS} & {*changes} else {}
        return self.changed({**limits, **changes}, source)

    @property
    def thread_count(self) -> int:
        """By default one for each core; but one in all for fixed simulations, which then repeat."""
        return self.threads or (1 if self.simulations else core_count())

    def as_record(self) -> Any:
        """Every number and switch, and a switch such as `first_play_is_zero` for every choice."""
        fields = {}
        for name, declared in type(self).model_fields.items():
            kind, value = declared.annotation, getattr(self, name)
            if kind in (bool, int, float):
                fields[name] = kind(value)
            elif get_origin(kind) is Literal:
                fields |= {f"{name}_is_{choice}": value == choice for choice in get_args(kind)}
        layout = np.dtype([(name, type(value)) for name, value in fields.items()], align=True)
        return np.array([tuple(fields.values())], layout)[0]
