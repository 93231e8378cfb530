"""The pipelines of the shipped models can be run one after another, as their files say."""

import json
import re
import shutil

import pytest

from alphago.core.settings import bundled
from alphago.stages.runner import open_pipeline, wanted_stages


@pytest.mark.parametrize(
    ("first", "model"),
    [
        ("cpu-9x9", "9x9"),
        ("gpu-19x19-small", "19x19"),
        ("alphazero-chess", "chess"),
        ("alphazero-shogi", "shogi"),
    ],
)
def test_each_leg_needs_only_what_the_earlier_ones_made(first, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shipped, pipelines = bundled("data") / "models" / model, bundled("pipelines")
    later = sorted(pipelines.glob(f"{first}-leg-*"), key=lambda f: int(f.stem.split("-")[-1]))
    games = {"sgf": "sample", "rollout.sgf": []} if model in ("9x9", "19x19") else {}
    for file in [pipelines / f"{first}.toml", *later]:
        pipeline = open_pipeline(file, None, games)
        only = re.search(r"`--stage (\w+)`", file.read_text())
        wanted = wanted_stages(pipeline, None, only and only[1])
        # The shipped parts stand in for those that the run would make.
        (made := pipeline.folder / "model").mkdir(parents=True)
        parts = [f"{part}.h5" for part, (stage, _) in pipeline.parts.items() if stage in wanted]
        for name in [*parts, "manifest.json"]:
            shutil.copy(shipped / name, made)
    assert {file.name for file in made.iterdir()} == {file.name for file in shipped.iterdir()}
    search = json.loads((shipped / "manifest.json").read_text())["search"]
    assert pipeline.settings.search == type(pipeline.settings.search).parse(search, model)
