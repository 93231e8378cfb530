import numpy as np
import pytest

from alphago.classic.networks import architecture
from alphago.classic.networks.architecture import (
    export,
    policy_network,
    value_network,
    value_starting_from,
)
from alphago.classic.networks.graphs import calibrated
from alphago.classic.networks.network import Network
from alphago.classic.networks.policies import network_policy
from alphago.classic.networks.runtime import evaluator
from alphago.core.arrays import softmax
from alphago.games.go.features.plane_choice import picked
from alphago.games.go.features.planes import PLANE_NAMES, input_planes
from alphago.games.go.game import boards_of
from alphago.networks.normalisation import batch_normalisation
from alphago.training.learner import seed_weights
from tests.helpers import game_of, outputs_of, side_by_side


@pytest.fixture(scope="module")
def planes(sample):
    return input_planes(sample.positions().sample(200, np.random.default_rng(0)).boards())


def test_the_paper_size_networks_have_the_papers_shapes():
    three_by_three = [(3, 3, 192, 192), (192,)]
    policy = [(5, 5, 48, 192), (192,), *three_by_three * 11, (1, 1, 192, 1), (361,)]
    assert [tuple(w.shape) for w in policy_network(19).weights] == policy
    value = [(5, 5, 49, 192), (192,), *three_by_three * 12, (1, 1, 192, 1), (1,)]
    value += [(361, 256), (256,), (256, 1), (1,)]
    assert [tuple(w.shape) for w in value_network(19).weights] == value


@pytest.mark.parametrize(
    "build",
    [
        lambda: policy_network(9, 48, 16, 4, batch_norm=True),
        lambda: policy_network(9, 12, 16, 3),
        lambda: value_network(9, 49, 16, 3, 8, batch_norm=True),
    ],
)
@pytest.mark.usefixtures("int8_anywhere")
def test_a_stored_network_computes_what_keras_did(build, planes, tmp_path):
    seed_weights(0)
    keras_model, rng = build(), np.random.default_rng(0)
    keras_model.set_weights(
        [w + rng.uniform(-0.1, 0.1, w.shape) for w in keras_model.get_weights()]
    )
    names = PLANE_NAMES[: keras_model.input_shape[-1]]
    expected = side_by_side(keras_model(planes[..., : len(names)].astype("f4")))
    calibrated(export(keras_model, names), planes).save(tmp_path / "n.h5")
    network = Network.load(tmp_path / "n.h5")
    np.testing.assert_allclose(outputs_of(network, planes), expected, atol=1e-3)
    error = np.abs(outputs_of(network, planes, int8=True) - expected).mean()
    assert 0 < error < 0.1 * expected.std()


def test_batch_normalisation_learns_as_that_of_keras_does():
    keras, rng = architecture.keras, np.random.default_rng(0)
    inputs, targets = rng.normal(2, 3, (2, 64, 5, 5, 4)).astype("f4")
    weights = []
    for layer in (batch_normalisation("x"), keras.layers.BatchNormalization(momentum=0.9)):
        scaling = keras.layers.Conv2D(4, 1, kernel_initializer=keras.initializers.HeNormal(1))
        network = keras.Sequential([keras.Input((5, 5, 4)), scaling, layer])
        network.compile(keras.optimizers.SGD(0.1), "mse")
        for _ in range(3):
            network.train_on_batch(inputs, targets)
        weights.append(np.concatenate([array.ravel() for array in network.get_weights()]))
    np.testing.assert_allclose(*weights, rtol=2e-3, atol=1e-5)


def test_a_value_network_can_start_from_a_policys_layers(model, planes):
    policy = model.network("sl")
    value = value_starting_from(policy.reading(PLANE_NAMES), 8)
    value.get_layer("head_0").set_weights([policy.head[0].kernel, np.zeros(1)])
    stack = architecture.keras.Model(value.input, value.get_layer("head_0").output)
    logits = np.asarray(stack(planes.astype("f4"))).reshape(len(planes), -1) + policy.head[0].bias
    np.testing.assert_allclose(logits, evaluator(policy)(planes), atol=1e-3)


@pytest.mark.parametrize("part", ["sl", "value"])
def test_putting_batch_normalisation_back_changes_nothing(model, planes, part):
    network = model.network(part)
    expected, again = outputs_of(network, planes), architecture.unfolded(network, planes)
    np.testing.assert_allclose(
        outputs_of(export(again, network.planes), planes), expected, atol=2e-3
    )
    in_training = again(picked(planes, network.planes).astype("f4"), training=True)
    np.testing.assert_allclose(side_by_side(in_training), expected, atol=2e-2)


def test_the_explicit_ensemble_of_all_eight_is_symmetric(model):
    probabilities = softmax(network_policy(model.evaluator("sl"), 8)(boards_of(game_of(9, "E5"))))
    grid = probabilities.reshape(9, 9)
    np.testing.assert_allclose(grid, np.rot90(grid), atol=1e-6)
    np.testing.assert_allclose(grid, grid.T, atol=1e-6)
