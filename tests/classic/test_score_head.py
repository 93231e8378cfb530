"""The value network that serves at any komi, and the games and targets that teach it."""

import numpy as np
import pytest

from alphago.classic.networks.architecture import export, value_network, value_starting_from
from alphago.classic.networks.forecast import MIXTURE_OUTPUTS, Forecast
from alphago.classic.networks.graphs import calibrated
from alphago.classic.networks.network import Network
from alphago.classic.networks.policies import network_policy, values
from alphago.classic.networks.runtime import value_function
from alphago.classic.rollouts.linear import LinearPolicy
from alphago.classic.rollouts.tables import prepare
from alphago.classic.training.score_targets import score_batch, score_terms
from alphago.classic.training.selfplay import play_games
from alphago.classic.training.settings import ValueDataSettings, ValueSettings
from alphago.classic.training.value import train_value_network
from alphago.classic.training.value_data import generate_value_data, load_counts, three_phase_games
from alphago.classic.training.value_examples import Examples, even_games
from alphago.games.go.coords import BLACK, PASS, WHITE
from alphago.games.go.features.planes import FIRST_PLANE, PLANE_NAMES, PLANES, input_planes
from alphago.games.go.game import GoGame, boards_of, move_limit
from alphago.games.go.records.store import Games
from alphago.games.go.scoring import score
from alphago.networks.backend import ops
from alphago.networks.bits import packed, unpacked
from alphago.training.context import WorkContext
from alphago.training.learner import seed_weights
from tests.helpers import game_of, outputs_of, side_by_side

RANDOM = LinearPolicy.uniform()


def outputs_for(owners):
    return {
        "mixture": np.zeros((len(owners), MIXTURE_OUTPUTS), "f4"),
        "owners": np.array(owners, "f4"),
    }


def random_outputs(count, area):
    rng = np.random.default_rng(0)
    widths = {"mixture": MIXTURE_OUTPUTS, "owners": area}
    return {name: rng.uniform(-1, 1, (count, width)).astype("f4") for name, width in widths.items()}


def loss_of(batch, now, later=None):
    """On 5x5, if the network's outputs are these."""
    tensors = {name: ops.convert_to_tensor(array) for name, array in batch.items()}
    terms = score_terms(lambda planes, learning=True: now if learning else later, tensors, 5)
    return np.asarray(terms["value"] + terms["other_komis"] + terms["owners"] / 25)


def stones_in(bits, size):
    """[example, index]: 1 for the stones of the player to move, and -1 for the other's."""
    planes = np.asarray(unpacked(bits, (size, size, PLANES), ops)).reshape(len(bits), size**2, -1)
    return planes[..., FIRST_PLANE["own_stones"]] - planes[..., FIRST_PLANE["opponent_stones"]]


@pytest.mark.parametrize("count", [4, 17, 49])
def test_packed_planes_come_back_whole(count):
    planes = np.random.default_rng(0).integers(2, size=(3, 5, 5, 49), dtype=np.uint8)
    assert np.array_equal(
        unpacked(packed(planes[..., :count]), (5, 5, count), ops), planes[..., :count]
    )


def test_a_finished_game_is_counted_to_the_point():
    forecast = Forecast(outputs_for([[1] * 44 + [-1] * 37]))
    assert forecast.lead == pytest.approx(7)
    won, lost, far = forecast.values(np.array([[6.5, 7.5, 100]]))[0]
    assert won > 0.9 and lost < -0.9 and far == pytest.approx(-1)


def test_more_komi_never_helps():
    outputs = random_outputs(50, 81)
    chances = Forecast(outputs).values(np.tile(np.arange(-100, 100.0), (50, 1)))
    assert (np.diff(chances) <= 1e-6).all()
    assert (chances[:, 0] > 0.95).all() and (chances[:, -1] < -0.95).all()


