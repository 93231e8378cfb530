"""One answer to each exercise of the course."""

import math

import numpy as np

from alphago import api


def count_liberties(board: np.ndarray, row: int, column: int) -> int:
    chain, liberties = [(row, column)], set()
    for r, c in chain:  # The list grows as the loop goes.
        for beside in ((r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1)):
            if min(beside) < 0 or max(beside) >= len(board) or beside in chain:
                continue
            if board[beside] == 0:
                liberties.add(beside)
            elif board[beside] == board[row, column]:
                chain.append(beside)
    return len(liberties)


def capturing_moves(position: api.Position) -> list[str]:
    takes_nothing = position.planes()[:, :, api.Position.PLANES.index("capture_size_0")]
    return [move for move in position.legal_moves() if not takes_nothing[position.index(move)]]


def tempered(priors: np.ndarray, beta: float) -> np.ndarray:
    odds = priors ** (1 / beta)
    return odds / odds.sum()


def most_visited_line(tree: api.Tree) -> list[str]:
    line = []
    while tree.visits:
        line.append(tree.best)
        tree = tree[tree.best]
    return line


def mirrored(planes: np.ndarray, moves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    size = planes.shape[1]
    rows, columns = np.divmod(moves, size)
    return planes[:, :, ::-1], rows * size + size - 1 - columns


def advantages(z: float, values: np.ndarray) -> np.ndarray:
    return z * (-1.0) ** np.arange(len(values)) - values


def surprises(model: api.Model, position: api.Position) -> np.ndarray:
    policies = model.policy(position.history()[:-1])
    pairs = zip(policies, position.moves, strict=True)
    return -np.log2([policy[position.index(move)] for policy, move in pairs])


def simulations_before_a_try(prior: float, gap: float, c_puct: float) -> float:
    return (gap / (c_puct * prior)) ** 2


def win_rate_interval(wins: int, games: int) -> tuple[float, float]:
    padded = games + 2 * 1.92
    centre = (wins + 1.92) / padded
    spread = 1.96 * math.sqrt(centre * (1 - centre) / padded)
    return centre - spread, centre + spread


def games_needed(elo: float) -> float:
    lead = 1 / (1 + 10 ** (-elo / 400)) - 0.5
    return (1.96 * 0.5 / lead) ** 2
