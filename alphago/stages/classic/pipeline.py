"""The stages of Figure 1, in order: what each needs, and what it leaves in its folder.

The trainers of networks are imported only when they run, since they bring in TensorFlow.
"""

import shutil
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from alphago.classic.networks.network import Network
from alphago.classic.networks.policies import network_policy, player_from
from alphago.classic.networks.runtime import evaluator
from alphago.classic.rollouts.linear import LinearPolicy
from alphago.classic.rollouts.tables import RolloutPolicy, prepare
from alphago.classic.training.linear import train_linear_policies
from alphago.classic.training.value_data import generate_value_data
from alphago.core.errors import InputError
from alphago.core.files import file_digest, write_bytes
from alphago.games.go.records.filters import Filters
from alphago.games.go.records.ingest import ingest
from alphago.games.go.records.sources import game_paths, list_files
from alphago.games.go.records.store import SPLITS, Games
from alphago.play.models.classic import ClassicModel, NetworkPart
from alphago.stages.classic import costs
from alphago.stages.classic.evaluation import check_policy, check_value, evaluate_run
from alphago.stages.model_folder import write_model
from alphago.stages.pipeline import Pipeline, Results, scaled
from alphago.stages.settings import ClassicSettings
from alphago.stages.stage import Cost, CostOf, Stage, chosen
from alphago.stages.warnings import as_result, match_warning
from alphago.training.context import WorkContext


def _games(stage: Stage) -> Games:
    return Games.load(stage.folder / "games.h5")


def _network(stage: Stage) -> Network:
    return Network.load(stage.folder / "network.h5")


def _shards(stage: Stage) -> list[Path]:
    return sorted(stage.folder.glob("shard-*.h5"))


def _keep(
    context: WorkContext, network: Network, curve: Any, steps: int, warning: str | None
) -> Results:
    network.save(context.folder / "network.h5")
    return {**network.architecture(), "steps": steps, "curve": curve, **as_result(warning)}


def _settling_policy(stage: Stage | None) -> RolloutPolicy | None:
    return prepare(LinearPolicy.load(stage.folder / "rollout.h5")) if stage else None


class _Stored(NamedTuple):
    network: Network | None
    label: str | None  # Stands for it in a stage's settings: its content matters, not its name.

    def named_in(self, settings: dict[str, Any], key: str = "start_from") -> dict[str, Any]:
        return {**settings, key: self.label} if self.network else settings