@pytest.mark.usefixtures("int8_anywhere")
def test_a_stored_score_head_computes_what_keras_did(sample, tmp_path):
    planes = input_planes(sample.positions().sample(200, np.random.default_rng(0)).boards())
    seed_weights(0)
    built, rng = value_network(9, 49, 16, 3, 8, True, score_head=True), np.random.default_rng(0)
    built.set_weights([w + rng.uniform(-0.1, 0.1, w.shape) for w in built.get_weights()])
    expected = side_by_side(built(planes.astype("f4")))
    calibrated(export(built, PLANE_NAMES), planes).save(tmp_path / "n.h5")
    network = Network.load(tmp_path / "n.h5")
    np.testing.assert_allclose(outputs_of(network, planes), expected, atol=1e-3)
    np.testing.assert_allclose(outputs_of(network, planes, gpu=True), expected, atol=1e-3)
    assert (
        0 < np.abs(outputs_of(network, planes, int8=True) - expected).mean() < 0.1 * expected.std()
    )


def test_a_head_of_another_kind_is_replaced_and_the_trunk_kept():
    plain = export(value_network(5, 49, 4, 3, 8), PLANE_NAMES)
    scoring = export(value_starting_from(plain, 8, score_head=True), PLANE_NAMES)
    assert scoring.has_score_head and not plain.has_score_head
    for before, after in zip(plain.trunk, scoring.trunk, strict=True):
        assert np.array_equal(before.kernel, after.kernel)


def test_komi_is_blacks_to_pay_whoever_is_to_move():
    untrained = value_network(5, 49, 4, 2, 4, score_head=True)  # It sees no lead.
    value = value_function(export(untrained, PLANE_NAMES))
    boards = boards_of(GoGame(5), game_of(5, "C3"))
    black, white = values(value, boards, 20.5)
    assert black == pytest.approx(-white) and white > 0.9
    assert values(value, boards, np.array([-20.5, -20.5])) == pytest.approx([white, black])


@pytest.fixture(scope="module")
def played():
    schedule = np.zeros((40, move_limit(5)))
    return play_games(5, 0.5, [RANDOM], schedule, np.random.default_rng(0))


def test_the_later_view_is_turned_back_and_seen_from_the_same_side(played):
    """After a game's first pass nothing changes, so the two views must agree on every stone."""
    games = played.games
    positions = games.positions(games.starts + games.table["length"] - 2)
    settings = ValueSettings(head="score", bootstrap=0.5, lookahead=1)
    examples = Examples(positions, played.leads, played.owners)
    batch = score_batch(examples, settings, np.random.default_rng(0))
    now, later = stones_in(batch["planes"], 5), stones_in(batch["later_planes"], 5)
    assert not np.array_equal(now, -later)
    owners, indices = batch["owners"], batch["later_indices"]
    assert np.array_equal(now, -np.take_along_axis(later, indices.astype(int), axis=1))
    assert np.array_equal(owners * abs(now), now)

    def loss(now, later):
        return loss_of(batch, outputs_for(now), outputs_for(later))

    later_owners = np.zeros_like(owners)
    np.put_along_axis(later_owners, indices.astype(int), -owners, axis=1)
    right = loss(owners, later_owners)
    assert right.mean() < 0.1
    assert (loss(owners, -later_owners) > right + 0.9).all()
    assert (loss(-owners, later_owners) > right + 3.5).all()


def test_an_expert_game_teaches_its_result_but_no_count(played):
    positions = played.games.positions(played.games.starts + 4)
    settings = ValueSettings(head="score")
    batch = score_batch(Examples(positions), settings, np.random.default_rng(0))
    outputs = random_outputs(len(positions), 25)
    loss = loss_of(batch, outputs)
    guess = Forecast(outputs).values(0.5 * positions.to_move[:, None])[:, 0]
    np.testing.assert_allclose(loss, (positions.outcomes - guess) ** 2, atol=1e-4)


