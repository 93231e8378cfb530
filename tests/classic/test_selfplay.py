import numpy as np
import pytest

from alphago.classic.networks.policies import network_policy
from alphago.classic.rollouts.linear import LinearPolicy
from alphago.classic.training.measures import duel_in_parallel, win_rate
from alphago.classic.training.reinforce import (
    learners_moves,
)
from alphago.classic.training.selfplay import duel, play_games
from alphago.compute.executor import Threads
from alphago.games.go.coords import BLACK, INDEX_OF, PASS, WHITE
from alphago.games.go.game import GoGame, move_limit
from alphago.games.go.scoring import score

RANDOM = LinearPolicy.uniform()


def replayed(games):
    for moves in np.split(games.moves, games.starts[1:]):
        yield GoGame(games.size).after(moves.tolist())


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
