"""Beyond the paper: the policy gradient summed over several moves, each of which v_θ judges.

REINFORCE estimates Σ_a ∂p_ρ(a | s) / ∂ρ · Q(s, a) from the one move that was played, and takes the
game's result for Q. Here the sum is over p_σ's most probable moves, and Q is v_θ after each (Asadi
et al., 2017). Whatever error of v_θ is common to the moves of one position drops out.
"""

import numpy as np

from alphago.classic.networks.runtime import Evaluator
from alphago.classic.training.advantages import Critic
from alphago.classic.training.learner import ClassicLearner
from alphago.classic.training.moves import divergence, log_probabilities, move_examples
from alphago.classic.training.settings import ReinforceSettings
from alphago.classic.training.updates import take_updates
from alphago.core.arrays import Array
from alphago.core.jit import kernel
from alphago.games.go.board import play
from alphago.games.go.coords import POINT_OF
from alphago.games.go.features.plane_choice import picked
from alphago.games.go.records.store import Positions
from alphago.networks.backend import ops
from alphago.networks.bits import packed
from alphago.training.objective import Batch, Forward, Tensors

_LEAST_ODDS = 0.01  # Against p_σ's first choice. A rarer move is not worth an evaluation.


def compared_terms(forward: Forward, batch: Tensors) -> Tensors:
    """-Σ_a p_ρ(a | s) · advantage(a), and KL(p_ρ ‖ p_σ)."""
    moves, logits = batch["moves"], forward(batch["planes"])["policy"]
    chances = ops.exp(log_probabilities(moves, logits))
    return {
        "policy": -ops.sum(chances * batch["advantages"], axis=1),
        "kl": divergence(moves, logits, batch["sl_logits"]),
    }


@kernel
def _play_each(boards: Array, indices: Array) -> None:
    for i in range(len(boards)):
        play(boards[i], POINT_OF[boards[i].size, indices[i]])


def compared_advantages(
    positions: Positions, logits: Array, critic: Critic, settings: ReinforceSettings
) -> Array:
    """[position, index]: how much better each move is than the worst of those that are compared.

    `logits` are those of p_σ at `settings.temperature`, and -inf for the moves not allowed.
    """
    ranked = np.argsort(-logits, axis=1)[:, : settings.compared_moves]
    top = np.take_along_axis(logits, ranked, axis=1) * settings.temperature
    compared = top > top[:, :1] + np.log(_LEAST_ODDS)
    rows, places = np.nonzero(compared & compared[:, 1:2])  # A lone move has no rival.
    advantages = np.zeros(logits.shape, np.float32)
    if len(rows):
        boards, indices = positions.boards().take(rows), ranked[rows, places]
        _play_each(boards, indices)
        values, leads = -critic(boards, positions.komis[rows]).T  # The opponent is to move there.
        worth = np.full(ranked.shape, np.inf)
        worth[rows, places] = values + settings.lead_weight * leads / positions.games.size
        advantages[rows, indices] = worth[rows, places] - worth.min(axis=1)[rows]
    return advantages


def learn_by_comparing(
    learner: ClassicLearner,
    step: int,
    positions: Positions,
    sl: Evaluator,
    critic: Critic,
    settings: ReinforceSettings,
    rng: np.random.Generator,
    threads: int = 1,
) -> None:
    """Learn from the positions of one iteration. What was played in them does not matter."""

    def encoded(chosen: Array) -> Batch:
        planes, targets = move_examples(positions[chosen], None, only_sensible=True)
        sl_logits = sl(planes)
        allowed = np.where(targets < 0, -np.inf, sl_logits)
        return {
            "planes": packed(picked(planes, learner.planes)),
            "moves": targets,
            "sl_logits": sl_logits,
            "advantages": compared_advantages(positions[chosen], allowed, critic, settings),
        }

    weights = np.full(len(positions), 1 / len(positions.games), np.float32)
    take_updates(learner, step, encoded, weights, settings, rng, threads)
