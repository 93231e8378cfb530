"""Training that goes on: from a model, and from a shorter run."""

import json
import shutil

import numpy as np
import pytest

from alphago import api
from alphago.classic.networks.architecture import export, value_network
from alphago.core.errors import InputError
from alphago.games.go.features.planes import PLANE_NAMES, input_planes
from alphago.play.models.classic import ClassicModel
from alphago.training.learner import NetworkLearner
from tests.helpers import alphago, assert_refused

SL = {"filters": 4, "layers": 2, "batch": 16, "schedule": "halving", "curve_positions": 20}


@pytest.fixture(scope="module")
def store(sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("store") / "games.h5"
    sample.taken(np.arange(300)).save(path)
    return path


@pytest.fixture
def steps_taken(monkeypatch):
    """The numbers of the steps that learners take. A run of 1,000 steps is interrupted after 12."""
    numbers, step = [], NetworkLearner.step

    def counted(self, number, *batch):
        if number == 12 and self._settings.steps == 1000:
            raise KeyboardInterrupt
        numbers.append(number)
        step(self, number, *batch)

    monkeypatch.setattr(NetworkLearner, "step", counted)
    return numbers


def train_sl(store, out, steps, **changes):
    settings = {"sl": {**SL, "steps": steps, **changes}, "checkpoint_seconds": 0}
    api.run("quick", sgf=store, out=out, stage="sl", settings=settings)
    return ClassicModel(out).network("sl").trunk[0].kernel


def test_raising_steps_gives_what_one_long_run_would(store, tmp_path, steps_taken):
    whole = train_sl(store, tmp_path / "whole", 20)
    steps_taken.clear()
    short = train_sl(store, tmp_path / "legs", 8)
    np.testing.assert_allclose(train_sl(store, tmp_path / "legs", 20), whole, atol=1e-5)
    assert steps_taken == [*range(20)]
    assert np.abs(short - whole).max() > 1e-3
    assert np.array_equal(train_sl(store, tmp_path / "legs", 8), short)


def test_only_a_shorter_run_of_the_same_recipe_is_taken_over(store, tmp_path, steps_taken):
    with pytest.raises(KeyboardInterrupt):
        train_sl(store, tmp_path, 1000)
    for steps, changes, first in ((15, {}, 12), (5, {}, 0), (16, {"learning_rate": 0.001}, 0)):
        steps_taken.clear()
        train_sl(store, tmp_path, steps, **changes)
        assert steps_taken == [*range(first, steps)]


def test_a_longer_rl_run_keeps_its_pool(store, tmp_path):
    rl = {"games": 2, "pool_every": 1, "updates": 1, "curve_points": 1, "curve_games": 2}
    for steps in (2, 4):
        settings = {"sl": {**SL, "steps": 2}, "rl": {**rl, "steps": steps}}
        api.run("quick", sgf=store, out=tmp_path, stage="rl", settings=settings)
    assert sorted(len(list(pool.iterdir())) for pool in tmp_path.glob("stages/rl-*/pool")) == [2, 4]


@pytest.mark.usefixtures("int8_anywhere")
def test_ten_games_fine_tune_a_model_that_still_runs_in_int8(sample, model, tmp_path):
    ten = sample.split("train").taken(np.arange(10))
    ten.save(tmp_path / "ten.h5")
    rate = {"start_from": "9x9", "curve_points": 1}
    settings = {
        "reuse": {"model": "9x9", "stages": ["rollout"]},
        "sl": {**rate, "steps": 40, "batch": 32, "learning_rate": 0.0005, "curve_positions": 50},
        "rl": {**rate, "steps": 1, "games": 2, "curve_games": 2, "learning_rate": 1e-6},
        "value_data": {"games": 8},
        "value": {**rate, "steps": 2, "batch": 8, "learning_rate": 1e-6},
        "evaluate": {"rl_games": 2, "search_games": 2, "simulations": 2},
    }
    result = api.run("quick", sgf=tmp_path / "ten.h5", out=tmp_path / "run", settings=settings)
    assert result["policy_accuracy"] is None
    assert "of a training game" in (tmp_path / "run/report.html").read_text()

    tuned, theirs = ClassicModel(tmp_path / "run"), ten.positions()
    before, after = (
        (m.evaluator("sl")(input_planes(theirs.boards())).argmax(axis=1) == theirs.played).mean()
        for m in (model, tuned)
    )
    assert after > before + 0.03
    others = input_planes(sample.split("test").positions()[:500].boards())
    exact, rough = (tuned.evaluator("sl", int8)(others) for int8 in (False, True))
    assert (exact.argmax(axis=1) == rough.argmax(axis=1)).mean() > 0.9 and (exact != rough).any()
    assert (exact.argmax(axis=1) == model.evaluator("sl")(others).argmax(axis=1)).mean() > 0.6
    for part in ("rl", "value"):
        old, new = (m.network(part).trunk[1].kernel for m in (model, tuned))
        assert 0 < np.abs(old - new).max() < 1e-4


def test_a_stage_follows_the_content_of_the_model_it_starts_from(store, model, tmp_path):
    mine = shutil.copytree(model.folder, tmp_path / "mine")

    def ran(name):
        settings = {"sl": {**SL, "steps": 1, "start_from": str(name)}}
        return api.run("quick", sgf=store, out=tmp_path / "run", stage="sl", settings=settings)[
            "ran"
        ]

    assert (ran("9x9"), ran(mine)) == (["ingest", "sl"], [])
    shutil.copy(mine / "rl.h5", mine / "sl.h5")
    assert ran(mine) == ["sl"]


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("sl.start_from=nowhere", ["nowhere", "not a model"]),
        ("rl.start_from=19x19", ["19x19", "cannot play 9x9"]),
        ("value.start_from=zero-9x9", ["has no value network"]),
        ("value.bootstrap=0.5", ['bootstrap needs head = "score"']),
        ("value.expert_counts=true", ["expert_counts needs", "a model as start_from"]),
    ],
)
def test_a_start_that_cannot_work_is_refused_before_any_work(tmp_path, setting, words):
    assert_refused(alphago("run", "quick", "--set", setting, cwd=tmp_path), *words)
    assert not list(tmp_path.iterdir())


