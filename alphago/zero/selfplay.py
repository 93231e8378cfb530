"""AlphaGo Zero's games against itself, and between two of its networks, many at once."""

from dataclasses import dataclass

import numpy as np

from alphago.core.arrays import Array
from alphago.games.interface import Game
from alphago.mcts.settings import TreeSettings
from alphago.networks.layers import Runner
from alphago.zero.episodes import Episodes, Policies, Records
from alphago.zero.forest import Forest
from alphago.zero.resignation import NEVER
from alphago.zero.root import Choice, add_noise, by_halving, by_visits, take_wins
from alphago.zero.settings import SelfPlaySettings


@dataclass(frozen=True)
class SelfPlay:
    """A game, and how to search and explore in it."""

    game: Game
    search: TreeSettings
    settings: SelfPlaySettings

    def _by_visits(
        self,
        forest: Forest,
        network: Runner,
        games: Array,
        simulations: int,
        turn: int,
        rng: np.random.Generator,
    ) -> Choice:
        sampling = rng if turn < self.settings.sampled_moves else None
        return by_visits(forest, network, games, simulations, sampling)

    def _explore(
        self, forest: Forest, network: Runner, games: Array, turn: int, rng: np.random.Generator
    ) -> Choice:
        how = self.settings
        if how.root == "gumbel":
            return by_halving(
                forest, network, games, how.simulations, how.considered, how.c_scale, rng
            )
        add_noise(forest, games, how.noise, how.alpha, rng)
        return self._by_visits(forest, network, games, how.simulations, turn, rng)

    def episodes(
        self, network: Runner, count: int, resign_below: float, rng: np.random.Generator
    ) -> Episodes:
        """So many games of the network against itself (Figure 1a of the 2017 paper)."""
        how, shape = self.settings, (count, self.game.max_moves)
        played_out = (rng.random(count) < how.played_out) | (resign_below == NEVER)
        most = max(how.simulations, how.cheap_simulations if how.cheap_moves else 0)
        forest, games = Forest(self.game, count, self.search, most, rng), np.arange(count)
        actions, lengths = np.zeros(shape, np.int16), np.zeros(count, np.int64)
        values, is_example = np.ones(shape), np.zeros(shape, bool)
        resigned, policies = np.zeros(count, bool), []
        openings = rng.integers(how.random_moves + 1, size=count)
        for turn in range(self.game.max_moves):
            forest.open_roots(network, games)
            cheap = rng.random() < how.cheap_moves and turn > 0
            if cheap:
                choice = self._by_visits(forest, network, games, how.cheap_simulations, turn, rng)
            else:
                choice = self._explore(forest, network, games, turn, rng)
            if how.take_wins:
                take_wins(choice, forest.wins(games))
            if (is_opening := turn < openings[games]).any():
                choice.move[is_opening] = forest.random_actions(games[is_opening], rng)
            values[games, turn] = np.where(is_opening, 1, choice.value)
            resigned[games] = (values[games, turn] < resign_below) & ~played_out[games] & (turn > 0)
            moving = ~resigned[games]
            is_example[games, turn] = learned = moving & ~is_opening & (not cheap)
            policies.append(Policies.of(choice.policy[learned], choice.actions[learned]))
            games, moves = games[moving], choice.move[moving].astype(np.int64)
            actions[games, turn], lengths[games] = moves, turn + 1
            if not len(games := forest.play(games, moves, self.search.tree_reuse)):
                break
        # Whoever has resigned is still to move.
        outcomes = np.where(
            resigned, -(self.game.discount**lengths), self.game.outcomes(forest.states)
        )
        was_played = np.arange(self.game.max_moves) < lengths[:, None]
        game_by_game = np.argsort(np.nonzero(is_example.T)[1], kind="stable")
        return Episodes(
            Records(actions[was_played], lengths, outcomes),
            Policies.joined(policies).taken(game_by_game),
            np.flatnonzero(is_example[was_played]),
            traced(values, lengths, outcomes, self.game.discount, how.trace)[is_example],
            resigned,
            np.where(played_out[:, None], _lowest(values, outcomes), np.nan),
        )

    def duel(
        self, first: Runner, second: Runner, simulations: int, count: int, rng: np.random.Generator
    ) -> tuple[Records, Array]:
        """Games without noise; and for each, 1 if `first` began it and otherwise -1."""
        forest, games = Forest(self.game, count, self.search, simulations, rng), np.arange(count)
        actions, lengths = (
            np.zeros((count, self.game.max_moves), np.int16),
            np.zeros(count, np.int64),
        )
        for turn in range(self.game.max_moves):
            for side, network in enumerate((first, second)):
                if len(own := games[(games + turn) % 2 == side]):
                    forest.open_roots(network, own)
                    actions[own, turn] = self._by_visits(
                        forest, network, own, simulations, turn, rng
                    ).move
            lengths[games] = turn + 1
            if not len(games := forest.play(games, actions[games, turn].astype(np.int64), False)):
                break
        was_played = np.arange(self.game.max_moves) < lengths[:, None]
        records = Records(actions[was_played], lengths, self.game.outcomes(forest.states))
        return records, np.where(np.arange(count) % 2, -1, 1)


def _lowest(values: Array, outcomes: Array) -> Array:
    """[game, 2]: the least of the winner's values, and of the loser's."""
    by_player = np.column_stack([values[:, 0::2].min(axis=1), values[:, 1::2].min(axis=1)])
    return np.where(outcomes[:, None] < 0, by_player[:, ::-1], by_player)


def traced(values: Array, lengths: Array, outcomes: Array, discount: int, trace: float) -> Array:
    """The λ-return of each [game, turn]: G_t = (1 - λ) Q_t + λ G_t+1, which ends in z."""
    returns, later = np.zeros_like(values), outcomes * discount**lengths
    for turn in range(lengths.max() - 1, -1, -1):
        mixed = (1 - trace) * values[:, turn] + trace * discount * later
        returns[:, turn] = later = np.where(turn < lengths, mixed, later)
    return returns
