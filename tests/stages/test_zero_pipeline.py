"""AlphaGo Zero's pipelines, and the commands with a model that one has made."""

import json
import shutil

import numpy as np
import pytest

from alphago import api
from alphago.core.errors import InputError
from alphago.games.go.coords import PASS
from alphago.games.go.game import GoGame
from alphago.games.go.records.sgf import read_game
from alphago.games.go.records.writing import write_game
from alphago.play.models.zero import ZeroModel
from alphago.stages.pipeline_files import find_pipeline, load_settings
from alphago.stages.settings import ZeroSettings
from alphago.stages.stage import chosen
from alphago.views.analyst import VIEWS, Analyst
from alphago.zero import training as zero
from tests.helpers import alphago, assert_refused, random_game

LEARNING = {
    "size": 5,
    "loop": {"iterations": 16, "games": 64},
    "network": {"filters": 16, "blocks": 1, "units": 16, "steps": 640, "batch": 64},
    **{"network.learning_rate": 0.01, "network.curve_points": 2, "self_play.played_out": 1},
    "evaluate": {"games": 40},
}
TINY = {
    "size": 5,
    "loop": {"iterations": 4, "games": 4, "window": 8, "gate_every": 2, "gate_games": 2},
    "self_play": {"root": "visits", "simulations": 4},
    "network": {"filters": 4, "blocks": 1, "units": 4, "steps": 8, "batch": 8, "curve_points": 2},
    "network.optimizer": "momentum",
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zero")
    api.run("alphazero-9x9", out=folder, settings=LEARNING)
    return folder


def test_it_learns_from_nothing_to_beat_a_random_player(run, tmp_path):
    untrained = shutil.copytree(run / "model", tmp_path / "untrained")
    shutil.copy(next(run.glob("stages/self-play-*/players/0.h5")), untrained / "dual.h5")

    def wins(opponent, folder):
        terms = {"size": 5, "games": 60, "search": {"simulations": 16}, "opening_moves": 0}
        match = api.match(["vp", opponent], model=run, out=tmp_path / folder, **terms)
        return match["pairs"][0]["win_rate"]

    assert wins("random", "first")["value"] > 0.9
    assert wins(f"vp:model={untrained}", "second")["low"] > 0.5


def test_the_report_has_the_elo_curve(run):
    metrics = json.loads((run / "metrics.json").read_text())
    assert [at["iteration"] for at in metrics["curve"]] == [0, 8, 16]
    assert metrics["curve"][0]["value"] == 0 < metrics["intervals"]["elo"]["low"]
    assert 'alt="Strength"' in (run / "report.html").read_text()
    assert api.run("alphazero-9x9", out=run, settings=LEARNING)["ran"] == []


def test_the_commands_take_the_model(run, tmp_path):
    engine = api.gtp(run, search={"simulations": 20})
    assert engine.send("genmove b").strip(" =\n")[0] in "ABCDE"
    (tmp_path / "game.sgf").write_bytes(write_game(random_game(5, 0, 12), {"RE": "B+1"}))
    terms = {"model": run, "search": {"simulations": 20}}
    review = api.review(tmp_path / "game.sgf", out=tmp_path / "review.html", **terms)
    assert len(review["black_win_rates"]) == 13
    figures = api.evaluate(tmp_path / "game.sgf", model=run, symmetries=8)
    assert figures["rollout_accuracy"] is None
    record, model = read_game(tmp_path / "game.sgf"), ZeroModel(run)
    games = [record.game(n) for n, move in enumerate(record.played) if abs(move) != PASS]
    errors = (np.array([game.to_move for game in games]) - model.values(games)) ** 2
    assert api.evaluate(tmp_path / "game.sgf", model=run)["value_mse"] == pytest.approx(
        errors.mean(), abs=1e-4
    )
    assert api.bench(5, model=run, seconds=0.02)["simulations_per_second"] > 0


def test_views_that_need_a_part_from_2016_say_so(run):
    analyst, game = Analyst(ZeroModel(run), {"simulations": 1}), GoGame(5)
    analyst.think(game, 100, mixing=0.5)
    views = {name: analyst.view(name, game) for name in VIEWS}
    refused = {name for name, view in views.items() if "does without" in view.caption}
    assert refused == {"q_rollouts", "rl", "rollout", "plane"}
    assert all(views[name].overlay.heat for name in ("value", "q_value", "sl", "visits"))


def test_what_zero_cannot_do_is_refused(run):
    assert_refused(alphago("gtp", "--model", run, "--variant", "rp", input=""), run, "vp or p")
    with pytest.raises(InputError, match="no SL policy"):
        api.match(["sl", "random"], size=5, games=2, model=run)
    for options in ({"sgf": "games"}, {"settings": {"network.steps": 1}}):
        with pytest.raises(InputError, match=r"zero-9x9\.toml"):
            api.run("zero-9x9", out=run / "unused", **options)
    assert not (run / "unused").exists()
    with pytest.raises(InputError, match="other kind of model"):
        api.run("quick", out=run)


@pytest.mark.parametrize(("rates", "players"), [((0.55, 0.56), [0, 4]), ((0.6, 0.3), [2, 2])])
def test_only_a_win_rate_over_the_gate_changes_the_player(tmp_path, monkeypatch, rates, players):
    results = iter(rates)
    monkeypatch.setattr(zero, "wins", lambda *_: {"value": next(results)})
    api.run("zero-9x9", out=tmp_path, settings=TINY, until="self-play")
    (stage,) = tmp_path.glob("stages/self-play-*")
    curve = json.loads((stage / "stage.json").read_text())["results"]["curve"]
    assert [at["player"] for at in curve] == players
    kept = (stage / "dual.h5").read_bytes() == (stage / "players/2.h5").read_bytes()
    assert kept == (players[0] == players[1])
    assert sorted(file.stem for file in stage.glob("window/*")) == ["1", "2", "3"]


def test_an_interruption_changes_nothing(tmp_path, monkeypatch):
    def train(name):
        api.run("alphazero-9x9", out=tmp_path / name, settings=TINY, until="self-play")
        return ZeroModel(tmp_path / name).digest()

    whole, learn, starts = train("whole"), zero.DualLearner.learn, []

    def interrupted(self, context, sample, steps):
        starts.append(steps.start)
        if len(starts) == 3:
            raise KeyboardInterrupt
        learn(self, context, sample, steps)

    monkeypatch.setattr(zero.DualLearner, "learn", interrupted)
    with pytest.raises(KeyboardInterrupt):
        train("cut")
    assert (train("cut"), starts) == (whole, [0, 2, 4, 4, 6])


def test_a_run_goes_on_without_the_files_that_have_gone_missing(tmp_path, capsys):
    settings = {**TINY, "evaluate": {"games": 2, "simulations": 2}}
    api.run("alphazero-9x9", out=tmp_path, settings=settings, until="self-play")
    (stage,) = tmp_path.glob("stages/self-play-*")
    for name in ("stage.json", "networks/4.h5", "players/2.h5", "window/3.h5"):
        (stage / name).unlink()
    metrics = api.run("alphazero-9x9", out=tmp_path, settings=settings)
    assert "4.h5 is missing" in capsys.readouterr().err
    assert [
        at["iteration"] for at in json.loads((tmp_path / "metrics.json").read_text())["curve"]
    ] == [0, 4]
    assert bool(metrics["warnings"]) == (metrics["elo"] <= 0 or metrics["random_win_rate"] <= 0.5)


def test_the_shipped_model_has_its_pipelines_settings():
    pipeline, shipped = (
        load_settings(ZeroSettings, find_pipeline("zero-9x9"), {}),
        ZeroModel("zero-9x9"),
    )
    facts, loop = shipped.manifest["parts"]["dual"], pipeline.loop
    assert (facts["games"], facts["steps"]) == (
        loop.iterations * loop.games,
        pipeline.network.steps,
    )
    assert shipped.manifest["search"] == chosen(pipeline.search)


def test_the_shipped_model_beats_the_tree_policy(tmp_path):
    terms = {"size": 9, "games": 20, "search": {"simulations": 16}, "out": tmp_path}
    match = api.match(["vp:model=zero-9x9", "tree"], **terms)
    assert match["pairs"][0]["win_rate"]["low"] > 0.5


def test_the_defaults_are_the_2017_papers():
    paper = ZeroSettings()
    assert (paper.self_play.simulations, paper.loop.gate, paper.loop.gate_games) == (
        1600,
        0.55,
        400,
    )
    assert (paper.network.batch, paper.loop.window, paper.search.variant) == (2048, 500_000, "vp")
    rates = [paper.network.rate_at(step) for step in (0, 400_000, 600_000)]
    assert rates == pytest.approx([1e-2, 1e-3, 1e-4])
