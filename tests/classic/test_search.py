"""The search, driven by fake networks."""

import threading
import time

import numpy as np
import pytest

from alphago.classic.rollouts.linear import LinearPolicy
from alphago.classic.rollouts.tables import prepare
from alphago.classic.search.models import SearchModels, TreePolicy
from alphago.classic.search.search import Search
from alphago.classic.search.settings import SearchSettings
from alphago.classic.search.tree import ANSWERED, QUEUED
from alphago.games.go.coords import BLACK, INDEX_OF, PASS, WHITE, from_vertex
from alphago.games.go.features.planes import FIRST_PLANE
from alphago.games.go.game import GoGame, boards_of
from alphago.mcts.tree import LEAF, root_edges
from tests.games.test_rules import KO
from tests.helpers import diagram, game_of

ROLLOUT = prepare(LinearPolicy.uniform())
UNIFORM = LinearPolicy.uniform(for_tree=True)


def flat_policy(planes):
    return np.zeros((len(planes), planes.shape[1] ** 2), np.float32)


def even_value(planes):
    return np.zeros(len(planes), np.float32)


def centre_value(planes):
    """Whoever holds the centre is winning."""
    centre = planes[:, planes.shape[1] // 2, planes.shape[1] // 2].astype(np.float32)
    return 0.8 * (centre[:, FIRST_PLANE["own_stones"]] - centre[:, FIRST_PLANE["opponent_stones"]])


def searching(game, policy=flat_policy, value=even_value, seed=0, **changes):
    settings = SearchSettings.parse({"threads": 1, "n_thr": 2, "memory_mb": 64, **changes}, "test")
    networks = (
        policy if "p" in settings.variant else None,
        (lambda planes, komi: value(planes)) if settings.rollout_weight < 1 else None,
    )
    tree_policy = TreePolicy(UNIFORM.vocabulary.lookup, UNIFORM.weights)
    search = Search(SearchModels(ROLLOUT, tree_policy, *networks), settings, game.size, seed)
    search.set_position(game)
    return search


def nodes_of(search):
    tree = search.tree
    for number in tree.order[: tree.state["used"]]:
        first = number * tree.state["width"]
        yield tree.nodes[number], tree.edges[first : first + tree.nodes[number]["count"]]


def assert_at_rest(search):
    """Every count is of a finished simulation, so no virtual loss is left anywhere."""
    for node, edges in nodes_of(search):
        assert node["visits"] == edges["N"].sum()
        assert not edges["virtual"].any()
        assert node["prior_state"] != QUEUED
        assert (edges["value_state"] != QUEUED).all()
        assert (np.abs(edges["W_r"]) <= edges["N_r"]).all()
        assert (edges["N_v"] <= edges["N"]).all()
        parents = edges[edges["child"] > LEAF]
        assert (search.tree.nodes["visits"][parents["child"]] <= parents["N"]).all()
        finishers = "N_r" if search.settings.rollout_weight else "N_v"
        assert np.array_equal(edges["N"], edges[finishers])
        assert search.settings.rollout_weight or not edges["N_r"].any()


RACE = """
    . X O a X O .
    X X O O X O O
    . X O O X O .
    X X O O X O O
    . X O O X O .
    X X O O X O O
    . X O O X O .
"""


@pytest.mark.parametrize("colour", [BLACK, WHITE])
def test_rollouts_find_the_capture_for_either_colour(colour):
    game, at = diagram(RACE, colour, komi=0.5)
    search = searching(game, variant="r")
    search.run(500)
    assert search.moves()[0].action == at["a"]
    assert search.moves()[0].q > 0.8


@pytest.mark.parametrize("moves", ["", "A1"])
def test_values_change_sign_between_plies(moves):
    search = searching(game_of(5, moves), value=centre_value, variant="vp")
    search.run(600)
    best, *others = search.moves()
    assert best.action == from_vertex("C3", 5)
    assert best.q == pytest.approx(0.8, abs=0.05)
    assert all(move.q <= 0 for move in others)


def test_priors_come_back_from_any_symmetry_at_temperature_beta():
    views = set()

    def beside_the_stones(planes):
        views.add(planes[0, :, :, FIRST_PLANE["empty"]].tobytes())
        return (
            planes[..., FIRST_PLANE["liberties_after_move"] + 2]
            .reshape(len(planes), -1)
            .astype(np.float32)
        )

    game = game_of(5, "B4 B2 D1")
    for seed in range(40):
        priors = {
            m.action: m.prior
            for m in searching(game, beside_the_stones, seed=seed, beta=0.5).moves()
        }
        three, four = (priors[from_vertex(vertex, 5)] for vertex in ("D5", "D4"))
        assert three / four == pytest.approx(np.exp(1 / 0.5), rel=1e-4)
        assert priors[from_vertex("B3", 5)] == pytest.approx(four)  # Its mirror image would differ.
        assert sum(priors.values()) == pytest.approx(1, abs=1e-5)
    assert len(views) == 8
    views.clear()
    for seed in range(10):
        searching(game, beside_the_stones, seed=seed, random_symmetry=False)
    assert len(views) == 1


def test_without_the_policy_network_priors_are_the_tree_policys(model):
    settings, game = SearchSettings(variant="rv", threads=1, memory_mb=8), game_of(9, "E5 E4")
    search = Search(model.search_models(settings), settings, 9)
    search.set_position(game)
    expected = np.exp(model.tree(boards_of(game))[0])
    for move in search.moves():
        assert move.action == PASS or move.prior == pytest.approx(
            expected[INDEX_OF[9, move.action]], rel=1e-3
        )


def test_a_leaf_is_expanded_only_past_the_threshold_and_valued_only_once():
    calls = []
    search = searching(
        GoGame(5), value=lambda planes: calls.append(1) or even_value(planes), n_thr=7
    )
    search.run(1500)
    valued = 0
    for node, edges in nodes_of(search):
        stones = edges[edges["action"] != PASS]
        assert np.array_equal(stones["child"] > LEAF, stones["N_r"] > 8)
        assert node["prior_state"] == ANSWERED
        valued += (edges["value_state"] == ANSWERED).sum()
    assert len(calls) == valued < 1500


@pytest.mark.parametrize("variant", ["rvp", "rp", "vp", "rv", "r", "v"])
def test_no_virtual_loss_is_left_after_many_threads(variant):
    search = searching(GoGame(7), value=centre_value, variant=variant, threads=8, batch=4)
    search.run(3000)
    assert sum(move.visits for move in search.moves()) == search.simulations
    assert search.simulations >= 2900
    assert_at_rest(search)
    before = search.simulations
    search.run(seconds=0.1)  # Stopped with evaluations still in the queues.
    assert sum(move.visits for move in search.moves()) == before + search.simulations
    assert_at_rest(search)


def test_virtual_loss_sends_simulations_in_flight_down_different_paths():
    during = []

    def value(planes):
        during.append(
            (len({p.tobytes() for p in planes}), root_edges(search.tree)["virtual"].sum())
        )
        return even_value(planes)

    search = searching(GoGame(5), value=value, variant="vp", batch=8, random_symmetry=False)
    search.run(8)
    assert during == [(8, 3 * 8)]


def test_without_rollouts_simulations_do_not_outrun_a_slow_evaluator():
    evaluated = []

    def slow(planes):
        time.sleep(0.002)
        evaluated.append(len(planes))
        return even_value(planes)

    search = searching(GoGame(9), value=slow, variant="vp", threads=4, n_thr=40)
    search.run(seconds=0.3)
    assert 0 < sum(move.visits for move in search.moves()) == sum(evaluated)


def test_rollouts_go_on_while_an_evaluation_is_awaited():
    release = threading.Event()
    search = searching(GoGame(5), value=lambda p: release.wait() and centre_value(p), threads=2)
    search.start(500)
    while search.simulations < 400:
        time.sleep(0.01)
    assert root_edges(search.tree)["N_v"].sum() <= 2  # Only finished games have a value yet.
    release.set()
    search.wait()
    search.stop()
    assert root_edges(search.tree)["N_v"].sum() > 2


@pytest.mark.parametrize("adaptive", [True, False])
def test_the_threshold_rises_when_the_networks_fall_behind(adaptive):
    def slow(planes):
        time.sleep(0.003)
        return flat_policy(planes)

    search = searching(GoGame(5), slow, variant="rp", threads=2, adaptive_threshold=adaptive)
    search.run(20_000)
    assert (search.tree.state["n_thr"] > 2) == adaptive


def test_the_threshold_ignores_a_full_value_queue():
    def slow(planes):
        time.sleep(0.003)
        return even_value(planes)

    search = searching(GoGame(5), value=slow, variant="rv", threads=2)
    search.run(20_000)
    assert root_edges(search.tree)["N_v"].sum() > 0
    assert search.tree.state["n_thr"] <= 2


def test_lambda_can_rise_as_the_board_fills():
    settings = SearchSettings.parse({"lambda": 0.2, "late_lambda": 1, "late_move": 200}, "test")
    weights = [settings.rollout_weight_at(move, 19) for move in (0, 100, 150, 200, 400)]
    assert weights == pytest.approx([0.2, 0.2, 0.6, 1, 1])
    assert settings.rollout_weight_at(45, 9) == 1 > settings.rollout_weight_at(44, 9)
    assert settings.changed({"variant": "vp"}, "test").rollout_weight_at(400, 19) == 0
    assert SearchSettings().rollout_weight_at(400, 19) == 0.5


def test_the_tree_is_kept_while_lambda_rises():
    game = game_of(5, "A1 B1 C1 D1 E1 A5 B5 C5")
    search = searching(game, late_lambda=1)
    search.run(500)
    before, best = float(search.tree.state["mixing"]), search.moves()[0]
    game.play(best.action)
    search.set_position(game)
    assert 0.5 < before < search.tree.state["mixing"] < 1
    assert sum(move.visits for move in search.moves()) > best.visits / 2


def test_a_seed_repeats_exactly():
    def result(seed):
        search = searching(GoGame(7), value=centre_value, seed=seed)
        search.run(400)
        return search.moves()

    assert result(1) == result(1) != result(2)


@pytest.mark.parametrize("reuse", [True, False])
def test_the_subtree_is_kept_and_the_rest_is_freed(reuse):
    game = GoGame(5)
    search = searching(game, tree_reuse=reuse)
    search.run(3000)
    used, line = search.tree.state["used"], search.variation(search.moves()[0].action)
    for point in line[:2]:
        game.play(point)
    search.set_position(game)
    assert (sum(move.visits for move in search.moves()) > 0) == reuse
    assert search.tree.state["used"] < used / 4
    assert sorted(search.tree.order) == list(range(1, len(search.tree.nodes)))
    search.run(500)
    assert_at_rest(search)
    game.komi = 0.5
    search.set_position(game)
    assert not any(move.visits for move in search.moves())


@pytest.mark.parametrize("variant", ["rvp", "vp"])
def test_a_full_tree_goes_on_searching(variant):
    game, deep = GoGame(9), {"first_play": "parent", "c_puct": 0.5}
    search = searching(game, variant=variant, memory_mb=1, n_thr=0, threads=3, **deep)
    for _ in range(3):
        search.run(4000)
        assert search.tree.state["used"] == len(search.tree.order)
        assert_at_rest(search)
        game.play(search.moves()[0].action)
        search.set_position(game)
    assert sum(array.nbytes for array in search.tree[2:]) <= 2**20


@pytest.mark.parametrize("variant", ["rvp", "vp"])
def test_an_evaluators_error_surfaces_and_the_search_can_go_on(variant):
    calls = []

    def failing(planes):
        calls.append(1)
        if len(calls) == 20:
            raise MemoryError("the device is full")
        return even_value(planes)

    search = searching(GoGame(9), value=failing, variant=variant, threads=4)
    with pytest.raises(MemoryError, match="device is full"):
        search.run(10**8)
    assert_at_rest(search)
    search.run(100)
    assert search.simulations > 90


def test_the_root_never_offers_a_repetition():
    game, at = diagram(KO)
    for point in (at["a"], PASS, PASS):
        game.play(point)
    search = searching(game)
    search.run(300)
    assert at["a"] - 1 not in [move.action for move in search.moves()]
    assert sum(move.visits for move in search.moves()) == 300


@pytest.mark.parametrize("cache", [True, False])
def test_the_tree_fills_the_rollout_cache(cache):
    search = searching(game_of(5, "C3"), rollout_cache=cache)
    search.run(200)
    assert search.rollout_policy.replies.any() == cache
