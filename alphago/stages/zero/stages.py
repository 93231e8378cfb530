"""The stages of AlphaGo Zero and AlphaZero, for any game: self-play, ratings and a report."""

import zlib
from abc import abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from alphago.core.files import file_digest, write_json
from alphago.core.progress import progress
from alphago.core.statistics import Estimate, elo_ratings, flattened
from alphago.stages.model_folder import write_model
from alphago.stages.pipeline import Pipeline, Results, scaled
from alphago.stages.settings import SelfPlayRunSettings
from alphago.stages.stage import Stage, chosen
from alphago.stages.warnings import match_warning
from alphago.stages.zero import costs
from alphago.training.context import WorkContext
from alphago.zero.network import DualNetwork
from alphago.zero.selfplay import SelfPlay
from alphago.zero.workers import snapshot_file, wins

Run = TypeVar("Run", bound=SelfPlayRunSettings)


class SelfPlayPipeline(Pipeline[Run]):
    """From random weights to a player, by self-play alone."""

    in_python = False  # Do the game's rules hold Python's lock?

    def __init__(
        self, name: str, run: Run, folder: Path, self_play: SelfPlay, start: Path | None = None
    ) -> None:
        """`start` is the file of a network to go on from."""
        super().__init__(name, run, folder)
        self.self_play, self._start = self_play, start
        sections = ("self_play", "network", "loop", "search")
        recipe = run.what_it_plays()
        recipe |= {section: chosen(getattr(run, section)) for section in sections}
        if start:  # Its content matters, and not its name.
            recipe["network"]["start_from"] = file_digest(start)[:16]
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

    @abstractmethod
    def _against_random(self, terms: Results, out: Path, model: Path, search: Results) -> Results:
        """The result of a match between the model's search and a random player."""

    def _train(self, context: WorkContext) -> Results:
        from alphago.zero.training import train_zero

        context = replace(context, in_python=self.in_python)
        loop, training = self.settings.loop, self.settings.network
        start = DualNetwork.load(self._start) if self._start else None
        network, curve = train_zero(context, self.self_play, training, loop, start)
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
        context = replace(context, in_python=self.in_python)
        write_model(model, self.manifest(), self.finished_parts())
        ratings = self._ratings(context)
        terms: Results = {"games": run.evaluate.games, "seed": context.seed}
        terms |= {"parallel": context.threads, "cluster": context.hardware.cluster}
        search = {"simulations": run.evaluate.simulations, "threads": 1}
        match = self._against_random(terms, context.folder / "match", model, search)
        last = list(ratings.values())[-1]
        metrics = flattened({"elo": last, "random_win_rate": match["pairs"][0]["win_rate"]})
        metrics["curve"] = [{"iteration": int(done), **elo} for done, elo in ratings.items()]
        warnings = [match_warning("dual", metrics["random_win_rate"], "a random player")]
        if last["value"] <= 0:
            expected = 1 / (1 + 10 ** (-last["value"] / 400))
            warnings.append(
                match_warning(
                    "dual",
                    expected,
                    "the weights that it started from" if self._start else "its own random weights",
                )
            )
        metrics["warnings"] = [warning for warning in warnings if warning]
        write_json(context.folder / "metrics.json", "metrics", metrics)
        return metrics

    def _report(self, context: WorkContext) -> Results:
        from alphago.stages.zero.report import write_zero_report

        receipts = {name: self.stages[name].receipt() for name in ("self-play", "evaluate")}
        write_zero_report(context.folder / "report.html", self.name, self.settings, receipts)
        return {}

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
