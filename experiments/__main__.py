"""Run studies: by name, from a TOML file, or again from a result's JSON. With --redraw, only plot
the results that there are."""

import contextlib
import importlib
import os
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Annotated, get_args

from typer import Argument, Option

from alphago.cli.running import new_app, run_app
from alphago.core.errors import InputError
from alphago.core.files import write_bytes
from alphago.core.outputs import beginning_like, claim
from alphago.core.progress import say
from alphago.core.settings import parse_assignments, suggestion
from experiments.harness.ablation import read_ablation, run_ablation
from experiments.harness.lab import Lab, Scale
from experiments.harness.page import TITLE, markdown_table, page, question
from experiments.harness.plots import plot
from experiments.harness.recipe import COMMAND, Recipe, method_of
from experiments.harness.results import (
    belongs_to_a_study,
    claim_results,
    read_results,
    write_results,
)

ROOT = Path(__file__).parents[1]
DOCS_PAGE = ROOT / "docs/replication.md"
#: In the order of the page: those with the shipped networks, then those that train their own.
NAMES = (
    *("fig4b", "lambda", "fig2b", "priors", "rl", "fig4c", "fig4a", "search"),
    *("table3", "fig2a", "rl-training", "value-data", "rollout-features", "architecture", "zero"),
)

app = new_app()


def study_named(name: str) -> ModuleType:
    return importlib.import_module(
        f"experiments.{name.replace('-', '_').replace('lambda', 'mixing')}"
    )


def _result_files(results: Path) -> list[Path]:
    """The studies' tables, among whatever else the folder holds."""
    found = []
    for file in sorted(results.glob("*.csv")):
        with contextlib.suppress(InputError):
            found += [file] if belongs_to_a_study(file) else []
    return found


def _plot(file: Path) -> None:
    title = question(study_named(file.stem)) if file.stem in NAMES else file.stem
    plot(read_results(file, "differences", "curves"), title, file.with_suffix(".svg"))


def _write_page(results: Path, summary: Path) -> None:
    link = Path(os.path.relpath(results, summary.parent)).as_posix()
    write_bytes(summary, page({name: study_named(name) for name in NAMES}, results, link).encode())


def _has_bundled_results(results: Path) -> bool:
    return any((results / f"{name}.csv").exists() for name in NAMES)


def redraw(results: Path, summary: Path) -> None:
    for file in _result_files(results):
        _plot(file)
    if _has_bundled_results(results):
        _write_page(results, summary)


def _recipe(study: str, options: Recipe) -> Recipe:
    """A JSON file brings its own options, to which `--set` adds."""
    file = Path(study)
    if study in NAMES:
        return options
    if file.suffix == ".toml":
        recipe = options.model_copy(update={"ablation": read_ablation(file)})
    elif file.suffix == ".json":
        stored = Recipe.stored_in(file)
        recipe = stored.model_copy(update={"changes": stored.changes + options.changes})
    else:
        raise InputError(f"{study}: not a study, nor a .toml file{suggestion(study, NAMES)}")
    if recipe.ablation and file.stem in NAMES:
        raise InputError(f"{study}: has the name of a bundled study, so rename it")
    if not recipe.ablation and file.stem not in NAMES:
        raise InputError(f"{study}: is a bundled study's, and must keep that study's name")
    return recipe


def _places(scale: Scale, out: Path, results: Path | None) -> tuple[Path, Path]:
    """The folder of the results, and the page. Only the CPU scale's belong in the repository."""
    if scale == "cpu" and not results:
        return ROOT / "experiments/results", DOCS_PAGE
    results = results or out / f"results-{scale}"
    return results, results / "README.md"


def _run(study: Path, recipe: Recipe, out: Path, opponents: dict[str, str], file: Path) -> None:
    board = 9 if recipe.ablation else study_named(study.stem).BOARD
    lab = Lab.at(recipe.scale, out, recipe.model, parse_assignments(recipe.changes), board)
    if recipe.ablation:
        rows = list(run_ablation(lab, recipe.ablation, study))
    else:
        lab = replace(lab, opponents=opponents if study.stem == "fig4a" else {})
        rows = list(study_named(study.stem).run(lab))
    write_results(file, rows, method_of(study.stem, recipe, lab))
    _plot(file)
    print(markdown_table(read_results(file, "differences")), end="\n\n")


@app.command(help=__doc__)
def main(
    studies: Annotated[list[str] | None, Argument(help=f"{', '.join(NAMES)}, or a file.")] = None,
    scale: Annotated[str, Option(help="smoke, cpu or paper.")] = "cpu",
    model: Annotated[str | None, Option(help="The model to start from.")] = None,
    changes: Annotated[list[str] | None, Option("--set", help="A pipeline setting.")] = None,
    pachi: Annotated[str | None, Option(help="Pachi's command, with its time limit.")] = None,
    katago: Annotated[str | None, Option(help="KataGo's, likewise.")] = None,
    out: Annotated[Path, Option(help="For stages, models and games.")] = Path("runs/experiments"),
    results: Annotated[Path | None, Option(help="For the CSV files and plots.")] = None,
    only_redraw: Annotated[bool, Option("--redraw")] = False,
    force: Annotated[bool, Option("--force", help="Replace files that no study wrote.")] = False,
) -> None:
    if scale not in get_args(Scale):
        raise InputError(f"scale {scale!r}: must be smoke, cpu or paper")
    options = Recipe.parse({"scale": scale, "model": model, "changes": changes or []}, COMMAND)
    opponents = {name: how for name, how in (("Pachi", pachi), ("KataGo", katago)) if how}
    asked = [(Path(study), _recipe(study, options)) for study in studies or NAMES]
    folder, summary = _places(options.scale, out, results)
    if only_redraw:
        asked = []
        if _has_bundled_results(folder):
            claim(summary, COMMAND, beginning_like(f"{TITLE}\n"), force)
        redraw(folder, summary)
    for study, recipe in asked:
        folder, summary = _places(recipe.scale, out, results)
        claim_results(folder / f"{study.stem}.csv", COMMAND, force)
        if not recipe.ablation:
            claim(summary, COMMAND, beginning_like(f"{TITLE}\n"), force)
    for study, recipe in asked:
        folder, summary = _places(recipe.scale, out, results)
        _run(study, recipe, out, opponents, folder / f"{study.stem}.csv")
        if not recipe.ablation:
            _write_page(folder, summary)
    say(f"{len(_result_files(folder))} result(s) in {folder}")


if __name__ == "__main__":
    run_app(app, "python -m experiments")
