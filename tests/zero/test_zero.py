"""AlphaGo Zero's planes, network, search and self-play."""

import numpy as np
import pytest
from sgfmill import boards

from alphago.classic.rollouts.linear import LinearPolicy
from alphago.classic.rollouts.rollout import prepare
from alphago.classic.search.settings import SearchSettings
from alphago.classic.search.worker import SearchModels
from alphago.classic.training.measures import win_rate
from alphago.games.go.coords import BLACK, INDEX_OF, PASS, WHITE, row_and_column
from alphago.games.go.features.history import HISTORY_PLANES, history_planes
from alphago.games.go.features.planes import PLANES, input_planes
from alphago.games.go.game import GoGame
from alphago.games.go.scoring import score
from alphago.mcts.tree import root_edges
from alphago.training.learner import seed_weights
from alphago.zero.architecture import UNKNOWN_OWNER, dual_network, export_dual, joint_loss
from alphago.zero.forest import Forest
from alphago.zero.network import DualNetwork
from alphago.zero.replay import Sample, resignation_threshold, save_episodes
from alphago.zero.root import add_noise, by_halving, by_visits
from alphago.zero.runtime import Dual, calibrated_dual, histories_at, histories_of
from alphago.zero.search import ZeroSearch
from alphago.zero.selfplay import NEVER, Episodes, SelfPlay, SelfPlaySettings
from alphago.zero.settings import DualTraining
from tests.helpers import diagram, game_of, random_game, random_positions

SEARCH = SearchSettings(variant="vp", beta=1, c_puct=1.5, first_play="parent", memory_mb=16)


def fake(value, logits=None):
    """A network with this v of the 17 planes, and the same logits everywhere."""

    def run(planes):
        outputs = np.zeros((len(planes), planes.shape[1] ** 2 + 2), np.float32)
        outputs[:, :-1] = 0 if logits is None else logits
        outputs[:, -1] = value(planes.astype(np.float32))
        return outputs

    return Dual(run, HISTORY_PLANES)


def lead(planes):
    return np.tanh((planes[..., 0] - planes[..., 1]).sum(axis=(1, 2)) / 4)


INDIFFERENT, GREEDY = fake(lambda planes: 0), fake(lead)
CENTRAL = fake(lambda planes: 0.8 * (planes[:, 2, 2, 0] - planes[:, 2, 2, 1]))


def rng():
    return np.random.default_rng(0)


def search_with(network, size, **changes):
    models = SearchModels(
        prepare(LinearPolicy.uniform(), True, True), None, None, None, dual=network
    )
    return ZeroSearch(models, SEARCH.changed({"threads": 1, **changes}, "test"), size)


def replayed(games):
    return [GoGame(games.size).after(m.tolist()) for m in np.split(games.moves, games.starts[1:])]


@pytest.mark.parametrize("seed", range(3))
def test_the_planes_are_the_last_eight_boards_as_sgfmill_has_them(seed):
    board, past = boards.Board(7), [np.zeros((7, 7))] * 8
    for game in random_positions(7, seed):
        if abs(move := game.moves[-1]) != PASS:
            board.play(*row_and_column(abs(move)), "b" if move > 0 else "w")
        signs = [[{"b": 1, "w": -1, None: 0}[cell] for cell in row] for row in board.board]
        past = [np.array(signs), *past[:7]]
        expected = [stones == side for stones in past for side in (game.to_move, -game.to_move)]
        expected.append(np.full((7, 7), game.to_move == BLACK))
        assert np.array_equal(history_planes(histories_of(game), 17)[0], np.dstack(expected))


def test_both_kinds_of_planes_turn_alike(sample):
    positions = sample.positions().sample(64, rng())
    histories, turns = histories_at(positions), np.arange(64) % 8
    handmade = input_planes(positions.boards(), turns)
    assert np.array_equal(history_planes(histories, PLANES, turns), handmade)
    assert np.array_equal(history_planes(histories, 17, turns)[..., :2], handmade[..., :2])


def test_the_paper_size_network_has_the_papers_shapes():
    kernels = [tuple(w.shape) for w in dual_network(19).weights if w.name == "kernel"]
    heads = [(1, 1, 256, 2), (722, 362), (1, 1, 256, 1), (361, 256), (256, 1)]
    assert sorted(kernels) == sorted([(3, 3, 17, 256), *[(3, 3, 256, 256)] * 38, *heads])


