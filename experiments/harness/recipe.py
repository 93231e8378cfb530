"""All that was asked of a study. Its JSON keeps this, so that it can be run again from there."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from alphago.core.errors import InputError
from alphago.core.files import read_json
from alphago.core.settings import Settings
from experiments.harness.ablation import Ablation
from experiments.harness.lab import Lab, Scale

COMMAND = "python -m experiments"


class Recipe(Settings):
    """The options of the command, and the content of an ablation's file."""

    scale: Scale
    model: str | None = None
    changes: tuple[str, ...] = ()  # As `--set` takes them.
    ablation: Ablation | None = None

    @classmethod
    def stored_in(cls, file: Path) -> Self:
        made = read_json(file, "study")
        if "recipe" not in made:
            raise InputError(
                f"{file}: does not hold all of its study's options, so use its command"
            )
        return cls.parse(made["recipe"], file)

    def command(self, name: str, opponents: Mapping[str, str]) -> str:
        words = [f"{name}.toml" if self.ablation else name, "--scale", self.scale]
        words += ["--model", self.model] if self.model else []
        for change in self.changes:
            words += ["--set", change]
        for program, command in opponents.items():
            words += [f"--{program.lower()}", command]
        return f"{COMMAND} {shlex.join(words)}"


def method_of(name: str, recipe: Recipe, lab: Lab) -> dict[str, Any]:
    """What a study's JSON says, once the study has run in this lab."""
    method = {
        "command": recipe.command(name, lab.opponents),
        "recipe": recipe.as_dict(),
        "changes": list(recipe.changes),
        "opponents": sorted(lab.opponents),
        "size": lab.model.size,
        "seeds": sorted(lab.used.seeds),
        "models": lab.used.models,
        "parts": lab.used.parts,
        "search": lab.model.manifest["search"],
        "limits": sorted(lab.used.limits),
    }
    if lab.used.pipeline:
        file = f"experiments/scales/{lab.pipeline_file.name}"
        method |= {"pipeline_file": file, "pipeline": lab.settings.as_dict()}
    return method
