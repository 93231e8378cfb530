"""Adding a plane to the table, and leaving planes out of a network."""

import os
import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest

from alphago import api
from alphago.classic.networks.network import Network
from alphago.games.go.features.planes import PLANE_NAMES, input_planes
from alphago.play.models.classic import ClassicModel
from tests.helpers import ROOT, outputs_of

TINY = {"steps": 3, "batch": 16, "curve_points": 1, "curve_positions": 20}
LADDERS = ["ladder_capture", "ladder_escape"]
ROW = """    PlaneFeature("last_move", lambda at: at.point == at.board.last),\n"""
TRAIN_BOTH = """
import sys
from pathlib import Path
import numpy as np
from alphago.classic.training.settings import SupervisedSettings, ValueSettings
from alphago.classic.training.supervised import train_sl_policy
from alphago.classic.training.value import train_value_network
from alphago.classic.networks.runtime import evaluator
from alphago.games.go.features.planes import input_planes
from alphago.games.go.records.store import Games
from alphago.classic.networks.network import Network
from alphago.training.context import WorkContext

games, start = Games.load(Path("games.h5")), Network.load(Path(sys.argv[1]))
np.save("logits.npy", evaluator(start)(input_planes(games.positions()[:20].boards())))
tiny = dict(steps=3, batch=16, curve_points=1, curve_positions=20)
context = WorkContext("sl", Path(), 1, 1)
policy, _ = train_sl_policy(context, games, SupervisedSettings(**tiny), start)
context = WorkContext("value", Path(), 1, 1)
value, _ = train_value_network(context, [Path("games.h5")], start, ValueSettings(**tiny))
policy.save(Path("sl.h5"))
value.save(Path("value.h5"))
"""


def test_one_row_adds_a_plane_that_both_networks_train_on(sample, model, tmp_path):
    """Both start from a stored policy, and so with weights of zero for the new plane."""
    shutil.copytree(ROOT / "alphago", tmp_path / "alphago")
    table = tmp_path / "alphago/games/go/features/planes.py"
    source = table.read_text(encoding="utf-8")
    table.write_text(source.replace("FEATURES = (\n", "FEATURES = (\n" + ROW), encoding="utf-8")
    games = sample.taken(np.arange(100))
    games.save(tmp_path / "games.h5")
    with h5py.File(tmp_path / "games.h5", "a") as shard:
        shard["examples"] = games.positions().offsets
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache")}
    command = [sys.executable, "-c", TRAIN_BOTH, model.file("sl")]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)

    for part, count in (("sl", 49), ("value", 50)):
        with h5py.File(tmp_path / f"{part}.h5") as file:
            names, kernel = list(file.attrs["planes"]), file["trunk/0/kernel"][()]
        assert len(names) == count
        assert kernel[:, :, names.index("last_move")].any()
    as_before = model.evaluator("sl")(input_planes(games.positions()[:20].boards()))
    np.testing.assert_array_equal(np.load(tmp_path / "logits.npy"), as_before)
    with pytest.raises(
        api.InputError, match="reads the plane 'last_move', which this alphago lacks"
    ):
        Network.load(tmp_path / "sl.h5")


def test_networks_without_some_planes_ignore_them(sample, tmp_path):
    sample.taken(np.arange(300)).save(tmp_path / "games.h5")
    settings = {
        "reuse": {"model": "9x9", "stages": ["rollout"]},
        "sl": {**TINY, "filters": 4, "layers": 2, "without": [*LADDERS, "liberties_2"]},
        "rl": {"steps": 1, "games": 2, "curve_points": 1, "curve_games": 2},
        "value_data": {"games": 8},
        "value": {**TINY, "without": ["turns_since"], "learning_rate": 0.01},
    }
    api.run(
        "quick", sgf=tmp_path / "games.h5", out=tmp_path / "run", until="value", settings=settings
    )
    model, planes = ClassicModel(tmp_path / "run"), input_planes(sample.positions()[:9].boards())
    for part, left_out in (
        ("sl", [13, 44, 45, 48]),
        ("rl", [13, 44, 45, 48]),
        ("value", [*range(4, 12)]),
    ):
        network = model.network(part)
        assert [n for n, name in enumerate(PLANE_NAMES) if name not in network.planes] == left_out
        for how in ({}, {"gpu": True}):
            ignored, heeded = planes.copy(), planes.copy()
            ignored[..., left_out] ^= 1
            heeded[..., 46] ^= 1
            usual = outputs_of(network, planes, **how)
            assert np.array_equal(outputs_of(network, ignored, **how), usual)
            assert not np.array_equal(outputs_of(network, heeded, **how), usual)
    assert api.gtp(model.folder, search={"simulations": 10}).send("genmove b").startswith("= ")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"sl.without": ["ladder_captur"]}, "did you mean 'ladder_capture'"),
        ({"value.without": ["x"]}, "the features are own_stones"),
        ({"sl.planes": 4, "sl.without": PLANE_NAMES[:4]}, "leaves no plane"),
    ],
)
def test_a_wrong_name_is_refused_before_any_work(tmp_path, changes, cause):
    with pytest.raises(api.InputError, match=cause):
        api.run("quick", out=tmp_path / "run", settings=changes)
    assert not list(tmp_path.iterdir())
