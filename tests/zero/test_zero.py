"""AlphaGo Zero's planes, network, search and self-play."""

import numpy as np
import pytest
from sgfmill import boards

from alphago.classic.search.settings import SearchSettings
from alphago.games.go.coords import BLACK, INDEX_OF, PASS, WHITE, row_and_column
from alphago.games.go.features.history import HISTORY_PLANES, histories_at, histories_of
from alphago.games.go.features.planes import PLANE_NAMES, input_planes
from alphago.games.go.game import GoGame
from alphago.games.go.interface import Go
from alphago.games.go.scoring import score
from alphago.mcts.tree import root_edges
from alphago.networks.backend import ops
from alphago.networks.bits import unpacked
from alphago.play.models.zero import GoZeroSearch
from alphago.training.learner import seed_weights
from alphago.zero.architecture import dual_network, dual_terms, export_dual
from alphago.zero.episodes import Episodes, Policies, Records
from alphago.zero.forest import Forest
from alphago.zero.graphs import calibrated_dual
from alphago.zero.network import DualNetwork
from alphago.zero.replay import Sample
from alphago.zero.resignation import NEVER, resignation_threshold
from alphago.zero.root import add_noise, by_halving, by_visits
from alphago.zero.runtime import dual_runner, turned_planes
from alphago.zero.selfplay import SelfPlay
from alphago.zero.settings import DualTraining, SelfPlaySettings
from tests.helpers import diagram, game_of, random_game, random_positions, side_by_side

SEARCH = SearchSettings(variant="vp", beta=1, c_puct=1.5, first_play="parent", memory_mb=16)
GO = Go(5, 7.5)


def fake(value, logits=0):
    """A network with this v of the 17 planes, and the same logits everywhere."""

    def run(planes):
        values = np.zeros(len(planes), "f4") + value(planes.astype("f4"))
        policy = np.zeros((len(planes), planes.shape[1] ** 2 + 1), "f4")
        return {"policy": (policy + logits).astype("f4"), "value": values[:, None]}

    return run


def lead(planes):
    return np.tanh((planes[..., 0] - planes[..., 1]).sum(axis=(1, 2)) / 4)


INDIFFERENT, GREEDY = fake(lambda planes: 0), fake(lead)
CENTRAL = fake(lambda planes: 0.8 * (planes[:, 2, 2, 0] - planes[:, 2, 2, 1]))


def rng():
    return np.random.default_rng(0)


def search_with(network, size, **changes):
    return GoZeroSearch(Go(size, 7.5), network, SEARCH.changed({"threads": 1, **changes}, "test"))


def replayed(records):
    for actions in np.split(records.actions, np.cumsum(records.lengths)[:-1]):
        game = GoGame(5)
        for action in actions:
            game.play(GO.point_of(action))
        yield game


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
        assert np.array_equal(Go(7, 7.5).planes_of(histories_of(game))[0], np.dstack(expected))


def test_both_kinds_of_planes_turn_alike(sample):
    positions = sample.positions().sample(64, rng())
    histories, turns = histories_at(positions), np.arange(64) % 8
    handmade = input_planes(positions.boards(), turns)
    ours, zeros = (
        turned_planes(go.planes_of(histories), go.symmetries.cells[turns])
        for go in (Go(9, 7.5, PLANE_NAMES), Go(9, 7.5))
    )
    assert np.array_equal(ours, handmade)
    assert np.array_equal(zeros[..., :2], handmade[..., :2])


def test_the_paper_size_network_has_the_papers_shapes():
    kernels = [
        tuple(w.shape) for w in dual_network((19, 19, 17), 362).weights if w.name == "kernel"
    ]
    heads = [(1, 1, 256, 2), (722, 362), (1, 1, 256, 1), (361, 256), (256, 1)]
    assert sorted(kernels) == sorted([(3, 3, 17, 256), *[(3, 3, 256, 256)] * 38, *heads])


@pytest.mark.parametrize(
    "shape",
    [
        {},
        {"residual": False, "separate": True, "planes": PLANE_NAMES[::-1]},
        {"tied_policy": True, "head_width": 2, "ownership": True},
    ],
)
@pytest.mark.usefixtures("int8_anywhere")
def test_a_stored_network_computes_what_keras_did(shape, sample, tmp_path):
    seed_weights(0)
    sizes, noise = {"filters": 8, "blocks": 2, "units": 8, **shape}, rng()
    go = Go(9, 7.5, sizes.pop("planes", HISTORY_PLANES))
    model = dual_network(go.shape, go.actions, **sizes)
    model.set_weights([w + noise.uniform(-0.1, 0.2, w.shape) / 2 for w in model.get_weights()])
    planes = go.planes_of(histories_at(sample.positions().sample(64, noise)))
    expected = side_by_side(model(planes.astype("f4")))[:, -83:]
    exported = export_dual(model, go.plane_names, shape.get("residual", True))
    calibrated_dual(exported, planes).save(tmp_path / "n.h5")
    network = DualNetwork.load(tmp_path / "n.h5")
    assert network.plane_names == go.plane_names
    for gpu in (False, True):
        outputs = side_by_side(dual_runner(network, gpu=gpu)(planes))
        np.testing.assert_allclose(outputs, expected, atol=2e-3)
    error = np.abs(side_by_side(dual_runner(network, int8=True)(planes)) - expected).mean()
    assert 0 < error < 0.1 * expected.std()


