# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 2. From UCT to AlphaGo's search
#
# Go has too many lines to read them all, and no simple rule says who is ahead. *Monte Carlo tree
# search* answers both: it judges a position by playing random games from it, and spends its time
# on the moves that have done best so far.

# %% tags=["plain-search"]
import math
import random
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from exercises import exercise

from alphago import api

Policy = Callable[[api.Position], np.ndarray]  # A probability for each point.
Judge = Callable[[api.Position], float]  # From -1 to 1, for the player to move.


@dataclass
class Edge:
    """A move, and what is known of it from the side of the player who makes it."""

    move: str
    P: float = 0  # Its prior probability.
    N: int = 0  # The simulations that took it.
    W_r: float = 0  # The sum of their rollouts' outcomes.
    N_v: int = 0  # The evaluations by a value function below it, and their sum.
    W_v: float = 0
    children: "list[Edge] | None" = None  # The moves after it, once it has been expanded.


def random_rollout(start: api.Position) -> float:
    """Play at random until only eyes are left to fill, and see who has won."""
    position, limit = start, 3 * start.size**2
    while not position.is_over and (limit := limit - 1):
        position = position.play(random.choice(position.sensible_moves() or ["pass"]))
    return float(np.sign(position.score())) * (1 if start.to_move == "B" else -1)


def most_visited(edges: list[Edge]) -> Edge:
    return max(edges, key=lambda edge: edge.N)


# %% [markdown]
# ## UCT
#
# Each simulation has four steps. **Select** moves down the tree by UCB1, which adds to a move's
# mean outcome Q a bonus for being little tried. **Expand** one leaf. **Evaluate** it by a random
# game. **Back up** the outcome, which changes sign at every move. Nothing here is learned.


# %% tags=["plain-search"]
def ucb1(edge: Edge, total: int, c: float = 1) -> float:
    return edge.W_r / edge.N + c * math.sqrt(math.log(total) / edge.N) if edge.N else math.inf


def uct(root: api.Position, simulations: int) -> list[Edge]:
    top = Edge("root")
    for _ in range(simulations):
        position, path = root, [top]
        while (path[-1].N or path[-1] is top) and not position.is_over:
            parent = path[-1]
            if parent.children is None:
                moves = position.sensible_moves()
                parent.children = [Edge(m) for m in [*random.sample(moves, len(moves)), "pass"]]
            path.append(max(parent.children, key=lambda edge: ucb1(edge, parent.N)))
            position = position.play(path[-1].move)
        outcome = random_rollout(position)
        for edge in reversed(path):
            outcome = -outcome
            edge.N, edge.W_r = edge.N + 1, edge.W_r + outcome
    return top.children or []


# %%
def drawn(position: api.Position, edges: list[Edge]) -> str:
    """Each move's share of the simulations."""
    shares = np.zeros((position.size, position.size))
    for edge in edges:
        if edge.move != "pass":
            shares[position.index(edge.move)] = edge.N / sum(other.N for other in edges)
    return position.draw(shares)


random.seed(1)
small = api.Position(5, komi=0.5)
drawn(small, uct(small, 800))

# %% [markdown]
# Even on 5x5 that is only a rough idea of where to play. On 9x9, 150 simulations are not enough to
# try each move twice:

# %%
position = api.Position(9).play("E5").play("C5").play("D3").play("G5")
drawn(position, uct(position, 150))

# %% [markdown]
# ## Priors, a value network, and λ
#
# AlphaGo changes two steps (Figure 3 of the paper).
#
# - **Selection.** The bonus is in proportion to the policy network's *prior* P, so most moves are
#   never tried at all. That makes the tree narrow.
# - **Evaluation.** A *value network* judges each new leaf, beside the rollout. Q mixes the two
#   means with weight λ. That lets the tree be shallow.


# %% tags=["plain-search"]
def expand(position: api.Position, policy: Policy) -> list[Edge]:
    """The policy has no pass, so that gets a small prior of its own."""
    chances, moves = policy(position), position.sensible_moves()
    priors, passing = [chances[position.index(move)] for move in moves], 1 / (len(moves) + 1) ** 2
    scale = (1 - passing) / (sum(priors) or 1)
    edges = [Edge(move, scale * prior) for move, prior in zip(moves, priors, strict=True)]
    return [*edges, Edge("pass", passing)]


def action_value(edge: Edge, lambda_: float) -> float:
    return (1 - lambda_) * edge.W_v / max(edge.N_v, 1) + lambda_ * edge.W_r / max(edge.N, 1)


def select(edges: list[Edge], lambda_: float, c_puct: float) -> Edge:
    """The move with the highest Q + u."""
    scale = c_puct * math.sqrt(max(sum(edge.N for edge in edges), 1))
    return max(edges, key=lambda e: action_value(e, lambda_) + scale * e.P / (1 + e.N))


def alphago_search(
    root: api.Position,
    simulations: int,
    policy: Policy,
    value: Judge,
    rollout: Judge = random_rollout,
    lambda_: float = 0.5,
    c_puct: float = 5,
) -> list[Edge]:
    top = expand(root, policy)
    for _ in range(simulations):
        path = [select(top, lambda_, c_puct)]
        position = root.play(path[0].move)
        while path[-1].N and not position.is_over:
            path[-1].children = path[-1].children or expand(position, policy)
            path.append(select(path[-1].children, lambda_, c_puct))
            position = position.play(path[-1].move)
        z = rollout(position) if lambda_ or position.is_over else 0
        v = z if position.is_over else value(position)
        for edge in reversed(path):
            z, v = -z, -v
            edge.N, edge.W_r = edge.N + 1, edge.W_r + z
            edge.N_v, edge.W_v = edge.N_v + 1, edge.W_v + v
    return top


# %%
model = api.load("9x9")
for lambda_ in (1, 0.5, 0):
    edges = alphago_search(position, 150, model.policy, model.value, lambda_=lambda_)
    best = most_visited(edges)
    print(f"λ = {lambda_}: {best.move}, N = {best.N}, Q = {action_value(best, lambda_):+.2f}")
drawn(position, edges)

# %% [markdown]
# ## The real one
#
# The library's search does the same, compiled and on several threads. Its rollouts are learned, and
# it waits for more visits before it expands a leaf. Given the same evaluations and the paper's
# settings, it makes the same visits as ours:

# %%
tree = model.search(
    position,
    simulations=150,
    variant="vp",
    policy=model.policy,
    value=model.value,
    **{"c_puct": 5, "beta": 1, "first_play": "zero", "keep_seki": False},
)
tree

# %% [markdown]
# ## Exercises


# %%
@exercise
def tempered(priors: np.ndarray, beta: float) -> np.ndarray:
    """The priors at softmax temperature β: in proportion to P^(1/β). The paper's β is 0.67."""
    raise NotImplementedError


# %%
@exercise
def most_visited_line(tree: api.Tree) -> list[str]:
    """Follow `tree.best` down through `tree[move]`, for as long as `tree.visits` is not zero."""
    raise NotImplementedError
