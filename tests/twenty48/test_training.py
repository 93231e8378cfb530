import numpy as np
import pytest

from alphago.compute.hardware import Hardware
from alphago.games.twenty48.game import planes_of
from alphago.twenty48.games import Games, play_games
from alphago.twenty48.players import random_player
from alphago.twenty48.settings import TileValueSettings
from alphago.twenty48.training import TileLearner, targets_of, traced_targets

#: A game of four moves that was won, and one of two that was lost.
GAMES = Games(np.zeros(6), np.zeros(6), np.array([4, 2]), np.zeros(2), np.array([True, False]))


def test_the_target_is_the_result_shrunk_by_the_time_to_come():
    assert targets_of(GAMES, 9) == pytest.approx([0.25**9, 0.5**9, 0.75**9, 1, -(0.5**9), -1])


def test_traced_targets_run_from_the_next_value_to_the_result():
    values = np.arange(6) / 10
    assert traced_targets(GAMES, values, 9, 1) == pytest.approx(targets_of(GAMES, 9))
    assert traced_targets(GAMES, values, 0, 0) == pytest.approx([0.1, 0.2, 0.3, 1, 0.5, -1])
    assert traced_targets(GAMES, values, 1, 0.5)[4] == pytest.approx((0.5 - 1) / 2 / 2)


def test_the_kernels_compute_what_keras_does():
    rng, settings = np.random.default_rng(0), TileValueSettings(filters=12, units=20)
    learner = TileLearner(settings, settings, Hardware())
    learner.model.set_weights([rng.normal(0, 0.2, w.shape) for w in learner.model.get_weights()])
    boards = play_games(random_player(rng), 3, rng).boards
    theirs = np.asarray(learner.model(planes_of(boards).astype(np.float32))["value"])[:, 0]
    assert theirs.std() > 0.05 and learner.network()(boards) == pytest.approx(theirs, abs=1e-5)
