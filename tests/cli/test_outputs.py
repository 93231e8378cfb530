"""A command replaces only what the same command wrote."""

import contextlib
from pathlib import Path

import numpy as np
import pytest

from alphago import api
from experiments import __main__ as studies
from experiments import fig5
from tests.helpers import alphago, assert_refused

GAME = b"(;SZ[9]KM[7.5]RE[B+R];B[ee];W[cc];B[gc])"
FEW = {"simulations": 2}


def printsgf(out, force=False):
    engine = api.gtp("9x9", search=FEW, force=force)
    engine.send("play b E5")
    if (response := engine.send(f"printsgf {out}")) != "=":
        raise api.InputError(response)


WRITERS = {
    "ingest.h5": lambda out, **how: api.ingest("game.sgf", size=9, out=out, **how),
    "features.h5": lambda out, **how: api.features("game.sgf", out=out, **how),
    "features.npy": lambda out, **how: api.features("game.sgf", out=out, **how),
    "review.sgf": lambda out, **how: api.review("game.sgf", out=out, search=FEW, **how),
    "review.html": lambda out, **how: api.review("game.sgf", out=out, search=FEW, **how),
    "printsgf.sgf": printsgf,
    "fig5.svg": lambda out, **how: fig5.main(Path("game.sgf"), 2, simulations=2, out=out, **how),
}


@pytest.fixture(autouse=True)
def in_a_folder_with_a_game(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("game.sgf").write_bytes(GAME)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """What each command writes, and some files of a user's own."""
    with contextlib.chdir(tmp_path_factory.mktemp("written")):
        Path("game.sgf").write_bytes(GAME)
        for name, write in WRITERS.items():
            write(Path(name))
        np.save("own.npy", np.zeros((3, 9, 9, 49)))
        files = {name: Path(name).read_bytes() for name in (*WRITERS, "game.sgf", "own.npy")}
    edited = files["review.sgf"].replace(b"GM[1]", b"AP[Sabaki:0.52]GM[1]")
    return {**files, "edited review": edited, "page": b"<!doctype html><title>Mine</title>"}


@pytest.mark.parametrize("name", WRITERS)
def test_only_its_own_output_is_replaced(written, name):
    out = Path(name)
    for author, content in written.items():
        if author != name:
            out.write_bytes(content)
            with pytest.raises(api.InputError, match=f"{name}: .*--force"):
                WRITERS[name](out)
            assert out.read_bytes() == content
    for content, how in ((GAME, {"force": True}), (b"", {}), (written[name], {})):
        out.write_bytes(content)
        WRITERS[name](out, **how)
        assert out.read_bytes()[:20] == written[name][:20]


def test_the_list_of_skipped_records_replaces_no_other_table():
    Path("store.skipped.csv").write_text("my,notes\n")
    options = ["ingest", "game.sgf", "--size", 9, "--out", "store.h5"]
    assert_refused(alphago(*options), "store.skipped.csv", "--force")
    assert alphago(*options, "--force").returncode == 0


def test_a_match_replaces_no_other_game():
    Path("1-2-0001.sgf").write_bytes(GAME)
    with pytest.raises(api.InputError, match=r"1-2-0001\.sgf: .*--force"):
        api.match(["random", "random"], size=5, games=2, out=".")
    assert Path("1-2-0001.sgf").read_bytes() == GAME
    first = api.match(["random", "random"], size=5, games=2, out=".", force=True)
    Path("1-2-0002.json").write_text("{")
    assert api.match(["random", "random"], size=5, games=2, out=".") == first
    assert Path("game.sgf").read_bytes() == GAME


@pytest.mark.parametrize("name", ["README.md", "priors.csv", "priors.svg"])
def test_a_study_replaces_no_other_file(name):
    Path(name).write_text("mine")
    with pytest.raises(api.InputError, match=f"{name}: .*--force"):
        studies.main(["priors"], scale="smoke", results=Path())
    assert Path(name).read_text() == "mine"
