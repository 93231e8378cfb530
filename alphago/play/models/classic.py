"""A model of the 2016 system: two policy networks, a value network and two linear policies."""

import functools
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from alphago.classic.networks.forecast import Forecast
from alphago.classic.networks.network import Network
from alphago.classic.networks.policies import Policy, network_policy, values
from alphago.classic.networks.runtime import (
    Evaluator,
    ValueFunction,
    evaluator,
    network_runner,
    value_function,
)
from alphago.classic.rollouts.linear import LinearPolicy
from alphago.classic.rollouts.reply_cache import new_reply_cache
from alphago.classic.rollouts.tables import prepare
from alphago.classic.search.guided import guided_search
from alphago.classic.search.models import Guides, Helper, SearchModels, TreePolicy
from alphago.classic.search.remote import SILENCE_SECONDS, Answer, LeafPaths, Question, answer
from alphago.classic.search.search import Search
from alphago.classic.search.settings import SearchSettings
from alphago.classic.speeds import Speeds
from alphago.classic.training.measures import accuracy, constant_error, value_error
from alphago.classic.training.selfplay import duel
from alphago.core.arrays import Array, softmax
from alphago.core.errors import InputError
from alphago.core.statistics import Estimate
from alphago.games.go.board import new_board
from alphago.games.go.features.planes import input_planes
from alphago.games.go.game import GoGame, boards_of
from alphago.games.go.records.store import Games, Positions
from alphago.networks.exporting import Exportable
from alphago.networks.layers import Runner
from alphago.play.models.model import PARTS, GoSearch, Model, SpeedTrial

NetworkPart = Literal["sl", "rl", "value"]


