"""AlphaGo Zero's games against itself, and between two of its networks, many at once."""

from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from alphago.classic.search.settings import SearchSettings
from alphago.core.arrays import Array
from alphago.core.settings import Count, Settings, Share
from alphago.games.go.coords import BLACK, MAX_AREA, WHITE
from alphago.games.go.records.store import Games
from alphago.games.go.scoring import score
from alphago.zero.forest import Forest
from alphago.zero.root import Choice, add_noise, by_halving, by_visits
from alphago.zero.runtime import Dual

NEVER = -2.0  # As a value below which to resign.


class SelfPlaySettings(Settings):
    """The defaults are the 2017 paper's. Those marked * are for 19x19, and scale with the area."""

    simulations: Count = 1600
    noise: Share = 0.25  # ε
    alpha: Annotated[float, Field(gt=0)] = 0.03  # * Of the Dirichlet noise.
    sampled_moves: Annotated[int, Field(ge=0)] = 30  # * With τ = 1; after those, τ → 0.
    played_out: Share = 0.1  # Of the games, in which nobody resigns.
    false_resignations: Share = 0.05  # The most that the threshold may cause.

    # Not in the paper.
    root: Literal["visits", "gumbel"] = "visits"
    considered: Count = 16  # Moves, at a Gumbel root.
    c_scale: Annotated[float, Field(gt=0)] = 1  # Likewise.
    cheap_moves: Annotated[float, Field(ge=0, lt=1)] = 0  # Their share. They are no examples.
    cheap_simulations: Count = 100
    fill_eyes: bool = True
    int8: bool = False


class Episodes(NamedTuple):
    """Self-play games, and what their searches found."""

    games: Games
    offsets: Array  # Of the examples, in `games.moves`.
    policies: Array  # [example, index]: π.
    values: Array  # [example]: Q of the best move.
    resigned: Array  # [game]
    #: [game, (the winner's, the loser's)]: the lowest Q that each saw. NaN unless played out.
    lowest: Array

    @classmethod
    def joined(cls, parts: list["Episodes"]) -> "Episodes":
        starts = np.cumsum([0] + [len(part.games.moves) for part in parts])
        moved = [
            part._replace(offsets=part.offsets + s) for part, s in zip(parts, starts, strict=False)
        ]
        games, *arrays = zip(*moved, strict=True)
        return cls(Games.joined(games), *map(np.concatenate, arrays))


@dataclass(frozen=True)
class SelfPlay:
    size: int
    komi: float
    search: SearchSettings
    settings: SelfPlaySettings

    @property
    def move_limit(self) -> int:
        return 2 * self.size**2

    def _samples_at(self, turn: int) -> bool:
        return turn < self.settings.sampled_moves * self.size**2 / MAX_AREA

    def _forest(self, count: int, simulations: int, rng: np.random.Generator) -> Forest:
        limits = simulations, self.move_limit, self.settings.fill_eyes
        return Forest(count, self.size, self.komi, self.search, *limits, rng)

    def _games(self, forest: Forest, moves: Array, resigned: Array) -> Games:
        """Whoever has resigned is still to move."""
        records = []
        for board, row, gave_up in zip(forest.boards, moves, resigned, strict=True):
            winner = -board["to_move"] if gave_up else np.sign(score(board, self.komi))
            records.append((row[: board["move_number"]], 0, self.komi, int(winner)))
        return Games.of(self.size, records)

    def _explore(
        self, forest: Forest, network: Dual, games: Array, turn: int, rng: np.random.Generator
    ) -> Choice:
        how = self.settings
        if how.root == "gumbel":
            return by_halving(
                forest, network, games, how.simulations, how.considered, how.c_scale, rng
            )
        add_noise(forest, games, how.noise, how.alpha * MAX_AREA / self.size**2, rng)
        return by_visits(
            forest, network, games, how.simulations, rng if self._samples_at(turn) else None
        )

    def self_play(
        self, network: Dual, count: int, resign_below: float, rng: np.random.Generator
    ) -> Episodes:
        how = self.settings
        forest = self._forest(
            count, max(how.simulations, how.cheap_simulations * bool(how.cheap_moves)), rng
        )
        moves, values = (
            np.zeros((count, self.move_limit), np.int16),
            np.ones((count, self.move_limit)),
        )
        policies = np.zeros((count, self.move_limit, self.size**2 + 1), np.float16)
        played_out = (rng.random(count) < how.played_out) | (resign_below == NEVER)
        resigned, games = np.zeros(count, bool), np.arange(count)
        for turn in range(self.move_limit):
            forest.open_roots(network, games)
            if rng.random() < how.cheap_moves and turn:
                sampling = rng if self._samples_at(turn) else None
                choice = by_visits(forest, network, games, how.cheap_simulations, sampling)
            else:
                choice = self._explore(forest, network, games, turn, rng)
                policies[games, turn] = choice.policy
            values[games, turn] = choice.value
            resigned[games] = (choice.value < resign_below) & ~played_out[games] & (turn > 0)
            going = ~resigned[games]
            games = _move(
                forest, moves, turn, games[going], choice.move[going], self.search.tree_reuse
            )
            if not len(games):
                break
        record = self._games(forest, moves, resigned)
        is_example = policies.any(axis=2) & (moves != 0)
        offsets = np.flatnonzero(is_example[moves != 0])
        lowest = np.column_stack([values[:, 0::2].min(axis=1), values[:, 1::2].min(axis=1)])
        lowest = np.where(record.table["winner"][:, None] == WHITE, lowest[:, ::-1], lowest)
        lowest[~played_out] = np.nan
        return Episodes(record, offsets, policies[is_example], values[is_example], resigned, lowest)

    def duel(
        self, first: Dual, second: Dual, simulations: int, count: int, rng: np.random.Generator
    ) -> tuple[Games, Array]:
        """Games with alternating colours and no noise, and the colour that `first` had in each."""
        forest, games = self._forest(count, simulations, rng), np.arange(count)
        moves = np.zeros((count, self.move_limit), np.int16)
        for turn in range(self.move_limit):
            chosen = np.zeros(count, np.int64)
            for side, network in enumerate((first, second)):
                if len(own := games[(games + turn) % 2 == side]):
                    forest.open_roots(network, own)
                    sampling = rng if self._samples_at(turn) else None
                    chosen[own] = by_visits(forest, network, own, simulations, sampling).move
            if not len(games := _move(forest, moves, turn, games, chosen[games], False)):
                break
        colours = np.where(np.arange(count) % 2, WHITE, BLACK)
        return self._games(forest, moves, np.zeros(count, bool)), colours


def _move(
    forest: Forest, moves: Array, turn: int, games: Array, indices: Array, reuse: bool
) -> Array:
    """Play and note a move in each game. Returns those that go on."""
    forest.play(games, indices, reuse)
    moves[games, turn] = (-1) ** turn * forest.boards["last"][games]
    return games[forest.boards["passes"][games] < 2]