@pytest.mark.parametrize(
    "shape",
    [
        {},
        {"residual": False, "separate": True, "planes": PLANES},
        {"tied_policy": True, "head_width": 2, "ownership": True},
    ],
)
def test_a_stored_network_computes_what_keras_did(shape, sample, tmp_path):
    seed_weights(0)
    model, noise = dual_network(9, filters=8, blocks=2, units=8, **shape), rng()
    model.set_weights([w + noise.uniform(-0.1, 0.2, w.shape) / 2 for w in model.get_weights()])
    histories = histories_at(sample.positions().sample(64, noise))
    planes = history_planes(histories, model.input_shape[-1])
    expected = np.asarray(model(planes.astype("f4")))[:, :83]
    calibrated_dual(export_dual(model, shape.get("residual", True)), planes).save(tmp_path / "n.h5")
    network = DualNetwork.load(tmp_path / "n.h5")
    for gpu in (False, True):
        np.testing.assert_allclose(Dual.of(network, gpu=gpu).run(planes), expected, atol=2e-3)
    error = np.abs(Dual.of(network, int8=True).run(planes) - expected).mean()
    assert 0 < error < 0.1 * expected.std()


def test_the_loss_is_the_papers_and_ignores_unknown_owners():
    policy, logits = np.zeros(26, "f4"), np.zeros(26, "f4")
    policy[[3, 25]], logits[3] = (0.75, 0.25), np.log(3)
    owners = np.array([[1] * 25, [UNKNOWN_OWNER] * 25], "f4")
    target = np.hstack([[[*policy, -1]] * 2, owners], dtype="f4")
    output = np.array([[*logits, 0.5, *[0] * 25]] * 2, "f4")
    paper = 1.5**2 - 0.75 * np.log(3 / 28) - 0.25 * np.log(1 / 28)
    np.testing.assert_allclose(joint_loss(5)(target[:, :27], output[:, :27]), [paper] * 2, 1e-5)
    np.testing.assert_allclose(joint_loss(5, 2)(target, output), [paper + 2, paper], 1e-5)


@pytest.mark.parametrize("colour", [BLACK, WHITE])
@pytest.mark.parametrize("changes", [{}, {"threads": 3, "batch": 4}])
def test_the_search_follows_the_value_and_leaves_no_virtual_loss(colour, changes):
    search, game = search_with(CENTRAL, 5, c_puct=5, **changes), GoGame(5).turned_to(colour)
    search.set_position(game)
    search.run(400)
    best, edges = search.moves()[0], root_edges(search.tree)
    assert (INDEX_OF[5, best.point], best.q > 0.5) == (12, True)
    assert edges["N_r"].sum() == edges["N_v"].sum() == 400
    assert not edges["W_r"].any()
    game.play(best.point)
    search.set_position(game)
    assert root_edges(search.tree)["N_v"].sum() == best.visits - 1


def test_priors_follow_the_board_under_every_symmetry():
    def beside_the_stone(planes):
        logits = 9.0 * planes[..., 1].reshape(len(planes), -1)
        grid = logits.reshape(-1, 5, 5)
        near = sum(np.roll(grid, shift, axis) for shift in (1, -1) for axis in (1, 2))
        return np.pad(near.reshape(len(planes), -1), [(0, 0), (0, 2)]).astype("f4")

    search, game = search_with(Dual(beside_the_stone, 17), 5, tree_reuse=False), game_of(5, "B3")
    for _ in range(24):
        search.set_position(game)
        likely = [move.point for move in search.moves() if move.prior > 0.2]
        assert sorted(INDEX_OF[5, likely]) == [6, 10, 12, 16]


@pytest.mark.parametrize(("komi", "q"), [(0.5, 1), (7.5, -1)])
def test_two_passes_are_scored_as_the_board_stands(komi, q):
    game, _ = diagram("\n".join([". . X O ."] * 5), WHITE, komi)
    game.play(PASS)
    search = search_with(INDIFFERENT, 5)
    search.set_position(game, only=[PASS])
    search.run(5)
    assert search.moves()[0].q == q


def test_a_full_tree_goes_on_searching():
    search = search_with(GREEDY, 19, memory_mb=1)
    search.set_position(random_game(19, 0, 20))
    search.run(400)
    assert len(search.tree.order) < 100
    assert root_edges(search.tree)["N_v"].sum() == 400


def opened(network, count):
    search = SearchSettings(variant="vp", beta=1)
    forest, games = Forest(count, 5, 7.5, search, 64, 50, True, rng()), np.arange(count)
    forest.open_roots(network, games)
    return forest, games


def test_root_noise_is_a_share_of_a_dirichlet_sample():
    forest, games = opened(INDIFFERENT, 400)
    add_noise(forest, games, 0.25, 0.5, rng())
    noise = (forest.roots(games)["P"] - 0.75 / 26) / 0.25
    np.testing.assert_allclose(noise.sum(axis=1), 1, atol=1e-4)
    assert noise.var() == pytest.approx(25 / 26**2 / (26 * 0.5 + 1), rel=0.1)


def test_moves_are_drawn_by_visits_or_are_the_most_visited():
    logits = np.where(np.arange(26) == 12, np.log(3), np.where(np.arange(26) == 25, 0, -30))
    network = fake(lambda planes: 0, logits)
    drawn, best = (by_visits(*_at_root(network), 20, how) for how in (rng(), None))
    assert (best.move == 12).all()
    # More than its prior of 3 in 4, since White can answer a pass with a pass, and win on komi.
    assert 0.75 < drawn.policy[:, 12].mean() <= 0.9
    assert (drawn.move == 12).mean() == pytest.approx(drawn.policy[:, 12].mean(), abs=0.07)


