"""A study from a TOML file: the settings to vary, the seeds, and the measure."""

import hashlib
import itertools
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from alphago.core.errors import InputError
from alphago.core.settings import Settings, read_toml
from experiments.harness.bearing import MACHINE, section_of, stages_read, stages_to_train
from experiments.harness.curves import curve_rows
from experiments.harness.intervals import Measured, paired_over_seeds
from experiments.harness.lab import Changes, Lab, Trained
from experiments.harness.measures import (
    SAMPLING,
    expert_accuracy,
    expert_positions,
    policy_accuracy,
    value_mse,
)
from experiments.harness.results import Row, row, seeded_rows

Measure = Literal[
    "policy_accuracy",
    "rollout_accuracy",
    "tree_accuracy",
    "rl_win_rate",
    "value_mse",
    "search_win_rate",
]
_CANNOT_VARY = {
    "seed": "list the seeds under `seeds`",
    "size": "a study has one board, that of its model",
    "reuse": "a study takes what it does not train from its model",
}


def _dotted(values: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from ((f"{key}.{inner}", found) for inner, found in _dotted(value))
        else:
            yield key, value


class Ablation(Settings):
    measure: Measure
    vary: Annotated[dict[str, Annotated[list[Any], Field(min_length=1)]], Field(min_length=1)]
    fixed: dict[str, Any] = Field(default_factory=dict)
    seeds: Annotated[tuple[Annotated[int, Field(ge=0)], ...], Field(min_length=1)] = (1,)
    games: Annotated[int, Field(ge=2)] = 200  # For each seed, where the measure is a match.

    @field_validator("vary", "fixed", mode="before")
    @classmethod
    def _flat(cls, values: Any) -> Any:
        return dict(_dotted(values)) if isinstance(values, Mapping) else values


def read_ablation(file: Path) -> Ablation:
    if not file.is_file():
        raise InputError(f"{file}: no such file")
    return Ablation.parse(read_toml(file), file)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _label(point: Changes) -> str:
    return ", ".join(f"{key}={_text(value)}" for key, value in point.items())


def _stages(lab: Lab, study: Ablation, arm: Changes, keys: Collection[str]) -> list[str]:
    """Those that these keys call for. The search's own settings need no stage, and no games."""
    if all(section_of(key) == "search" for key in keys):
        return []
    return stages_to_train(lab.pipeline(lab.settings.changed(arm, "study")), study.measure, keys)


def _check(lab: Lab, study: Ablation, arms: Sequence[Changes], source: Path) -> None:
    """Refuse, before any work, what is not a setting or cannot move the measure."""
    for arm in arms:
        lab.settings.changed(arm, source)
    for key in (*study.vary, *study.fixed):
        if reason := _CANNOT_VARY.get(section_of(key)):
            raise InputError(f"{source}: {key} cannot be set here: {reason}")
    for key in study.vary:
        searches = section_of(key) == "search" and study.measure == "search_win_rate"
        if not (searches or any(_stages(lab, study, arm, [key]) for arm in arms)):
            raise InputError(f"{source}: {key} has no bearing on {study.measure}")


def _on_its_machine(lab: Lab, arm: Changes) -> Lab:
    """A stage's folder is not named after the hardware, so such arms need folders of their own."""
    machine = {key: value for key, value in arm.items() if section_of(key) in MACHINE}
    if not machine:
        return lab
    name = hashlib.sha256(_label(machine).encode()).hexdigest()[:10]
    settings = lab.settings.changed(machine, "study")
    return replace(lab, settings=settings, folder=lab.folder / f"machine-{name}")


def _measured(lab: Lab, study: Ablation, arm: Changes, seed: int, trained: Trained) -> Measured:
    model, terms = trained.model, {"seed": seed, "komi": arm.get("komi", lab.model.komi)}
    if study.measure == "policy_accuracy":
        return policy_accuracy(lab, model)
    if study.measure == "value_mse":
        return value_mse(lab, model, expert_positions(lab))
    if study.measure.endswith("accuracy"):
        return expert_accuracy(lab, getattr(model, study.measure.partition("_")[0]))
    if study.measure == "rl_win_rate":
        players = trained.player("rl", SAMPLING), trained.player("sl", SAMPLING)
        return Measured(lab.wins(*players, study.games, {}, **terms))
    search = {k.removeprefix("search."): v for k, v in arm.items() if k.startswith("search.")}
    variant = search.pop("variant", "rvp")
    player = trained.player(variant, *(f"{k}={_text(v)}" for k, v in search.items()))
    return Measured(lab.wins(player, "rvp", study.games, lab.equal_simulations, **terms))


def run_ablation(lab: Lab, study: Ablation, source: Path) -> Iterator[Row]:
    """Every combination is an arm. The first setting is the plot's x, and the rest its series."""
    grid = [dict(zip(study.vary, v, strict=True)) for v in itertools.product(*study.vary.values())]
    arms, seeds = [{**study.fixed, **point} for point in grid], list(dict.fromkeys(study.seeds))
    _check(lab, study, arms, source)
    across, name = next(iter(study.vary)), study.measure.replace("_", " ")
    numeric = all(type(value) in (int, float) for value in study.vary[across])
    measure = name + (f" by {across}" if numeric else f": {across}")
    first: list[Measured] = []
    for point, arm in zip(grid, arms, strict=True):
        stages = _stages(lab, study, arm, arm.keys())
        runs = _on_its_machine(lab, arm).train(stages, [{**arm, "seed": seed} for seed in seeds])
        found = [_measured(lab, study, arm, *each) for each in zip(seeds, runs, strict=True)]
        series = _label({key: value for key, value in point.items() if key != across})
        x = point[across] if numeric else _text(point[across])
        yield from seeded_rows(measure, series, x, seeds, [each.estimate for each in found])
        if first:
            gain = paired_over_seeds(found, first)
            yield row(f"{name} less the first arm's", "", _label(point), gain, "differences")
        first = first or found
        if stages:
            settings = lab.settings.changed(arm, source)
            for stage in stages_read(lab.pipeline(settings), study.measure):
                if stage.name in stages:
                    yield from curve_rows(stage.name, _label(point), runs, settings, "curves")
