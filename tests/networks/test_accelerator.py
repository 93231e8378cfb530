"""Running networks through Keras, with all callers in one batch."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

from alphago.networks import backend
from alphago.networks.accelerator import batched, expect_gpu, keras_runner
from alphago.networks.backend import keras, layers


def test_threads_share_batches_and_each_gets_its_own_answer():
    sizes, busy = [], threading.Event()

    def device(planes):
        sizes.append(len(planes))
        busy.set()
        time.sleep(0.2)
        if (planes < 0).any():
            raise ValueError("bad input")
        return {"value": planes * 10}

    evaluate = batched(device)
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(evaluate, [np.full(n, n) for n in range(1, 9)]))
    assert [answer["value"].tolist() for answer in answers] == [[10 * n] * n for n in range(1, 9)]
    assert sum(sizes) == 36 and len(sizes) < 8
    with pytest.raises(ValueError, match="bad input"):
        evaluate(np.array([-1]))


def test_networks_that_differ_only_in_their_wiring_do_not_share_a_graph():
    def build(skipping):
        flow = planes = keras.Input((3, 3, 1))
        first = layers.Rescaling(2)(flow)
        second = layers.Rescaling(2)(first)
        return keras.Model(planes, {"sum": second + (planes if skipping else first)})

    ones = np.ones((1, 3, 3, 1), np.uint8)
    assert [keras_runner(partial(build, s))(ones)["sum"].max() for s in (True, False)] == [5, 6]


@pytest.mark.parametrize("found", [[], ["gpu:0"]])
def test_asking_for_a_gpu_that_is_not_there_is_said_once(monkeypatch, capsys, found):
    monkeypatch.setattr(backend, "accelerators", lambda: found)
    expect_gpu.cache_clear()
    expect_gpu(), expect_gpu()
    assert capsys.readouterr().err.count("THIS RUNS ON THE CPU") == (not found)
