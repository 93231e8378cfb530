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
from alphago.classic.rollouts.linear import LinearPolicy
from alphago.classic.training.advantages import traced_advantages
from alphago.classic.training.linear import train_linear_policies
from alphago.classic.training.measures import accuracy, duel_in_parallel, win_rate
from alphago.classic.training.moves import move_examples
from alphago.classic.training.reinforce import (
    collapse_warning,
    learners_moves,
    penalised_terms,
    reinforce,
    rl_learner,
)
from alphago.classic.training.selfplay import duel, play_games
from alphago.classic.training.settings import (
    LinearSettings,
    ReinforceSettings,
    SupervisedSettings,
    ValueDataSettings,
    ValueSettings,
)
from alphago.classic.training.supervised import train_sl_policy
from alphago.classic.training.value import train_value_network, value_terms
from alphago.classic.training.value_data import (
    choose_examples,
    generate_value_data,
    load_examples,
    three_phase_games,
)
from alphago.classic.training.value_examples import final_owners
from alphago.compute.executor import Threads
from alphago.compute.hardware import Hardware
from alphago.core.arrays import softmax
from alphago.core.statistics import agresti_coull
from alphago.games.go.coords import BLACK, INDEX_OF, PASS, WHITE
from alphago.games.go.features.plane_choice import POLICY_PLANES, picked
from alphago.games.go.features.planes import FIRST_PLANE, PLANE_NAMES, input_planes
from alphago.games.go.game import GoGame, boards_of, move_limit
from alphago.games.go.records.store import Games
from alphago.games.go.scoring import score
from alphago.networks.bits import packed
from alphago.networks.normalisation import batch_normalisation
from alphago.training.context import WorkContext
from alphago.training.learner import NetworkLearner, seed_weights
from alphago.training.objective import Objective
from alphago.training.settings import Optimisation
from tests.helpers import game_of, outputs_of, side_by_side

RANDOM = LinearPolicy.uniform()


@pytest.fixture(scope="module")
def planes(sample):
    return input_planes(sample.positions().sample(200, np.random.default_rng(0)).boards())


def replayed(games):
    for moves in np.split(games.moves, games.starts[1:]):
        yield GoGame(games.size).after(moves.tolist())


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


def test_the_target_turns_with_the_planes(sample):
    positions = sample.positions()
    following = positions[np.flatnonzero(np.diff(positions.offsets[:400]) == 1) + 1]
    before = sample.positions(following.offsets - 1)
    _, targets = move_examples(before, np.random.default_rng(0))
    planes, allowed = move_examples(following, np.random.default_rng(0))
    newest = planes[..., FIRST_PLANE["turns_since"]].reshape(len(planes), -1)
    assert np.array_equal(targets == 1, newest == 1)
    assert (allowed[newest == 1] == -1).all()


def test_the_papers_rate_halves_on_schedule():
    rates = [
        SupervisedSettings().rate_at(step) for step in (0, 79_999_999, 80_000_000, 339_999_999)
    ]
    assert rates == [0.003, 0.003, 0.0015, 0.003 / 16]


def test_a_share_of_the_cosine_follows_the_longer_run_and_then_fades_to_zero():
    whole = SupervisedSettings(schedule="cosine", steps=30_000)
    short = SupervisedSettings(schedule="cosine", steps=18_000, cosine_share=0.6)
    shares = [
        short.rate_at(step) / whole.rate_at(step) for step in (0, 9000, 14_400, 16_200, 18_000)
    ]
    assert shares == pytest.approx([1, 1, 1, 0.5, 0])


def test_a_restart_repeats_the_schedule_at_half_the_rate():
    once = SupervisedSettings(schedule="cosine", steps=1000)
    twice = SupervisedSettings(schedule="cosine", steps=2000, restart_at=0.5)
    rates = [once.rate_at(step) for step in range(1000)]
    assert [twice.rate_at(step) for step in range(2000)] == rates + [rate / 2 for rate in rates]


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


def test_self_play_ends_without_repetition_and_names_the_right_winner():
    games, colours = duel(5, 0.5, RANDOM, RANDOM, 200, np.random.default_rng(0))
    assert colours.tolist() == [BLACK, WHITE] * 100
    assert (games.table["length"] < move_limit(5)).mean() > 0.9
    for game, winner in zip(replayed(games), games.table["winner"], strict=True):
        assert winner == np.sign(score(game.board, 0.5))
        replay = game.after([])
        for move in game.moves:
            assert abs(move) in (replay.sensible_points() or [PASS])
            replay.play(abs(move))


def test_self_play_samples_the_softmax():
    def lopsided(boards):
        return np.tile(np.log([0.7, 0.3] + [1e-9] * 23), (len(boards), 1))

    schedule = np.tile(np.arange(move_limit(5)) > 0, (1000, 1))
    games = play_games(5, 7.5, [lopsided, RANDOM], schedule, np.random.default_rng(0)).games
    assert (INDEX_OF[5, games.moves[games.starts]] == 0).mean() == pytest.approx(0.7, abs=0.05)


def test_wins_are_credited_to_the_right_player_whatever_the_threads(model):
    sl = network_policy(model.evaluator("sl"))
    one, two = (
        duel_in_parallel(9, 7.5, sl, RANDOM, 40, np.random.default_rng(0), Threads(n))
        for n in (1, 2)
    )
    assert np.array_equal(one[0].moves, two[0].moves)
    assert win_rate(*one)["value"] > 0.95
    assert set(learners_moves(*one).outcomes) <= {1, -1}
    assert learners_moves(*one).outcomes.mean() > 0.9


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


def test_divergence_is_reported(planes):
    seed_weights(0)
    learner = NetworkLearner(
        lambda: value_network(9, 49, 4, 2, 4), Objective(value_terms), Optimisation(steps=1)
    )
    with pytest.raises(ValueError, match="diverged"):
        learner.step(0, {"planes": packed(planes[:4]), "value": np.full((4, 1), np.nan, "f4")})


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


def test_a_steady_rate_warms_up_holds_and_decays():
    settings = SupervisedSettings(schedule="steady", steps=1000, learning_rate=1)
    rates = [settings.rate_at(step) for step in (14, 30, 800, 900, 1000)]
    assert rates == pytest.approx([0.5, 1, 1, 0.5, 0])
    assert settings.changed({"decay_share": 0}, "test").rate_at(999) == 1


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
