import numpy as np
import pytest

from alphago.classic.networks.architecture import (
    value_network,
)
from alphago.classic.rollouts.linear import LinearPolicy
from alphago.classic.training.selfplay import duel
from alphago.classic.training.settings import (
    ValueDataSettings,
    ValueSettings,
)
from alphago.classic.training.value import train_value_network, value_terms
from alphago.classic.training.value_data import (
    choose_examples,
    generate_value_data,
    load_examples,
    three_phase_games,
)
from alphago.classic.training.value_examples import final_owners
from alphago.games.go.features.planes import FIRST_PLANE, input_planes
from alphago.games.go.game import move_limit
from alphago.games.go.records.store import Games
from alphago.networks.bits import packed
from alphago.training.context import WorkContext
from alphago.training.learner import NetworkLearner, seed_weights
from alphago.training.objective import Objective
from alphago.training.settings import Optimisation

RANDOM = LinearPolicy.uniform()


def test_divergence_is_reported():
    planes = np.zeros((4, 9, 9, 49), np.uint8)
    seed_weights(0)
    learner = NetworkLearner(
        lambda: value_network(9, 49, 4, 2, 4), Objective(value_terms), Optimisation(steps=1)
    )
    with pytest.raises(ValueError, match="diverged"):
        learner.step(0, {"planes": packed(planes), "value": np.full((4, 1), np.nan, "f4")})


def test_value_games_have_three_phases():
    turns = {"sl": [], "rl": []}

    def recording(name):
        return lambda boards: turns[name].extend(boards["move_number"] + 1) or RANDOM(boards)

    randoms = []
    for seed in range(60):
        turns["sl"].clear(), turns["rl"].clear()
        (games, *_), u = three_phase_games(
            5, 7.5, recording("sl"), recording("rl"), 1, np.random.default_rng(seed)
        )
        if len(games):
            assert turns == {
                "sl": [*range(1, u[0])],
                "rl": [*range(u[0] + 1, games.table["length"][0] + 1)],
            }
            randoms.append(u[0])
    assert min(randoms) <= 2 and 25 <= max(randoms) <= 31


@pytest.mark.parametrize("per_game", [1, 4])
def test_value_examples_are_labelled_for_the_player_to_move(tmp_path, per_game):
    settings = ValueDataSettings(games=250, shard_games=100, positions_per_game=per_game)
    shards = generate_value_data(
        WorkContext("data", tmp_path, 1, 2), 5, 100, RANDOM, RANDOM, settings
    )
    parts = [load_examples(shards, split) for split in ("train", "validation", "test")]
    assert sum(len(part.games) for part in parts) == 250
    assert np.bincount(parts[0].game_numbers).max() == per_game
    black_to_move = input_planes(parts[0].boards())[:, 0, 0, FIRST_PLANE["black_to_move"]] == 1
    assert np.array_equal(
        parts[0].outcomes, np.where(black_to_move, -1, 1)
    )  # Komi 100: White wins.

    before = Games.load(shards[1]).moves
    shards[1].unlink()
    generate_value_data(WorkContext("data", tmp_path, 1, 1), 5, 100, RANDOM, RANDOM, settings)
    assert np.array_equal(Games.load(shards[1]).moves, before)


def test_a_horizon_favours_the_positions_soon_after_the_random_move():
    rng = np.random.default_rng(0)
    (games, *_), u = three_phase_games(9, 7.5, RANDOM, RANDOM, 200, rng, latest_random_move=45)
    assert u.max() == 10
    for horizon, least, most in ((5, 4, 7), (None, 40, 70)):
        chosen = choose_examples(games, u, 2, rng, horizon).reshape(-1, 2)
        assert least < (chosen[:, 1] - chosen[:, 0]).mean() < most


def test_the_final_owners_turn_with_the_planes_and_explain_the_outcome():
    games, _ = duel(5, 0.5, RANDOM, RANDOM, 30, np.random.default_rng(0))
    games = games.where(games.table["length"] < move_limit(5))
    positions, turns = games.positions(), np.arange(len(games)) % 8
    owners = final_owners(positions, np.zeros(len(positions), int))
    assert np.array_equal(np.sign(owners.sum(axis=1) - 0.5 * positions.to_move), positions.outcomes)
    ends = games.positions(games.starts + games.table["length"] - 1)
    planes = input_planes(ends.boards(), turns).reshape(len(ends), 25, -1).astype(int)
    stones = planes[..., FIRST_PLANE["own_stones"]] - planes[..., FIRST_PLANE["opponent_stones"]]
    assert np.array_equal(final_owners(ends, turns) * abs(stones), stones)


def test_learning_ownership_leaves_the_papers_value_network(tmp_path):
    context, data = (
        WorkContext("value", tmp_path, 1, 1),
        ValueDataSettings(games=60, positions_per_game=4),
    )
    shards = generate_value_data(context, 5, 100, RANDOM, RANDOM, data)
    shape = {"filters": 8, "layers": 2, "units": 8, "steps": 200, "curve_points": 1}
    settings = ValueSettings(**shape, ownership=1, optimizer="adam", learning_rate=0.01)
    network, curve = train_value_network(context, shards, None, settings)
    assert curve[-1]["train"] < 0.1
    assert [layer.kernel.shape for layer in network.head] == [(1, 1, 8, 1), (25, 8), (8, 1)]
