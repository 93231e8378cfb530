"""Training by our kernels, against the same steps by Keras alone."""

import numpy as np
import pytest

from alphago.classic.training.settings import SupervisedSettings, ValueSettings
from alphago.classic.training.supervised import policy_batch, policy_learner
from alphago.classic.training.value import value_batch, value_learner
from alphago.classic.training.value_examples import Examples
from alphago.compute.hardware import Hardware
from alphago.networks.backend import keras
from alphago.networks.trunk_pass import TrunkPass, TrunkWeights
from alphago.training.learner import seed_weights

pytestmark = pytest.mark.skipif(keras.backend.backend() != "tensorflow", reason="needs TensorFlow")


@pytest.mark.usefixtures("either_registers")
@pytest.mark.parametrize("epsilon", [None, 1e-3])
@pytest.mark.parametrize(
    ("rows", "columns", "side", "width", "depth", "boards"),
    [(19, 19, 5, 48, 3, 3), (9, 9, 5, 52, 4, 23), (6, 7, 3, 33, 2, 9), (5, 5, 5, 1, 1, 2)],
)
def test_outputs_and_gradients_are_tensorflows(rows, columns, side, width, depth, boards, epsilon):
    import tensorflow as tf

    rng = np.random.default_rng(rows)
    shapes = [(side, side, 30, width), *[(3, 3, width, width)] * (depth - 1)]
    filters = [(rng.normal(size=s) / np.prod(s[:3]) ** 0.5).astype("f4") for s in shapes]
    scales, shifts = rng.normal([[[1]], [[0]]], 0.3, (2, depth, width)).astype("f4")
    passage = TrunkPass((rows, columns), shapes[0], depth)
    for count in (boards, boards + 1, boards - 1):  # Nothing may be left from the last batch.
        kinds = rng.choice(np.uint8([0, 1, 3]), (9, 30), p=[0.7, 0.25, 0.05])
        planes = kinds[rng.integers(9, size=(count, rows, columns))]
        output, _ = passage.forward(planes, TrunkWeights(filters, scales, shifts), epsilon)
        of_output = output + rng.normal(1, 1, output.shape).astype("f4")
        ours = passage.backward(of_output)
    exact = [tf.Variable(array.astype(float)) for array in (scales, shifts, *filters)]
    with tf.GradientTape() as tape:
        flow = planes.astype(float)
        for layer, kernel in enumerate(exact[2:]):
            flow = tf.nn.conv2d(flow, kernel, 1, "SAME")
            if epsilon:
                mean, variance = tf.nn.moments(flow, [0, 1, 2])
                flow = (flow - mean) / (variance + epsilon) ** 0.5
            flow = tf.nn.relu(flow * exact[0][layer] + exact[1][layer])
    np.testing.assert_allclose(output, flow, atol=3e-4)
    expected = tape.gradient(flow, exact, tf.constant(of_output, tf.float64))
    for found, wanted in zip([ours.scales, ours.shifts, *ours.filters], expected, strict=True):
        # Rounding can put a unit on the other side of its ReLU.
        assert np.linalg.norm(found - wanted) < 0.02 * np.linalg.norm(wanted)


SMALL = {"filters": 8, "layers": 4, "optimizer": "sgd", "learning_rate": 0.02}


def _policy(positions, hardware, rng):
    settings = SupervisedSettings(**SMALL)
    return policy_learner(positions, None, settings, hardware), policy_batch(
        positions, settings, rng
    )


def _value(positions, hardware, rng):
    """It runs the network twice, once with the moving statistics and no gradient."""
    settings = ValueSettings(**SMALL, batch_norm=True, head="score", bootstrap=0.5, units=8)
    batch = value_batch(Examples(positions), settings, rng)
    return value_learner(positions, None, settings, hardware), batch


@pytest.mark.parametrize("make", [_policy, _value])
def test_steps_change_the_weights_as_keras_alone_does(make, sample):
    positions, changes = sample.positions().sample(64, np.random.default_rng(0)), []
    for kernels in (True, False):
        seed_weights(1)
        hardware = Hardware(kernels=kernels, mixed_precision=False)
        learner, batch = make(positions, hardware, np.random.default_rng(0))
        before = learner.state()
        for step in range(3):
            learner.step(step, batch)
        changes.append([new - old for new, old in zip(learner.state(), before, strict=True)])
    assert changes[1][0].any() and not np.array_equal(changes[0][0], changes[1][0])
    for ours, theirs in zip(*changes, strict=True):
        assert np.linalg.norm(ours - theirs) <= 0.02 * np.linalg.norm(theirs) + 1e-6
