"""What a study has to work with. All that takes long is cached, so a study resumes by rerunning."""

import hashlib
import json
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

import numpy as np

from alphago.classic.training.value_data import load_examples
from alphago.compute.hardware import executor_for
from alphago.compute.portable import PortableFiles
from alphago.core.files import read_json, write_json
from alphago.core.locks import locked
from alphago.core.settings import core_count, overridden
from alphago.core.statistics import Estimate
from alphago.games.go.records.sources import game_paths
from alphago.games.go.records.store import Games, Positions, Split
from alphago.play.matches.match import MatchSettings, run_match
from alphago.play.models.classic import ClassicModel
from alphago.play.models.model import PARTS
from alphago.stages.classic.pipeline import ClassicPipeline
from alphago.stages.model_folder import write_model
from alphago.stages.pipeline_files import find_pipeline, load_settings
from alphago.stages.runner import run_stages, wanted_stages
from alphago.stages.settings import ClassicSettings
from alphago.stages.stage import RECEIPT

Scale = Literal["smoke", "cpu", "paper"]
Changes = Mapping[str, Any]
Choice = TypeVar("Choice")

_SMOKE = {
    "sl": {"filters": 4, "layers": 2, "steps": 4, "batch": 8, "curve_points": 1},
    "rollout": {"positions": 2000, "curve_points": 1, "curve_positions": 50},
    "rl": {"steps": 2, "games": 2, "updates": 1, "pool_every": 1, "curve_games": 2},
    "value_data": {"games": 40, "positions_per_game": 2, "int8": True},
    "value": {"steps": 2, "batch": 8, "curve_points": 1, "curve_positions": 20},
    **{"sl.curve_positions": 20, "rl.curve_points": 2},
}
_CPU = {
    "sl": {"filters": 32, "layers": 6, "steps": 1500},
    "rollout": {"positions": 1_000_000},
    "rl": {"steps": 40, "pool_every": 10, "curve_points": 4, "curve_games": 400},
    "value_data": {"games": 10_000},
    "value": {"steps": 600},
}
CPU_SCALE = (
    "**Our scale.** The paper played on 19x19, at 5 s a move on 48 CPUs and 8 GPUs. We play on 9x9 "
    "with the shipped model's first leg, "
    "on two cores: equal time is 0.05 s a move, and other searches get 300 "
    "simulations. In fig4a a move takes 0.25 s, which Pachi 12.90, without its network, "
    "fills with `-t =10000 threads=2`; KataGo has not played, "
    "nor has `uct` in fig4a or fig4b. "
    "Where a study trains, a policy has 32 filters and 6 layers (the paper: 192 and "
    "13) and takes 1,500 steps, RL takes 40 steps (10,000), and a value network learns from at "
    "most 20,000 games (30 million). The expert games are engine-played: CGOS and the sample. "
    "A run of Zero has 32 filters and 4 blocks (256 and 19), 12,288 games (4.9 million) at 16 "
    "simulations (1,600), and a gate of 64 games after every 1,024. In `architecture`, networks "
    "learn from 4,000 games, for as long as 2,500 steps of Zero's, and play at 0.02 s a move. "
    "Those two studies trained with `--set hardware.mixed_precision=true`. "
    "The [shipped Zero model](results.md#zero) had five times as many games. "
    "[Experiments](experiments.md) has the commands and the rule for a verdict."
)
#: For each scale: the pipeline, how the studies shorten it, and the model that they start from.
_BASES: dict[Scale, tuple[str, Changes, str]] = {
    "smoke": ("quick", _SMOKE, "9x9"),
    "cpu": ("cpu-9x9", _CPU, "9x9"),
    "paper": ("paper", {}, "runs/paper"),
}


@dataclass(frozen=True)
class Trained:
    """The lab's model, with the parts of one arm in place of its own."""

    model: ClassicModel
    stages: Mapping[str, Path]

    def player(self, kind: str, *options: str) -> str:
        return f"{kind}:{','.join([f'model={self.model.folder}', *options])}"

    def curve(self, stage: str) -> list[dict[str, float]]:
        return list(read_json(self.stages[stage] / RECEIPT, "stage")["results"]["curve"])

    def self_play(self, split: Split) -> Positions:
        return load_examples(sorted(self.stages["value-data"].glob("shard-*.h5")), split)


