"""Zero learns a game that the library has never heard of."""

import functools

import numpy as np
import pytest

from alphago.games.interface import Symmetries
from alphago.games.python_game import PythonGame
from alphago.mcts.settings import TreeSettings
from alphago.training.context import WorkContext
from alphago.zero.network import DualNetwork
from alphago.zero.resignation import NEVER
from alphago.zero.runtime import dual_runner
from alphago.zero.search import ZeroSearch
from alphago.zero.selfplay import SelfPlay
from alphago.zero.settings import DualTraining, LoopSettings, SelfPlaySettings
from alphago.zero.training import train_zero
from alphago.zero.workers import snapshot_file

LINES = [range(start, start + 3) for start in (0, 3, 6)] + [range(c, 9, 3) for c in range(3)]
LINES += [(0, 4, 8), (2, 4, 6)]


class TicTacToe(PythonGame):
    """A state is nine cells: 1 for the player to move, and -1 for the other."""

    shape, actions, max_moves, first_state = (3, 3, 3), 9, 9, (0,) * 9

    def __init__(self):
        super().__init__()
        grid = np.arange(9, dtype=np.int16).reshape(3, 3)
        images = np.array([np.rot90(side, k).ravel() for side in (grid, grid.T) for k in range(4)])
        self.symmetries = Symmetries(images, images)

    def legal_actions(self, state):
        return [] if self.reward(state) else [cell for cell in range(9) if not state[cell]]

    def after(self, state, action):
        return tuple(-1 if cell == action else -mark for cell, mark in enumerate(state))

    @functools.cache  # noqa: B019
    def reward(self, state):
        return -any(all(state[cell] == -1 for cell in line) for line in LINES)

    def planes(self, state):
        return np.reshape(state, (3, 3, 1)) == (1, -1, 0)


def test_it_learns_never_to_lose(tmp_path):
    game, search = TicTacToe(), TreeSettings(c_puct=3, beta=1, threads=1, memory_mb=1)
    play = SelfPlay(
        game, search, SelfPlaySettings(simulations=32, alpha=1, noise=0.5, played_out=1)
    )
    sizes = {"filters": 32, "blocks": 1, "units": 32, "head_width": 4, "curve_points": 1}
    adam = {"optimizer": "adam", "schedule": "cosine", "learning_rate": 0.005}
    training = DualTraining(**sizes, steps=1200, batch=128, search_value=0.7, **adam)
    loop = LoopSettings(iterations=10, games=160, window=800, gate=0)
    trained, _ = train_zero(WorkContext("self-play", tmp_path, 1, 1), play, training, loop)

    def losses(player, state, our_turn):
        """Against every possible way of playing."""
        if not (actions := game.legal_actions(state)):
            return our_turn and game.reward(state) < 0
        if our_turn:
            player.set_root([(state, 0)])
            player.run(16)
            actions = [player.moves()[0].action]
        return sum(losses(player, game.after(state, action), not our_turn) for action in actions)

    for network, loses in ((trained, False), (DualNetwork.load(snapshot_file(tmp_path, 0)), True)):
        player = ZeroSearch(game, dual_runner(network), search)
        assert any(losses(player, game.first_state, first) for first in (True, False)) == loses


def knows_nothing(planes):
    outputs = np.zeros((len(planes), 9), np.float32)
    return {"policy": outputs, "value": outputs[:, :1].copy()}


def episodes_with(**changes):
    settings = SelfPlaySettings(root="gumbel", simulations=2, considered=2, **changes)
    play = SelfPlay(TicTacToe(), TreeSettings(), settings)
    return play.episodes(knows_nothing, 40, NEVER, np.random.default_rng(0))


@pytest.mark.parametrize("take_wins", [False, True])
def test_with_take_wins_the_winning_moves_are_all_of_the_policy(take_wins):
    game, episodes, taken = TicTacToe(), episodes_with(take_wins=take_wins), []
    policies, (_, plies) = episodes.policies.dense(9), episodes.records.locate(episodes.offsets)
    for action, ply, policy in zip(episodes.records.actions, plies, policies, strict=True):
        if not ply:
            state = game.first_state
        wins = [a for a in game.legal_actions(state) if game.reward(game.after(state, a))]
        if wins:
            taken.append(action in wins and policy[wins].sum() > 0.99)
        state = game.after(state, action)
    assert len(taken) > 20 and all(taken) == take_wins


def test_a_trace_carries_later_values_back_with_their_signs():
    plain, half, whole = (episodes_with(trace=trace) for trace in (0, 0.5, 1))
    games, plies = whole.records.locate(whole.offsets)
    z = whole.records.outcomes[games] * (-1) ** plies
    assert whole.values == pytest.approx(z) and z.any()
    is_last = plies == whole.records.lengths[games] - 1
    later = np.where(is_last, z, -np.roll(half.values, -1))
    assert half.values == pytest.approx((plain.values + later) / 2)
