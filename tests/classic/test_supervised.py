import numpy as np
import pytest

from alphago.classic.training.linear import train_linear_policies
from alphago.classic.training.measures import accuracy
from alphago.classic.training.moves import move_examples
from alphago.classic.training.settings import (
    LinearSettings,
    SupervisedSettings,
)
from alphago.classic.training.supervised import train_sl_policy
from alphago.games.go.features.planes import FIRST_PLANE
from alphago.training.context import WorkContext
from alphago.training.learner import NetworkLearner


def test_the_target_turns_with_the_planes(sample):
    positions = sample.positions()
    following = positions[np.flatnonzero(np.diff(positions.offsets[:400]) == 1) + 1]
    before = sample.positions(following.offsets - 1)
    _, targets = move_examples(before, np.random.default_rng(0))
    planes, allowed = move_examples(following, np.random.default_rng(0))
    newest = planes[..., FIRST_PLANE["turns_since"]].reshape(len(planes), -1)
    assert np.array_equal(targets == 1, newest == 1)
    assert (allowed[newest == 1] == -1).all()


@pytest.mark.parametrize(("optimizer", "rate"), [("sgd", 0.1), ("muon", 0.02)])
def test_training_learns_and_an_interruption_changes_nothing(
    sample, tmp_path, monkeypatch, optimizer, rate
):
    shape = {"filters": 8, "layers": 3, "batch": 32, "steps": 150, "batch_norm": True}
    settings = SupervisedSettings(**shape, optimizer=optimizer, learning_rate=rate, curve_points=3)
    whole, curve = train_sl_policy(WorkContext("sl", tmp_path / "whole", 1, 1), sample, settings)
    assert curve[-1]["validation"] > 0.12  # Chance is about 0.03.

    step, steps, context = (
        NetworkLearner.step,
        [],
        WorkContext("sl", tmp_path / "cut", 1, 1, checkpoint_seconds=0),
    )

    def interrupted(self, number, *batch):
        steps.append(number)
        if len(steps) == 71:
            raise KeyboardInterrupt
        step(self, number, *batch)

    monkeypatch.setattr(NetworkLearner, "step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        train_sl_policy(context, sample, settings)
    resumed, same_curve = train_sl_policy(context, sample, settings)
    assert steps == [*range(71), *range(70, 150)]
    assert same_curve == curve
    np.testing.assert_allclose(resumed.trunk[0].kernel, whole.trunk[0].kernel, atol=1e-5)


def test_linear_policies_learn_and_a_feature_can_be_left_out(sample, tmp_path):
    settings = LinearSettings(positions=40_000, without=("save_atari",), curve_points=1)
    policies, _ = train_linear_policies(WorkContext("rollout", tmp_path, 1, 2), sample, settings)
    test = sample.split("test").positions()
    rollout, tree = (accuracy(policies[name], test, 2)["value"] for name in ("rollout", "tree"))
    assert tree > rollout > 0.25
    for feature, span in policies["tree"].vocabulary.spans.items():
        assert policies["tree"].weights[span].any() == (feature != "save_atari")
