"""Many games at once between policies, a move at a time, so that networks see large batches."""

from collections.abc import Sequence

import numpy as np

from alphago.go.board import BOARD, clear, play, repeats
from alphago.go.coords import BLACK, PASS, POINT_OF, WHITE
from alphago.go.game import move_limit
from alphago.go.scoring import score
from alphago.jit import Array, kernel
from alphago.models.policies import Policy
from alphago.records.store import Games


def play_games(
    size: int, komi: float, policies: Sequence[Policy], schedule: Array, rng: np.random.Generator
) -> Games:
    """Move t of game g is sampled from `policies[schedule[g, t]]`.

    A player passes only when it has no move, so games are scored as they stand.
    """
    boards = np.zeros(len(schedule), BOARD)
    for board in boards:
        clear(board, size)
    moves = _play_on(boards, policies, schedule, rng)
    return Games.of(
        size,
        (
            (moves[game, : board["move_number"]], 0, komi, int(np.sign(score(board, komi))))
            for game, board in enumerate(boards)
        ),
    )


def play_out(boards: Array, komi: float, policy: Policy, rng: np.random.Generator) -> Array:
    """Rollouts by any policy: play these boards to the end, and return the winners."""
    _play_on(boards, [policy], np.zeros((len(boards), move_limit(int(boards["size"][0])))), rng)
    return np.sign([score(board, komi) for board in boards])


def _play_on(
    boards: Array, policies: Sequence[Policy], schedule: Array, rng: np.random.Generator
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
    size: int, komi: float, first: Policy, second: Policy, count: int, rng: np.random.Generator
) -> tuple[Games, Array]:
    """Games with alternating colours, and the colour that `first` had in each."""
    schedule = (np.arange(count)[:, None] + np.arange(move_limit(size))) % 2
    colours = np.where(schedule[:, 0] == 0, BLACK, WHITE)
    return play_games(size, komi, [first, second], schedule, rng), colours
