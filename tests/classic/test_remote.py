"""The distributed search with stand-ins for its workers, and batching for a GPU."""

import pickle
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from alphago.classic.search import remote
from alphago.classic.search.search import Search
from alphago.core.errors import InputError
from alphago.games.go.coords import BLACK, WHITE, from_vertex
from alphago.games.go.features.planes import input_planes
from alphago.mcts.tree import root_edges
from alphago.networks import backend
from alphago.networks.accelerator import batched, expect_gpu, keras_runner
from alphago.networks.backend import keras, layers
from tests.classic.test_search import RACE, assert_at_rest, centre_value, searching
from tests.helpers import diagram, game_of


def distributed(game, *kinds, **changes):
    """Each kind of worker is a function of the knowledge and the question, returning a future."""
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
    assert search.moves()[0].point == at["a"]
    assert search.moves()[0].q > 0.8


def test_remote_values_change_sign_between_plies():
    search = distributed(game_of(5, "A1"), sound, value=centre_value, variant="vp")
    search.run(600)
    assert search.moves()[0].point == from_vertex("C3", 5)
    assert search.moves()[0].q == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize("variant", ["rvp", "vp"])
def test_what_a_dead_worker_took_is_undone_and_done_by_another(variant):
    search = distributed(game_of(7, "D4"), crashed, silent, sound, variant=variant)
    search.run(1000)
    assert root_edges(search.tree)["N_r"].sum() == search.simulations == 1000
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


def test_threads_share_batches_and_each_gets_its_own_answer():
    sizes, busy = [], threading.Event()

    def device(planes):
        sizes.append(len(planes))
        busy.set()
        time.sleep(0.2)
        if (planes < 0).any():
            raise ValueError("bad input")
        return planes * 10

    evaluate = batched(device)
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(evaluate, [np.full(n, n) for n in range(1, 9)]))
    assert [answer.tolist() for answer in answers] == [[10 * n] * n for n in range(1, 9)]
    assert sum(sizes) == 36 and len(sizes) < 8
    with pytest.raises(ValueError, match="bad input"):
        evaluate(np.array([-1]))


@pytest.mark.parametrize("part", ["sl", "value"])
def test_keras_plays_as_onnx_runtime_does(model, sample, part):
    planes = input_planes(sample.positions()[:1030].boards())  # A whole batch, and a padded one.
    expected = model.evaluator(part)(planes)
    np.testing.assert_allclose(model.evaluator(part, gpu=True)(planes), expected, atol=1e-3)
    rough = model.evaluator(part, int8=True, gpu=True)(planes[:16])
    assert 1e-5 < np.abs(rough - expected[:16]).mean() < 0.1


def test_networks_of_one_shape_keep_their_own_weights_in_keras(model, sample):
    planes = input_planes(sample.positions()[:5].boards())
    in_keras = {part: model.evaluator(part, gpu=True) for part in ("sl", "rl")}
    for part, run in in_keras.items():
        np.testing.assert_allclose(run(planes), model.evaluator(part)(planes), atol=1e-3)
    assert np.abs(in_keras["sl"](planes) - in_keras["rl"](planes)).max() > 0.1


def test_networks_that_differ_only_in_their_wiring_do_not_share_a_graph():
    def build(skipping):
        flow = planes = keras.Input((3, 3, 1))
        first = layers.Rescaling(2)(flow)
        second = layers.Rescaling(2)(first)
        return keras.Model(planes, second + (planes if skipping else first))

    ones = np.ones((1, 3, 3, 1), np.uint8)
    assert [keras_runner(partial(build, s))(ones).max() for s in (True, False)] == [5, 6]


@pytest.mark.parametrize("found", [[], ["gpu:0"]])
def test_asking_for_a_gpu_that_is_not_there_is_said_once(monkeypatch, capsys, found):
    monkeypatch.setattr(backend, "accelerators", lambda: found)
    expect_gpu.cache_clear()
    expect_gpu(), expect_gpu()
    assert capsys.readouterr().err.count("THIS RUNS ON THE CPU") == (not found)