class ClassicModel(Model):
    """It may lack some parts. Asking for one of those is an InputError."""

    def __init__(self, name: str | Path) -> None:
        super().__init__(name)
        self._networks: dict[str, Network] = {}
        self._evaluators: dict[tuple[str, bool, bool], Evaluator] = {}
        self._values: dict[tuple[bool, bool], ValueFunction] = {}
        self._forecasters: dict[bool, Runner] = {}

    def network(self, part: NetworkPart) -> Network:
        if part not in self._networks:
            network = Network.load(self.file(part))
            if network.size != self.size or (network.kind == "value") != (part == "value"):
                found = f"a {network.size}x{network.size} {network.kind} network"
                raise InputError(f"{self.file(part)}: {found} is no {PARTS[part]} for this model")
            self._networks[part] = network
        return self._networks[part]

    def evaluator(
        self, part: Literal["sl", "rl"], int8: bool = False, gpu: bool = False
    ) -> Evaluator:
        """A policy network, ready to run."""
        if (part, int8, gpu) not in self._evaluators:
            self._evaluators[part, int8, gpu] = evaluator(self.network(part), int8, gpu)
        return self._evaluators[part, int8, gpu]

    def value(self, int8: bool = False, gpu: bool = False) -> ValueFunction:
        """The value network, ready to run."""
        if (int8, gpu) not in self._values:
            self._values[int8, gpu] = value_function(self.network("value"), int8, gpu)
        return self._values[int8, gpu]

    @cached_property
    def rollout(self) -> LinearPolicy:
        return self._linear("rollout")

    @cached_property
    def tree(self) -> LinearPolicy:
        return self._linear("tree")

    def _linear(self, part: str) -> LinearPolicy:
        policy = LinearPolicy.load(self.file(part))
        found = "tree" if policy.vocabulary.for_tree else "rollout"
        if found != part:
            raise InputError(f"{self.file(part)}: is a {PARTS[found]}, not a {PARTS[part]}")
        return policy

    def search_models(self, settings: SearchSettings) -> SearchModels:
        """The parts that these settings call for, here and on any cluster's workers."""
        how = {"int8": settings.int8, "gpu": settings.gpu and not settings.cluster}
        uses_value = settings.rollout_weight < 1
        models = SearchModels(
            prepare(self.rollout, settings.keep_seki, settings.kill_nakade),
            TreePolicy(self.tree.vocabulary.lookup, self.tree.weights),
            self.evaluator(settings.priors, **how) if "p" in settings.variant else None,
            self.value(**how) if uses_value else None,
            any_komi=uses_value and self.network("value").has_score_head,
        )
        return replace(models, helpers=_helpers(self, settings)) if settings.cluster else models

    def searches(
        self, settings: SearchSettings, any_mixing: bool = False
    ) -> Callable[[int], GoSearch]:
        loaded_for = settings.changed({"lambda": 0.5}, "search") if any_mixing else settings
        return partial(Search, self.search_models(loaded_for), settings, self.size)

    def guided_search(self, settings: SearchSettings, guides: Guides, seed: int) -> GoSearch:
        models = self.search_models(settings.model_copy(update={"variant": "r", "cluster": None}))
        return guided_search(models, guides, settings, self.size, seed)

    def exportable(self, komi: float) -> dict[str, Exportable]:
        from alphago.classic.networks.exporting import exportable

        if komi != self.komi and self.has("value") and not self.network("value").has_score_head:
            raise InputError(f"{self.file('value')}: knows only the komi {self.komi:g}")
        parts = filter(self.has, get_args(NetworkPart))
        return {part: exportable(self.network(part), komi) for part in parts}

    def planes(self, games: Sequence[GoGame]) -> Array:
        return input_planes(boards_of(*games))

    def policies(self, games: Sequence[GoGame], part: str = "sl") -> Array:
        if part in ("rollout", "tree"):
            policy: Policy = getattr(self, part)
        else:
            policy = network_policy(self.evaluator("sl" if part == "sl" else "rl"))
        return softmax(policy(boards_of(*games)))

    def values(self, games: Sequence[GoGame], int8: bool = False) -> Array:
        komis = np.array([game.area_komi for game in games])
        return values(self.value(int8), boards_of(*games), komis)

    def forecast(self, game: GoGame, int8: bool = False) -> tuple[float, Array] | None:
        if not (self.has("value") and self.network("value").has_score_head):
            return None
        if int8 not in self._forecasters:
            self._forecasters[int8] = network_runner(self.network("value"), int8)
        forecast = Forecast(self._forecasters[int8](input_planes(boards_of(game))))
        return float(forecast.lead[0, 0]) * game.to_move, forecast.owners[0] * game.to_move

    def predictions(
        self, positions: Positions, symmetries: int, threads: int
    ) -> dict[str, Estimate]:
        figures = {}
        if self.has("sl"):
            policy = network_policy(self.evaluator("sl"), symmetries, fill_eyes=True)
            figures["policy_accuracy"] = accuracy(policy, positions, threads)
        for part in filter(self.has, ("rollout", "tree")):
            figures[f"{part}_accuracy"] = accuracy(getattr(self, part), positions, threads)
        decided = positions[np.isfinite(positions.outcomes)]
        if self.has("value") and len(decided):
            figures["value_mse"] = value_error(self.value(), decided, threads, symmetries)
            figures["value_mse_constant"] = constant_error(decided)
        return figures

    def speed_trial(
        self, settings: SearchSettings, games: Games | None, seconds: float
    ) -> SpeedTrial:
        source = "given games" if games else "self-play"
        if not games:
            policy = network_policy(self.evaluator("sl"))
            games = duel(self.size, self.komi, policy, policy, 8, np.random.default_rng(0))[0]
        speeds = Speeds(self.search_models(settings), settings, games, self.komi, seconds)
        return SpeedTrial(source, speeds.one_round)


def _helpers(model: ClassicModel, settings: SearchSettings) -> list[Helper]:
    """The workers of the distributed search."""
    from alphago.compute.cluster import Cluster

    assert settings.cluster
    cluster = Cluster(settings.cluster, settings.gpu)
    function = cluster.shared(_answerer, model, settings.model_copy(update={"cluster": None}))
    helpers = cluster.servers(min(settings.workers or cluster.capacity, cluster.capacity), function)
    # Workers load the model and their kernels now, and not on the clock.
    root = LeafPaths(np.zeros(1, np.int64), np.zeros((1, 0, 3), np.int16))
    question = Question(new_board(model.size).tobytes(), model.komi, 0, root, root, root)
    wait([helper(question) for helper in helpers], SILENCE_SECONDS)
    return helpers


def _answerer(model: ClassicModel, settings: SearchSettings) -> Callable[[Question], Answer]:
    models = model.search_models(settings)
    rollout = models.rollout._replace(replies=new_reply_cache(settings.rollout_cache))
    return functools.partial(answer, replace(models, rollout=rollout))
