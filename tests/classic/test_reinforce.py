import numpy as np
import pytest

from alphago.classic.networks.architecture import (
    export,
    policy_network,
)
from alphago.classic.training.advantages import traced_advantages
from alphago.classic.training.reinforce import (
    collapse_warning,
    learners_moves,
    penalised_terms,
    reinforce,
    rl_learner,
)
from alphago.classic.training.settings import (
    ReinforceSettings,
)
from alphago.compute.hardware import Hardware
from alphago.core.statistics import agresti_coull
from alphago.games.go.coords import BLACK, WHITE
from alphago.games.go.features.plane_choice import POLICY_PLANES
from alphago.games.go.records.store import Games
from tests.helpers import game_of


@pytest.mark.parametrize("colour", [BLACK, WHITE])
@pytest.mark.parametrize(
    ("won", "baseline"), [(True, None), (False, None), (True, 0.25), (True, 1.0)]
)
def test_reinforce_is_the_papers_update(colour, won, baseline):
    """With the other weights at zero, ∂ log p / ∂ bias is [the move] - 1/moves on each point."""
    game = game_of(5, "B1 pass" if colour == BLACK else "pass B1")  # Any turning would show.
    games = Games.of(5, [(game.move_array(), 0, 7.5, colour if won else -colour)] * 2)
    keras_model = policy_network(5, 48, 4, 2)
    keras_model.set_weights([0 * w for w in keras_model.get_weights()])
    settings = ReinforceSettings(learning_rate=0.1, pieces=3)
    learner = rl_learner(export(keras_model, POLICY_PLANES), settings, Hardware())
    moves = learners_moves(games, np.array([colour, colour]))
    critic = lambda boards, _: np.tile([baseline or 0, 0], (len(boards), 1))  # noqa: E731
    advantages = traced_advantages(games, critic, 1, 0, 1)[moves.offsets]
    reinforce(learner, 0, moves, advantages, settings, np.random.default_rng(0))
    advantage = (1 if won else -1) - (baseline or 0)
    expected = 0.1 * advantage * ((np.arange(25) == 21) - 1 / 25)
    np.testing.assert_allclose(learner.network().head[0].bias, expected, atol=1e-6)


def test_a_collapse_is_told_from_bad_luck():
    assert "only 10%" in collapse_warning(agresti_coull(20, 200))
    assert collapse_warning(agresti_coull(90, 200)) is None
    assert collapse_warning(agresti_coull(0, 4)) is None


@pytest.mark.parametrize(
    ("trace", "lead_weight", "expected"),
    [
        (1, 0, [-1.1, 1.3, -0.8]),  # z - v.
        (0, 0, [0.2, 0.5, -0.8]),  # The next position's value less this one's.
        (0.5, 0, [-0.25, 0.9, -0.8]),
        (0, 1, [1.2, 2.5, -0.8]),
    ],
)
def test_advantages_follow_the_trace_within_each_game(trace, lead_weight, expected):
    """For Black, who loses, the values are 0.1, 0.3 and -0.2, and the leads 0, 5 and -5."""
    games = Games.of(5, [(game_of(5, "A1 B1 C1").move_array(), 0, 7.5, WHITE)] * 2)

    def critic(boards, komis):
        return np.array([[0.1, 0], [-0.3, -5], [-0.2, -5]])[boards["move_number"]]

    advantages = traced_advantages(games, critic, trace, lead_weight, 1)
    assert advantages.tolist() == pytest.approx(expected * 2)


def test_the_kl_penalty_pulls_towards_the_sl_policy_on_the_moves_allowed():
    moves, ours, theirs = [1, 0, -1], np.log([0.5, 0.5, 9]), np.log([0.8, 0.2, 1e-9])
    given = {"planes": 0, "moves": moves, "sl_logits": theirs, "advantage": 2}
    batch = {name: np.array([value], "f4") for name, value in given.items()}
    terms = penalised_terms(lambda planes: {"policy": np.array([ours], "f4")}, batch)
    divergence = 0.5 * np.log(0.5 / 0.8) + 0.5 * np.log(0.5 / 0.2)
    assert float(terms["policy"][0]) == pytest.approx(-2 * np.log(0.5), abs=1e-5)
    assert float(terms["kl"][0]) == pytest.approx(divergence, abs=1e-5)
