"""A model's figures, on games that it has not learned from and in separate matches."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from alphago.classic.networks.network import Network
from alphago.classic.networks.policies import Policy, network_policy, player_from
from alphago.classic.networks.runtime import ValueFunction, value_function
from alphago.classic.training.measures import (
    accuracy,
    constant_accuracy,
    constant_error,
    duel_in_parallel,
    value_error,
    win_rate,
)
from alphago.classic.training.value_data import load_examples
from alphago.core.files import write_json
from alphago.core.progress import say
from alphago.core.statistics import Estimate, flattened
from alphago.games.go.records.store import Games, Positions
from alphago.play.matches.match import MatchSettings, run_match
from alphago.play.models.classic import ClassicModel
from alphago.play.models.model import PREDICTIONS
from alphago.stages.settings import ClassicSettings
from alphago.stages.warnings import accuracy_warning, error_warning, match_warning
from alphago.training.context import WorkContext

_ENOUGH_SHARDS = 400
_CHECKED_POSITIONS = 4000

Pair = tuple[Estimate | None, Estimate | None]  #: A figure and its baseline, if they could be had.


def _accuracies(policy: Policy, games: Games, held_out: Positions, threads: int) -> Pair:
    if not len(held_out):
        return None, None
    constant = constant_accuracy(games.split("train").positions(), held_out, threads)
    return accuracy(policy, held_out, threads), constant


def _errors(value: ValueFunction, held_out: Positions, threads: int) -> Pair:
    if not len(held_out):
        return None, None
    return value_error(value, held_out, threads), constant_error(held_out)


def check_policy(context: WorkContext, part: str, policy: Policy, games: Games) -> str | None:
    """A warning about a policy that has just been trained, if the validation games call for one."""
    held_out = games.split("validation").positions().sample(_CHECKED_POSITIONS, context.rng())
    return accuracy_warning(part, *_accuracies(policy, games, held_out, context.threads))


def check_value(context: WorkContext, network: Network, shards: Sequence[Path]) -> str | None:
    """The same for a value network."""
    held_out = load_examples(shards[:_ENOUGH_SHARDS], "validation")
    value = value_function(network, gpu=context.hardware.gpu)
    return error_warning(
        *_errors(value, held_out.sample(_CHECKED_POSITIONS, context.rng()), context.threads)
    )


def evaluate_run(
    context: WorkContext,
    run: ClassicSettings,
    games: Games,
    rollout_games: Games,
    shards: Sequence[Path],
) -> dict[str, Any]:
    """Measure the model in the context's folder, and write `metrics.json` beside it."""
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
    policy = network_policy(model.evaluator("sl", gpu=gpu), fill_eyes=True)
    warnings = []
    for name, part, chooser, source, test in (
        ("policy", "sl", policy, games, expert),
        ("rollout", "rollout", model.rollout, rollout_games, rollout_expert),
        ("tree", "tree", model.tree, rollout_games, rollout_expert),
    ):
        found, constant = _accuracies(chooser, source, test, threads)
        figures[f"{name}_accuracy"] = found
        warnings.append(accuracy_warning(part, found, constant))
    errors = _errors(model.value(gpu=gpu), self_play, threads)
    figures["value_mse"], figures["value_mse_constant"] = errors

    say("evaluate: the RL policy against the SL policy")
    executor = context.executor()
    rl = executor.shared(player_from, model.network("rl"), False, gpu)
    sl = executor.shared(player_from, model.network("sl"), False, gpu)
    figures["rl_win_rate"] = rl_wins = win_rate(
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
    warnings += [match_warning("rl", rl_wins["value"], "the SL policy"), error_warning(*errors)]
    metrics = {**flattened(figures), "warnings": [warning for warning in warnings if warning]}
    write_json(context.folder / "metrics.json", "metrics", metrics)
    return metrics