def test_only_a_score_head_can_count_the_experts_games(model, tmp_path):
    plain = shutil.copytree(model.folder, tmp_path / "plain")
    export(value_network(9, 49, 4, 2, 4), PLANE_NAMES).save(plain / "value.h5")
    value = {"head": "score", "start_from": str(plain), "expert_share": 0.5, "expert_counts": True}
    with pytest.raises(InputError, match="plain has no score head"):
        api.run("quick", out=tmp_path / "run", settings={"value": value})
    assert not (tmp_path / "run").exists()


def test_each_leg_learns_on_from_the_networks_of_the_one_before(store, tmp_path):
    """The three legs for a GPU, at a tiny size."""
    small = {"batch": 16, "steps": 3, "curve_points": 1, "curve_positions": 20}
    settings = {
        "size": 9,
        "threads": 1,
        "hardware": {"gpu": False, "mixed_precision": False},
        "sl": {**small, "filters": 4, "layers": 2},
        "rl": {"steps": 1, "games": 4, "batch": 32, "curve_points": 1, "curve_games": 2},
        "value_data": {"games": 20},
        "value": small,
    }
    first, second, third = (tmp_path / name for name in ("first", "second", "third"))
    leg = {**settings, "reuse.model": "9x9"}
    api.run("gpu-19x19-small", sgf=store, out=first, stage="value", settings=leg)
    leg = settings | dict.fromkeys(("reuse.model", "rl.baseline", "value.start_from"), str(first))
    api.run("gpu-19x19-small-leg-2", sgf=store, out=second, stage="value", settings=leg)
    before, after = (ClassicModel(folder).network("value") for folder in (first, second))
    assert after.has_score_head
    assert 0 < np.abs(after.trunk[1].kernel - before.trunk[1].kernel).max() < 0.01
    (receipt,) = second.glob("stages/value-??????????/stage.json")
    assert "expert validation" in json.loads(receipt.read_text())["results"]["curve"][0]
    sources = ("reuse.model", "sl.start_from", "rl.baseline", "value.start_from")
    leg = settings | dict.fromkeys(sources, str(second))
    api.run("gpu-19x19-small-leg-3", sgf=store, out=third, stage="value", settings=leg)
    for part in ("sl", "value"):
        before, after = (ClassicModel(folder).network(part) for folder in (second, third))
        assert 0 < np.abs(after.trunk[0].kernel - before.trunk[0].kernel).max() < 0.05
