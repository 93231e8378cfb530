"""The SL policy network p_σ: Δσ ∝ ∂ log p_σ(a | s) / ∂σ on expert moves (equation 1)."""

from alphago.jit import Array
from alphago.models.architecture import policy_network
from alphago.models.network import Network
from alphago.models.policies import network_policy
from alphago.models.runtime import evaluator
from alphago.records.store import Games
from alphago.training.learner import NetworkLearner, move_examples, seed_weights
from alphago.training.loop import Curve, Job, train
from alphago.training.measures import accuracy
from alphago.training.settings import SupervisedSettings


def train_sl_policy(job: Job, games: Games, settings: SupervisedSettings) -> tuple[Network, Curve]:
    examples = games.split("train").positions()
    samples = {
        "train": examples.sample(settings.curve_positions, job.rng()),
        "validation": games.split("validation")
        .positions()
        .sample(settings.curve_positions, job.rng()),
    }
    seed_weights(job.seed)
    shape = (settings.planes, settings.filters, settings.layers, settings.batch_norm)
    learner = NetworkLearner(lambda: policy_network(games.size, *shape), settings, job.hardware)

    def prepare(step: int) -> tuple[Array, Array]:
        rng = job.rng(step)
        return move_examples(examples[rng.integers(len(examples), size=settings.batch)], rng)

    def take_step(step: int, batch: tuple[Array, Array]) -> None:
        learner.step(step, *batch)

    def measure(_: Curve) -> dict[str, float]:
        policy = network_policy(evaluator(learner.network(), gpu=job.hardware.gpu), fill_eyes=True)
        return {
            name: accuracy(policy, part, job.threads)["value"] for name, part in samples.items()
        }

    curve = train(job, learner, settings.steps, prepare, take_step, measure, settings.curve_points)
    return learner.network(examples), curve