def test_the_loss_is_the_papers_and_ignores_the_owners_of_resigned_games():
    policy, logits = np.zeros((2, 2, 26), "f4")
    policy[:, [3, 25]], logits[:, 3] = (0.75, 0.25), np.log(3)
    ones = np.ones((2, 25), "f4")
    batch = {
        "policy": policy,
        "value": -ones[:, :1],
        "owners": ones,
        "counted": np.array([1, 0], "f4"),
    }
    outputs = {"policy": logits, "value": ones[:, :1] / 2, "owners": 0 * ones}
    terms = dual_terms(lambda planes: outputs, {"planes": None, **batch})
    paper = 1.5**2 - 0.75 * np.log(3 / 28) - 0.25 * np.log(1 / 28)
    np.testing.assert_allclose(terms["value"] + terms["policy"], [paper] * 2, 1e-5)
    np.testing.assert_allclose(terms["owners"], [25, 0])


def test_a_node_has_edges_for_its_legal_moves_only():
    search = search_with(INDIFFERENT, 5)
    search.set_position(game_of(5, "A2 E5 B1"))  # White may not play A1.
    assert sorted({*range(26)} - {*root_edges(search.tree)["action"]}) == [4, 15, 20, 21]


@pytest.mark.parametrize("colour", [BLACK, WHITE])
@pytest.mark.parametrize("changes", [{}, {"threads": 3, "batch": 4}])
def test_the_search_follows_the_value_and_leaves_no_virtual_loss(colour, changes):
    search, game = search_with(CENTRAL, 5, c_puct=5, **changes), GoGame(5).turned_to(colour)
    search.set_position(game)
    search.run(400)
    best, edges = search.moves()[0], root_edges(search.tree)
    assert (INDEX_OF[5, best.action], best.q > 0.5) == (12, True)
    assert edges["N"].sum() == edges["N_v"].sum() == 400
    assert not edges["virtual"].any() and not edges["N_r"].any()
    game.play(best.action)
    search.set_position(game)
    assert root_edges(search.tree)["N_v"].sum() == best.visits - 1


def test_priors_follow_the_board_under_every_symmetry():
    def beside_the_stone(planes):
        logits = 9.0 * planes[..., 1].reshape(len(planes), -1)
        grid = logits.reshape(-1, 5, 5)
        near = sum(np.roll(grid, shift, axis) for shift in (1, -1) for axis in (1, 2))
        policy = np.pad(near.reshape(len(planes), -1), [(0, 0), (0, 1)]).astype("f4")
        return {"policy": policy, "value": np.zeros((len(planes), 1), "f4")}

    search, game = search_with(beside_the_stone, 5, tree_reuse=False), game_of(5, "B3")
    for _ in range(24):
        search.set_position(game)
        likely = [move.action for move in search.moves() if move.prior > 0.2]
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
    forest, games = Forest(GO, count, search, 64, rng()), np.arange(count)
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


def episodes_of(resign_below=NEVER, fill_eyes=True, **changes):
    settings = SelfPlaySettings(**{"simulations": 8, "alpha": 0.4, "sampled_moves": 3, **changes})
    play = SelfPlay(Go(5, 7.5, fill_eyes=fill_eyes), SEARCH, settings)
    return play.episodes(GREEDY, 40, resign_below, rng())


@pytest.mark.parametrize("changes", [{}, {"root": "gumbel", "fill_eyes": False}])
def test_self_play_is_legal_and_labelled_truly(changes):
    episodes, histories = episodes_of(**changes), []
    for game, winner in zip(replayed(episodes.records), episodes.records.outcomes, strict=True):
        assert game.is_over or len(game.moves) == 50
        assert winner == np.sign(score(game.board, 7.5))
        replay = game.after([])
        for point in map(abs, game.moves):
            assert not replay.repeats(point)
            assert changes == {} or point in [*replay.sensible_points(), PASS]
            histories.append(histories_of(replay))
            replay.play(point)
    planes, policies = Sample(GO, episodes).planes(slice(None)), episodes.policies.dense(26)
    assert np.array_equal(planes, GO.planes_of(np.concatenate(histories)))
    np.testing.assert_allclose(policies.sum(axis=1), 1, atol=0.01)
    assert not policies[:, :25][planes[..., :2].any(axis=3).reshape(-1, 25)].any()


