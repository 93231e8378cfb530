"""Selection and backup, on trees that are filled in by hand."""

from typing import Literal

import numpy as np
import pytest

from alphago.core.jit import new_record
from alphago.mcts.backup import back_up_value, finish_simulation, start_simulation, take_edge
from alphago.mcts.selection import PUCT, UCB1, action_value, select
from alphago.mcts.settings import TreeSettings
from alphago.mcts.tree import TRAIL, Layout, new_trees, record_type, root_edges

MOVES = 20


def chain(depth, discount=-1, **changes):
    """A tree in which the first edge of each node leads to the next node."""
    tree = new_trees(1, depth + 1, MOVES, discount, TreeSettings(**changes), Layout()).tree(0)
    tree.state["root"], tree.state["budget"], tree.nodes["count"][1:] = 1, 1, MOVES
    return tree


def with_random_statistics(tree, rng):
    edges, visits = root_edges(tree), rng.integers(1, 30, MOVES) * (rng.random(MOVES) < 0.97)
    edges["P"], edges["N"], edges["N_r"] = rng.dirichlet(np.ones(MOVES)), visits, visits
    edges["W_r"], edges["N_v"] = rng.integers(-visits, visits + 1), visits > 0
    edges["W_v"] = rng.uniform(-1, 1, MOVES) * (visits > 0)
    tree.nodes[1]["visits"], tree.state["plays_rollouts"], tree.state["mixing"] = (
        visits.sum(),
        True,
        0.5,
    )
    return edges["P"], visits, 0.5 * edges["W_v"] + 0.5 * edges["W_r"] / np.maximum(visits, 1)


@pytest.mark.parametrize("first_play", ["zero", "parent"])
def test_puct_is_the_papers_formula(first_play):
    tree, rng = chain(1, first_play=first_play), np.random.default_rng(0)
    for _ in range(300):
        priors, visits, q = with_random_statistics(tree, rng)
        if first_play == "parent":
            q[visits == 0] = np.average(q, weights=visits) - 0.1
        u = 5 * priors * np.sqrt(visits.sum()) / (1 + visits)
        assert select(tree, 1, PUCT) - MOVES == np.argmax(q + u)


def test_ucb1_tries_every_move_once_and_then_ignores_the_priors():
    tree, rng, all_tried = chain(1, c_puct=1.4), np.random.default_rng(0), 0
    for _ in range(300):
        _, visits, q = with_random_statistics(tree, rng)
        chosen = select(tree, 1, UCB1) - MOVES
        if visits.all():
            all_tried += 1
            assert chosen == np.argmax(q + 1.4 * np.sqrt(np.log(visits.sum()) / visits))
        else:
            assert visits[chosen] == 0
    assert 100 < all_tried < 250


def test_q_mixes_the_two_means_and_counts_virtual_losses():
    tree = chain(1)
    edge, state = root_edges(tree)[0], tree.state
    edge["N_r"], edge["W_r"], edge["N_v"], edge["W_v"] = 10, 6, 2, -1
    state["plays_rollouts"], state["mixing"] = True, 0.25
    assert action_value(edge, state) == pytest.approx(0.75 * -0.5 + 0.25 * 0.6)
    edge["virtual"] = 2
    assert action_value(edge, state) == pytest.approx(0.75 * -0.5 + 0.25 * 4 / 12)
    state["plays_rollouts"] = False
    assert action_value(edge, state) == pytest.approx(-3 / 4)


@pytest.mark.parametrize(("discount", "expected"), [(-1, [-0.5, 0.5, -0.5]), (1, [0.5] * 3)])
def test_backup_takes_its_sign_from_the_game(discount, expected):
    tree, trail = chain(3, discount), new_record(record_type(TRAIL))
    assert start_simulation(tree) and not start_simulation(tree)
    for node in (1, 2, 3):
        take_edge(tree, trail, node * MOVES)
    taken = tree.edges[MOVES::MOVES]
    assert taken["virtual"].tolist() == [3] * 3
    back_up_value(tree, trail, 0.5)
    finish_simulation(tree, trail)
    assert taken["W_v"].tolist() == expected
    assert taken[["N", "N_v", "N_r", "virtual"]].tolist() == [(1, 1, 0, 0)] * 3


def test_a_setting_reaches_the_kernels_by_being_declared():
    class Mine(TreeSettings):
        optimism: float = 0.25
        style: Literal["bold", "calm"] = "calm"

    record = Mine(n_vl=7).as_record()
    assert (record["optimism"], record["n_vl"]) == (0.25, 7)
    assert (record["style_is_bold"], record["style_is_calm"]) == (False, True)