class ClassicPipeline(Pipeline[ClassicSettings]):
    """From expert games to AlphaGo."""

    settings_kind = ClassicSettings

    def __init__(self, name: str, run: ClassicSettings, folder: Path) -> None:
        super().__init__(name, run, folder)
        games = rollout_games = self._ingest("ingest", run.sgf, run.filters)
        if run.rollout.sgf:
            rollout_games = self._ingest("ingest-rollout", run.rollout.sgf, Filters())
        sl = self._sl(games)
        linear = self._rollout(rollout_games)
        rl, value = sl, None
        for number in range(1, run.passes + 1):
            suffix = f"-{number}" if number > 1 else ""
            rl = self._rl(f"rl{suffix}", sl, value, linear)
            data = self._value_data(f"value-data{suffix}", sl, rl, games, linear)
            start = {"sl": sl, "rl": rl}.get(run.value.start_from)
            value = self._value(f"value{suffix}", data, start, games)
        assert value
        self.parts = {
            "sl": (sl, "network.h5"),
            "rollout": (linear, "rollout.h5"),
            "tree": (linear, "tree.h5"),
            "rl": (rl, "network.h5"),
            "value": (value, "network.h5"),
        }
        self._report(self._evaluate(games, rollout_games, data), games)

    def _add(
        self,
        name: str,
        settings: dict[str, Any],
        work: Callable[[WorkContext], Results],
        cost: CostOf,
        *needs: Stage | None,
        steps: int | None = None,
    ) -> Stage:
        if self._is_reused(name):
            return self._reused(name)
        seed = zlib.crc32(f"{self.settings.seed} {name}".encode()) if needs else 0
        inputs = [stage for stage in needs if stage]
        self.stages[name] = Stage(name, self.folder, settings, work, inputs, seed, steps, cost)
        return self.stages[name]

    def _is_reused(self, stage: str) -> bool:
        return bool(self.settings.reuse.model) and stage in self.settings.reuse.stages

    def _reused(self, name: str) -> Stage:
        model = ClassicModel.for_size(self.settings.size, self.settings.reuse.model)
        parts = {"rollout.h5": "rollout", "tree.h5": "tree"} if name == "rollout" else {}
        files = {to: model.file(part) for to, part in (parts or {"network.h5": name}).items()}

        def cost(settings: ClassicSettings, rates: costs.Rates) -> Cost:
            return Cost(0, sum(file.stat().st_size for file in files.values()))

        def work(context: WorkContext) -> Results:
            for to, file in files.items():
                write_bytes(context.folder / to, file.read_bytes())
            return {**model.manifest.get("parts", {}).get(name, {}), "reused": True}

        settings = {"files": [file_digest(file)[:16] for file in files.values()]}
        self.stages[name] = Stage(name, self.folder, settings, work, cost=cost)
        return self.stages[name]

    def _stored(self, stage: str, name: str | None, part: NetworkPart) -> _Stored:
        """The network of the model that a stage's setting names. A reused stage needs none."""
        if name is None or self._is_reused(stage):
            return _Stored(None, None)
        model = ClassicModel.for_size(self.settings.size, name)
        return _Stored(model.network(part), file_digest(model.file(part))[:16])

    def _ingest(self, name: str, sgf: tuple[Path, ...], filters: Filters) -> Stage:
        paths, size = game_paths(sgf), self.settings.size
        files = list_files(paths)

        def work(context: WorkContext) -> Results:
            summary = ingest(paths, size, context.folder / "games.h5", filters, force=True)
            games = Games.load(context.folder / "games.h5")
            splits = {split: int(games.in_split(split).sum()) for split in SPLITS}
            if not (splits["train"] if self.settings.is_fine_tuning else all(splits.values())):
                shutil.rmtree(context.folder)
                raise InputError(
                    f"{paths[0]}: {len(games)} usable games are too few to hold some out"
                )
            names = [path.name for path in paths]
            return (
                {key: summary[key] for key in ("games", "positions", "skipped")}
                | splits
                | {"sources": names}
            )

        settings = {
            "size": size,
            "filters": chosen(filters),
            "files": [file_digest(f)[:16] for f in files],
        }
        return self._add(name, settings, work, partial(costs.ingest, files))

    def _sl(self, games: Stage) -> Stage:
        settings = self.settings.sl
        start = self._stored("sl", settings.start_model, "sl")

        def work(context: WorkContext) -> Results:
            from alphago.classic.training.supervised import train_sl_policy

            experts = _games(games)
            network, curve = train_sl_policy(context, experts, settings, start.network)
            policy = network_policy(evaluator(network, gpu=context.hardware.gpu), fill_eyes=True)
            warning = check_policy(context, "sl", policy, experts)
            return _keep(context, network, curve, settings.steps, warning)

        return self._add(
            "sl", start.named_in(chosen(settings)), work, costs.sl, games, steps=settings.steps
        )

    def _rollout(self, games: Stage) -> Stage:
        settings = self.settings.rollout

        def work(context: WorkContext) -> Results:
            experts = _games(games)
            policies, curve = train_linear_policies(context, experts, settings)
            for name, policy in policies.items():
                policy.save(context.folder / f"{name}.h5")
            spans = policies["tree"].vocabulary.spans
            weights = {feature: len(span) for feature, span in spans.items()}
            warning = as_result(
                *(check_policy(context, *named, experts) for named in policies.items())
            )
            return {"weights": weights, "positions": settings.positions, "curve": curve, **warning}

        return self._add("rollout", chosen(settings, "sgf"), work, costs.rollout, games)

    def _rl(self, name: str, sl: Stage, last_value: Stage | None, linear: Stage) -> Stage:
        settings, komi = self.settings.rl, self.settings.komi
        start = self._stored(name, settings.start_model, "rl")
        stored_value = self._stored(name, settings.baseline, "value")
        settler = linear if settings.stop_when_settled else None

        def work(context: WorkContext) -> Results:
            from alphago.classic.training.reinforce import train_rl_policy

            baseline = _network(last_value) if last_value else stored_value.network
            terms = baseline, settings, start.network, _settling_policy(settler)
            network, curve = train_rl_policy(context, _network(sl), komi, *terms)
            warning = match_warning("rl", curve[-1]["win_rate"], "the SL policy")
            return _keep(context, network, curve, settings.steps, warning)

        named = stored_value.named_in(start.named_in(chosen(settings)), "baseline")
        needs = sl, last_value, settler
        return self._add(
            name, {"komi": komi, **named}, work, costs.rl, *needs, steps=settings.steps
        )

    def _value_data(self, name: str, sl: Stage, rl: Stage, games: Stage, linear: Stage) -> Stage:
        settings, size, komi = self.settings.value_data, self.settings.size, self.settings.komi
        finisher = rl if settings.policy == "rl" else sl
        experts = games if settings.openings == "expert" else None
        settler = linear if settings.stop_when_settled else None

        def work(context: WorkContext) -> Results:
            share, how = context.executor().shared, (settings.int8, context.hardware.gpu)
            players = {stage: share(player_from, _network(stage), *how) for stage in {sl, finisher}}
            openings = _games(experts).split("train") if experts else None
            terms = settings, openings, _settling_policy(settler)
            generate_value_data(context, size, komi, players[sl], players[finisher], *terms)
            return {"games": settings.games}

        needs = sl, finisher, experts, settler
        return self._add(name, {"komi": komi, **chosen(settings)}, work, costs.value_data, *needs)

    def _value(self, name: str, data: Stage, policy: Stage | None, games: Stage) -> Stage:
        settings = self.settings.value
        stored = self._stored(name, settings.start_model, "value")
        experts = games if settings.expert_share else None
        if settings.expert_counts and stored.network and not stored.network.has_score_head:
            raise InputError(f"value.expert_counts: {settings.start_from} has no score head")

        def work(context: WorkContext) -> Results:
            from alphago.classic.training.value import train_value_network

            start = _network(policy) if policy else stored.network
            expert_games = _games(experts) if experts else None
            network, curve = train_value_network(
                context, _shards(data), start, settings, expert_games
            )
            warning = check_value(context, network, _shards(data))
            return _keep(context, network, curve, settings.steps, warning)

        named = stored.named_in(chosen(settings))
        return self._add(
            name, named, work, costs.value, data, policy, experts, steps=settings.steps
        )

    def _evaluate(self, games: Stage, rollout_games: Stage, data: Stage) -> Stage:
        run = self.settings

        def work(context: WorkContext) -> Results:
            write_model(context.folder / "model", self.manifest(), self.finished_parts())
            return evaluate_run(context, run, _games(games), _games(rollout_games), _shards(data))

        parts = [stage for stage, _ in self.parts.values()]
        settings = {"search": chosen(run.search), **chosen(run.evaluate)}
        return self._add(
            "evaluate", settings, work, costs.evaluate, games, rollout_games, data, *parts
        )

    def _report(self, evaluation: Stage, games: Stage) -> Stage:
        def work(context: WorkContext) -> Results:
            from alphago.stages.classic.report import write_report

            receipts = {
                name: stage.receipt() for name, stage in self.stages.items() if name != "report"
            }
            model = evaluation.folder / "model"
            write_report(
                context.folder / "report.html",
                self.name,
                self.settings,
                receipts,
                model,
                _games(games),
            )
            return {}

        return self._add(
            "report", {"name": self.name}, work, costs.report, evaluation, *self.stages.values()
        )

    def measure_rates(self) -> costs.Rates:
        from alphago.stages.classic.rates import measure_rates

        return measure_rates(self.settings)

    def lengths(self, factor: float) -> dict[str, Any]:
        """Measuring shrinks with the rest, but never grows."""
        run, less = self.settings, min(factor, 1)
        return {
            "sl.steps": scaled(run.sl.steps, factor),
            "sl.halve_every": scaled(run.sl.halve_every, factor),
            "sl.curve_points": scaled(run.sl.curve_points, less),
            "rollout.positions": scaled(run.rollout.positions, less, 10_000),
            "rl.steps": scaled(run.rl.steps, factor),
            "rl.pool_every": scaled(run.rl.pool_every, factor),
            "rl.curve_points": scaled(run.rl.curve_points, less),
            "value_data.games": scaled(run.value_data.games, factor, 4),
            "value_data.shard_games": scaled(run.value_data.shard_games, less, 4),
            "value.steps": scaled(run.value.steps, factor),
            "value.curve_points": scaled(run.value.curve_points, less),
            "evaluate.positions": scaled(run.evaluate.positions, less, 100),
            "evaluate.rl_games": scaled(run.evaluate.rl_games, less, 2),
            "evaluate.search_games": scaled(run.evaluate.search_games, less, 2),
        }
