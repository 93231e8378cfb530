"""The SL policy network p_σ: Δσ ∝ ∂ log p_σ(a | s) / ∂σ on expert moves (equation 1)."""

from alphago.classic.networks.architecture import model_from, policy_network, unfolded
from alphago.classic.networks.network import Network
from alphago.classic.networks.policies import network_policy
from alphago.classic.networks.runtime import evaluator
from alphago.classic.training.measures import accuracy
from alphago.classic.training.settings import SupervisedSettings
from alphago.compute.hardware import Hardware
from alphago.core.arrays import Array
from alphago.games.go.records.store import Games, Positions
from alphago.networks.backend import keras
from alphago.networks.bits import packed
from alphago.training.context import WorkContext
from alphago.training.learner import (
    NetworkLearner,
    in_parts,
    move_examples,
    seed_weights,
    typical_planes,
)
from alphago.training.loop import Curve, train


def policy_learner(
    examples: Positions, start: Network | None, settings: SupervisedSettings, hardware: Hardware
) -> NetworkLearner:
    def build() -> keras.Model:
        if not start:
            shape = (settings.planes, settings.filters, settings.layers, settings.batch_norm)
            return policy_network(examples.games.size, *shape)
        return (
            unfolded(start, typical_planes(examples)) if settings.batch_norm else model_from(start)
        )

    return NetworkLearner(build, settings, hardware)


def train_sl_policy(
    context: WorkContext, games: Games, settings: SupervisedSettings, start: Network | None = None
) -> tuple[Network, Curve]:
    """Trains on from `start`, if there is one."""
    examples = games.split("train").positions()
    measured = {"train": examples, "validation": games.split("validation").positions()}
    samples = {  # A few games may have none held out.
        name: positions.sample(settings.curve_positions, context.rng())
        for name, positions in measured.items()
        if len(positions)
    }
    seed_weights(context.seed)
    learner = policy_learner(examples, start, settings, context.hardware)

    def prepare(step: int) -> tuple[Array, ...]:
        rng = context.rng(step)

        def encoded(positions: Positions) -> tuple[Array, Array]:
            planes, targets = move_examples(positions, rng)
            return packed(planes, learner.planes), targets

        return in_parts(encoded, examples[rng.integers(len(examples), size=settings.batch)])

    def take_step(step: int, batch: tuple[Array, ...]) -> None:
        learner.step(step, *batch)

    def measure(_: Curve) -> dict[str, float]:
        policy = network_policy(
            evaluator(learner.network(), gpu=context.hardware.gpu), fill_eyes=True
        )
        return {
            name: accuracy(policy, part, context.threads)["value"] for name, part in samples.items()
        }

    curve = train(
        context, learner, settings.steps, prepare, take_step, measure, settings.curve_points
    )
    return learner.network(examples), curve
