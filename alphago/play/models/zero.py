"""A model of AlphaGo Zero or AlphaZero that plays Go: one network, with two heads."""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from alphago.classic.rollouts.linear import LinearPolicy
from alphago.classic.rollouts.tables import prepare
from alphago.classic.search.guided import guided_search
from alphago.classic.search.models import Guides, SearchModels
from alphago.classic.search.settings import SearchSettings
from alphago.classic.training.measures import constant_error, over_positions
from alphago.core.arrays import Array, softmax
from alphago.core.errors import InputError
from alphago.core.statistics import Estimate, mean_by_game
from alphago.core.timing import Figures, seconds_a_call
from alphago.games.go.features.history import HISTORY_PLANES, histories_at, histories_of
from alphago.games.go.features.plane_choice import UNNAMED_PLANES, check_known
from alphago.games.go.game import GoGame
from alphago.games.go.interface import Go, GoStates
from alphago.games.go.records.store import Games, Positions
from alphago.games.go.restrictions import Restrictions
from alphago.mcts.search import RootMove
from alphago.networks.exporting import Exportable, Flows, chances_among, plane_of
from alphago.networks.layers import Runner
from alphago.play.models.model import PARTS, GoSearch, Model, SpeedTrial
from alphago.zero.network import DualNetwork
from alphago.zero.runtime import dual_runner, predict
from alphago.zero.search import ZeroSearch

_TIMED_POSITIONS = 512


class GoZeroSearch(ZeroSearch):
    """A `GoSearch`: it names moves by their points, where the tree has Go's actions."""

    sees_dead_stones = False
    any_komi = False

    def __init__(self, go: Go, network: Runner, settings: SearchSettings, seed: int = 0) -> None:
        super().__init__(go, network, settings, seed)
        self.settings, self.rollout_policy = settings, prepare(LinearPolicy.uniform())
        self._go, self._game = go, GoGame(go.size)

    def set_position(
        self,
        game: GoGame,
        only: Collection[int] | None = None,
        mixing: float | None = None,
        restrictions: Restrictions | None = None,
    ) -> None:
        """There are no rollouts for `mixing` to give any weight to."""
        self.stop()
        points, self._go.komi = game.points_since(self._game), game.full_komi
        if restrictions is not None or self._go.restrictions.any():
            points, self._go.restrictions[:] = None, 0 if restrictions is None else restrictions
        played = None if points is None else self._go.actions_at(points).tolist()
        self._game = game.turned_to(game.to_move)
        self.set_root(GoStates.to_look_at(histories_of(game)), played)
        self._allow_only(self._go.actions_at(game.choices(only)).tolist())

    def moves(self, line: Sequence[int] = ()) -> list[RootMove]:
        moves = super().moves(self._go.actions_at(line).tolist() if line else ())
        return [replace(move, action=self._go.point_of(move.action)) for move in moves]

    def variation(self, point: int) -> list[int]:
        line = super().variation(int(self._go.actions_at([point])[0]))
        return [self._go.point_of(action) for action in line]


