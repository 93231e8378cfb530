"""The stages of AlphaGo Zero and AlphaZero: self-play, ratings and a report."""

import zlib
from pathlib import Path
from typing import Any

from alphago.core.files import write_json
from alphago.core.progress import progress
from alphago.core.statistics import Estimate, elo_ratings
from alphago.play.matches.match import MatchSettings, run_match
from alphago.stages.evaluation import flattened
from alphago.stages.model_folder import write_model
from alphago.stages.settings import ZeroSettings
from alphago.stages.stage import Stage, chosen
from alphago.training.context import WorkContext
from alphago.zero.network import DualNetwork
from alphago.zero.selfplay import SelfPlay
from alphago.zero.workers import snapshot_file, wins

Results = dict[str, Any]
_REACH = 2  # Each snapshot meets so many of those before it.


class ZeroPipeline:
    def __init__(self, name: str, pipeline: ZeroSettings, folder: Path) -> None:
        self.name, self.pipeline, self.folder = name, pipeline, folder
        self.arena = SelfPlay(pipeline.size, pipeline.komi, pipeline.search, pipeline.self_play)
        sections = ("self_play", "network", "loop", "search")
        recipe: Results = {"size": pipeline.size, "komi": pipeline.komi}
        recipe |= {section: chosen(getattr(pipeline, section)) for section in sections}
        seed = zlib.crc32(f"{pipeline.seed} self-play".encode())
        self._training = training = Stage("self-play", folder, recipe, self._train, seed=seed)
        test = Stage(
            "evaluate", folder, chosen(pipeline.evaluate), self._evaluate, [training], seed + 1
        )
        report = Stage("report", folder, {"name": name}, self._report, [training, test])
        self.stages = {stage.name: stage for stage in (training, test, report)}

    def _train(self, context: WorkContext) -> Results:
        from alphago.zero.training import train_zero

        loop, training = self.pipeline.loop, self.pipeline.network
        network, curve = train_zero(context, self.arena, training, loop)
        network.save(context.folder / "dual.h5")
        lengths = {"games": loop.iterations * loop.games, "steps": training.steps}
        return {**network.architecture(), **lengths, "curve": curve}

    def snapshots(self) -> dict[int, Path]:
        """The network that played after each of some numbers of iterations."""
        curve = self._training.receipt()["results"]["curve"]
        iterations = [0, *(at["step"] for at in curve)]
        return {done: snapshot_file(self._training.folder, done) for done in iterations}

    def _ratings(self, context: WorkContext) -> dict[str, Estimate]:
        settings, results = self.pipeline.evaluate, []
        networks = {str(done): DualNetwork.load(file) for done, file in self.snapshots().items()}
        names = list(networks)
        pairs = [(late, early) for i, late in enumerate(names) for early in names[:i][-_REACH:]]
        with progress(context.name, len(pairs)) as advance:
            for number, (late, early) in enumerate(pairs):
                terms = settings.simulations, settings.games, context.rng(number)
                rate = wins(context, self.arena, networks[late], networks[early], *terms)
                results += [(late, early, rate["value"])] * rate["n"]
                advance(1)
        return elo_ratings(names, results, "0")

    def _evaluate(self, context: WorkContext) -> Results:
        pipeline, model = self.pipeline, context.folder / "model"
        write_model(model, self.manifest(), self.finished_parts())
        ratings = self._ratings(context)
        terms = {"size": pipeline.size, "komi": pipeline.komi, "games": pipeline.evaluate.games}
        terms |= {"seed": context.seed, "parallel": context.threads}
        match = run_match(
            ["vp", "random"],
            MatchSettings.parse({**terms, "cluster": context.hardware.cluster}, "evaluate"),
            context.folder / "match",
            model,
            {"simulations": pipeline.evaluate.simulations, "threads": 1},
        )
        last = list(ratings.values())[-1]
        metrics = flattened({"elo": last, "random_win_rate": match["pairs"][0]["win_rate"]})
        metrics["curve"] = [{"iteration": int(done), **elo} for done, elo in ratings.items()]
        write_json(context.folder / "metrics.json", "metrics", metrics)
        return metrics

    def _report(self, context: WorkContext) -> Results:
        from alphago.stages.zero_report import write_zero_report

        receipts = {name: self.stages[name].receipt() for name in ("self-play", "evaluate")}
        write_zero_report(context.folder / "report.html", self.name, self.pipeline, receipts)
        return {}

    def finished_parts(self) -> dict[str, Path]:
        return {"dual": self._training.folder / "dual.h5"} if self._training.is_done() else {}

    def manifest(self) -> dict[str, Any]:
        return {
            "size": self.pipeline.size,
            "komi": self.pipeline.komi,
            "search": chosen(self.pipeline.search),
            "parts": {part: self._training.facts() for part in self.finished_parts()},
            "data": {},
        }
