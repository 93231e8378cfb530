"""Positions, models, trees and batches."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

from alphago import api
from tests.helpers import ROOT

MODELS = ["9x9", "zero-9x9"]


def played(moves, size=9, **terms):
    position = api.Position(size, **terms)
    for move in moves.split():
        position = position.play(move)
    return position


def uniform(positions):
    return np.full((len(positions), 9, 9), 1 / 81)


def zeros(positions):
    return np.zeros(len(positions))


def test_a_position_never_changes_and_has_the_top_row_first():
    start = api.Position(9)
    position = start.play("b8").play("pass")
    assert (start.to_move, len(start.legal_moves()), start.board.any()) == ("B", 81, False)
    assert (position.moves, position.index("B8"), position.vertex(1, 1)) == (
        ["B8", "pass"],
        (1, 1),
        "B8",
    )
    assert position.board[1, 1] == position.planes()[1, 1, 0] == 1 == position.board.sum()
    position.board[:] = 0
    assert position == played("B8 pass") == pickle.loads(pickle.dumps(position)) != played("B8")
    assert len({position, played("B8 pass"), played("B8 pass", komi=5)}) == 2
    assert position.history() == [start, played("B8"), position]
    assert position.play("pass").is_over and position.score() == 81 - 7.5


def test_legal_moves_leave_out_ko_and_suicide_and_sensible_ones_eyes_too():
    ko = played("B9 C9 A8 B8 B7 C7 J1 D8 C8")
    assert {"B8", "A9"}.isdisjoint(ko.legal_moves())
    eye = ko.play("pass")
    assert "A9" in set(eye.legal_moves()) - set(eye.sensible_moves())


def test_a_record_gives_the_position_before_a_move(tmp_path):
    file = ROOT / "tests/sgf-cases/clean.sgf"
    end = api.Position.from_sgf(file)
    assert [api.Position.from_sgf(file, move=n) for n in range(1, 6)] == end.history()
    assert np.array_equal([p.planes() for p in end.history()[:-1]], api.features(file))
    (tmp_path / "a.sgf").write_text(played("E5", handicap=2, rules="japanese").to_sgf())
    assert api.Position.from_sgf(tmp_path / "a.sgf").score() == -7.5


@pytest.mark.parametrize("name", MODELS)
def test_a_model_answers_for_one_position_or_a_list(name):
    model, positions = api.load(name), played("E5 C5 D3 G5 C2").history()
    policies, values = model.policy(positions), model.value(positions)
    assert (policies.shape, values.shape, model.policy([]).shape) == ((6, 9, 9), (6,), (0, 9, 9))
    assert policies.sum(axis=(1, 2)) == pytest.approx(np.ones(6), abs=1e-5)
    assert not policies[-1][positions[-1].board != 0].any()
    assert np.allclose(model.policy(positions[3]), policies[3], atol=1e-6)
    assert model.value(positions[3]) == pytest.approx(values[3], abs=1e-5)
    atari = played("E5 E4 D4 E3 F4 pass D3 pass F3")
    assert model.value(atari) < -0.5 < 0.5 < model.value(atari.play("pass"))


def test_each_policy_of_a_model_is_its_own():
    model, position = api.load("9x9"), played("E5 C5")
    policies = [model.policy(position, part) for part in ("sl", "rl", "rollout", "tree")]
    assert len({policy.tobytes() for policy in policies}) == 4
    assert [policy.sum() for policy in policies] == pytest.approx([1] * 4, abs=1e-5)


@pytest.mark.parametrize("name", MODELS)
def test_a_tree_can_be_walked_and_a_seed_repeats_it(name):
    model, position = api.load(name), played("E5 C5")
    tree = model.search(position, simulations=200, seed=1)
    table, below = tree.table(), tree[tree.best]
    assert (table.N.sum(), table.move[0], table.P.sum()) == (200, tree.best, pytest.approx(1, 0.01))
    assert list(tree) == table.move[table.N > 0].tolist()
    assert below.position == position.play(tree.best) and 0 < below.visits < table.N[0]
    assert tree.variation()[:2] == [tree.best, below.best]
    assert (tree["A1"].best, len(tree["A1"]["A2"].table())) == (None, 0)
    assert table.equals(model.search(position, simulations=200, seed=1).table())
    assert not table.equals(model.search(position, simulations=200, seed=2).table())


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("how", [{}, {"batch": 4, "threads": 2}])
def test_a_search_follows_the_callers_functions(name, how):
    def corner_wins(positions):
        return [0.9 * p.board[p.index("B9")] * (1 if p.to_move == "B" else -1) for p in positions]

    def likes_the_top(positions):
        chances = np.zeros((len(positions), 9, 9))
        chances[:, 0, :4] = 0.25
        return chances

    guides = {"policy": likes_the_top, "value": corner_wins, "variant": "vp"}
    tree = api.load(name).search(played("E5"), simulations=60, **guides, **how)
    assert (tree.best, tree.visits, tree.table().Q[0]) == ("B9", 60, pytest.approx(0.9))
    assert set(tree["B9"]) <= {"A9", "C9", "D9"} > set()


def test_one_function_may_be_replaced_alone_and_rollouts_still_mix_in():
    model, position = api.load("9x9"), played("E5")
    table = model.search(position, simulations=50, value=zeros, lambda_=0.25, beta=1).table()
    assert table.Q.dropna().tolist() == pytest.approx((0.25 * table.Q_rollouts.dropna()).tolist())
    assert table.Q.abs().sum() > 0
    assert table.P[0] == pytest.approx(model.policy(position)[position.index(table.move[0])], 0.01)
    assert model.search(position, simulations=5, policy=uniform).table().P.max() < 1 / 79


def test_things_draw_themselves_and_what_is_computed_from_a_policy_is_plain():
    model, position = api.load("9x9"), played("E5")
    policy, tree = model.policy(position), model.search(position, simulations=20)
    assert position._repr_svg_().count('class="stone') == 1
    assert 'class="heat"' in policy._repr_svg_() and "<table" in tree._repr_html_()
    assert type(policy * 2) is np.ndarray and np.isscalar(policy.max())
    assert policy[0]._repr_svg_() is None


@pytest.mark.parametrize("planes", [49, 17])
def test_batches_hold_each_position_once_with_labels_that_fit_their_planes(planes, sample):
    batches = list(api.batches("sample", size=9, batch=1000, split="test", planes=planes))
    encoded, moves, outcomes = map(np.concatenate, zip(*batches, strict=True))
    assert encoded.shape == (len(sample.split("test").positions()), 9, 9, planes)
    assert not encoded[np.arange(len(moves)), moves // 9, moves % 9, :2].any()
    assert set(outcomes) == {-1, 1}
    again = next(api.batches("sample", size=9, batch=1000, split="test", planes=planes))
    assert np.array_equal(again.planes, batches[0].planes)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda m: played("Z9"), "'Z9' is not a vertex of the 9x9 board"),
        (lambda m: played("").play((3, 3)), "not a vertex"),
        (lambda m: played("E5 E5"), "E5 is illegal: it is on an occupied point"),
        (lambda m: api.Position(4), "size = 4"),
        (lambda m: api.Position(9, komi=float("nan")), "komi = nan"),
        (lambda m: api.Position(9, rules="chess"), "rules = 'chess'"),
        (lambda m: api.Position(5, handicap=2), "no fixed handicap"),
        (lambda m: api.Position.from_sgf("none.sgf"), "none.sgf: no such file"),
        (lambda m: api.Position.from_sgf(ROOT / "tests/sgf-cases/clean.sgf", 6), "from 1 to 5"),
        (lambda m: played("").draw(np.zeros(81)), "shape"),
        (lambda m: api.load("none"), "none: not a model"),
        (lambda m: m.policy(api.Position(19)), "is 19x19, but the model plays 9x9"),
        (lambda m: m.value(["E5"]), "a Position is needed"),
        (lambda m: m.policy(played(""), part="value"), "part = 'value'"),
        (lambda m: m.search(played(""), simulation=5), "did you mean 'simulations'"),
        (lambda m: m.search(played(""), simulations=5)["J10"], "not a vertex"),
        (lambda m: m.search(played(""), value=lambda p: zeros(p)[:, None]), r"\(1, 1\), but must"),
        (lambda m: m.search(played(""), value=lambda p: zeros(p) + 2), "from -1 to 1"),
        (lambda m: m.search(played(""), value=lambda p: zeros(p) * np.nan), "NaN"),
        (lambda m: m.search(played(""), policy=lambda p: np.ones((1, 82))), r"shape \(1, 82\)"),
        (lambda m: m.search(played(""), policy=lambda p: -uniform(p)), "negative"),
        (lambda m: m.search(played(""), policy=lambda p: 0 * uniform(p)), "all are zero"),
        (lambda m: m.search(played(""), policy=3), "must be a function"),
        (lambda m: m.search(played(""), variant="rp", value=zeros), "not used"),
        (lambda m: api.batches("sample", size=19), "no usable 19x19 game"),
        (lambda m: api.batches("sample", size=9, split="dev"), "split = 'dev'"),
    ],
)
def test_wrong_input_is_named(call, cause):
    with pytest.raises(api.InputError, match=cause):
        call(api.load("9x9"))


def test_an_error_in_the_callers_function_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        api.load("9x9").search(played(""), value=lambda positions: 1 / 0)


def test_the_library_imports_no_more_than_it_needs():
    script = (
        "import sys; from alphago import api; print(*sys.modules); "
        "api.load('9x9').search(api.Position(9), simulations=5).table(); print(*sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    at_import, in_use = (set(line.split()) for line in run.stdout.splitlines())
    assert not {"numba", "numpy"} & at_import and not {"tensorflow", "keras"} & in_use
