import numpy as np
import pytest

from alphago.classic.rollouts import rollout as fast
from alphago.classic.rollouts import tables
from alphago.classic.rollouts import weights as kept
from alphago.classic.rollouts.linear import LinearPolicy
from alphago.classic.rollouts.reply_cache import new_reply_cache, remember_reply
from alphago.core.jit import new_record
from alphago.games.go.coords import (
    BLACK,
    GRID,
    NOWHERE,
    PASS,
    POINT_OF,
    WHITE,
    from_vertex,
    point_at,
)
from alphago.games.go.features import linear
from alphago.games.go.features.linear import CANDIDATES, list_candidates
from alphago.games.go.features.patterns import PATTERNS, describe
from alphago.games.go.features.shapes import throws_away_stones, vital_point
from alphago.games.go.game import GoGame, boards_of
from alphago.games.go.symmetry import index_images, point_images
from tests.helpers import diagram, game_of, random_game


@pytest.fixture(scope="module")
def noisy(model):
    """A trained vocabulary in which every weight matters."""
    weights = np.random.default_rng(0).normal(size=len(model.rollout.weights)).astype(np.float32)
    weights[0] = 0
    return LinearPolicy(model.rollout.vocabulary, weights)


def features(policy, game, point):
    moves = new_record(CANDIDATES)
    list_candidates(game.board, policy.vocabulary.lookup, moves)
    place = moves["place"][point]
    active = moves["active"][place, : moves["active_count"][place]].tolist()
    return {name: f for name, span in policy.vocabulary.spans.items() for f in active if f in span}


def incremental_probabilities(rollout, policy):
    kept.weigh_responses(rollout, policy)
    weights = rollout["weight"][:, int(rollout["board"]["to_move"] == WHITE)].astype(float)
    count = rollout["response_count"]
    weights[rollout["response"][:count]] = rollout["response_weight"][:count]
    return weights / max(weights.sum(), 1)


@pytest.mark.parametrize(("size", "games"), [(5, 30), (9, 12), (19, 2)])
def test_incremental_features_equal_recomputed_ones(noisy, size, games):
    policy, rollout = tables.prepare(noisy, False, False), kept.new_rollout(size)
    fresh, points = new_record(PATTERNS), POINT_OF[size, : size * size]
    for _ in range(games):
        game = GoGame(size)
        kept.start(rollout, policy, game.board)
        while not game.is_over and len(game.moves) < 3 * size * size:
            describe(game.board, fresh)
            assert np.array_equal(rollout["patterns"]["square"][points], fresh["square"][points])
            assert np.array_equal(rollout["weight"].sum(axis=0), rollout["total_weight"])
            expected = np.exp(noisy(boards_of(game))[0])
            np.testing.assert_allclose(
                incremental_probabilities(rollout, policy)[points], expected, 1e-3
            )
            game.play(fast.choose(rollout, policy))
            kept.advance(rollout, policy, abs(game.moves[-1]))


def test_moves_are_sampled_and_not_maximised(noisy):
    game, policy, rollout = (
        random_game(9, 1, 30),
        tables.prepare(noisy, False, False),
        kept.new_rollout(1),
    )
    kept.start(rollout, policy, game.board)
    counts = np.bincount([fast.choose(rollout, policy) for _ in range(20_000)], minlength=GRID)
    expected = 20_000 * np.exp(noisy(boards_of(game))[0])
    assert (np.abs(counts[POINT_OF[9, :81]] - expected) <= 4.5 * np.sqrt(expected) + 1e-9).all()


def test_patterns_ignore_orientation_and_colour(model):
    weights = model.tree.weights.copy()
    weights[model.tree.vocabulary.spans["neighbour"]] = 0  # The one feature that has a direction.
    policy, game = LinearPolicy(model.tree.vocabulary, weights), random_game(9, 2, 41)
    plain = policy(boards_of(game))[0]
    for image, indices in zip(point_images(9), index_images(9), strict=True):
        turned = GoGame(9).after(-int(np.sign(move)) * int(image[abs(move)]) for move in game.moves)
        np.testing.assert_allclose(policy(boards_of(turned))[0][indices], plain, atol=1e-4)


