"""The page of claims and verdicts, which is generated from the studies and their results."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd

from alphago.core.files import read_json
from alphago.play.models.classic import ClassicModel
from alphago.play.models.model import PARTS, shipped_models
from experiments.harness.claims import Claim
from experiments.harness.lab import part_digests
from experiments.harness.plots import is_fraction
from experiments.harness.results import read_results

TITLE = "# The paper's claims and our results"
_NOT_RUN = "not run"
_RULES = """\
`make figures` writes this page from the results' files. Brackets hold 95% intervals. One figure \
tests each claim. Its study names that figure, its value if there were no effect, and the least \
effect that counts, whether or not the study has been run.

- **Direction** is *same* if the whole interval is on the paper's side of no effect. It is \
*opposite* if all of it is on the other side, and *no effect* if all of it falls short of the \
least effect.
- **Size** is *same* if the whole interval is within the least effect of the paper's figure. \
Otherwise it is *smaller* or *larger* if the interval leaves that figure out. It is judged only on \
19x19, and only where the paper gives a figure.
- Anything else is *undecided*.

A study that trains does so from three seeds, and pairs its arms by seed. One that does not train \
speaks of the model that it was given, and not of what another training run would give. The paper \
searched for 5 s a move on 48 CPUs and 8 GPUs; each study below says what ours had."""


def _number(measure: str, value: float) -> str:
    name = measure.partition(" by ")[0]
    return (
        f"{value:.1%}" if is_fraction(name) else f"{value:.0f}" if "Elo" in name else f"{value:.3g}"
    )


def _figure(measure: str, estimate: Any) -> str:
    value, low, high = (_number(measure, estimate[key]) for key in ("value", "low", "high"))
    anchored = "Elo" in measure and estimate["low"] == estimate["high"]
    return f"{value} (fixed)" if anchored else f"{value} ({low} to {high})"


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join(
        "| " + " | ".join(c.replace("|", r"\|") for c in line) + " |" for line in lines
    )


def markdown_table(table: pd.DataFrame) -> str:
    return _table(
        ["Measure", "Series", "At", "Result (95% interval)", "n"],
        (
            [row["measure"], row["series"], row["x"], _figure(row["measure"], row), f"{row['n']:,}"]
            for _, row in table.iterrows()
        ),
    )


def question(study: ModuleType) -> str:
    return (study.__doc__ or "").partition("\n")[0]


def _verdict(name: str, claim: Claim, file: Path) -> list[str]:
    measure, ours = claim.where[0], claim.figure(read_results(file)) if file.exists() else None
    cells = [
        f"[{claim.text}](#{name})",
        "" if claim.paper is None else _number(measure, claim.paper),
    ]
    if ours is None:
        return [*cells, "", "", "", _NOT_RUN, ""]
    board = read_json(file.with_suffix(".json"), "study")["size"]
    cells += [_figure(measure, ours), f"{ours['n']:,}", f"{board}x{board}"]
    return [*cells, f"**{claim.direction(ours)}**", claim.size(ours, board)]


def _test(claim: Claim) -> list[str]:
    measure, series, x = claim.where
    figure = ", ".join(filter(None, [measure, series, x if isinstance(x, str) else "the most"]))
    return [
        claim.text,
        figure,
        *(_number(measure, v) for v in (claim.no_effect, claim.least_effect)),
    ]


def _changes_since(made: Mapping[str, Any]) -> Iterator[str]:
    """A sentence for each shipped model that is no longer as the study found it."""
    for name, digest in made["models"].items():
        if name not in shipped_models() or ClassicModel(name).digest() == digest:
            continue
        if "parts" not in made:
            yield f"It used an earlier {name} model than the one now shipped."
            continue
        then, now = made["parts"][name], part_digests(ClassicModel(name))
        changed = ", ".join(PARTS[part] for part in PARTS if then.get(part) != now.get(part))
        yield f"These parts of the shipped {name} model have since changed: {changed}."
    name = f"{made['size']}x{made['size']}"
    searched = made.get("limits") and name in made["models"] and name in shipped_models()
    if searched and made["search"] != ClassicModel(name).manifest["search"]:
        yield f"The {name} model now ships with other search settings."


def _method(made: Mapping[str, Any]) -> str:
    """How the figures were made, from what the study recorded as it ran."""
    size, limits = made["size"], " or ".join(f"`{limit}`" for limit in made.get("limits", ()))
    sentences = [
        f"`{made['command']}` ran on {size}x{size},",
        f"at commit {made['commit']}, on {made['hardware']}.",
        f"Seeds: {', '.join(map(str, made['seeds']))}." * bool(made["seeds"]),
        f"Searches had {limits}." * bool(limits),
        f"Games and training are as in `{made.get('pipeline_file')}`." * ("pipeline_file" in made),
        *_changes_since(made),
        "The study has since been revised, so its method may differ from that above."
        * ("recipe" not in made),
    ]
    return " ".join(filter(None, sentences))


def _section(name: str, study: ModuleType, file: Path, link: str) -> list[str]:
    parts = [f"## {name}", " ".join((study.__doc__ or "").split())]
    if study.CLAIMS:
        heads = ["Claim", "The figure that tests it", "With no effect", "Least effect"]
        parts.append(_table(heads, map(_test, study.CLAIMS)))
    if not file.exists():
        return [*parts, f"This study has no results yet: `python -m experiments {name}` runs it."]
    table = markdown_table(read_results(file))
    return [
        *parts,
        f"![{name}]({link}/{name}.svg)",
        f"<details><summary>All figures</summary>\n\n{table}\n\n</details>",
        _method(read_json(file.with_suffix(".json"), "study")),
    ]


def page(studies: Mapping[str, ModuleType], results: Path, link: str) -> str:
    """`link` leads from the page to the folder of `results`."""
    verdicts = [
        _verdict(name, claim, results / f"{name}.csv")
        for name, study in studies.items()
        for claim in study.CLAIMS
    ]
    heads = ["Claim", "Paper", "Ours", "n", "Board", "Direction", "Size"]
    parts = [TITLE, _table(heads, verdicts), _RULES]
    for name, study in studies.items():
        parts += _section(name, study, results / f"{name}.csv", link)
    return "\n\n".join(parts) + "\n"
