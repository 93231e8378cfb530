"""The stages of 2048: the evaluator's games, the value network, the match and the report."""

import functools
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from alphago.compute.executor import units_of
from alphago.core.files import write_json
from alphago.core.progress import progress
from alphago.core.statistics import agresti_coull, flattened
from alphago.stages.model_folder import write_model
from alphago.stages.pipeline import Pipeline, Results, scaled
from alphago.stages.settings import TileSettings
from alphago.stages.stage import CostOf, Stage, chosen
from alphago.stages.twenty48 import costs
from alphago.stages.warnings import as_result, error_warning
from alphago.training.context import WorkContext
from alphago.twenty48.games import Games, play_games
from alphago.twenty48.network import TileNetwork
from alphago.twenty48.players import evaluator_player


def _evaluator_games(rollouts: int, unit: tuple[int, np.random.Generator]) -> Games:
    count, rng = unit
    return play_games(evaluator_player(rollouts, rng), count, rng)


class TilePipeline(Pipeline[TileSettings]):
    """Each stage needs the one before it."""

    settings_kind = TileSettings

    def __init__(self, name: str, run: TileSettings, folder: Path) -> None:
        super().__init__(name, run, folder)
        self._add("games", chosen(run.games), self._play, costs.games)
        last = self._add("value", chosen(run.value), self._learn, costs.value, run.value.steps)
        if run.own_games.rounds:
            last = self._add("own-games", chosen(run.own_games), self._learn_again, costs.own_games)
        self.parts = {"value": (last, "value.h5")}
        terms = {**chosen(run.evaluate), "search": chosen(run.search)}
        self._add("evaluate", terms, self._evaluate, costs.evaluate)
        self._add("report", {"name": name}, self._report, costs.report)

    def _add(
        self,
        name: str,
        settings: Results,
        work: Callable[[WorkContext], Results],
        cost: CostOf,
        steps: int | None = None,
    ) -> Stage:
        seed, needs = zlib.crc32(f"{self.settings.seed} {name}".encode()), [*self.stages.values()]
        self.stages[name] = Stage(name, self.folder, settings, work, needs[-1:], seed, steps, cost)
        return self.stages[name]

    def _play(self, context: WorkContext) -> Results:
        settings, parts = self.settings.games, []
        play = functools.partial(_evaluator_games, settings.rollouts)
        with progress(context.name, settings.count) as advance:
            for part in context.executor().map(play, units_of(settings.count, context.rng())):
                parts.append(part)
                advance(len(part.won))
        games = Games.joined(parts)
        games.save(context.folder / "games.h5")
        wins = agresti_coull(games.won.sum(), settings.count)
        return {"positions": len(games.boards), **flattened({"evaluator_win_rate": wins})}

    def _learn(self, context: WorkContext) -> Results:
        from alphago.twenty48.training import train_value

        games = Games.load(self.stages["games"].folder / "games.h5")
        network, curve, errors = train_value(context, games, self.settings.value)
        network.save(context.folder / "value.h5")
        warning = as_result(error_warning(errors["mse"], errors["mse_constant"]))
        return {"steps": self.settings.value.steps, **flattened(errors), "curve": curve, **warning}

    def _learn_again(self, context: WorkContext) -> Results:
        from alphago.twenty48.training import train_on_own_games

        own, start = self.settings.own_games, self.stages["value"].folder / "value.h5"
        network, curve = train_on_own_games(
            context, TileNetwork.load(start), self.settings.value, own
        )
        network.save(context.folder / "value.h5")
        return {"games": own.rounds * own.games, "steps": own.steps, "curve": curve}

    def _evaluate(self, context: WorkContext) -> Results:
        from alphago.play.matches.twenty48 import TileMatchSettings, run_tile_match

        model = context.folder / "model"
        write_model(model, self.manifest(), self.finished_parts())
        terms = TileMatchSettings(
            games=self.settings.evaluate.games,
            seed=context.seed,
            parallel=context.threads,
            cluster=context.hardware.cluster,
        )
        match = run_tile_match(["vp"], terms, context.folder / "match", model, {})
        figures = {"win_rate": match["intervals"]["win_rate"]}
        for stage in ("games", "value"):
            figures |= self.stages[stage].facts()["intervals"]
        metrics = {**flattened(figures), "warnings": self.warnings()}
        write_json(context.folder / "metrics.json", "metrics", metrics)
        return metrics

    def _report(self, context: WorkContext) -> Results:
        from alphago.stages.twenty48.report import write_tile_report

        receipts = {name: s.receipt() for name, s in self.stages.items() if name != "report"}
        write_tile_report(context.folder / "report.html", self.name, self.settings, receipts)
        return {}

    def measure_rates(self) -> costs.Rates:
        return costs.measure_rates(self.settings)

    def lengths(self, factor: float) -> dict[str, Any]:
        """The match shrinks, but never grows."""
        run, own = self.settings, self.settings.own_games
        lengths = {
            "games.count": scaled(run.games.count, factor, 2),
            "value.steps": scaled(run.value.steps, factor),
            "evaluate.games": scaled(run.evaluate.games, min(factor, 1)),
        }
        if own.rounds:
            lengths["own_games.rounds"] = rounds = scaled(own.rounds, factor)
            lengths["own_games.steps"] = own.steps * rounds // own.rounds
        return lengths
