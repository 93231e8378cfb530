"""A run loses nothing of its user's, trusts no damage, and hides no failure."""

import contextlib
import errno
import json
import os
import random
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from alphago import api
from alphago.cli.main import main
from alphago.play.models.classic import ClassicModel
from alphago.play.models.opening import open_model

SMALL = """
extends = "quick"
sgf = ["games.h5"]
checkpoint_seconds = 0
sl = {filters = 4, layers = 2, steps = 6, batch = 16, curve_points = 2, curve_positions = 20}
rollout = {positions = 9000, curve_points = 1, curve_positions = 20}
rl = {steps = 2, games = 2, pool_every = 1, updates = 1, curve_points = 1, curve_games = 2}
value_data = {games = 80, shard_games = 20, positions_per_game = 2}
value = {steps = 6, batch = 16, curve_points = 3}
evaluate = {positions = 100, rl_games = 2, search_games = 2, simulations = 2}
"""
ZERO = """
extends = "alphazero-9x9"
size = 5
loop = {iterations = 3, games = 4}
network = {filters = 4, blocks = 1, units = 4, steps = 6, batch = 8, curve_points = 3}
evaluate = {games = 2, simulations = 2}
"""
OUT = Path("runs/small")


@pytest.fixture(scope="module")
def finished(tmp_path_factory, sample):
    folder = tmp_path_factory.mktemp("safe")
    sample.taken(np.arange(400)).save(folder / "games.h5")
    with contextlib.chdir(folder):
        for name, text in (("small", SMALL), ("zero", ZERO)):
            Path(f"{name}.toml").write_text(text)
            api.run(f"{name}.toml")
    return folder


@pytest.fixture(autouse=True)
def in_a_copy(finished, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(finished, tmp_path / "copy"))


def again(**options):
    return api.run("small.toml", **options)


def one(pattern):
    (file,) = OUT.glob(f"stages/{pattern}")
    return file


@pytest.mark.parametrize(
    "name", ["report.html", "metrics.json", "model/sl.h5", "model/manifest.json"]
)
def test_somebody_elses_folder_is_left_as_it_is(name):
    mine = {name: "mine", ".draft.partial": "draft", "model/notes.txt": "notes"}
    Path("own/model").mkdir(parents=True)
    for file, text in mine.items():
        Path("own", file).write_text(text)
    with pytest.raises(api.InputError, match=f"{name}: .*--force"):
        again(out="own")
    assert not Path("own/stages").exists()
    shutil.copytree(OUT / "stages", "own/stages")
    again(out="own", force=True)
    assert Path("own", name).read_bytes() == (OUT / name).read_bytes()
    assert all(Path("own", file).read_text() == mine[file] for file in mine.keys() - {name})


@pytest.mark.parametrize("has_ledger", [True, False])
def test_a_part_that_was_swapped_in_is_not_reverted(has_ledger):
    if not has_ledger:
        one("published.json").unlink()
    original = (OUT / "model/sl.h5").read_bytes()
    shutil.copy(OUT / "model/rl.h5", OUT / "model/sl.h5")
    with pytest.raises(api.InputError, match=r"model/sl\.h5: .*--force"):
        again()
    assert (OUT / "model/sl.h5").read_bytes() != original
    assert again(force=True)["ran"] == again()["ran"] == []
    assert (OUT / "model/sl.h5").read_bytes() == original


def test_old_stages_may_be_deleted():
    shutil.rmtree(one("rollout-*"))
    assert again(settings={"rollout.positions": 5000})["ran"][0] == "rollout"


def test_a_model_survives_a_kill_between_the_two_renamings():
    (OUT / "model/notes.txt").write_text("notes")
    (OUT / "model").rename(OUT / ".model.alphago-old")
    again()
    assert (OUT / "model/notes.txt").read_text() == "notes"


def test_damage_is_noticed_whatever_the_files_date():
    file, good = one("sl-*/network.h5"), (OUT / "model/sl.h5").read_bytes()
    file.write_bytes(good[:1000])
    os.utime(file, (0, 0))
    with pytest.raises(api.InputError, match=r"network\.h5: damaged.*delete it"):
        again()
    assert (OUT / "model/sl.h5").read_bytes() == good
    file.unlink()
    assert again()["ran"] == ["sl"]


