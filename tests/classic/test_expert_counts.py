"""The final counts that a value network and the recorded winner give to expert games."""

import numpy as np
import pytest

from alphago.classic.networks.forecast import MIXTURE_OUTPUTS, Forecast
from alphago.classic.networks.policies import network_policy
from alphago.classic.networks.runtime import network_runner
from alphago.classic.rollouts.linear import LinearPolicy
from alphago.classic.training.expert_counts import counted_by, given_the_result
from alphago.classic.training.selfplay import play_games
from alphago.classic.training.settings import ValueDataSettings, ValueSettings
from alphago.classic.training.value import train_value_network
from alphago.classic.training.value_data import generate_value_data
from alphago.games.go.game import move_limit
from alphago.training.context import WorkContext


def forecast_of(owners):
    return Forecast({"mixture": np.zeros((1, MIXTURE_OUTPUTS)), "owners": np.array([owners])})


@pytest.mark.parametrize("outcome", [1, -1])
@pytest.mark.parametrize("komi", [-7.5, 0.5, 12.5])
def test_the_lead_is_the_median_of_those_that_fit_the_result(outcome, komi):
    forecast = forecast_of([1] * 30 + [-1] * 26 + [0] * 25)
    drawn = np.random.default_rng(0).logistic(4, forecast.doubt[0, 0] / 2, 400_000)
    leads, _ = given_the_result(forecast, np.array([[komi]]), np.array([outcome]))
    assert leads[0, 0] == pytest.approx(np.median(drawn[(drawn - komi) * outcome > 0]), abs=0.6)


def test_a_surprising_result_changes_only_the_points_in_doubt():
    before = [1] * 30 + [-1] * 26 + [0] * 25
    leads, owners = given_the_result(forecast_of(before), np.array([[-7.5]]), np.array([-1]))
    assert owners[0, :56].tolist() == before[:56] and (owners[0, 56:] < 0).all()
    assert owners.sum() == pytest.approx(leads[0, 0], abs=0.1) and leads[0, 0] < -7.5


def test_finished_games_get_their_true_counts(model):
    policies, schedule = [network_policy(model.evaluator("sl"))], np.zeros((70, move_limit(9)))
    games, leads, owners = play_games(9, 7.5, policies, schedule, np.random.default_rng(0))
    counted = counted_by(network_runner(model.network("value")), games, 1)
    assert np.array_equal(np.sign(counted.leads - 7.5), games.table["winner"])
    assert np.median(abs(counted.leads - leads)) <= 2
    assert (np.sign(counted.owners) == owners).mean() > 0.9


def test_the_counts_reach_the_training(sample, model, tmp_path):
    context, random = WorkContext("data", tmp_path, 1, 1), LinearPolicy.uniform()
    shards = generate_value_data(context, 9, 7.5, random, random, ValueDataSettings(games=10))
    recipe = {"head": "score", "start_from": "9x9", "expert_share": 1, "ownership": 4}
    recipe |= {"steps": 1, "batch": 8, "curve_points": 1, "curve_positions": 8}
    experts = sample.taken(np.arange(60))

    def owners_head(counts):
        (folder := tmp_path / str(counts)).mkdir()
        terms = shards, model.network("value"), ValueSettings(**recipe, expert_counts=counts)
        network, _ = train_value_network(WorkContext("value", folder, 1, 1), *terms, experts)
        return network.head[0].kernel

    assert not np.allclose(owners_head(True), owners_head(False), atol=1e-6)
