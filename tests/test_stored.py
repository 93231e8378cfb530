"""What each release stored must open in every later one.

An archive in `stored/` holds what one version of the formats wrote, and is never made again: a new
version adds its own. `expected.json` in it has the figures that were then printed.
"""

import json
import shutil
import tarfile
from pathlib import Path

import h5py
import numpy as np
import pytest

from alphago import api
from alphago.core.files import VERSIONS, read_json
from alphago.games.go.interface import Go
from alphago.stages.zero.migration import upgraded_window
from alphago.training.log import read_rows
from alphago.zero.replay import Sample

STORED = Path(__file__).with_name("stored")
ARCHIVES = sorted(STORED.glob("version-*.tar.xz"))


def unpacked(file, tmp_path, monkeypatch):
    with tarfile.open(file) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (tmp_path / member.name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / member.name).write_bytes(archive.extractfile(member).read())
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("expected.json").read_text())


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.name.partition(".")[0])
def expected(request, tmp_path, monkeypatch):
    return unpacked(request.param, tmp_path, monkeypatch)


def weights(file):
    names = []
    with h5py.File(file) as stored:
        stored.visit(names.append)
        return {n: stored[n][()] for n in names if n.endswith(("kernel", "bias", "weights"))}


def test_the_current_version_has_an_archive():
    assert ARCHIVES[-1].name == f"version-{max(VERSIONS.values())}.tar.xz"


def test_a_store_holds_the_same_games(expected):
    summary = api.ingest("games.sgf", size=9, out="games.h5", append=True)
    assert (summary["added"], summary["positions"]) == (0, expected["positions"])


@pytest.mark.parametrize("model", ["runs/alphago", "runs/zero", "compact"])
def test_a_model_predicts_as_it_did(expected, model):
    figures = api.evaluate("games.h5", model=model)
    assert {name: figures[name] for name in expected[model]} == pytest.approx(
        expected[model], abs=0.001
    )


@pytest.mark.parametrize("name", ["alphago", "zero"])
def test_a_finished_run_trains_nothing_again(expected, name):
    assert api.run(f"{name}.toml")["ran"] == ["report"]


@pytest.mark.parametrize("name", ["alphago", "zero"])
def test_checkpoints_give_back_the_same_weights(expected, name, capsys):
    model = Path("runs", name, "model")
    before = {file.name: weights(file) for file in model.glob("*.h5")}
    shutil.rmtree(model)
    checkpoints = [
        f for f in model.parent.glob("stages/*/*.checkpoint.h5") if "chosen" not in f.name
    ]
    for checkpoint in checkpoints:
        checkpoint.with_name("stage.json").unlink()
    api.run(f"{name}.toml", until="value" if name == "alphago" else "self-play")
    assert capsys.readouterr().err.count("resuming at step") == len(checkpoints) > 0
    for file, arrays in before.items():
        after = weights(model / file)
        assert after.keys() == arrays.keys() and arrays
        for key, array in arrays.items():
            np.testing.assert_allclose(after[key], array, rtol=1e-4, atol=1e-6)


def test_a_replay_window_can_be_learned_from(expected):
    files = sorted(Path("runs/zero").glob("stages/self-play-*/window/*.h5"))
    go = Go(9, 7.5)
    sample = Sample.drawn(go, [upgraded_window(f, f) for f in files], 50, np.random.default_rng(0))
    policies, planes = sample.episodes.policies.dense(go.actions), sample.planes(slice(50))
    assert policies.sum(axis=1) == pytest.approx(np.ones(50), abs=0.01)
    occupied = planes[..., :2].any(axis=3).reshape(50, -1)
    assert occupied.sum() > 100 and not policies[:, :-1][occupied].any()


def test_a_match_goes_on_from_its_games(expected):
    played = {file: file.stat().st_mtime_ns for file in Path("match").glob("*.sgf")}
    match = api.match(["tree", "random"], size=9, games=4, model="runs/alphago", out="match")
    assert len(played) == 2 and match["pairs"][0]["win_rate"]["n"] == 4
    assert played == {file: file.stat().st_mtime_ns for file in played}


def test_a_log_and_an_exports_index_are_still_read():
    assert [row["stage"] for row in read_rows(STORED / "log-1.jsonl")] == ["sl"] * 3
    assert read_json(STORED / "export-1.json", "export")["files"] == ["dual.keras", "dual.onnx"]


def test_a_run_and_a_match_of_chess_go_on(tmp_path, monkeypatch):
    expected = unpacked(STORED / "chess-1.tar.xz", tmp_path, monkeypatch)
    position = api.GamePosition("chess").play("e2e4")
    assert api.load("runs/chess").policy(position) == pytest.approx(expected["policy"], abs=1e-5)
    assert api.run("chess.toml")["ran"] == ["report"]
    next(Path("runs/chess").glob("stages/self-play-*/stage.json")).unlink()
    assert api.run("chess.toml", until="self-play")["ran"] == ["self-play"]
    assert api.load("runs/chess").policy(position) == pytest.approx(expected["policy"], abs=1e-5)
    played = {file: file.stat().st_mtime_ns for file in Path("match").glob("*.pgn")}
    match = api.match(["p", "material"], game="chess", games=4, model="runs/chess", out="match")
    assert len(played) == 2 and match["games"] == 4
    assert played == {file: file.stat().st_mtime_ns for file in played}
