import random

import numpy as np
import pytest

from alphago.games.twenty48.board import LEFT, RIGHT, tile_values
from alphago.games.twenty48.game import Twenty48, boards_in
from alphago.mcts.settings import TreeSettings
from alphago.mcts.tree import edges_of, root_edges
from alphago.play.models.twenty48 import TileModel
from alphago.twenty48.evaluator import Evaluator
from alphago.twenty48.games import play_games
from alphago.twenty48.players import TileSearch, greedy_player
from alphago.twenty48.settings import TileSearchSettings
from alphago.zero.simulation import Simulator, new_zero_trees
from tests.games.test_twenty48 import plain_move, states_of


def plain_random_game(tiles, letter, rng):
    score, moves = 0, [plain_move(tiles, letter)]
    while moves:
        tiles, scored = rng.choice(moves)
        score += scored
        tiles[rng.choice([c for c in range(16) if not tiles[c]])] = 4 if rng.random() < 0.1 else 2
        moves = [move for way in "UDLR" if (move := plain_move(tiles, way))[0] != tiles]
    return score


def test_the_evaluator_gives_the_mean_score_of_random_games():
    boards, rng = (
        states_of(3, 3, 5, 6, 4, 1, 6, 7, 5, 6, 7, 1, 0, 2, 8, 9)["board"],
        random.Random(0),
    )
    scores = Evaluator(20_000, np.random.default_rng(0))(boards)[0]
    assert scores[0] == -np.inf
    for letter, ours in zip("DLR", scores[1:], strict=True):
        plain = [
            plain_random_game(tile_values(boards)[0].tolist(), letter, rng) for _ in range(300)
        ]
        assert abs(ours - np.mean(plain)) <= 3.5 * np.std(plain) / 300**0.5


def searched(cells, value, simulations, nodes=5000):
    rng = np.random.default_rng(0)
    rules, states = Twenty48(rng), states_of(*cells)
    trees = new_zero_trees(rules, 1, nodes, TreeSettings(c_puct=1))
    trees.states["budget"] = simulations + 1
    simulator, first = Simulator(rules, trees, 1, rng), np.array([LEFT])

    def network(planes):
        values = value(tile_values(boards_in(planes))).astype(np.float32)
        return {"policy": np.zeros((len(planes), 4), np.float32), "value": values[:, None]}

    while simulator.simulate(network, states, np.zeros(1, int), first):
        pass
    edges = root_edges(trees.tree(0))
    return trees.tree(0), edges[edges["action"] == LEFT][0]


def test_tiles_are_drawn_afresh_by_their_odds_on_every_descent():
    tree, edge = searched([0, 5], lambda tiles: np.full(len(tiles), 0.75), 2000)
    tiles = edges_of(tree, edge["child"])
    assert tree.nodes[edge["child"]]["is_chance"] and tiles["N"].sum() == edge["N"] == 2000
    assert (abs(tiles["N"] - 2000 * tiles["P"]) < 4 * np.sqrt(2000 * tiles["P"])).all()
    assert edge["W_v"] == pytest.approx(0.75 * 2000)  # With one player, no sign changes.


def test_a_full_tree_still_averages_over_the_tiles():
    tree, edge = searched([0, 5], lambda tiles: (tiles == 4).any(axis=1), 2000, nodes=2)
    assert edge["W_v"] / edge["N"] == pytest.approx(0.1, abs=0.025)
    assert not tree.edges["virtual"].any()


@pytest.mark.parametrize(("corner", "safer"), [(1, LEFT), (2, RIGHT)])
def test_without_any_knowledge_the_search_takes_the_better_odds(corner, safer):
    """The new tile lands at one end of the last row, and must merge with the tile above it."""
    boards = states_of(3, 4, 5, 6, 4, 5, 6, 7, 3 - corner, 6, 7, corner, 8, 8, 10, 5)["board"]
    settings = TileSearchSettings(simulations=10, c_puct=1, priors="uniform", value_network=False)
    search = TileSearch(TileModel("2048").network, settings, 20, np.random.default_rng(0))
    assert (search(boards.repeat(20)) == safer).mean() > 0.7


def test_the_priors_are_the_evaluators_shares():
    boards, rng = states_of(0, 0, 3, 3, 1, 2, 5, 6)["board"], np.random.default_rng(0)
    settings = TileSearchSettings(rollouts=4000, beta=1)
    (edges,) = TileSearch(TileModel("2048").network, settings, 1, rng).search(boards)[1]
    scores = Evaluator(4000, rng)(boards)[0, edges["action"]]
    assert edges["P"] == pytest.approx(scores / scores.sum(), abs=0.01) and edges["N"].sum() == 6


def test_the_shipped_network_of_afterstates_wins_without_a_search():
    player = greedy_player(TileModel("2048-best").network)
    assert play_games(player, 40, np.random.default_rng(0)).won.mean() > 0.5