def test_cheap_moves_are_no_examples():
    episodes = episodes_of(cheap_moves=0.75, cheap_simulations=2)
    assert 0.1 < len(episodes.offsets) / len(episodes.records.actions) < 0.45
    played = episodes.records.actions[episodes.offsets]
    assert episodes.policies.dense(26)[np.arange(len(played)), played].all()


def test_a_share_is_played_out_and_the_rest_may_resign():
    episodes = episodes_of(-0.3, played_out=0.5)
    played_out = np.isfinite(episodes.lowest[:, 0])
    assert 10 <= played_out.sum() <= 30
    assert episodes.resigned.any() and not episodes.resigned[played_out].any()
    _, lengths, outcomes = episodes.records
    assert np.array_equal(
        outcomes[episodes.resigned], np.where(lengths % 2, 1, -1)[episodes.resigned]
    )


def test_the_threshold_keeps_false_resignations_rare():
    lowest = np.array([[0, -1]] * 90 + [[-0.7, -1]] * 6 + [[-0.9, -1]] * 4 + [[np.nan] * 2] * 50)
    assert resignation_threshold(lowest, 0.05) == -0.7
    assert resignation_threshold(lowest, 0.01) == -0.9
    assert resignation_threshold(lowest[:10], 0.05) == NEVER


def test_a_duel_credits_the_better_network():
    play = SelfPlay(Go(5, 0.5), SEARCH, SelfPlaySettings(sampled_moves=5))
    records, sides = play.duel(GREEDY, fake(lambda planes: -lead(planes)), 40, 20, rng())
    assert records.win_rate(sides, GO.symmetries)["value"] > 0.8


def test_a_game_that_mirrors_another_counts_once():
    records = Records(np.array([0, 12, 4, 12, 0, 12, 1, 12], "i2"), np.full(4, 2), np.ones(4))
    rate = records.win_rate(np.array([1, 1, -1, 1]), GO.symmetries)
    assert (rate["n"], rate["value"]) == (3, 2 / 3)


def test_a_batch_turns_its_targets_with_its_planes(tmp_path):
    episodes = Episodes.joined([episodes_of(), episodes_of(root="gumbel")])
    last_moves = episodes.records.actions[episodes.offsets - 1]
    chosen = (episodes.records.locate(episodes.offsets)[1] > 0) & (last_moves < 25)
    marked = episodes._replace(policies=Policies.of(np.eye(26)[last_moves]))
    marked.with_examples(np.flatnonzero(chosen)).save(tmp_path / "0.h5")
    sample = Sample.drawn(GO, [tmp_path / "0.h5"] * 2, 200, rng())
    _, leaves = sample.leaves_by_batch(100, 2, threads=2)
    batch = sample.batch(1, leaves, DualTraining(batch=100, ownership=1, mask_illegal=True), rng())
    planes = np.asarray(unpacked(batch["planes"], GO.shape, ops))
    assert np.array_equal(
        batch["policy"][:, :25], (planes[..., 1] > planes[..., 3]).reshape(100, 25)
    )
    occupied = (planes[..., 0] + planes[..., 1]).reshape(100, 25) > 0
    assert batch["illegal"][:, :25][occupied].all() and not batch["illegal"][:, 25].any()
    assert batch["illegal"][:, :25][~occupied].mean() < 0.3
    records, to_move = sample.episodes.records, 2 * planes[:, 0, 0, 16] - 1
    games, _ = records.locate(sample.episodes.offsets[100:])
    assert np.array_equal(batch["value"][:, 0], records.outcomes[games] * to_move)
    finished = records.lengths[games] < 50
    by_owners = np.sign(batch["owners"].sum(axis=1) - 7.5 * to_move)
    assert np.array_equal(by_owners[finished], batch["value"][finished, 0])


def test_random_opening_moves_vary_the_games_and_are_no_examples():
    how = SelfPlaySettings(simulations=8, noise=0, sampled_moves=0, random_moves=3)
    episodes = SelfPlay(GO, SEARCH, how).episodes(CENTRAL, 64, NEVER, rng())
    games, plies = episodes.records.locate(episodes.offsets)
    skipped = episodes.records.lengths - np.bincount(games)
    assert set(skipped) == {0, 1, 2, 3} and (plies >= skipped[games]).all()
    firsts = episodes.records.paths(np.arange(64), np.ones(64, int)).actions[:, 0]
    assert len(set(firsts[skipped > 0])) > 15 > len(set(firsts[skipped == 0]))
    played = episodes.records.actions[episodes.offsets]
    assert (episodes.policies.dense(GO.actions)[np.arange(len(played)), played] > 0).all()
