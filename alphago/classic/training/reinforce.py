"""The RL policy p_ρ: Δρ = α/n Σ_games Σ_t ∂ log p_ρ(a_t | s_t) / ∂ρ · (z_t - b) (equation 2)."""

import functools
from pathlib import Path

import numpy as np

from alphago.classic.networks.architecture import model_from
from alphago.classic.networks.network import Network
from alphago.classic.networks.policies import Policy, player_from
from alphago.classic.networks.runtime import Evaluator, evaluator
from alphago.classic.rollouts.tables import RolloutPolicy
from alphago.classic.training.advantages import critic_from, traced_advantages
from alphago.classic.training.comparing import compared_terms, learn_by_comparing
from alphago.classic.training.learner import ClassicLearner
from alphago.classic.training.measures import WATCHED_POSITIONS, duel_in_parallel, win_rate
from alphago.classic.training.moves import (
    MOVE_OBJECTIVE,
    divergence,
    log_loss,
    move_examples,
)
from alphago.classic.training.selfplay import duel
from alphago.classic.training.settings import ReinforceSettings
from alphago.classic.training.updates import take_updates
from alphago.compute.hardware import Hardware
from alphago.core.arrays import Array, cross_entropy, softmax
from alphago.core.progress import say
from alphago.core.statistics import Estimate
from alphago.games.go.features.plane_choice import picked
from alphago.games.go.records.store import Games, Positions
from alphago.networks.bits import packed
from alphago.training.context import WorkContext
from alphago.training.loop import Curve, train, with_intervals
from alphago.training.objective import Batch, Forward, Objective, Tensors
from alphago.training.watcher import Report

_POOL_IN_MEMORY = 24
_COLLAPSED = 0.45  # A win rate against the SL policy.


def learners_moves(games: Games, colours: Array) -> Positions:
    """The positions in which the player who had these colours played a stone."""
    positions = games.positions()
    return positions[positions.to_move == colours[positions.game_numbers]]


def penalised_terms(forward: Forward, batch: Tensors) -> Tensors:
    """-log p_ρ(a | s) · advantage, and KL(p_ρ ‖ p_σ)."""
    moves, logits = batch["moves"], forward(batch["planes"])["policy"]
    return {
        "policy": batch["advantage"] * log_loss(moves, logits),
        "kl": divergence(moves, logits, batch["sl_logits"]),
    }


def rl_learner(start: Network, settings: ReinforceSettings, hardware: Hardware) -> ClassicLearner:
    """The paper's objective is the SL policy's, with each move weighted by its z - b."""
    terms = compared_terms if settings.compared_moves else penalised_terms
    objective = Objective(terms, {"kl": settings.kl}) if settings.kl else MOVE_OBJECTIVE
    build = functools.partial(model_from, start)
    return ClassicLearner(build, start.planes, objective, settings, hardware, settings.pieces)


def reinforce(
    learner: ClassicLearner,
    step: int,
    moves: Positions,
    advantages: Array,
    settings: ReinforceSettings,
    rng: np.random.Generator,
    threads: int = 1,
    sl: Evaluator | None = None,
) -> None:
    """Learn from one iteration's moves, each weighted by its z - b. The `kl` penalty needs `sl`."""

    def encoded(chosen: Array) -> Batch:
        # Not turned: the moves were drawn from p_ρ of these very planes. A turned view makes the
        # update off-policy, and lost games then drive the views apart without limit.
        planes, targets = move_examples(moves[chosen], None, only_sensible=True)
        batch = {"planes": packed(picked(planes, learner.planes)), "moves": targets}
        if sl:
            batch |= {"advantage": advantages[chosen], "sl_logits": sl(planes)}
        return batch

    weights = np.ones(len(moves), np.float32) if sl else advantages
    take_updates(learner, step, encoded, weights / len(moves.games), settings, rng, threads)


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
    tempered = sl.at_temperature(settings.temperature)
    learner = rl_learner(start or tempered, settings, context.hardware)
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
        if not pool_file(member).exists():
            say(f"{context.name}: {pool_file(member)} is missing, so the latest policy replaces it")
            current().save(pool_file(member))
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
        if settings.compared_moves and critic and anchor:
            learn_by_comparing(learner, step, moves, anchor, critic, settings, rng, context.threads)
            return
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
        return with_intervals({"win_rate": wins})

    watched = typical.sample(WATCHED_POSITIONS, context.rng()).boards()
    sl_chances = softmax(player_from(sl, gpu=context.hardware.gpu)(watched))

    def report() -> Report:
        chances = softmax(player_from(learner.network(), gpu=context.hardware.gpu)(watched))
        entropy = cross_entropy(chances, chances)
        return learner.report(entropy=entropy, kl=cross_entropy(chances, sl_chances) - entropy)

    terms = context.rng, take_step, measure, settings.curve_points, report
    curve = train(context, learner, settings.steps, *terms)
    return learner.network(typical), curve
