import contextlib
import json
import os
import shlex
import shutil
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np
import pytest

from alphago import api
from alphago.classic.search.settings import SearchSettings
from alphago.core.settings import bundled
from alphago.play.models.classic import ClassicModel
from alphago.stages import stopwatch
from alphago.stages.pipeline_files import find_pipeline, load_settings
from alphago.stages.settings import ClassicSettings
from tests.helpers import COMMAND, ROOT, alphago, assert_refused

TINY = """
extends = "quick"
passes = 2
checkpoint_seconds = 0
sl = {filters = 8, layers = 3, steps = 200, batch = 32, curve_points = 2, curve_positions = 100}
rollout = {positions = 20_000, curve_points = 2, curve_positions = 100}
rl = {steps = 3, games = 4, pool_every = 1, updates = 1, curve_points = 1, curve_games = 4}
value_data = {games = 200, shard_games = 50, positions_per_game = 2}
value = {steps = 20, batch = 16, curve_points = 2, games_in_memory = 150}
evaluate = {positions = 300, rl_games = 6, search_games = 2, simulations = 8}
"""
STAGES = ["ingest", "sl", "rollout", "rl", "value-data", "value", "rl-2", "value-data-2", "value-2"]
NAME = "<b>tiny"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A run that was killed in the middle of training, and started again."""
    folder = tmp_path_factory.mktemp("pipeline")
    (folder / f"{NAME}.toml").write_text(TINY)
    with subprocess.Popen(
        [*COMMAND, "run", f"{NAME}.toml"], cwd=folder, stderr=subprocess.DEVNULL
    ) as first:
        while not list(folder.glob("runs/*/stages/sl-*/sl.checkpoint.h5")):
            assert first.poll() is None
            time.sleep(0.02)
        first.kill()
    second = alphago("run", f"{NAME}.toml", "--json", cwd=folder)
    assert second.returncode == 0, second.stderr
    return folder, second


@pytest.fixture
def run(finished, tmp_path):
    """A copy of that run, and a way to go on with it."""
    shutil.copytree(finished[0], tmp_path, dirs_exist_ok=True)
    out = tmp_path / "runs" / NAME
    return out, lambda **options: api.run(tmp_path / f"{NAME}.toml", out=out, **options)


def snapshot(folder):
    return {p: p.stat().st_mtime_ns for p in folder.rglob("*") if p.is_file() and p.name != ".lock"}


def test_a_killed_run_carries_on_to_a_model_and_metrics(finished):
    folder, second = finished
    out, printed = folder / "runs" / NAME, json.loads(second.stdout)
    assert "sl: resuming at step" in second.stderr
    assert printed["ran"] == [*STAGES[1:], "evaluate", "report"]
    metrics = json.loads((out / "metrics.json").read_text())
    for name in (
        "policy_accuracy",
        "rollout_accuracy",
        "rl_win_rate",
        "value_mse",
        "value_mse_constant",
        "search_win_rate",
    ):
        interval = metrics["intervals"][name]
        assert interval["low"] <= metrics[name] == printed[name] <= interval["high"]
    assert not list(out.rglob("*partial"))
    assert len(list(out.glob("stages/rl-2-*/pool/*.h5"))) == 3
    model = ClassicModel(out)
    kernels = [model.network(part).trunk[0].kernel[:, :, :48] for part in ("sl", "rl", "value")]
    assert not np.array_equal(kernels[0], kernels[1])
    assert not np.array_equal(kernels[0], kernels[2])


def test_a_stages_time_carries_over_an_interruption(tmp_path, monkeypatch):
    now, file = [0], tmp_path / "stopwatch.json"
    monkeypatch.setattr(stopwatch, "time", SimpleNamespace(monotonic=lambda: now[0]))
    monkeypatch.setattr(stopwatch, "TICK_SECONDS", 0.001)
    with contextlib.suppress(KeyboardInterrupt), stopwatch.stopwatch(file):
        now[0] = 100
        while not file.exists() or json.loads(file.read_text())["seconds"] < 100:
            time.sleep(0.001)
        raise KeyboardInterrupt
    now[0] = 5000
    with stopwatch.stopwatch(file) as seconds:
        now[0] = 5020
    assert seconds() == 120
    assert not file.exists()


def test_a_second_run_does_nothing(run):
    out, again = run
    before = snapshot(out)
    assert again()["ran"] == again(settings={"threads": 1, "checkpoint_seconds": 5})["ran"] == []
    assert snapshot(out) == before


def test_a_change_reruns_only_what_depends_on_it_and_loses_nothing(run):
    out, again = run
    before = (out / "model/rollout.h5").read_bytes()
    assert again(settings={"rollout.positions": 9000})["ran"] == ["rollout", "evaluate", "report"]
    assert (out / "model/rollout.h5").read_bytes() != before
    assert again()["ran"] == []
    assert (out / "model/rollout.h5").read_bytes() == before
    assert again(stage="rollout", settings={"seed": 2})["ran"] == ["rollout"]
    assert (
        out / "model/rollout.h5"
    ).read_bytes() == before  # A partial model replaces no whole one.


def test_stages_follow_the_content_of_the_games(run, sample_file, tmp_path):
    _, again = run
    games = Path(shutil.copy(sample_file, tmp_path / "mine.sgf.xz"))
    assert again(sgf=games, until="ingest")["ran"] == []
    games.write_bytes(games.read_bytes() * 2)
    assert again(sgf=games, until="ingest")["ran"] == ["ingest"]


def test_a_damaged_output_is_named_and_can_be_made_again(run):
    out, again = run
    (weights,) = out.glob("stages/rollout-*/tree.h5")
    weights.write_bytes(weights.read_bytes()[:5000])
    with pytest.raises(api.InputError, match=r"tree\.h5: damaged"):
        again()
    weights.unlink()
    assert again()["ran"] == ["rollout"]


def test_bad_input_is_refused_before_any_work(run, tmp_path):
    out, _ = run
    before = snapshot(out)
    (tmp_path / "junk.sgf").write_text("<html>")
    (tmp_path / "one.sgf").write_text("(;SZ[9];B[ee])")
    (tmp_path / "broken.toml").write_text("size = = 9")
    for arguments, words in [
        (["quick", "--sgf", "nowhere"], ["nowhere", "no such file"]),
        (["quick", "--sgf", "junk.sgf"], ["junk.sgf", "no usable 9x9 game"]),
        (["quick", "--sgf", "one.sgf"], ["one.sgf", "too few"]),
        (["quick", "--set", "sl.filtres=8"], ["quick.toml", "did you mean 'sl.filters'"]),
        (["quick", "--set", "search.lambda=2"], ["search.lambda = 2", "less than or equal to 1"]),
        (["quick", "--set", "size"], ["KEY=VALUE"]),
        (["quick", "--until", "vaule"], ["did you mean 'value'"]),
        (["quik"], ["did you mean 'quick'"]),
        (["broken.toml"], ["broken.toml", "line 1"]),
    ]:
        assert_refused(alphago("run", *arguments, "--out", out, cwd=tmp_path), *words)
    assert snapshot(out) == before


def test_the_report_stands_alone_and_renders(finished, chromium, tmp_path):
    report = finished[0] / "runs" / NAME / "report.html"
    quiet = [
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]
    options = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        f"--user-data-dir={tmp_path}",
        *quiet,
    ]
    options += ["--no-sandbox"] * (os.geteuid() == 0)
    page = subprocess.run(
        [chromium, *options, "--dump-dom", report.as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
        check=True,
    ).stdout
    assert "<h1>AlphaGo run: &lt;b&gt;tiny</h1>" in page
    assert page.count('src="data:image/svg') == page.count("src=") == 6
    assert all(text in page for text in ('class="board"', "55.4%", "engine-played"))
    assert "href=" not in page


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_pipeline_saved_on_windows_loads(tmp_path, encoding):
    text = find_pipeline("quick").read_text().replace("\n", "\r\n").replace("= 9", "=\xa09")
    (tmp_path / "mine.toml").write_bytes(text.encode(encoding))
    assert load_settings(ClassicSettings, tmp_path / "mine.toml", {}) == load_settings(
        ClassicSettings, find_pipeline("quick"), {}
    )


PIPELINES_OF_2016 = [
    f
    for f in sorted(bundled("pipelines").glob("*.toml"))
    if "zero" not in f.stem and "2048" not in f.stem
]


@pytest.mark.parametrize("file", PIPELINES_OF_2016, ids=lambda file: file.stem)
def test_only_the_paper_pipeline_takes_no_shortcut(file):
    pipeline = load_settings(ClassicSettings, file, {})
    shortcuts = [
        pipeline.search != SearchSettings(seconds=5),
        pipeline.value_data.positions_per_game > 1,
        *(
            part.model_dump(exclude_defaults=True, exclude={"curve_points"})
            for part in (pipeline.sl, pipeline.rl, pipeline.value)
        ),
    ]
    assert any(shortcuts) == (file.stem != "paper")


def test_make_hands_paths_over_as_they_are(tmp_path):
    games = tmp_path / "Ann's games; 2016.sgf"
    games.touch()
    arguments = ["make", "-n", "-o", ".venv/.installed", "sl", f"SGF={games}", "SET=size=19 seed=2"]
    line = subprocess.run(arguments, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    command = next(text for text in line.splitlines() if "alphago run" in text)
    assert shlex.split(command)[1:] == [
        *(
            "run",
            "quick",
            "--sgf",
            str(games),
            "--set",
            "size=19",
            "--set",
            "seed=2",
            "--stage",
            "sl",
        )
    ]


def test_features_are_the_positions_before_each_move(tmp_path):
    record = ROOT / "tests/sgf-cases/passes.sgf"
    assert alphago("features", record, "--out", tmp_path / "f.npy").returncode == 0
    planes = np.load(tmp_path / "f.npy")
    assert (planes.shape, planes.dtype) == ((7, 9, 9, 49), np.uint8)
    assert planes[0, :, :, 2].all()
    assert np.argwhere(planes[3, :, :, 4]).tolist() == [[2, 6]]  # G7, with the top row first.
    assert planes[:, 0, 0, 48].tolist() == [1, 0, 1, 0, 1, 0, 1]
    api.features(record, out=tmp_path / "f.h5")
    with h5py.File(tmp_path / "f.h5") as file:
        assert np.array_equal(file["planes"], planes)


def test_evaluate_measures_a_model_and_refuses_the_wrong_one(sample_file, tmp_path, model):
    options = ["--model", "9x9", "--positions", 500, "--symmetries", 2, "--split", "test", "--json"]
    result = json.loads(alphago("evaluate", sample_file, *options).stdout)
    assert result["positions"] == 500
    assert result["policy_accuracy"] > result["rollout_accuracy"] > 0.2
    assert result["value_mse"] < result["value_mse_constant"]
    assert_refused(alphago("evaluate", sample_file, "--model", "19x19"), "no usable 19x19 game")
    assert_refused(alphago("evaluate", sample_file, "--model", tmp_path), tmp_path, "not a model")
    shutil.copytree(model.folder, tmp_path / "copy")
    (tmp_path / "copy/sl.h5").write_bytes(b"")
    assert_refused(
        alphago("evaluate", sample_file, "--model", tmp_path / "copy"), "sl.h5", "damaged"
    )


def test_evaluate_can_keep_to_one_players_moves(tmp_path):
    (tmp_path / "two.sgf").write_text(
        "(;SZ[9]PB[Ann]PW[Bo];B[ee];W[cc];B[gg])(;SZ[9]PB[Bo]PW[ann];B[dd];W[ff];B[];W[cf];B[fc])"
    )
    assert api.evaluate(tmp_path / "two.sgf", model="9x9", player="ANN")["positions"] == 4
    assert api.evaluate(tmp_path / "two.sgf", model="9x9", player="Bo")["positions"] == 3
    with pytest.raises(api.InputError, match="no 9x9 record has a player called 'Cy'"):
        api.evaluate(tmp_path / "two.sgf", model="9x9", player="Cy")


def test_pipelines_that_extend_each_other_in_a_circle_are_refused(tmp_path):
    (tmp_path / "a.toml").write_text(f"extends = '{tmp_path / 'a.toml'}'")
    with pytest.raises(api.InputError, match="circle"):
        load_settings(ClassicSettings, tmp_path / "a.toml", {})


def test_bench_reports_consistent_figures():
    result = api.bench(9, seconds=0.02, search={"threads": 2})
    length = 1e6 / (result["rollouts_per_second"] * result["rollout_move_microseconds"])
    assert 70 < length < 150
    for name in ("planes_per_second", "simulations_per_second"):
        assert 0 < result["ranges"][name][0] <= result[name] <= result["ranges"][name][1]
