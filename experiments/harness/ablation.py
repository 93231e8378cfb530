"""A study from a TOML file: the settings to vary, the seeds, and the measure."""

import itertools
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from alphago.classic.training.measures import accuracy
from alphago.core.errors import InputError
from alphago.core.settings import Settings, read_toml
from alphago.core.statistics import Estimate
from experiments.harness.lab import Lab, Trained
from experiments.harness.measures import SAMPLING, expert_positions, policy_accuracy, value_mse
from experiments.harness.results import Row, over_seeds, row

Measure = Literal[
    "policy_accuracy",
    "rollout_accuracy",
    "tree_accuracy",
    "rl_win_rate",
    "value_mse",
    "search_win_rate",
]
#: The stages that a section's settings call for, and the measures that they can then move.
_SECTIONS = {
    "sl": (["sl"], ("policy_accuracy", "search_win_rate")),
    "rollout": (["rollout"], ("rollout_accuracy", "tree_accuracy", "search_win_rate")),
    "rl": (["rl"], ("rl_win_rate",)),
    "value_data": (["value"], ("value_mse", "search_win_rate")),
    "value": (["value"], ("value_mse", "search_win_rate")),
    "search": ([], ("search_win_rate",)),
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


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _measured(lab: Lab, study: Ablation, arm: Mapping[str, Any], trained: Trained) -> Estimate:
    model, seed = trained.model, arm["seed"]
    if study.measure == "policy_accuracy":
        return policy_accuracy(lab, model)
    if study.measure == "value_mse":
        return value_mse(lab, model, expert_positions(lab))
    if study.measure.endswith("accuracy"):
        policy = getattr(model, study.measure.partition("_")[0])
        return accuracy(policy, expert_positions(lab), lab.threads)
    if study.measure == "rl_win_rate":
        players = trained.player("rl", SAMPLING), f"sl:{SAMPLING}"
    else:
        search = {k.removeprefix("search."): v for k, v in arm.items() if k.startswith("search.")}
        variant = search.pop("variant", "rvp")
        players = trained.player(variant, *(f"{k}={_text(v)}" for k, v in search.items())), "rvp"
    return lab.wins(*players, study.games, lab.equal_simulations, seed=seed)


def run_ablation(lab: Lab, file: Path) -> list[Row]:
    """Every combination is an arm. The first setting is the plot's x, and the rest its series."""
    if not file.is_file():
        raise InputError(f"{file}: no such file")
    study = Ablation.parse(read_toml(file), file)
    grid = [dict(zip(study.vary, v, strict=True)) for v in itertools.product(*study.vary.values())]
    for point in grid:
        lab.settings.changed({**study.fixed, **point}, file)
    stages: dict[str, None] = {}
    for key in (*study.vary, *study.fixed):
        trains, moves = _SECTIONS.get(key.partition(".")[0], ([], ()))
        if study.measure not in moves:
            raise InputError(f"{file}: {key} has no bearing on {study.measure}")
        stages |= dict.fromkeys(trains)
    first, rows = next(iter(study.vary)), []
    numeric = all(type(value) in (int, float) for value in study.vary[first])
    measure = study.measure.replace("_", " ") + (f" by {first}" if numeric else f": {first}")
    for point in grid:
        arms = [{**study.fixed, **point, "seed": seed} for seed in dict.fromkeys(study.seeds)]
        models = lab.train(list(stages), arms)
        estimates = [_measured(lab, study, *pair) for pair in zip(arms, models, strict=True)]
        series = ", ".join(f"{key}={_text(value)}" for key, value in point.items() if key != first)
        estimate = over_seeds(estimates, games=study.measure.endswith("win_rate"))
        rows.append(
            row(measure, series, point[first] if numeric else _text(point[first]), estimate)
        )
    return rows