def test_only_even_games_with_a_result_are_learned():
    moves = game_of(5, "A1 B1 C1 D1 E1 A3 B3").move_array()
    rows = [(moves, 0, 6.5, BLACK), (moves, 0, 0.5, BLACK), (moves, 1, 6.5, BLACK)]
    rows += [(moves, 0, 6.5, None), (moves, 0, None, WHITE), (moves[:3], 0, 6.5, WHITE)]
    assert even_games(Games.of(5, rows)).table.tolist() == Games.of(5, rows[:1]).table.tolist()


def test_games_open_with_an_experts_moves_and_setup_stones(sample):
    spans = zip(sample.starts[:30], sample.table["length"], strict=False)
    experts = Games.of(9, [(sample.moves[s : s + n], 2, 7.5, BLACK) for s, n in spans])
    rng = np.random.default_rng(0)
    (games, *_), u = three_phase_games(9, 7.5, None, RANDOM, 30, rng, 150, experts)
    assert len(games) == 30 and len(set(u)) > 10 and (games.table["setup"] == 2).all()
    same_next = 0
    for ours, theirs, kept in zip(games.starts, experts.starts, 2 + u - 1, strict=True):
        assert np.array_equal(games.moves[ours:][:kept], experts.moves[theirs:][:kept])
        same_next += games.moves[ours + kept] == experts.moves[theirs + kept]
    assert same_next < 4


def test_a_settled_game_stops_and_is_counted_as_its_players_did(sample, model):
    """The sample's games were played to the end, but their dead stones are still on the board."""
    ends = sample.starts + sample.table["length"]
    finished = sample.where((abs(sample.moves[ends - 2]) == PASS) & (sample.table["length"] > 60))
    finished = finished.taken(np.arange(100))
    openings = finished.positions(finished.starts + finished.table["length"] - 2)
    terms = [network_policy(model.evaluator("sl"))], np.zeros((100, move_limit(9)))
    games, leads, owners = play_games(
        9, 7.5, *terms, np.random.default_rng(0), openings, prepare(model.rollout)
    )
    assert (games.table["length"] == finished.table["length"]).mean() > 0.7
    assert (games.table["winner"] == finished.table["winner"]).mean() > 0.9
    assert np.median(abs(leads - owners.sum(axis=1))) < 1
    as_they_stand = [score(board, 0) for board in openings.boards()]
    assert (leads != as_they_stand).mean() > 0.2


@pytest.mark.parametrize("settled", [False, True])
def test_shards_give_each_games_count(tmp_path, settled):
    settings = ValueDataSettings(games=90, shard_games=40)
    settle_by = prepare(RANDOM) if settled else None
    context = WorkContext("data", tmp_path, 1, 1)
    shards = generate_value_data(context, 5, 0.5, RANDOM, RANDOM, settings, None, settle_by)
    games, leads, owners = load_counts(shards, "train")
    assert np.array_equal(np.sign(leads - 0.5), games.table["winner"])
    assert np.corrcoef(leads, owners.sum(axis=1))[0, 1] > 0.95


def test_it_learns_to_count_at_komis_that_it_never_played(tmp_path):
    context, data = (
        WorkContext("value", tmp_path, 1, 1),
        ValueDataSettings(games=400, positions_per_game=30),
    )
    shards = generate_value_data(context, 5, 0.5, RANDOM, RANDOM, data)
    shape = {"filters": 8, "layers": 3, "units": 8, "steps": 400, "curve_points": 1}
    recipe = {"optimizer": "adam", "learning_rate": 0.01, "ownership": 4, "bootstrap": 0.5}
    settings = ValueSettings(head="score", **shape, **recipe)
    network, _ = train_value_network(context, shards, None, settings)
    games, leads, _ = load_counts(shards, "train")
    ends = games.positions(games.starts).at_the_end()
    for margin in (-8, 8):
        for_black = values(value_function(network), ends.boards(), leads - margin) * ends.to_move
        assert (np.sign(for_black) == np.sign(margin)).mean() > 0.9
