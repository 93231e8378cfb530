"""Run studies, by name or from TOML files; with --redraw, only plot the results that there are."""

import contextlib
import importlib
import itertools
import os
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, get_args

from typer import Argument, Option

from alphago.cli.running import new_app, run_app
from alphago.core.errors import InputError
from alphago.core.files import write_bytes
from alphago.core.outputs import beginning_like, claim
from alphago.core.progress import say
from alphago.core.settings import parse_assignments, suggestion
from experiments.harness.ablation import run_ablation
from experiments.harness.claims import TITLE, markdown_table, page, question
from experiments.harness.lab import CPU_SCALE, Lab, Scale
from experiments.harness.plots import plot
from experiments.harness.results import belongs_to_a_study, read_results, write_results

ROOT = Path(__file__).parents[1]
DOCS_PAGE = ROOT / "docs/replication.md"
NAMES = (
    *("fig2a", "fig2b", "fig4a", "fig4b", "fig4c", "table3", "rl", "value-data", "priors"),
    *("lambda", "search", "rollout-features", "architecture", "zero"),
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


def redraw(results: Path, summary: Path) -> None:
    for file in _result_files(results):
        title = question(study_named(file.stem)) if file.stem in NAMES else file.stem
        plot(read_results(file), title, file.with_suffix(".svg"))
    if any((results / f"{name}.csv").exists() for name in NAMES):
        link = Path(os.path.relpath(results, summary.parent)).as_posix()
        studies = {name: study_named(name) for name in NAMES}
        preface = CPU_SCALE if summary == DOCS_PAGE else ""
        write_bytes(summary, page(studies, results, link, preface).encode())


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
    chosen: Any = scale
    if scale not in get_args(Scale):
        raise InputError(f"scale {scale!r}: must be smoke, cpu or paper")
    for name in studies or ():
        if name not in NAMES and not name.endswith(".toml"):
            raise InputError(f"{name}: not a study, nor a .toml file{suggestion(name, NAMES)}")
        if name not in NAMES and Path(name).stem in NAMES:
            raise InputError(f"{name}: has the name of a bundled study, so rename it")
    # Only the CPU scale's results belong in the repository.
    summary = DOCS_PAGE if scale == "cpu" and not results else None
    results = results or (ROOT / "experiments/results" if summary else out / f"results-{scale}")
    names, command = () if only_redraw else studies or NAMES, "python -m experiments"
    for name, kind in itertools.product(names, ("csv", "json", "svg")):
        claim(results / f"{Path(name).stem}.{kind}", command, belongs_to_a_study, force)
    if {*names} & {*NAMES} or any((results / f"{name}.csv").exists() for name in NAMES):
        claim(summary or results / "README.md", command, beginning_like(f"{TITLE}\n"), force)
    for name in names:
        outside = {"Pachi": pachi, "KataGo": katago}
        lab = Lab.at(chosen, out, model, parse_assignments(changes or []))
        lab = replace(lab, opponents={key: command for key, command in outside.items() if command})
        rows = list(study_named(name).run(lab)) if name in NAMES else run_ablation(lab, Path(name))
        method = {
            "command": f"python -m experiments {Path(name).name} --scale {scale}",
            "changes": changes or [],
            "opponents": sorted(lab.opponents),
            "size": lab.model.size,
            "seeds": sorted(lab.seeds),
            "models": lab.models,
            "search": lab.model.manifest["search"],
        }
        file = results / f"{Path(name).stem}.csv"
        write_results(file, rows, method)
        print(markdown_table(read_results(file)), end="\n\n")
        redraw(results, summary or results / "README.md")
    if only_redraw:
        redraw(results, summary or results / "README.md")
    say(f"{len(_result_files(results))} result(s) in {results}")


if __name__ == "__main__":
    run_app(app, "python -m experiments")
