"""Data-parallel training and mixed precision, on TensorFlow and on JAX."""

import os
import subprocess
import sys

import numpy as np
import pytest

from alphago import api
from alphago.play.models.classic import ClassicModel
from tests.helpers import ROOT, alphago, assert_refused
from tests.train_on_devices import RUNS

pytestmark = pytest.mark.devices


@pytest.fixture(scope="module", params=["tensorflow", "jax"])
def models(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    command = [sys.executable, "-m", "tests.train_on_devices", folder]
    subprocess.run(
        command, cwd=ROOT, env={**os.environ, "KERAS_BACKEND": request.param}, check=True
    )
    return {name: ClassicModel(folder / name) for name in RUNS}


def weights(model, part):
    network = model.network(part)
    return np.concatenate([a.ravel() for layer in network.trunk + network.head for a in layer])


@pytest.mark.parametrize("part", ["sl", "rl", "value"])
def test_two_devices_train_as_one_does(models, part):
    np.testing.assert_allclose(
        weights(models["two"], part), weights(models["one"], part), atol=2e-4
    )


def test_the_steps_move_the_weights_by_far_more_than_that(models):
    two = models["two"]
    assert np.abs(two.network("sl").head[0].bias).max() > 5e-3
    assert np.abs(weights(two, "rl") - weights(two, "sl")).max() > 5e-3
    assert np.abs(two.network("value").head[2].bias).max() > 2e-3


def test_mixed_precision_is_close_but_not_the_same(models):
    gap = np.abs(weights(models["mixed"], "sl") - weights(models["two"], "sl")).mean()
    assert 1e-5 < gap < 1e-2


def test_the_model_plays_here(models):
    engine = api.gtp(models["two"].folder, search={"simulations": 20})
    assert len(engine.send("genmove b")) == len("= E5")


def test_too_many_devices_are_refused_before_any_work(tmp_path):
    done = alphago("run", "quick", "--set", "hardware.devices=64", cwd=tmp_path)
    assert_refused(done, "hardware.devices = 64", "has only")
    assert not list(tmp_path.iterdir())
