"""AlphaZero on OpenSpiel's games."""

import re

import numpy as np
import pytest

from alphago import api
from alphago.compute.hardware import Hardware
from alphago.games.spiel.opening import open_game
from alphago.stages.settings import GameSettings
from alphago.zero.graphs import dual_graph
from alphago.zero.network import DualNetwork
from alphago.zero.runtime import dual_runner
from alphago.zero.settings import DualTraining
from alphago.zero.training import DualLearner
from tests.games.test_spiel import random_game
from tests.helpers import ROOT, TINY_GAME_RUN, side_by_side


def test_the_defaults_are_the_papers():
    chess, shogi = (GameSettings.parse({"game": name}, "") for name in ("chess", "shogi"))
    assert (chess.self_play.alpha, shogi.self_play.alpha) == (0.3, 0.15)
    assert (chess.self_play.simulations, chess.network.batch, chess.loop.gate) == (800, 4096, 0)
    assert chess.what_it_plays() == {"game": "chess", "history": 8, "max_moves": 512}


def test_the_algorithm_names_none_of_the_games():
    files = [file for part in ("zero", "mcts") for file in (ROOT / "alphago" / part).glob("*.py")]
    assert len(files) > 10
    assert [f for f in files if re.search("chess|shogi|spiel", f.read_text("utf-8"), re.I)] == []


def test_every_runtime_computes_what_keras_did_from_counts(tmp_path):
    game, rng = open_game("shogi", 2), np.random.default_rng(0)
    model = (
        learner := DualLearner(game, DualTraining(filters=8, blocks=1, units=8), Hardware())
    ).model
    model.set_weights([w + rng.uniform(-0.1, 0.1, w.shape) for w in model.get_weights()])
    planes = np.array([game.planes(at) for at in random_game(game, 0, 200).positions[::20]])
    assert planes.max() > 1
    expected = side_by_side(model(planes.astype("f4")))
    learner.dual().save(tmp_path / "dual.h5")
    network = DualNetwork.load(tmp_path / "dual.h5")
    graph, outputs = dual_graph(network)
    for run in (dual_runner(network), dual_runner(network, gpu=True), graph.runner(outputs)):
        np.testing.assert_allclose(side_by_side(run(planes)), expected, atol=1e-3)


def test_it_learns_on_processes_and_the_interface_searches_with_it(tmp_path):
    settings = {
        "game": "connect_four(rows=4,columns=4,x_in_row=3)",
        "threads": 2,
        "loop": {"iterations": 8, "games": 128},
        "network": {"filters": 16, "blocks": 1, "steps": 480, "curve_points": 1},
        "evaluate": {"games": 40, "simulations": 8},
    }
    result = api.run("alphazero-connect-four", out=tmp_path, settings=settings)
    assert result["intervals"]["elo"]["low"] > 0 and result["random_win_rate"] > 0.8
    assert settings["game"] in (tmp_path / "report.html").read_text("utf-8")
    model, position = api.load(tmp_path), api.GamePosition(settings["game"])
    assert model.value(position) > 0.3  # The first player wins this game.
    threatened = position.play("x0").play("o3").play("x0")
    tree = model.search(threatened, simulations=100)
    assert tree.table()["N"].sum() == 100 and tree.table().set_index("move")["Q"]["o0"] > -1
    assert tree["o3"].position.play("x0").outcome == 1
    assert sum(model.policy(threatened).values()) == pytest.approx(1)


def test_processes_change_no_game(game_run, tmp_path):
    api.run("alphazero-chess", out=tmp_path, settings={**TINY_GAME_RUN, "threads": 2})
    ours, theirs = (
        DualNetwork.load(run / "model/dual.h5") for run in (tmp_path, game_run("chess"))
    )
    np.testing.assert_allclose(ours.policy_head[1].kernel, theirs.policy_head[1].kernel, atol=1e-6)


def test_a_run_can_be_estimated(tmp_path):
    estimate = api.run("alphazero-shogi", out=tmp_path, settings=TINY_GAME_RUN, estimate=True)
    assert list(estimate["stages"]) == ["self-play", "evaluate", "report"]
    assert estimate["stages"]["self-play"]["seconds"] > 0


def test_the_examples_of_the_docs_run():
    examples = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/alphazero.md").read_text("utf-8"), re.S
    )
    names = {}
    for example in examples:
        exec(example, names)
    assert names["tree"].best in names["position"].legal_moves() and names["policy"].argmax() == 1


def test_a_run_goes_on_from_a_models_weights(game_run, tmp_path):
    still = {"network.learning_rate": 1e-9, "network.filters": 6, "network.batch": 256}
    settings = {**TINY_GAME_RUN, **still, "network.start_from": str(game_run("chess"))}
    api.run("alphazero-chess", out=tmp_path, settings=settings, until="self-play")
    position = api.GamePosition("chess").play("e2e4").play("a7a6")
    before, after = (api.load(run).policy(position) for run in (game_run("chess"), tmp_path))
    spread = np.ptp(list(before.values()))
    assert after == pytest.approx(before, abs=spread / 10)
    with pytest.raises(api.InputError, match="set history = 1"):
        api.run("alphazero-chess", out=tmp_path, settings={**settings, "history": 2})
