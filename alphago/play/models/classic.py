"""Loading what a search needs from a model, here and on a cluster's workers."""

import functools
from collections.abc import Callable
from concurrent.futures import wait
from dataclasses import replace

import numpy as np

from alphago.classic.rollouts.linear import LinearPolicy
from alphago.classic.rollouts.reply_cache import new_reply_cache
from alphago.classic.rollouts.rollout import prepare
from alphago.classic.search.phases import TreePolicy
from alphago.classic.search.remote import SILENCE_SECONDS, Answer, Paths, Question, answer
from alphago.classic.search.settings import SearchSettings
from alphago.classic.search.worker import SearchModels
from alphago.core.errors import InputError
from alphago.games.go.board import new_board
from alphago.play.models.model import Model


def _zero_knowledge(model: Model, settings: SearchSettings) -> SearchModels:
    """Random rollouts stand by, only to judge dead stones."""
    if settings.variant not in ("vp", "p") or settings.cluster:
        raise InputError(f"{model.folder}: a Zero model plays as vp or p, and on one machine")
    uniform = LinearPolicy.uniform()
    unused = TreePolicy(uniform.vocabulary.lookup, uniform.weights)
    dual = model.dual(settings.int8, settings.gpu)
    return SearchModels(prepare(uniform, True, True), unused, None, None, dual=dual)


def search_models(model: Model, settings: SearchSettings) -> SearchModels:
    if model.is_zero:
        return _zero_knowledge(model, settings)
    how = {"int8": settings.int8, "gpu": settings.gpu and not settings.cluster}
    models = SearchModels(
        prepare(model.rollout, settings.keep_seki, settings.kill_nakade),
        TreePolicy(model.tree.vocabulary.lookup, model.tree.weights),
        model.evaluator(settings.priors, **how) if "p" in settings.variant else None,
        model.value(**how) if settings.rollout_weight < 1 else None,
        any_komi=model.knows_any_komi,
    )
    if not settings.cluster:
        return models
    from alphago.compute.cluster import Cluster

    cluster = Cluster(settings.cluster, settings.gpu)
    function = cluster.shared(_answerer, model, settings.model_copy(update={"cluster": None}))
    helpers = cluster.servers(min(settings.workers or cluster.capacity, cluster.capacity), function)
    # Workers load the model and their kernels now, and not on the clock.
    root = Paths(np.zeros(1, np.int64), np.zeros((1, 0, 2), np.int16))
    question = Question(new_board(model.size).tobytes(), model.komi, 0, root, root, root)
    wait([helper(question) for helper in helpers], SILENCE_SECONDS)
    return replace(models, helpers=helpers)


def _answerer(model: Model, settings: SearchSettings) -> Callable[[Question], Answer]:
    models = search_models(model, settings)
    rollout = models.rollout._replace(replies=new_reply_cache(settings.rollout_cache))
    return functools.partial(answer, replace(models, rollout=rollout))
