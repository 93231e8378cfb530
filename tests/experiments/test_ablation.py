"""A user's own study, from a TOML file."""

import json
import shlex
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from alphago.core.errors import InputError
from experiments.__main__ import main, redraw
from experiments.harness.bearing import stages_to_train
from experiments.harness.lab import Lab
from experiments.harness.results import read_results
from tests.helpers import ROOT, assert_refused


def snapshot(folder):
    return {p: p.stat().st_mtime_ns for p in folder.rglob("*.*") if p.name != ".lock"}


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    """Its folder, whose `results` held the bundled studies' before it ran."""
    folder = tmp_path_factory.mktemp("ablation")
    shutil.copytree(ROOT / "experiments/results", folder / "results")
    for plot in folder.glob("results/*.svg"):
        plot.write_text("untouched")
    (folder / "mine.toml").write_bytes(
        '\ufeffmeasure = "rollout_accuracy"\r\nseeds = [1, 2]\r\n'
        "[fixed]\r\nrollout.min_count = 2\r\n[vary]\r\nrollout.positions = [20, 4000]\r\n".encode()
    )
    run(folder)
    return folder


def run(folder):
    terms = {
        "model": "9x9",
        "changes": ["rollout.without=['nakade']"],
        "results": folder / "results",
    }
    main([str(folder / "mine.toml")], scale="smoke", out=folder, **terms)


def test_it_gives_arms_seeds_paired_differences_and_curves(ran):
    arms = read_results(ran / "results/mine.csv")
    assert arms["x"].tolist() == ["20", "4000"]
    assert arms["value"][0] < arms["value"][1]
    assert len(list(ran.glob("stages/rollout-*"))) == 4
    seeds, differences, curves = (
        pd.read_csv(ran / f"results/mine.{table}.csv")
        for table in ("seeds", "differences", "curves")
    )
    by_seed = seeds.pivot(index="seed", columns="x", values="value")
    assert by_seed.index.tolist() == [1, 2]
    assert by_seed.mean().tolist() == pytest.approx(arms["value"].tolist())
    assert differences["x"].tolist() == ["rollout.positions=4000"]
    assert differences["value"][0] == pytest.approx((by_seed[4000] - by_seed[20]).mean())
    assert {*curves["series"]} == {"rollout.positions=20", "rollout.positions=4000"}


def test_it_writes_only_its_own_files(ran):
    others = [file for file in ran.glob("results/*.svg") if file.stem != "mine"]
    assert {file.read_text() for file in others} == {"untouched"}
    assert not (ran / "results/README.md").exists()


def test_a_second_run_does_no_work(ran):
    before = snapshot(ran)
    run(ran)
    assert snapshot(ran) == before


def test_its_json_reproduces_it_and_its_plot_can_be_redrawn(ran, tmp_path):
    made = json.loads((ran / "results/mine.json").read_text())
    assert shlex.split(made["command"])[-4:] == [
        "--model",
        "9x9",
        "--set",
        "rollout.without=['nakade']",
    ]
    main([str(ran / "results/mine.json")], out=tmp_path)
    again = tmp_path / "results-smoke"
    assert (again / "mine.csv").read_text() == (ran / "results/mine.csv").read_text()
    assert {p.name for p in tmp_path.glob("stages/*")} == {p.name for p in ran.glob("stages/*")}
    (again / "mine.svg").unlink()
    redraw(again, again / "README.md")
    assert (again / "mine.svg").read_text() == (ran / "results/mine.svg").read_text()


@pytest.mark.parametrize(
    ("measure", "arm", "stages"),
    [
        ("rl_win_rate", {"passes": 1}, "rl"),
        ("rl_win_rate", {"passes": 2}, "rl value-data value rl-2"),
        ("rl_win_rate", {"sl.layers": 3}, "sl rl"),
        ("rl_win_rate", {"value.units": 3}, ""),
        ("rl_win_rate", {"rollout.min_count": 1}, ""),
        ("rl_win_rate", {"rollout.min_count": 1, "rl.stop_when_settled": True}, "rollout rl"),
        ("value_mse", {"value.units": 3}, "value"),
        ("value_mse", {"rl.kl": 1}, "rl value-data value"),
        ("value_mse", {"komi": 5.5}, "rl value-data value"),
        ("policy_accuracy", {"filters.min_moves": 40}, "sl"),
        ("policy_accuracy", {"hardware.mixed_precision": True}, "sl"),
        ("search_win_rate", {"sl.layers": 3}, "sl"),
        ("search_win_rate", {"rl.kl": 1}, "rl value-data value"),
        ("search_win_rate", {"rl.kl": 1, "search.priors": "rl"}, "rl"),
    ],
)
def test_the_stages_between_a_setting_and_the_measure_are_trained(tmp_path, measure, arm, stages):
    lab = Lab.at("smoke", tmp_path, None, {})
    pipeline = lab.pipeline(lab.settings.changed(arm, "test"))
    assert stages_to_train(pipeline, measure, arm) == stages.split()


@pytest.mark.studies
@pytest.mark.parametrize(
    ("measure", "vary", "folders"),
    [
        ("rl_win_rate", "passes = [1, 2]", {"stages/rl-2-*": 1}),
        ("policy_accuracy", "threads = [1, 2]", {"machine-*/stages/sl-*": 2}),
    ],
)
def test_any_setting_can_vary(tmp_path, measure, vary, folders):
    (tmp_path / "any.toml").write_text(f'measure = "{measure}"\ngames = 2\nvary.{vary}')
    main([str(tmp_path / "any.toml")], scale="smoke", out=tmp_path)
    assert read_results(tmp_path / "results-smoke/any.csv")["x"].tolist() == ["1", "2"]
    assert {pattern: len([*tmp_path.glob(pattern)]) for pattern in folders} == folders


def test_without_downloads_a_study_of_the_search_runs_and_others_say_what_to_fetch(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    places = {"out": tmp_path, "results": tmp_path / "results"}
    (tmp_path / "a.toml").write_text(
        'measure = "search_win_rate"\ngames = 2\nvary.search.simulations = [2]'
    )
    main(["a.toml"], **places)
    assert read_results(tmp_path / "results/a.csv")["n"].tolist() == [2]
    (tmp_path / "b.toml").write_text('measure = "policy_accuracy"\nvary.sl.layers = [2]')
    with pytest.raises(InputError, match=r"alphago download cgos.*--set sgf=sample"):
        main(["b.toml"], **places)
    with pytest.raises(InputError, match=r"^downloads/kgs: .*alphago download kgs"):
        main(["fig2b"], **places)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('measure = "policy_accuracy"\nvary.sl.filtres = [8]', "did you mean 'sl.filters'"),
        ('measure = "policy_accuracy"\nvary.search.beta = [1]', "has no bearing on"),
        ('measure = "policy_accuracy"\nvary.seed = [1, 2]', "under `seeds`"),
    ],
)
def test_a_bad_ablation_is_refused_before_any_work(tmp_path, text, words):
    (tmp_path / "bad.toml").write_text(text)
    options = [tmp_path / "bad.toml", "--scale", "smoke", "--out", tmp_path / "out"]
    command = [sys.executable, "-m", "experiments", *options]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert_refused(done, "bad.toml", words)
    assert not (tmp_path / "out").exists()
