"""The RL policy p_ρ: Δρ = α/n Σ_games Σ_t ∂ log p_ρ(a_t | s_t) / ∂ρ · (z_t - b) (equation 2)."""

import functools
import math
from pathlib import Path

import numpy as np

from alphago.jit import Array
from alphago.models.architecture import model_from
from alphago.models.network import Network
from alphago.models.policies import Policy, player_from
from alphago.models.runtime import Evaluator, evaluator
from alphago.parallel import map_threads
from alphago.play.selfplay import duel
from alphago.play.statistics import Estimate
from alphago.progress import say
from alphago.records.store import Games, Positions
from alphago.training.learner import NetworkLearner, move_examples
from alphago.training.loop import Curve, Job, train
from alphago.training.measures import duel_in_parallel, win_rate
from alphago.training.settings import ReinforceSettings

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


def reinforce(
    learner: NetworkLearner,
    step: int,
    moves: Positions,
    baseline: Evaluator | None,
    settings: ReinforceSettings,
    rng: np.random.Generator,
    threads: int = 1,
) -> None:
    """Learn from one iteration's games. The baseline b is v_θ(s), or zero."""
    parts = np.array_split(rng.permutation(len(moves)), settings.updates * settings.pieces)
    padded = _padded(len(parts[0]), learner.devices.count)

    def prepare(part: Array) -> tuple[Array, Array, Array]:
        batch = moves[np.pad(part, (0, padded - len(part)))]
        # Not turned: the moves were drawn from p_ρ of these very planes. A turned view makes the
        # update off-policy, and lost games then drive the views apart without limit.
        planes, targets = move_examples(batch, None, only_sensible=True)
        advantages = batch.outcomes - (baseline(planes) if baseline else 0)
        advantages[len(part) :] = 0
        # The learner takes means over the batch and the pieces; the equation sums and divides by n.
        return planes, targets, advantages * (padded * settings.pieces / len(moves.games))

    for batch in map_threads(prepare, parts, threads):
        learner.step(step, *batch)


def collapse_warning(against_sl: Estimate) -> str | None:
    """The later stages would otherwise learn from a ruined policy without anybody noticing."""
    if against_sl["high"] >= _COLLAPSED:
        return None
    return f"wins only {against_sl['value']:.0%} against the SL policy; try a lower learning_rate"


def train_rl_policy(
    job: Job, start: Network, komi: float, baseline: Network | None, settings: ReinforceSettings
) -> tuple[Network, Curve]:
    learner = NetworkLearner(lambda: model_from(start), settings, job.hardware, settings.pieces)
    executor, how = job.executor(), (settings.int8, job.hardware.gpu)
    value = evaluator(baseline, *how) if baseline else None
    sl = player_from(start, *how)
    typical = duel(start.size, komi, sl, sl, min(settings.games, 8), job.rng())[0].positions()

    def current() -> Network:
        return learner.network(typical if settings.int8 and not job.hardware.gpu else None)

    def pool_file(member: int) -> Path:
        return job.folder / "pool" / f"{member}.h5"

    @functools.lru_cache(_POOL_IN_MEMORY)
    def opponent(member: int) -> Policy:
        return executor.shared(player_from, Network.load(pool_file(member)), *how)

    def play(member: int, count: int, rng: np.random.Generator) -> tuple[Games, Array]:
        players = executor.shared(player_from, current(), *how), opponent(member)
        return duel_in_parallel(start.size, komi, *players, count, rng, executor)

    def take_step(step: int, rng: np.random.Generator) -> None:
        newest = step // settings.pool_every
        if step % settings.pool_every == 0:
            current().save(pool_file(newest))
        member = int(rng.integers(newest + 1)) if settings.opponents == "pool" else newest
        games, colours = play(member, settings.games, rng)
        reinforce(learner, step, learners_moves(games, colours), value, settings, rng, job.threads)

    def measure(curve: Curve) -> dict[str, float]:
        wins = win_rate(*play(0, settings.curve_games, job.rng(0, len(curve))))
        if warning := collapse_warning(wins):
            say(f"{job.name}: {warning}")
        return {"win_rate": wins["value"]}

    curve = train(job, learner, settings.steps, job.rng, take_step, measure, settings.curve_points)
    return learner.network(typical), curve
