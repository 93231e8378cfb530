"""The RL policy p_ρ: Δρ = α/n Σ_games Σ_t ∂ log p_ρ(a_t | s_t) / ∂ρ · (z_t - b) (equation 2)."""

import functools
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from alphago.classic.networks.architecture import log_loss, log_probabilities, model_from
from alphago.classic.networks.network import Network
from alphago.classic.networks.policies import Policy, player_from
from alphago.classic.networks.runtime import Evaluator, evaluator
from alphago.classic.rollouts.rollout import RolloutPolicy
from alphago.classic.training.advantages import critic_from, traced_advantages
from alphago.classic.training.measures import duel_in_parallel, win_rate
from alphago.classic.training.selfplay import duel
from alphago.classic.training.settings import ReinforceSettings
from alphago.compute.threads import map_threads
from alphago.core.arrays import Array
from alphago.core.progress import say
from alphago.core.statistics import Estimate
from alphago.games.go.records.store import Games, Positions
from alphago.networks.backend import ops
from alphago.networks.bits import packed
from alphago.training.context import WorkContext
from alphago.training.learner import NetworkLearner, in_parts, move_examples
from alphago.training.loop import Curve, train

_POOL_IN_MEMORY = 24
_COLLAPSED = 0.45  # A win rate against the SL policy.


def learners_moves(games: Games, colours: Array) -> Positions:
    """The positions in which the player who had these colours played a stone."""
    positions = games.positions()
    return positions[positions.to_move == colours[positions.game_numbers]]


def _padded(count: int, devices: int) -> int:
    """Batches have few different sizes, since each size costs a compilation."""
    unit = math.lcm(max(64, 2 ** count.bit_length() // 8), devices)
    return -(-count // unit) * unit


def penalised_loss(kl: float) -> Callable[[Any, Any], Any]:
    """-log p_ρ(a | s) · advantage + kl · KL(p_ρ ‖ p_σ). A row of targets holds the advantage, those
    of `log_loss`, and the logits of p_σ."""

    def loss(targets: Any, logits: Any) -> Any:
        moves, sl_logits = ops.split(targets[:, 1:], 2, axis=1)
        ours, theirs = log_probabilities(moves, logits), log_probabilities(moves, sl_logits)
        divergence = ops.sum(ops.exp(ours) * ops.where(moves < 0, 0.0, ours - theirs), axis=1)
        return targets[:, 0] * log_loss(moves, logits) + kl * divergence

    return loss


def reinforce(
    learner: NetworkLearner,
    step: int,
    moves: Positions,
    advantages: Array,
    settings: ReinforceSettings,
    rng: np.random.Generator,
    threads: int = 1,
    sl: Evaluator | None = None,
) -> None:
    """Learn from one iteration's moves, each weighted by its z - b. A learner whose loss is the
    `penalised_loss` needs `sl`."""
    order = rng.permutation(len(moves))
    if settings.batch:
        size, count = settings.batch, max(len(moves) // (settings.batch * settings.pieces), 1)
        parts = np.array_split(order[: size * count * settings.pieces], count * settings.pieces)
    else:
        parts = np.array_split(order, settings.updates * settings.pieces)
        size = _padded(len(parts[0]), learner.devices.count)
    # The learner takes means over the batch and the pieces; the equation sums and divides by n.
    scale = np.float32(size * settings.pieces / len(moves.games))

    def encoded(chosen: Array) -> tuple[Array, Array]:
        # Not turned: the moves were drawn from p_ρ of these very planes. A turned view makes the
        # update off-policy, and lost games then drive the views apart without limit.
        planes, targets = move_examples(moves[chosen], None, only_sensible=True)
        if sl:
            targets = np.hstack([advantages[chosen, None], targets, sl(planes)])
        return packed(planes, learner.planes), targets

    def prepare(part: Array) -> tuple[Array, ...]:
        chosen, weights = np.pad(part, (0, size - len(part))), scale * (np.arange(size) < len(part))
        return *in_parts(encoded, chosen), weights if sl else weights * advantages[chosen]

    for batch in map_threads(prepare, parts, threads):
        learner.step(step, *batch)


def collapse_warning(against_sl: Estimate) -> str | None:
    """The later stages would otherwise learn from a ruined policy without anybody noticing."""
    if against_sl["high"] >= _COLLAPSED:
        return None
    return f"wins only {against_sl['value']:.0%} against the SL policy; try a lower learning_rate"


def train_rl_policy(
    context: WorkContext,
    sl: Network,
    komi: float,
    baseline: Network | None,
    settings: ReinforceSettings,
    start: Network | None = None,
    settle_by: RolloutPolicy | None = None,
) -> tuple[Network, Curve]:
    """Starts as p_σ, unless there is a `start`. The baseline b is v_θ(s), or zero."""
    loss = penalised_loss(settings.kl) if settings.kl else None
    tempered = sl.at_temperature(settings.temperature)
    build = functools.partial(model_from, start or tempered)
    learner = NetworkLearner(build, settings, context.hardware, settings.pieces, loss)
    executor, how = context.executor(), (settings.int8, context.hardware.gpu)
    critic = critic_from(baseline, *how) if baseline else None
    anchor = evaluator(tempered, *how) if settings.kl else None
    sl_player = player_from(sl, *how)
    few = min(settings.games, 8)
    typical = duel(sl.size, komi, sl_player, sl_player, few, context.rng())[0].positions()

    def current() -> Network:
        return learner.network(typical if settings.int8 and not context.hardware.gpu else None)

    def pool_file(member: int) -> Path:
        return context.folder / "pool" / f"{member}.h5"

    @functools.lru_cache(_POOL_IN_MEMORY)
    def earlier_self(member: int) -> Policy:
        return executor.shared(player_from, Network.load(pool_file(member)), *how)

    def play(opponent: Policy | None, count: int, rng: np.random.Generator) -> tuple[Games, Array]:
        player = executor.shared(player_from, current(), *how)
        terms = count, rng, executor, settings.games_at_once, settle_by
        return duel_in_parallel(sl.size, komi, player, opponent or player, *terms)

    def choose_opponent(step: int, rng: np.random.Generator) -> Policy:
        newest = step // settings.pool_every
        if step % settings.pool_every == 0:
            current().save(pool_file(newest))
        return earlier_self(
            int(rng.integers(newest + 1)) if settings.opponents == "pool" else newest
        )

    def take_step(step: int, rng: np.random.Generator) -> None:
        opponent = None if settings.opponents == "self" else choose_opponent(step, rng)
        games, colours = play(opponent, settings.games, rng)
        moves = learners_moves(games, colours) if opponent else games.positions()
        advantages = moves.outcomes
        if critic:
            terms = settings.trace, settings.lead_weight, context.threads
            advantages = traced_advantages(games, critic, *terms)[moves.offsets]
        reinforce(learner, step, moves, advantages, settings, rng, context.threads, anchor)

    def measure(curve: Curve) -> dict[str, float]:
        opponent = executor.shared(player_from, sl, *how)
        wins = win_rate(*play(opponent, settings.curve_games, context.rng(0, len(curve))))
        if warning := collapse_warning(wins):
            say(f"{context.name}: {warning}")
        return {"win_rate": wins["value"]}

    curve = train(
        context, learner, settings.steps, context.rng, take_step, measure, settings.curve_points
    )
    return learner.network(typical), curve
