"""Many games at once between policies, a move at a time, so that networks see large batches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from alphago.classic.networks.policies import Policy
from alphago.classic.rollouts.tables import RolloutPolicy
from alphago.classic.training.settling import Settling
from alphago.core.arrays import Array
from alphago.core.jit import kernel
from alphago.games.go.board import BOARD, clear, play, repeats
from alphago.games.go.coords import BLACK, PASS, POINT_OF, WHITE
from alphago.games.go.game import move_limit
from alphago.games.go.records.store import Games, Positions
from alphago.games.go.scoring import area, score


class Played(NamedTuple):
    """Games with their final count."""

    games: Games
    leads: Array  # Black's lead in area, before komi.
    owners: Array  # [game, index], from 1 (Black's) to -1.

    @classmethod
    def joined(cls, parts: Sequence["Played"]) -> "Played":
        games, leads, owners = zip(*parts, strict=True)
        return cls(Games.joined(games), np.concatenate(leads), np.concatenate(owners))

    def where(self, chosen: Array) -> "Played":
        return Played(self.games.where(chosen), self.leads[chosen], self.owners[chosen])


def owners_of(boards: Array) -> Array:
    """[board, index]: the owners of boards that are scored as they stand."""
    size = int(boards["size"][0])
    return np.array([area(board) for board in boards])[:, POINT_OF[size, : size**2]]


def play_games(
    size: int,
    komi: float,
    policies: Sequence[Policy],
    schedule: Array,
    rng: np.random.Generator,
    openings: Positions | None = None,
    settle_by: RolloutPolicy | None = None,
) -> Played:
    """Move t of game g, counted from its opening, is sampled from `policies[schedule[g, t]]`.

    A player passes only when it has no move, so games are scored as they stand. With `settle_by`,
    both pass as soon as its rollouts agree on the owners, and those count the game.
    """
    count = len(schedule)
    if openings is None:
        boards, setups = np.zeros(count, BOARD), np.zeros(count, np.int64)
        before = [np.zeros(0, np.int16)] * count
        for board in boards:
            clear(board, size)
    else:
        boards, numbers = openings.boards(), openings.game_numbers
        setups = openings.games.table["setup"][numbers]
        spans = zip(openings.starts[numbers], openings.offsets, strict=True)
        before = [openings.games.moves[start:end] for start, end in spans]
    firsts = boards["move_number"].copy()
    settling = Settling(settle_by, size, count, int(rng.integers(2**63))) if settle_by else None
    moves = _play_on(boards, policies, schedule, rng, settling)
    owners = owners_of(boards).astype(np.float32)
    leads = owners.sum(axis=1)
    if settling:
        settled = settling.settled
        leads[settled], owners[settled] = settling.leads[settled], settling.owners[settled]
    ends, winners = boards["move_number"], np.sign(leads - komi).astype(int)
    records = (
        (np.concatenate([before[g], moves[g, firsts[g] : ends[g]]]), setups[g], komi, winners[g])
        for g in range(count)
    )
    return Played(Games.of(size, records), leads, owners)


def play_out(boards: Array, komi: float, policy: Policy, rng: np.random.Generator) -> Array:
    """Rollouts by any policy: play these boards to the end, and return the winners."""
    _play_on(boards, [policy], np.zeros((len(boards), move_limit(int(boards["size"][0])))), rng)
    return np.sign([score(board, komi) for board in boards])


def _play_on(
    boards: Array,
    policies: Sequence[Policy],
    schedule: Array,
    rng: np.random.Generator,
    settling: Settling | None = None,
) -> Array:
    """Returns the moves, by move number."""
    count, limit = schedule.shape
    last = limit + boards["move_number"].max()
    moves, seen = np.zeros((count, last), np.int16), np.zeros((count, last + 1), np.int64)
    seen[np.arange(count), boards["move_number"]] = boards["hash"]
    for turn in range(limit):
        going = boards["passes"] < 2
        if not going.any():
            break
        if settling:
            settling.look(boards, np.flatnonzero(going))
            passing = np.flatnonzero(going & settling.settled)
            _play_highest(boards, passing, np.full((len(passing), 1), -np.inf), moves, seen)
            going &= ~settling.settled
        for number, policy in enumerate(policies):
            games = np.flatnonzero(going & (schedule[:, turn] == number))
            if len(games):
                logits = policy(boards.take(games))
                # The largest of logits plus Gumbel noise is a sample of their softmax.
                _play_highest(boards, games, logits + rng.gumbel(size=logits.shape), moves, seen)
    return moves


@kernel
def _play_highest(boards: Array, games: Array, scores: Array, moves: Array, seen: Array) -> None:
    for i, game in enumerate(games):
        board, point = boards[game], PASS
        while point == PASS:
            best = 0
            for index in range(scores.shape[1]):
                best = index if scores[i, index] > scores[i, best] else best
            if not scores[i, best] > -np.inf:
                break
            scores[i, best] = -np.inf
            if not repeats(board, POINT_OF[board.size, best], seen[game, : board.move_number + 1]):
                point = POINT_OF[board.size, best]
        moves[game, board.move_number] = board.to_move * point
        play(board, point)
        seen[game, board.move_number] = board.hash


def duel(
    size: int,
    komi: float,
    first: Policy,
    second: Policy,
    count: int,
    rng: np.random.Generator,
    settle_by: RolloutPolicy | None = None,
) -> tuple[Games, Array]:
    """Games with alternating colours, and the colour that `first` had in each."""
    schedule = (np.arange(count)[:, None] + np.arange(move_limit(size))) % 2
    colours = np.where(schedule[:, 0] == 0, BLACK, WHITE)
    if first is second:  # Then one batch serves all the games.
        schedule[:] = 0
    return play_games(size, komi, [first, second], schedule, rng, None, settle_by).games, colours
