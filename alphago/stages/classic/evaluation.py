"""A model's figures, on games that it has not learned from and in separate matches."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from alphago.classic.networks.policies import network_policy, player_from
from alphago.classic.training.measures import (
    accuracy,
    constant_error,
    duel_in_parallel,
    value_error,
    win_rate,
)
from alphago.classic.training.value_data import load_examples
from alphago.core.files import write_json
from alphago.core.progress import say
from alphago.core.statistics import Estimate, flattened
from alphago.games.go.records.store import Games
from alphago.play.matches.match import MatchSettings, run_match
from alphago.play.models.classic import ClassicModel
from alphago.play.models.model import PREDICTIONS
from alphago.stages.settings import ClassicSettings
from alphago.training.context import WorkContext

_ENOUGH_SHARDS = 400


def evaluate_run(
    context: WorkContext,
    run: ClassicSettings,
    games: Games,
    rollout_games: Games,
    shards: Sequence[Path],
) -> dict[str, Any]:
    """Measure the model in the job's folder, and write `metrics.json` beside it."""
    model, settings, threads = ClassicModel(context.folder / "model"), run.evaluate, context.threads
    gpu = context.hardware.gpu
    expert, rollout_expert, self_play = (
        positions.sample(settings.positions, context.rng())
        for positions in (
            games.split("test").positions(),
            rollout_games.split("test").positions(),
            load_examples(shards[:_ENOUGH_SHARDS], "test"),
        )
    )
    say("evaluate: predicting the test games")
    figures: dict[str, Estimate | None] = dict.fromkeys(PREDICTIONS)  # A few games hold none out.
    if len(expert):
        policy = network_policy(model.evaluator("sl", gpu=gpu), fill_eyes=True)
        figures["policy_accuracy"] = accuracy(policy, expert, threads)
    if len(rollout_expert):
        figures["rollout_accuracy"] = accuracy(model.rollout, rollout_expert, threads)
        figures["tree_accuracy"] = accuracy(model.tree, rollout_expert, threads)
    if len(self_play):
        figures["value_mse"] = value_error(model.value(gpu=gpu), self_play, threads)
        figures["value_mse_constant"] = constant_error(self_play)

    say("evaluate: the RL policy against the SL policy")
    executor = context.executor()
    rl = executor.shared(player_from, model.network("rl"), False, gpu)
    sl = executor.shared(player_from, model.network("sl"), False, gpu)
    figures["rl_win_rate"] = win_rate(
        *duel_in_parallel(
            model.size, model.komi, rl, sl, settings.rl_games, context.rng(1), executor
        )
    )

    say("evaluate: the search against its own policy")
    terms = {
        "size": model.size,
        "komi": model.komi,
        "games": settings.search_games,
        "seed": context.seed,
        "cluster": context.hardware.cluster,
    }
    match = run_match(
        [run.search.variant, run.search.priors],
        MatchSettings.parse({**terms, "parallel": threads}, "evaluate"),
        context.folder / "match",
        model.folder,
        {"simulations": settings.simulations, "threads": 1},
    )
    figures["search_win_rate"] = match["pairs"][0]["win_rate"]
    metrics = flattened(figures)
    write_json(context.folder / "metrics.json", "metrics", metrics)
    return metrics
