"""The stages of AlphaGo Zero and AlphaZero: self-play, ratings and a report."""

import math
import zlib
from pathlib import Path
from typing import Any

from alphago.core.files import write_json
from alphago.core.progress import progress
from alphago.core.statistics import Estimate, elo_ratings, flattened
from alphago.games.go.coords import MAX_AREA
from alphago.games.go.features.history import HISTORY_PLANES
from alphago.games.go.features.planes import PLANE_NAMES
from alphago.games.go.interface import Go
from alphago.play.matches.match import MatchSettings, run_match
from alphago.stages.model_folder import write_model
from alphago.stages.pipeline import Pipeline, Results, scaled
from alphago.stages.settings import ZeroSettings
from alphago.stages.stage import Stage, chosen
from alphago.stages.warnings import match_warning
from alphago.stages.zero import costs
from alphago.stages.zero.migration import upgraded_window
from alphago.training.context import WorkContext
from alphago.zero.network import DualNetwork
from alphago.zero.selfplay import SelfPlay
from alphago.zero.workers import snapshot_file, wins


def self_play_of(run: ZeroSettings) -> SelfPlay:
    """Go on this board, with the settings that are given for 19x19 scaled to it."""
    how, area = run.self_play, run.size**2
    planes = HISTORY_PLANES if run.network.planes == len(HISTORY_PLANES) else PLANE_NAMES
    scaled_to_board = {
        "alpha": how.alpha * MAX_AREA / area,
        "sampled_moves": math.ceil(how.sampled_moves * area / MAX_AREA),
    }
    go = Go(run.size, run.komi, planes, how.fill_eyes)
    return SelfPlay(go, run.search, how.model_copy(update=scaled_to_board))


class ZeroPipeline(Pipeline[ZeroSettings]):
    """From random weights to a player, by self-play alone."""

    settings_kind = ZeroSettings

    def __init__(self, name: str, run: ZeroSettings, folder: Path) -> None:
        super().__init__(name, run, folder)
        self.self_play = self_play_of(run)
        sections = ("self_play", "network", "loop", "search")
        recipe: Results = {"size": run.size, "komi": run.komi}
        recipe |= {section: chosen(getattr(run, section)) for section in sections}
        seed = zlib.crc32(f"{run.seed} self-play".encode())
        self._training = training = Stage(
            "self-play", folder, recipe, self._train, seed=seed, cost=costs.self_play
        )
        test = Stage(
            "evaluate",
            folder,
            chosen(run.evaluate),
            self._evaluate,
            [training],
            seed + 1,
            cost=costs.evaluate,
        )
        report = Stage(
            "report", folder, {"name": name}, self._report, [training, test], cost=costs.report
        )
        self.stages = {stage.name: stage for stage in (training, test, report)}
        self.parts = {"dual": (training, "dual.h5")}

    def _train(self, context: WorkContext) -> Results:
        from alphago.zero.training import train_zero

        for file in context.folder.glob("window/*.h5"):
            upgraded_window(file, file)
        loop, training = self.settings.loop, self.settings.network
        network, curve = train_zero(context, self.self_play, training, loop)
        network.save(context.folder / "dual.h5")
        lengths = {"games": loop.iterations * loop.games, "steps": training.steps}
        return {**network.architecture(), **lengths, "curve": curve}

    def snapshots(self) -> dict[int, Path]:
        """The network that played after each of some numbers of iterations."""
        curve = self._training.receipt()["results"]["curve"]
        iterations = [0, *(at["step"] for at in curve)]
        files = {done: snapshot_file(self._training.folder, done) for done in iterations}
        files[iterations[-1]] = self._training.folder / "dual.h5"
        return {done: file for done, file in files.items() if file.exists()}

    def _ratings(self, context: WorkContext) -> dict[str, Estimate]:
        settings, results = self.settings.evaluate, []
        networks = {str(done): DualNetwork.load(file) for done, file in self.snapshots().items()}
        names = list(networks)
        pairs = [
            (late, early) for i, late in enumerate(names) for early in names[:i][-costs.OPPONENTS :]
        ]
        with progress(context.name, len(pairs)) as advance:
            for number, (late, early) in enumerate(pairs):
                terms = settings.simulations, settings.games, context.rng(number)
                rate = wins(context, self.self_play, networks[late], networks[early], *terms)
                results += [(late, early, rate["value"])] * rate["n"]
                advance(1)
        return elo_ratings(names, results, names[0])

    def _evaluate(self, context: WorkContext) -> Results:
        run, model = self.settings, context.folder / "model"
        write_model(model, self.manifest(), self.finished_parts())
        ratings = self._ratings(context)
        terms = {"size": run.size, "komi": run.komi, "games": run.evaluate.games}
        terms |= {"seed": context.seed, "parallel": context.threads}
        match = run_match(
            ["vp", "random"],
            MatchSettings.parse({**terms, "cluster": context.hardware.cluster}, "evaluate"),
            context.folder / "match",
            model,
            {"simulations": run.evaluate.simulations, "threads": 1},
        )
        last = list(ratings.values())[-1]
        metrics = flattened({"elo": last, "random_win_rate": match["pairs"][0]["win_rate"]})
        metrics["curve"] = [{"iteration": int(done), **elo} for done, elo in ratings.items()]
        warnings = [match_warning("dual", metrics["random_win_rate"], "a random player")]
        if last["value"] <= 0:
            expected = 1 / (1 + 10 ** (-last["value"] / 400))
            warnings.append(match_warning("dual", expected, "its own random weights"))
        metrics["warnings"] = [warning for warning in warnings if warning]
        write_json(context.folder / "metrics.json", "metrics", metrics)
        return metrics

    def _report(self, context: WorkContext) -> Results:
        from alphago.stages.zero.report import write_zero_report

        receipts = {name: self.stages[name].receipt() for name in ("self-play", "evaluate")}
        write_zero_report(context.folder / "report.html", self.name, self.settings, receipts)
        return {}

    def measure_rates(self) -> costs.Rates:
        return costs.measure_rates(self.settings, self.self_play)

    def lengths(self, factor: float) -> dict[str, Any]:
        """There are more or fewer iterations of the same size. Rating shrinks, but never grows."""
        run, less = self.settings, min(factor, 1)
        iterations = scaled(run.loop.iterations, factor)
        stretch = iterations / run.loop.iterations
        return {
            "loop.iterations": iterations,
            "network.steps": max(scaled(run.network.steps, stretch), iterations),
            "network.halve_every": scaled(run.network.halve_every, stretch),
            "network.tenth_at": [scaled(step, stretch) for step in run.network.tenth_at],
            "network.curve_points": min(run.network.curve_points, iterations),
            "evaluate.games": scaled(run.evaluate.games, less**0.5, 2),
        }