def test_another_runs_checkpoint_and_shards_are_not_taken_for_its_own():
    again(out="other", settings={"seed": 2}, stage="value-data")
    expected = ClassicModel(OUT).digest(), one("value-data-*/shard-000001.h5").read_bytes()
    for pattern in ("sl-*/sl.checkpoint.h5", "value-data-*/shard-000001.h5"):
        shutil.copy(next(Path("other/stages").glob(pattern)), one(pattern))
        one(pattern).with_name("stage.json").unlink()
    with pytest.raises(api.InputError, match="comes from a run with other settings; delete it"):
        again()
    one("sl-*/sl.checkpoint.h5").unlink()
    again()
    assert (
        ClassicModel(OUT).digest(),
        one("value-data-*/shard-000001.h5").read_bytes(),
    ) == expected


def test_the_linear_policies_do_not_pass_for_each_other():
    shutil.copy(OUT / "model/tree.h5", OUT / "model/rollout.h5")
    with pytest.raises(api.InputError, match=r"rollout\.h5: is a tree policy, not a rollout"):
        api.gtp(OUT)


def test_a_missing_best_network_is_made_again():
    before = ClassicModel(OUT).digest()
    one("value-*/chosen.checkpoint.h5").with_name("stage.json").unlink()
    one("value-*/chosen.checkpoint.h5").unlink()
    assert again()["ran"] == ["value"]
    assert ClassicModel(OUT).digest() == before


def test_a_new_part_that_is_not_in_the_model_is_pointed_out(capsys):
    again(stage="sl", settings={"sl.steps": 3})
    assert re.search(
        r"still the earlier model.*new SL policy is \S+/network\.h5", capsys.readouterr().err
    )


def test_ruined_training_is_said_everywhere(capsys, sample_file):
    ruin = {"sl.learning_rate": 10, "value.learning_rate": 10, "evaluate.positions": 2000}
    ruin |= {"rollout.positions": 30_000, "value_data.games": 200}
    again(sgf=sample_file, settings=ruin, stage="sl")
    assert "WARNING: the SL policy predicts" in capsys.readouterr().err
    warnings = again(sgf=sample_file, settings=ruin)["warnings"]
    assert json.loads((OUT / "metrics.json").read_text())["warnings"] == warnings
    top, said = (OUT / "report.html").read_text().partition("<h2>")[0], capsys.readouterr().err
    for text in (" ".join(warnings), top, said):
        assert "the SL policy predicts" in text and "held-out MSE" in text
        assert "the rollout policy" not in text and "the tree policy" not in text


@pytest.mark.parametrize(("name", "seed"), [("small", 0), ("small", 1), ("zero", 2)])
def test_writes_that_fail_at_random_change_nothing(monkeypatch, capsys, name, seed):
    rng, sync, writes_left, failures = random.Random(seed), os.fsync, 0, 0

    def failing(descriptor):
        nonlocal writes_left
        if (writes_left := writes_left - 1) < 0:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        sync(descriptor)

    monkeypatch.setattr(os, "fsync", failing)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr(sys, "argv", ["alphago", "run", f"{name}.toml", "--out", "disturbed"])
    for _ in range(100):
        writes_left = rng.randrange(9)
        with pytest.raises(SystemExit) as end:
            main()
        errors = [line for line in capsys.readouterr().err.splitlines() if "alphago:" in line]
        assert not list(Path("disturbed").rglob("*.alphago-*"))
        if not end.value.code:
            break
        failures += 1
        assert end.value.code == 2 and len(errors) == 1
        assert re.fullmatch(r"alphago: disturbed/\S+: No space left on device", errors[0])
    assert 5 <= failures < 100
    assert open_model("disturbed").digest() == open_model(f"runs/{name}").digest()
    assert (
        Path("disturbed/metrics.json").read_text() == Path(f"runs/{name}/metrics.json").read_text()
    )
