"""Which of Zero's changes to the network matter: one tower, skip connections, raw planes?

As in Figure 4 of the 2017 paper, every network learns the same self-play games, here those of the
`zero` study's last continuous player. Each gets the same number of multiplications, so a larger
network takes fewer steps, and they meet at equal time. That paper gained 600 Elo from skip
connections, and 600 more from one tower. Each network has one seed, so there is no verdict.
"""

import itertools
from collections.abc import Iterator
from typing import Any

from alphago.core.locks import locked
from alphago.games.interface import Game
from alphago.stages.runner import run_stages
from alphago.stages.settings import GoNetworkSettings
from alphago.stages.stage import Stage, chosen
from alphago.stages.zero.migration import upgraded_window
from alphago.stages.zero.pipeline import ZeroPipeline, self_play_of
from alphago.training.context import WorkContext
from alphago.training.loop import train
from alphago.zero.network import DualNetwork
from alphago.zero.resignation import NEVER
from alphago.zero.settings import DualTraining
from alphago.zero.workers import play_episodes
from experiments.harness.claims import Claim
from experiments.harness.lab import Lab
from experiments.harness.measures import expert_positions
from experiments.harness.ratings import round_robin
from experiments.harness.results import Row, row
from experiments.harness.zero import as_model, zero_run

ZERO, OLD = "shared, residual", "separate, plain, handmade"
ARMS: dict[str, dict[str, Any]] = {
    "shared, residual, handmade": {"planes": 49},
    "separate, residual": {"separate": True},
    "shared, plain": {"residual": False},
    "separate, plain": {"separate": True, "residual": False},
    OLD: {"separate": True, "residual": False, "planes": 49},
    ZERO: {},
}
BOARD = 9
CLAIMS: list[Claim] = []
_STEPS_AT_ONCE = 100


def _weights(settings: GoNetworkSettings) -> int:
    """Of the towers, in proportion; a position costs that many multiplications."""
    return (1 + settings.separate) * (settings.planes + 2 * settings.blocks * settings.filters)


def _games(lab: Lab, pipeline: ZeroPipeline) -> Stage:
    source, (files, games) = pipeline.stages["self-play"], lab.pick((1, 4), (16, 250), (500, 4000))

    def work(context: WorkContext) -> dict[str, Any]:
        network = DualNetwork.load(source.folder / "dual.h5")
        for number in range(files):
            if not (file := context.folder / f"games-{number}.h5").exists():
                episodes = play_episodes(
                    context, pipeline.self_play, network, games, NEVER, context.rng(number)
                )
                episodes.save(file)
        return {}

    return Stage(
        "zero-games", lab.folder, {"games": [files, games]}, work, [source], source.seed + 1
    )


def _learner(lab: Lab, game: Game, games: Stage, settings: DualTraining) -> Stage:
    def work(context: WorkContext) -> dict[str, Any]:
        from alphago.training.learner import seed_weights
        from alphago.zero.replay import Sample
        from alphago.zero.training import DualLearner

        stored = sorted(games.folder.glob("games-*.h5"))
        files = [upgraded_window(file, games.folder / "upgraded" / file.name) for file in stored]
        seed_weights(context.seed)
        learner = DualLearner(game, settings, context.hardware)
        parts = list(
            itertools.pairwise([*range(0, settings.steps, _STEPS_AT_ONCE), settings.steps])
        )

        def draw(part: int) -> Sample:
            return Sample.drawn(game, files, _STEPS_AT_ONCE * settings.batch, context.rng(part))

        def learn(part: int, sample: Sample) -> None:
            learner.learn(context, sample, range(*parts[part]))

        train(context, learner, len(parts), draw, learn, lambda _: {}, 1, learner.report)
        learner.dual(draw(0)).save(context.folder / "dual.h5")
        return {}

    return Stage("dual", lab.folder, chosen(settings), work, [games], games.seed)


def run(lab: Lab) -> Iterator[Row]:
    pipeline = zero_run(lab, gated=False)
    games, usual, players = _games(lab, pipeline), pipeline.settings.network, {}
    budget = lab.pick(2, 2500, 200_000) * _weights(usual)
    for name, changes in ARMS.items():
        if lab.scale == "smoke" and name not in (
            ZERO,
            OLD,
            "separate, residual",
            "separate, plain",
        ):
            continue
        steps = max(round(budget / _weights(usual.changed(changes, "study"))), 1)
        arm = pipeline.settings.changed({"network": changes}, "study")
        stage = _learner(
            lab, self_play_of(arm).game, games, arm.network.changed({"steps": steps}, "study")
        )
        with locked(lab.folder):
            run_stages(pipeline, [games, stage])
        model = as_model(lab, pipeline, stage.folder / "dual.h5")
        figures = model.predictions(expert_positions(lab), 1, lab.threads)
        yield row("Accuracy on expert moves", "", name, figures["policy_accuracy"])
        yield row("MSE on expert games", "", name, figures["value_mse"])
        players[name] = f"vp:model={model.folder}"
    equal_time = {"seconds": lab.pick(0.002, 0.02, 5)}
    for name, elo in round_robin(lab, players, lab.pick(1, 30, 400), equal_time).items():
        yield row("Elo", "", name, elo)
