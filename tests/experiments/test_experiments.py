"""The studies at their smoke scale, and the harness's statistics."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from alphago.core.statistics import agresti_coull
from experiments.__main__ import NAMES, main, redraw
from experiments.harness.claims import Claim
from experiments.harness.plots import plot
from experiments.harness.results import COLUMNS, over_seeds, read_results, row
from tests.helpers import ROOT, assert_refused


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("experiments")


def smoke(study, out):
    main([str(study)], scale="smoke", out=out)
    return out / "results-smoke"


@pytest.mark.studies
@pytest.mark.parametrize("name", NAMES)
def test_a_study_gives_its_table_plot_and_verdicts(name, out, model, request):
    if name in ("fig4a", "zero"):
        request.getfixturevalue("gnugo")
    results = smoke(name, out)
    table = read_results(results / f"{name}.csv")
    assert list(table.columns) == COLUMNS
    assert table.eval("low <= value <= high and n > 0").all()
    texts = [node.text for node in ElementTree.parse(results / f"{name}.svg").iter()]
    assert table["measure"][0].partition(" by ")[0][:20] in " ".join(filter(None, texts))
    assert json.loads((results / f"{name}.json").read_text())["models"] == {"9x9": model.digest()}
    assert f"## {name}\n" in (results / "README.md").read_text()


def test_a_logarithmic_axis_has_plain_numbers(tmp_path):
    rows = [row("Cost", "", x, {"value": x, "low": x, "high": x, "n": 1}) for x in (0.4, 900)]
    plot(pd.DataFrame(rows), "Title", tmp_path / "cost.svg")
    assert {"1", "10", "100"} <= {n.text for n in ElementTree.parse(tmp_path / "cost.svg").iter()}


def test_an_ablation_needs_no_code_and_a_second_run_does_no_work(tmp_path):
    (tmp_path / "mine.toml").write_bytes(
        '\ufeffmeasure = "rollout_accuracy"\r\nseeds = [1, 2]\r\n'
        "[vary]\r\nrollout.positions = [20, 4000]\r\n".encode()
    )
    results = smoke(tmp_path / "mine.toml", tmp_path)
    table = read_results(results / "mine.csv")
    assert table["x"].tolist() == ["20", "4000"]
    assert table["value"][0] < table["value"][1]
    assert len(list(tmp_path.glob("stages/rollout-*"))) == 4

    def snapshot():
        return {p: p.stat().st_mtime_ns for p in tmp_path.rglob("*.*") if p.name != ".lock"}

    before = snapshot()
    smoke(tmp_path / "mine.toml", tmp_path)
    assert snapshot() == before
    (results / "mine.svg").unlink()
    redraw(results, results / "README.md")
    assert (results / "mine.svg").exists()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('measure = "policy_accuracy"\nvary.sl.filtres = [8]', "did you mean 'sl.filters'"),
        ('measure = "policy_accuracy"\nvary.search.beta = [1]', "has no bearing on"),
    ],
)
def test_a_bad_ablation_is_refused_before_any_work(tmp_path, text, words):
    (tmp_path / "bad.toml").write_text(text)
    options = [tmp_path / "bad.toml", "--scale", "smoke", "--out", tmp_path / "out"]
    command = [sys.executable, "-m", "experiments", *options]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert_refused(done, "bad.toml", words)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("wins", "games", "verdict"),
    [
        (70, 100, "replicated"),
        (7, 10, "too few games to tell"),
        (500, 1000, "not replicated"),
        (2, 20, "not replicated"),
    ],
)
def test_verdicts(wins, games, verdict):
    table = pd.DataFrame([row("Win rate", "", "ours", agresti_coull(wins, games))])
    assert Claim("", ("Win rate", "", "ours"), 0.5, 0.05).verdict(table) == verdict


@pytest.mark.parametrize("luck_of_the_seed", [0, 0.1])
def test_intervals_over_seeds_cover_the_truth(luck_of_the_seed):
    rng, covered = np.random.default_rng(0), []
    for _ in range(600):
        wins = rng.binomial(200, rng.normal(0.55, luck_of_the_seed, 3).clip(0, 1))
        pooled = over_seeds([agresti_coull(int(count), 200) for count in wins], games=True)
        covered.append(pooled["low"] <= 0.55 <= pooled["high"])
    assert 0.93 < np.mean(covered) < 1