@dataclass(frozen=True)
class Lab:
    scale: Scale
    folder: Path
    settings: ClassicSettings
    model: ClassicModel
    opponents: Mapping[str, str] = field(default_factory=dict)  # Outside programs, by name.
    seeds: set[int] = field(default_factory=set)  # Those used so far, for the record.
    models: dict[str, str] = field(default_factory=dict)  # Likewise, with their digests.

    @classmethod
    def at(cls, scale: Scale, folder: Path, model: str | None, changes: Changes) -> Self:
        name, shorter, usual = _BASES[scale]
        settings = load_settings(
            ClassicSettings, find_pipeline(name), overridden(overridden({}, shorter), changes)
        )
        ours = ClassicModel.for_size(settings.size, model or usual)
        return cls(scale, folder, settings, ours, models={model or usual: ours.digest()})

    def on_19x19(self) -> Self:
        """The CPU scale's lab for the large board."""
        shorter = {
            "sl": {"filters": 32, "layers": 8, "steps": 1500, "batch": 64, "schedule": "cosine"}
        }
        settings = load_settings(ClassicSettings, find_pipeline("cpu-19x19"), shorter)
        settings = settings.changed({"hardware": self.settings.hardware.as_dict()}, "lab")
        return replace(self, settings=settings, model=ClassicModel("19x19"))

    def pick(self, smoke: Choice, cpu: Choice, paper: Choice) -> Choice:
        return {"smoke": smoke, "cpu": cpu, "paper": paper}[self.scale]

    @property
    def threads(self) -> int:
        return self.settings.threads or core_count()

    def expert(self, split: Split, count: int) -> Positions:
        pipeline = ClassicPipeline("lab", self.settings, self.folder)
        with locked(self.folder):
            run_stages(pipeline, [pipeline.stages["ingest"]])
        games = Games.load(pipeline.stages["ingest"].folder / "games.h5")
        return games.split(split).positions().sample(count, np.random.default_rng(0))

    def cached(self, name: str, cause: Any, measure: Callable[[], Any]) -> Any:
        """What `measure` returns, which is JSON, for this model and this `cause`."""
        key = json.dumps([self.model.digest(), cause]).encode()
        file = self.folder / "measured" / f"{name}-{hashlib.sha256(key).hexdigest()[:10]}.json"
        if not file.exists():
            write_json(file, "metrics", {"figures": measure()})
        return read_json(file, "metrics")["figures"]

    def train(self, stages: Sequence[str], arms: Sequence[Changes]) -> list[Trained]:
        """Run these stages for each arm's settings. The model supplies the other stages."""
        reused = [name for name in ("sl", "rollout", "rl", "value") if name not in stages]
        reuse = {"reuse": {"model": str(self.model.folder), "stages": reused}}
        all_settings = [self.settings.changed({**arm, **reuse}, "study") for arm in arms]
        self.seeds.update(settings.seed for settings in all_settings)
        pipelines = [ClassicPipeline("lab", settings, self.folder) for settings in all_settings]
        due = [p.settings for p in pipelines if not all(p.stages[s].is_done() for s in stages)]
        executor = executor_for(self.settings.hardware.cluster, 1, self.settings.hardware.gpu)
        inputs = {*self.settings.sgf, *self.settings.rollout.sgf}
        games = {path: PortableFiles(game_paths((path,))[0].resolve()) for path in inputs}
        trainer = executor.shared(_Trainer, self.model, games, tuple(stages))
        home = None if self.settings.hardware.cluster else self.folder
        with locked(self.folder):
            for portables in executor.map(lambda settings: trainer(settings, home), due):
                for portable in portables:
                    portable.deliver(self.folder / "stages", last=RECEIPT)
            return [self._assembled(pipeline, stages) for pipeline in pipelines]

    def _assembled(self, pipeline: ClassicPipeline, stages: Sequence[str]) -> Trained:
        folders = {name: pipeline.stages[name].folder for name in stages}
        parts = {part: self.model.file(part) for part in PARTS if self.model.has(part)}
        for name, folder in folders.items():
            if name == "rollout":
                parts |= {part: folder / f"{part}.h5" for part in ("rollout", "tree")}
            elif (folder / "network.h5").exists():
                parts[name.partition("-")[0]] = folder / "network.h5"
        name = "+".join([self.model.digest()[:6], *(folder.name for folder in folders.values())])
        write_model(self.folder / "models" / name, self.model.manifest, parts)
        return Trained(ClassicModel(self.folder / "models" / name), folders)

    def match(
        self, players: Sequence[str], games: int, search: Changes, seed: int = 1, **terms: Any
    ) -> dict[str, Any]:
        self.seeds.add(seed)
        terms |= {"size": self.model.size, "komi": self.model.komi, "games": games, "seed": seed}
        settings = MatchSettings.parse({"cluster": self.settings.hardware.cluster, **terms}, "lab")
        home = self.folder / "matches"
        return run_match(players, settings, None, self.model.folder, dict(search), home)

    def wins(self, player: str, opponent: str, games: int, search: Changes, **terms: Any) -> Any:
        """The Estimate of the first player's win rate."""
        return self.match([player, opponent], games, search, **terms)["pairs"][0]["win_rate"]

    def ratings(
        self, players: Mapping[Choice, str], games: int, search: Changes, **terms: Any
    ) -> Iterator[tuple[Choice, Estimate]]:
        """Elo from a round robin, by label. The anchor is by default the last player."""
        result = self.match(list(players.values()), games, search, **terms)
        return zip(players, (player["elo"] for player in result["players"]), strict=True)

    @property
    def equal_simulations(self) -> Changes:
        return {"simulations": self.pick(2, 300, 10_000)}

    @property
    def equal_time(self) -> Changes:
        return {"seconds": self.pick(0.002, 0.05, 5)}


class _Trainer:
    """Runs an arm's stages where it is called: in `home`, or on a worker in a scratch folder."""

    def __init__(
        self, model: ClassicModel, games: Mapping[Path, PortableFiles], stages: Sequence[str]
    ) -> None:
        self._model, self._games, self._stages = model, games, stages
        self._cleanup = ExitStack()

    def __call__(self, settings: ClassicSettings, home: Path | None) -> list[PortableFiles]:
        here: dict[str, Any] = {
            "sgf": [self._games[path].path for path in settings.sgf],
            "rollout.sgf": [self._games[path].path for path in settings.rollout.sgf],
            "reuse.model": str(self._model.folder),
            "hardware.cluster": None,
        }
        self._cleanup.close()
        if not home:
            home = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory()))
            here["threads"] = 1
        pipeline = ClassicPipeline("lab", settings.changed(here, "study"), home)
        for name in self._stages:
            run_stages(pipeline, wanted_stages(pipeline, None, name))
        return [PortableFiles(pipeline.stages[name].folder) for name in self._stages]
