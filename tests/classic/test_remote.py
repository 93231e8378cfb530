"""The distributed search with stand-ins for its workers, and networks in Keras."""

import pickle
from concurrent.futures import Future
from dataclasses import replace

import numpy as np
import pytest

from alphago.classic.search import remote
from alphago.classic.search.search import Search
from alphago.core.errors import InputError
from alphago.games.go.coords import BLACK, WHITE, from_vertex
from alphago.games.go.features.planes import input_planes
from alphago.mcts.tree import root_edges
from tests.classic.test_search import RACE, assert_at_rest, centre_value, searching
from tests.helpers import diagram, game_of, outputs_of


def distributed(game, *kinds, **changes):
    """Each kind of worker is a function of the models and the question, returning a future."""
    local = searching(game, batch=4, remote_rollouts=8, **changes)
    helpers = [lambda question, kind=kind: kind(local.models, question) for kind in kinds]
    search = Search(replace(local.models, helpers=helpers), local.settings, game.size)
    search.set_position(game)
    return search


def sound(models, question):
    future = Future()
    future.set_result(remote.answer(models, question))
    return future


def crashed(models, question):
    future = Future()
    future.set_exception(OSError("out of memory"))
    return future


def silent(models, question):
    return Future()


@pytest.mark.parametrize("colour", [BLACK, WHITE])
def test_remote_rollouts_find_the_capture(colour):
    game, at = diagram(RACE, colour, komi=0.5)
    search = distributed(game, sound, sound, variant="r")
    search.run(600)
    assert search.moves()[0].action == at["a"]
    assert search.moves()[0].q > 0.8


def test_remote_values_change_sign_between_plies():
    search = distributed(game_of(5, "A1"), sound, value=centre_value, variant="vp")
    search.run(600)
    assert search.moves()[0].action == from_vertex("C3", 5)
    assert search.moves()[0].q == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize("variant", ["rvp", "vp"])
def test_what_a_dead_worker_took_is_undone_and_done_by_another(variant):
    search = distributed(game_of(7, "D4"), crashed, silent, sound, variant=variant)
    search.run(1000)
    assert root_edges(search.tree)["N"].sum() == search.simulations == 1000
    assert_at_rest(search)


def test_with_no_worker_left_a_timed_search_ends_and_an_untimed_one_fails(monkeypatch):
    search = distributed(game_of(7, "D4"), crashed, silent)
    search.run(seconds=0.1)
    assert search.simulations == 0
    assert_at_rest(search)
    monkeypatch.setattr(remote, "SILENCE_SECONDS", 0.2)
    with pytest.raises(InputError, match="workers have failed: out of memory"):
        distributed(game_of(7, "D4"), crashed).run(100)


def test_a_model_travels_with_its_files(model):
    arrived = pickle.loads(pickle.dumps(model))
    folder = arrived.folder
    assert folder != model.folder and arrived.digest() == model.digest()
    del arrived
    assert not folder.exists()


@pytest.mark.parametrize("part", ["sl", "value"])
def test_keras_plays_as_onnx_runtime_does(model, sample, part):
    planes = input_planes(sample.positions()[:1030].boards())  # A whole batch, and a padded one.
    network = model.network(part)
    expected = outputs_of(network, planes)
    np.testing.assert_allclose(outputs_of(network, planes, gpu=True), expected, atol=1e-3)
    rough = outputs_of(network, planes[:16], int8=True, gpu=True)
    assert 1e-5 < np.abs(rough - expected[:16]).mean() < 0.1


def test_networks_of_one_shape_keep_their_own_weights_in_keras(model, sample):
    planes = input_planes(sample.positions()[:5].boards())
    in_keras = {part: model.evaluator(part, gpu=True) for part in ("sl", "rl")}
    for part, run in in_keras.items():
        np.testing.assert_allclose(run(planes), model.evaluator(part)(planes), atol=1e-3)
    assert np.abs(in_keras["sl"](planes) - in_keras["rl"](planes)).max() > 0.1