class ZeroModel(Model):
    """Its one part is "dual"."""

    def __init__(self, name: str | Path) -> None:
        super().__init__(name)
        self._runners: dict[tuple[bool, bool], Runner] = {}

    @cached_property
    def network(self) -> DualNetwork:
        file = self.file("dual")
        network = DualNetwork.load(file)
        if network.board != (self.size, self.size):
            raise InputError(f"{file}: is not for {self.size}x{self.size}")
        if not network.plane_names:
            by_count = {len(names): names for names in (HISTORY_PLANES, UNNAMED_PLANES)}
            if network.shape[2] not in by_count:
                raise InputError(f"{file}: damaged, or not a dual network file")
            return replace(network, plane_names=by_count[network.shape[2]])
        if network.plane_names != HISTORY_PLANES:
            check_known(network.plane_names, file)
        return network

    def runner(self, int8: bool = False, gpu: bool = False) -> Runner:
        """The network, ready to run."""
        if (int8, gpu) not in self._runners:
            self._runners[int8, gpu] = dual_runner(self.network, int8, gpu)
        return self._runners[int8, gpu]

    def _go(self) -> Go:
        return Go(self.size, self.komi, self.network.plane_names)

    def _predict(self, histories: Array, symmetries: int = 1) -> tuple[Array, Array]:
        go = self._go()
        return predict(self.runner(), go, go.planes_of(histories), symmetries)

    def _check_settings(self, settings: SearchSettings) -> None:
        if settings.variant not in ("vp", "p") or settings.cluster:
            raise InputError(f"{self.folder}: a Zero model plays as vp or p, and on one machine")

    def searches(
        self, settings: SearchSettings, any_mixing: bool = False
    ) -> Callable[[int], GoSearch]:
        self._check_settings(settings)
        network = self.runner(settings.int8, settings.gpu)
        return lambda seed: GoZeroSearch(self._go(), network, settings, seed)

    def guided_search(self, settings: SearchSettings, guides: Guides, seed: int) -> GoSearch:
        self._check_settings(settings)
        return guided_search(SearchModels.unlearned(), guides, settings, self.size, seed)

    def planes(self, games: Sequence[GoGame]) -> Array:
        return self._go().planes_of(histories_of(*games))

    def policies(self, games: Sequence[GoGame], part: str = "sl") -> Array:
        """Over the empty points. The pass is left out, as it is in the other system's."""
        if part != "sl":
            raise InputError(f"{self.folder}: this model has no {PARTS[part]}")
        planes = self.planes(games)
        is_taken = planes[..., :2].any(axis=3).reshape(len(games), -1)
        return softmax(np.where(is_taken, -np.inf, self.runner()(planes)["policy"][:, :-1]))

    def exportable(self, komi: float) -> dict[str, Exportable]:
        if komi != self.komi:
            raise InputError(f"{self.file('dual')}: knows only the komi {self.komi:g}")
        from alphago.zero.graphs import dual_graph

        network, area = self.network, self.size**2

        def in_keras(planes: Any) -> Flows:
            from alphago.zero.architecture import model_from_dual

            return dict(model_from_dual(network)(planes))

        def finish(ops: Any, planes: Any, outputs: Flows) -> Flows:
            is_empty = 1 - plane_of(ops, planes, 0, area) - plane_of(ops, planes, 1, area)
            logits = ops.take(outputs["policy"], np.arange(area), axis=1)
            return {"policy": chances_among(ops, logits, is_empty), "value": outputs["value"]}

        shapes = {"policy": (self.size, self.size), "value": ()}
        graph, flows = dual_graph(network)
        return {"dual": Exportable(graph, flows, in_keras, finish, shapes, network.plane_names)}

    def values(self, games: Sequence[GoGame], int8: bool = False) -> Array:
        return self.runner(int8)(self.planes(games))["value"][:, 0]

    def predictions(
        self, positions: Positions, symmetries: int, threads: int
    ) -> dict[str, Estimate]:
        def choices_and_values(part: Positions) -> Array:
            policies, values = self._predict(histories_at(part), symmetries)
            return np.column_stack([policies.argmax(axis=1), values])

        moves, values = over_positions(positions, choices_and_values, threads).T
        played = self._go().actions_at(np.abs(positions.games.moves[positions.offsets]))
        right = mean_by_game(moves == played, positions.game_numbers)
        figures: dict[str, Estimate] = {"policy_accuracy": {**right, "high": min(right["high"], 1)}}
        if (decided := np.isfinite(positions.outcomes)).any():
            errors = (positions.outcomes - values)[decided] ** 2
            figures["value_mse"] = mean_by_game(errors, positions.game_numbers[decided])
            figures["value_mse_constant"] = constant_error(positions[decided])
        return figures

    def speed_trial(
        self, settings: SearchSettings, games: Games | None, seconds: float
    ) -> SpeedTrial:
        new_search, empty = self.searches(settings), GoGame(self.size, self.komi)
        planes = partial(self._go().planes_of, histories_of(empty).repeat(_TIMED_POSITIONS))

        def one_round() -> Figures:
            search = new_search(0)
            search.set_position(empty)
            started = time.perf_counter()
            search.run(seconds=seconds)
            rate = search.simulations / (time.perf_counter() - started)
            planes_rate = _TIMED_POSITIONS / seconds_a_call(planes, seconds)
            return {"planes_per_second": planes_rate, "simulations_per_second": rate}

        return SpeedTrial("the empty board", one_round)
