"""The policy gradient over several moves, with fake networks for p_σ and v_θ."""

import numpy as np
import pytest

from alphago import api
from alphago.classic.networks.architecture import export, policy_network
from alphago.classic.networks.network import Network
from alphago.classic.training.comparing import compared_advantages, learn_by_comparing
from alphago.classic.training.reinforce import rl_learner
from alphago.classic.training.settings import ReinforceSettings
from alphago.compute.hardware import Hardware
from alphago.core.arrays import softmax
from alphago.core.errors import InputError
from alphago.games.go.coords import INDEX_OF, WHITE
from alphago.games.go.features.plane_choice import POLICY_PLANES
from alphago.games.go.records.store import Games
from alphago.play.models.classic import ClassicModel
from tests.helpers import game_of

#: Black is to move in the first, and White in the second.
POSITIONS = Games.of(5, [(game_of(5, "C3 C4").move_array(), 0, 7.5, WHITE)]).positions()


def critic(boards, komis):
    """The higher the index of the last move, the worse for the player who has to answer it."""
    assert (komis == 7.5).all()
    last = INDEX_OF[5, boards["last"]]
    return np.column_stack([-0.1 * last, -np.ones(len(last)) * (last == 2)])


def settings(**changes):
    return ReinforceSettings.parse(
        {"baseline": "9x9", "kl": 0.1, "compared_moves": 3, **changes}, "rl"
    )


@pytest.mark.parametrize(
    ("chances", "changes", "expected"),
    [
        ([0.4, 0.3, 0.2, 0.1], {}, [0, 0.1, 0.2, 0]),
        ([0.1, 0.3, 0.2, 0.4], {"compared_moves": 2}, [0, 0, 0, 0.2]),
        ([0.4, 0.3, 0.2, 0.1], {"lead_weight": 1}, [0, 0.1, 0.4, 0]),
        ([0.6, 0.4, 0.001, 0.001], {}, [0, 0.1, 0, 0]),
        ([0.6, 0.4, 0.001, 0.0001], {"temperature": 0.5}, [0, 0.1, 0.2, 0]),
        ([0.001, 1, 0.001, 0.001], {}, [0, 0, 0, 0]),
    ],
)
def test_the_likely_moves_are_judged_for_the_player_who_makes_them(chances, changes, expected):
    logits = np.full((2, 25), -np.inf)
    logits[:, :4] = np.log(chances)
    advantages = compared_advantages(POSITIONS, logits, critic, settings(**changes))
    np.testing.assert_allclose(advantages, [expected + [0] * 21] * 2, atol=1e-6)


def test_the_policy_settles_at_the_sl_policy_tilted_by_the_advantages():
    """The objective is highest where p_ρ ∝ p_σ · exp(advantage / kl)."""
    sl_logits = np.where(np.arange(25) < 3, 0, -8).astype("f4")
    model = policy_network(5, 48, 1, 2)
    model.set_weights([0 * weights for weights in model.get_weights()[:-1]] + [sl_logits])
    how = settings(learning_rate=10, pieces=1, batch=1)
    learner, rng = (
        rl_learner(export(model, POLICY_PLANES), how, Hardware()),
        np.random.default_rng(0),
    )
    for step in range(100):
        learn_by_comparing(
            learner, step, POSITIONS[:1], lambda planes: sl_logits[None], critic, how, rng
        )
    chances = softmax(learner.network().head[0].bias)
    np.testing.assert_allclose(chances[:3], softmax(np.array([0.0, 1, 2])), atol=0.01)


@pytest.mark.parametrize("changes", [{"baseline": None}, {"kl": 0}])
def test_it_is_refused_without_what_it_needs(changes):
    with pytest.raises(InputError, match="compared_moves needs a baseline"):
        settings(**changes)


def test_a_pipeline_trains_by_comparing(tmp_path):
    rl = {"baseline": "9x9", "kl": 0.05, "compared_moves": 3, "opponents": "self", "batch": 64}
    rl |= {"steps": 1, "games": 2, "pieces": 1, "curve_points": 1, "curve_games": 2}
    changes = {"reuse": {"model": "9x9", "stages": ["sl"]}, "rl": rl}
    api.run("tiny", out=tmp_path, stage="rl", settings=changes)
    (file,) = tmp_path.glob("stages/rl-*/network.h5")
    before, after = ClassicModel("9x9").network("sl"), Network.load(file)
    assert 0 < np.abs(after.trunk[1].kernel - before.trunk[1].kernel).max() < 0.01