def _at_root(network, count=300):
    forest, games = opened(network, count)
    return forest, network, games


def test_halving_keeps_to_its_budget_and_improves_the_policy():
    forest, network, games = _at_root(CENTRAL)
    choice = by_halving(forest, network, games, 16, 8, 1, rng())
    visits = forest.roots(games)["N_v"]
    assert (visits.sum(axis=1) == 16).all()
    tried = visits[:, 12] > 0
    assert tried.mean() == pytest.approx(8 / 26, abs=0.08)
    assert (choice.move[tried] == 12).all()
    assert (choice.policy[tried, 12] > 0.9).all()


def episodes_of(resign_below=NEVER, **changes):
    arena = SelfPlay(5, 7.5, SEARCH, SelfPlaySettings(**{"simulations": 8, **changes}))
    return arena.self_play(GREEDY, 40, resign_below, rng())


@pytest.mark.parametrize("changes", [{}, {"root": "gumbel", "fill_eyes": False}])
def test_self_play_is_legal_and_labelled_truly(changes):
    episodes = episodes_of(**changes)
    for game, winner in zip(replayed(episodes.games), episodes.games.table["winner"], strict=True):
        assert game.is_over or len(game.moves) == 50
        assert winner == np.sign(score(game.board, 7.5))
        replay = game.after([])
        for point in map(abs, game.moves):
            assert not replay.repeats(point)
            assert changes == {} or point in [*replay.sensible_points(), PASS]
            replay.play(point)
    positions = episodes.games.positions(episodes.offsets)
    assert len(positions) == len(episodes.games.moves)
    np.testing.assert_allclose(episodes.policies.sum(axis=1), 1, atol=0.01)
    occupied = history_planes(histories_at(positions), 17)[..., :2].any(axis=3).reshape(-1, 25)
    assert not episodes.policies[:, :25][occupied].any()


def test_cheap_moves_are_no_examples():
    episodes = episodes_of(cheap_moves=0.75, cheap_simulations=2)
    assert 0.1 < len(episodes.offsets) / len(episodes.games.moves) < 0.45


def test_a_share_is_played_out_and_the_rest_may_resign():
    episodes = episodes_of(-0.3, played_out=0.5)
    played_out = np.isfinite(episodes.lowest[:, 0])
    assert 10 <= played_out.sum() <= 30
    assert episodes.resigned.any() and not episodes.resigned[played_out].any()
    table = episodes.games.table[episodes.resigned]
    assert np.array_equal(table["winner"], np.where(table["length"] % 2, BLACK, WHITE))


def test_the_threshold_keeps_false_resignations_rare():
    lowest = np.array([[0, -1]] * 90 + [[-0.7, -1]] * 6 + [[-0.9, -1]] * 4 + [[np.nan] * 2] * 50)
    assert resignation_threshold(lowest, 0.05) == -0.7
    assert resignation_threshold(lowest, 0.01) == -0.9
    assert resignation_threshold(lowest[:10], 0.05) == NEVER


def test_a_duel_credits_the_better_network():
    arena = SelfPlay(5, 0.5, SEARCH, SelfPlaySettings(sampled_moves=60))
    generous = fake(lambda planes: -lead(planes))
    assert win_rate(*arena.duel(GREEDY, generous, 40, 20, rng()))["value"] > 0.8


def test_a_batch_turns_its_targets_with_its_planes(tmp_path):
    episodes = Episodes.joined([episodes_of(), episodes_of(root="gumbel")])
    positions = episodes.games.positions(episodes.offsets)
    last_moves = episodes.games.positions(np.maximum(episodes.offsets - 1, 0)).played
    chosen = (episodes.offsets > positions.starts[positions.game_numbers]) & (last_moves >= 0)
    marked = episodes._replace(
        offsets=episodes.offsets[chosen],
        policies=np.eye(26, dtype="f2")[last_moves[chosen]],
        values=episodes.values[chosen],
    )
    save_episodes(tmp_path / "0.h5", marked)
    sample = Sample.drawn([tmp_path / "0.h5"] * 2, 200, rng())
    planes, targets = sample.batch(1, DualTraining(batch=100, ownership=1), rng())
    newest = planes[..., 1] > planes[..., 3]
    assert np.array_equal(targets[:, :25], newest.reshape(100, 25))
    assert np.array_equal(targets[:, 26], sample.positions[100:].outcomes)
    to_move = 2.0 * planes[:, 0, 0, 16] - 1
    finished = sample.positions.games.table["length"][sample.positions[100:].game_numbers] < 50
    by_owners = np.sign(targets[:, 27:].sum(axis=1) - 7.5 * to_move)
    assert np.array_equal(by_owners[finished], targets[finished, 26])