def test_each_feature_of_table_4_is_found(model):
    game = game_of(9, "E5 E6 A1 D5 J1 F5")  # White has just put E5 in atari.
    save, far = (features(model.tree, game, from_vertex(v, 9)) for v in ("E4", "B8"))
    assert {"save_atari", "neighbour", "non_response_pattern"} <= set(save)
    assert not {"save_atari", "neighbour", "response", "response_pattern", "self_atari"} & set(far)
    assert far["last_move_distance"] == linear.LAST_MOVE_DISTANCE + 17 + 13  # 14 from J1.

    hane = game_of(9, "E5 E4"), from_vertex("D4", 9)
    assert {"response", "response_pattern", "diamond_pattern"} <= set(features(model.tree, *hane))
    assert not {"diamond_pattern", "last_move_distance"} & set(features(model.rollout, *hane))
    assert "self_atari" in features(model.tree, game_of(9, "E5 A2"), from_vertex("A1", 9))


def test_the_nakade_feature_tells_the_vital_point_from_the_ends(model):
    game = game_of(7, "pass D7", black="A7 B7 C7", white="A6 B6 C6 D6")
    left, middle, right = (
        features(model.rollout, game, point_at(0, c))["nakade"] for c in range(3)
    )
    assert left == right != middle


@pytest.mark.parametrize(
    ("shape", "kills"),
    [
        ("#V#", True),
        ("V#/#", True),
        ("#V#/ #", True),
        ("#V#/##", True),
        (" #/#V#/ #", True),
        ("##/#V#/ #", True),
        ("####", False),
        ("###/#", False),
        ("##/ ##", False),
        ("###/###", False),
        ("####/ #", False),
        ("## #", False),
    ],
)
def test_vital_points(shape, kills):
    cells = {
        point_at(r, c): x
        for r, row in enumerate(shape.split("/"))
        for c, x in enumerate(row)
        if x != " "
    }
    expected = next(p for p, x in cells.items() if x == "V") if kills else NOWHERE
    assert vital_point(np.array(list(cells), np.int16), len(cells)) == expected


def owners(game, policy, count=300):
    total = np.zeros(GRID, np.int64)
    fast.roll_out_many(kept.new_rollout(0), policy, game.board, np.zeros(count, np.int64), total)
    return total / count


BULKY_FIVE = """
    X X . O X . X
    X X O O X X X
    O O O X X . X
    X X X X X X X
    X X X X X X X
    X X X X X X X
    X X X X X X X
"""
SEKI = """
    a X X X b O X
    O O O O O O X
    X X X X X X X
    X X X X X X X
    X . X . X X X
    X X X X X X X
    X X X X X X X
"""


def test_rollouts_kill_a_nakade_shape(model):
    game, _ = diagram(BULKY_FIVE, WHITE)
    assert owners(game, tables.prepare(model.rollout))[point_at(2, 0)] > 0.8


@pytest.mark.parametrize("to_move", [BLACK, WHITE])
def test_rollouts_leave_a_seki_alone(model, to_move):
    game, at = diagram(SEKI, to_move)
    assert throws_away_stones(game.board, at["a"], np.zeros(6, np.int16))
    kept = owners(game, tables.prepare(model.rollout))
    assert (kept[point_at(0, 1)], kept[point_at(1, 1)], kept[at["a"]]) == (1, -1, 0)
    assert owners(game, tables.prepare(model.rollout, keep_seki=False))[at["a"]] != 0


def test_a_rollout_ends_with_nothing_sensible_left_and_counts_for_black(model):
    rollout, policy = kept.new_rollout(3), tables.prepare(model.rollout, keep_seki=False)
    lead = fast.roll_out(rollout, policy, GoGame(9).board)
    stones = [int(c) * p for p, c in enumerate(rollout["board"]["colour"]) if abs(c) == 1]
    end = GoGame(9, 0, stones)
    assert rollout["board"]["last"] == PASS
    assert end.turned_to(BLACK).sensible_points() == end.turned_to(WHITE).sensible_points() == []
    assert lead == rollout["owner"][POINT_OF[9, :81]].sum()
    assert all(rollout["owner"][abs(stone)] == np.sign(stone) for stone in stones)


def test_the_cache_supplies_a_reply_only_in_the_same_context():
    policy = tables.prepare(LinearPolicy.uniform())._replace(replies=new_reply_cache(True))
    reply, rollout = from_vertex("G7", 9), kept.new_rollout(0)
    remember_reply(policy.replies, game_of(9, "C3").board, reply)

    def share(moves):
        kept.start(rollout, policy, game_of(9, moves).board)
        return np.mean([fast.choose(rollout, policy) == reply for _ in range(500)])

    assert 0.85 < share("A9 J1 C3") < 0.95
    assert max(share("A9 C4 C3"), share("A9 G8 C3"), share("pass C3"), share("A9 G7 C3")) < 0.05
