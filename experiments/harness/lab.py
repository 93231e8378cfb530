"""What a study has to work with. All that takes long is cached, so a study resumes by rerunning."""

import hashlib
import json
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from alphago.classic.training.value_data import load_examples
from alphago.compute.hardware import executor_for
from alphago.compute.portable import PortableFiles
from alphago.core.errors import InputError
from alphago.core.files import file_digest, read_json, write_json
from alphago.core.locks import locked
from alphago.core.settings import core_count
from alphago.games.go.records.sources import game_paths
from alphago.games.go.records.store import Games, Positions, Split
from alphago.play.matches.match import MatchSettings, run_match
from alphago.play.models.classic import ClassicModel
from alphago.play.models.model import PARTS
from alphago.stages.classic.pipeline import ClassicPipeline
from alphago.stages.model_folder import write_model
from alphago.stages.pipeline_files import load_settings
from alphago.stages.runner import run_stages, wanted_stages
from alphago.stages.settings import ClassicSettings
from alphago.stages.stage import RECEIPT

Scale = Literal["smoke", "cpu", "paper"]
Changes = Mapping[str, Any]
Choice = TypeVar("Choice")

_SCALES = Path(__file__).parents[1] / "scales"
_WHERE_TO_GET_GAMES = {
    9: "fetch some with `alphago download cgos` and give `--set sgf=downloads/cgos --set "
    "filters.min_rating=2400`, or take the bundled ones with `--set sgf=sample`",
    19: "fetch those of KGS with `alphago download kgs`, or name others with `--set sgf=PATH`",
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


def part_digests(model: ClassicModel) -> dict[str, str]:
    return {part: file_digest(model.file(part))[:16] for part in PARTS if model.has(part)}


@dataclass
class Used:
    """What a study has made use of so far, for the record of its method."""

    models: dict[str, str] = field(default_factory=dict)  # By name, with their digests.
    parts: dict[str, dict[str, str]] = field(default_factory=dict)  # With those of their parts.
    seeds: set[int] = field(default_factory=set)
    limits: set[str] = field(default_factory=set)  # Of the searches in its matches.
    pipeline: bool = False  # Whether it has read the pipeline's games, or trained.

    def add_model(self, name: str, model: ClassicModel) -> None:
        self.models[name], self.parts[name] = model.digest(), part_digests(model)


@dataclass(frozen=True)
class Lab:
    """A scale, a model to start from, and a folder for all that is made on the way."""

    scale: Scale
    folder: Path
    settings: ClassicSettings
    model: ClassicModel
    pipeline_file: Path
    opponents: Mapping[str, str] = field(default_factory=dict)  # Outside programs, by name.
    used: Used = field(default_factory=Used)

    @classmethod
    def at(
        cls, scale: Scale, folder: Path, model: str | None, changes: Changes, board: int = 9
    ) -> Self:
        """At the scale `cpu` it is on this `board`, unless a model or games are given."""
        board = 9 if scale == "smoke" or "sgf" in changes else board
        model = model or ("runs/paper" if scale == "paper" else f"{board}x{board}")
        large = ClassicModel(model).size == 19
        name = {"cpu": "cpu-19x19" if large else "cpu-9x9"}.get(scale, scale)
        file = _SCALES / f"{name}.toml"
        settings = load_settings(ClassicSettings, file, changes)
        lab = cls(scale, folder, settings, ClassicModel.for_size(settings.size, model), file)
        lab.used.add_model(model, lab.model)
        return lab

    def with_model(self, name: str) -> Self:
        """For matches of another model, which may be of another size."""
        model = ClassicModel(name)
        self.used.add_model(name, model)
        return replace(self, model=model)

    def pick(self, smoke: Choice, cpu: Choice, paper: Choice) -> Choice:
        return {"smoke": smoke, "cpu": cpu, "paper": paper}[self.scale]

    @property
    def threads(self) -> int:
        return self.settings.threads or core_count()

    @property
    def seeds(self) -> list[int]:
        """From which a study trains each arm."""
        return [self.settings.seed + number for number in range(self.pick(1, 3, 3))]

    def pipeline(self, settings: ClassicSettings) -> ClassicPipeline:
        """In the lab's folder. If its games are missing, the error says how to get them."""
        for path in game_paths(settings.sgf):
            if not path.exists():
                advice = _WHERE_TO_GET_GAMES.get(settings.size, "name some with `--set sgf=PATH`")
                raise InputError(f"{path}: no such games, and this study needs some; {advice}")
        self.used.pipeline = True
        return ClassicPipeline("lab", settings, self.folder)

    @cached_property
    def expert_games(self) -> Games:
        pipeline = self.pipeline(self.settings)
        with locked(self.folder):
            run_stages(pipeline, [pipeline.stages["ingest"]])
        return Games.load(pipeline.stages["ingest"].folder / "games.h5")

    def cached(self, name: str, cause: Any, measure: Callable[[], Any]) -> Any:
        """What `measure` returns, which is JSON, for this model and this `cause`."""
        key = json.dumps([self.model.digest(), cause]).encode()
        file = self.folder / "measured" / f"{name}-{hashlib.sha256(key).hexdigest()[:10]}.json"
        if not file.exists():
            write_json(file, "metrics", {"figures": measure()})
        return read_json(file, "metrics")["figures"]

    def train(self, stages: Sequence[str], arms: Sequence[Changes]) -> list[Trained]:
        """Run these stages for each arm's settings. The model supplies the other stages."""
        if not stages:
            return [Trained(self.model, {}) for _ in arms]
        reused = [name for name in ("sl", "rollout", "rl", "value") if name not in stages]
        reuse = {"reuse": {"model": str(self.model.folder), "stages": reused}}
        all_settings = [self.settings.changed({**arm, **reuse}, "study") for arm in arms]
        self.used.seeds.update(settings.seed for settings in all_settings)
        pipelines = [self.pipeline(settings) for settings in all_settings]
        due = [p.settings for p in pipelines if not all(p.stages[s].is_done() for s in stages)]
        executor = executor_for(self.settings.hardware.cluster, 1, self.settings.hardware.gpu)
        inputs = {path for each in all_settings for path in (*each.sgf, *each.rollout.sgf)}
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
        made = dict.fromkeys(f.parent.name for f in parts.values() if f.parent in folders.values())
        name, manifest = "+".join([self.model.digest()[:6], *made]), self.model.manifest
        if "value" in stages:
            manifest = {**manifest, "komi": pipeline.settings.komi}
        write_model(self.folder / "models" / name, manifest, parts)
        return Trained(ClassicModel(self.folder / "models" / name), folders)

    def match(
        self, players: Sequence[str], games: int, search: Changes, seed: int = 1, **terms: Any
    ) -> dict[str, Any]:
        """With one thread for each search, every core plays a game."""
        self.used.seeds.add(seed)
        if search:
            self.used.limits.add(",".join(f"{key}={value}" for key, value in search.items()))
        usual = {
            "size": self.model.size,
            "komi": self.model.komi,
            "cluster": self.settings.hardware.cluster,
            "parallel": self.threads if search.get("threads") == 1 else None,
        }
        settings = MatchSettings.parse({**usual, "games": games, "seed": seed, **terms}, "lab")
        home = self.folder / "matches"
        return run_match(players, settings, None, self.model.folder, dict(search), home)

    def wins(self, player: str, opponent: str, games: int, search: Changes, **terms: Any) -> Any:
        """The Estimate of the first player's win rate."""
        return self.match([player, opponent], games, search, **terms)["pairs"][0]["win_rate"]

    @property
    def equal_simulations(self) -> Changes:
        return {"simulations": self.pick(2, 300, 10_000)}

    @property
    def equal_time(self) -> Changes:
        return {"seconds": self.pick(0.002, 0.1 if self.model.size == 19 else 0.05, 5)}

    @property
    def equal_time_in_parallel(self) -> Changes:
        """Below the paper's scale, one thread for each search plays most games in the time."""
        return self.equal_time if self.scale == "paper" else {**self.equal_time, "threads": 1}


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
