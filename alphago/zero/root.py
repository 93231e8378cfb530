"""What self-play does at the root: how it explores, and the policy π that it hands the network."""

import math
from typing import NamedTuple

import numpy as np

from alphago.core.arrays import Array, softmax
from alphago.networks.layers import Runner
from alphago.zero.forest import Forest

_C_VISIT = 50


class Choice(NamedTuple):
    """A row for each game."""

    move: Array  # The action to play.
    actions: Array  # Those of the root's edges.
    policy: Array  # π of each of them.
    value: Array  # Q of the best move.


def _q(edges: Array) -> Array:
    return edges["W_v"] / np.maximum(edges["N_v"], 1)


def _at(array: Array, indices: Array) -> Array:
    return array[np.arange(len(array)), indices]


def take_wins(choice: Choice, wins: Array) -> None:
    """Change the choice in each game that has a winning move. `wins` is bool [game, place]."""
    won = wins.any(axis=1)
    choice.move[won], choice.value[won] = _at(choice.actions, wins.argmax(axis=1))[won], 1
    choice.policy[won] = wins[won] / wins[won].sum(axis=1, keepdims=True)


def add_noise(
    forest: Forest, games: Array, share: float, alpha: float, rng: np.random.Generator
) -> None:
    """P = (1 - ε) p + ε η, where η ~ Dir(α) over the moves allowed."""
    edges = forest.roots(games)
    noise = (rng.gamma(alpha, size=edges.shape) + 1e-300) * (edges["barred"] == 0)
    noise /= noise.sum(axis=1, keepdims=True)
    forest.set_priors(games, (1 - share) * edges["P"] + share * noise)


def by_visits(
    forest: Forest, network: Runner, games: Array, simulations: int, rng: np.random.Generator | None
) -> Choice:
    """π ∝ N. With `rng` the move is drawn from it (τ = 1); without, it is the most visited."""
    for _ in range(simulations):
        forest.simulate(network, games)
    edges = forest.roots(games)
    visits, q = edges["N"] * (edges["barred"] == 0), _q(edges)
    best = (visits + q / 4 * (visits > 0)).argmax(axis=1)
    policy = visits / visits.sum(axis=1, keepdims=True)
    with np.errstate(divide="ignore"):
        drawn = (np.log(policy) + rng.gumbel(size=policy.shape)).argmax(axis=1) if rng else best
    return Choice(_at(edges["action"], drawn), edges["action"], policy, _at(q, best))


def _prior_logits(edges: Array) -> Array:
    """log P, which is -inf where a move is barred."""
    return np.where(edges["barred"], -np.inf, np.log(edges["P"].astype(float) + 1e-30))


def _improved_logits(edges: Array, c_scale: float) -> Array:
    """log P + σ(Q), where an untried move has the mean Q of the others, weighted by P."""
    allowed, priors = edges["barred"] == 0, edges["P"].astype(float) + 1e-30
    q, tried = _q(edges), priors * (allowed & (edges["N"] > 0))
    mean = (tried * q).sum(axis=1) / np.maximum(tried.sum(axis=1), 1e-300)
    completed = np.where(tried > 0, q, mean[:, None])
    sigma = (_C_VISIT + edges["N"].max(axis=1, keepdims=True)) * c_scale * (completed + 1) / 2
    return np.where(allowed, np.log(priors) + sigma, -np.inf)


def by_halving(
    forest: Forest,
    network: Runner,
    games: Array,
    simulations: int,
    considered: int,
    c_scale: float,
    rng: np.random.Generator,
) -> Choice:
    """Danihelka et al. (2022): sample a few moves, and keep the better half until one is left.

    Its π improves on p even with a handful of simulations, which visit counts do not.
    """
    edges = forest.roots(games)
    gumbel, allowed = rng.gumbel(size=edges.shape), (edges["barred"] == 0).sum(axis=1)
    count = min(considered, simulations, edges.shape[1])
    moves = np.argsort(-(gumbel + _prior_logits(edges)), axis=1)[:, :count]
    for rounds_left in range(max(math.ceil(math.log2(count)), 1), 0, -1):
        spent = max(simulations // rounds_left // count, 1) * count
        turns = np.arange(spent)[:, None] % np.minimum(count, allowed)
        for firsts in _at(edges["action"], _at(moves, turns)).astype(np.int64):
            forest.simulate(network, games, firsts)
        edges, simulations, count = forest.roots(games), simulations - spent, -(-count // 2)
        logits = _improved_logits(edges, c_scale)
        scores = np.take_along_axis(gumbel + logits, moves, axis=1)
        moves = np.take_along_axis(moves, np.argsort(-scores, axis=1)[:, :count], axis=1)
    chosen = moves[:, 0]
    return Choice(
        _at(edges["action"], chosen), edges["action"], softmax(logits), _at(_q(edges), chosen)
    )
