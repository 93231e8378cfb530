import functools
import os
from pathlib import Path

import pytest

from alphago import api
from alphago.compute import processor
from alphago.core.settings import bundled
from alphago.games.go.records.ingest import read_games
from alphago.play.gtp.client import GtpProgram
from alphago.play.matches.entrants import find_program
from alphago.play.models.classic import ClassicModel
from tests.helpers import TINY_GAME_RUN

# Training is then in float32 on every processor, in the tests' child processes too.
os.environ.setdefault("ONEDNN_MAX_CPU_ISA", "AVX512_CORE")


def _program(name):
    path = find_program(name)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


@pytest.fixture
def gnugo():
    program = GtpProgram([_program("gnugo"), "--mode", "gtp", "--chinese-rules"], timeout=120)
    yield program
    program.close()


@pytest.fixture(scope="session")
def chromium():
    return _program("chromium")


@pytest.fixture(scope="session")
def real_games():
    folder = os.environ.get("ALPHAGO_TEST_GAMES")
    if not folder:
        pytest.skip("ALPHAGO_TEST_GAMES does not name a folder of real games")
    return Path(folder)


@pytest.fixture(scope="session")
def sample_file():
    return bundled("data") / "sample-9x9.sgf.xz"


@pytest.fixture(scope="session")
def sample(sample_file):
    return read_games([sample_file], 9)


@pytest.fixture(scope="session")
def model():
    return ClassicModel("9x9")


@pytest.fixture
def int8_anywhere(monkeypatch):
    """`int8` is heeded in this process, whatever the processor."""
    monkeypatch.setattr(processor, "multiplies_bytes", lambda: True)


@pytest.fixture(params=["narrow", "wide"])
def either_registers(request, monkeypatch):
    """The kernels work as they would with AVX2 and with AVX-512, whatever the processor."""
    monkeypatch.setattr(processor, "has_wide_registers", lambda: request.param == "wide")


@pytest.fixture(params=["stockfish", "fairy-stockfish"])
def outside_engine(request):
    """A game, and a program that plays it."""
    return {"stockfish": "chess", "fairy-stockfish": "shogi"}[request.param], _program(
        request.param
    )


@pytest.fixture(scope="session")
def game_run(tmp_path_factory):
    """A function that gives the folder of a very short run of chess or shogi."""

    @functools.cache
    def run(game):
        folder = tmp_path_factory.mktemp(game)
        api.run(f"alphazero-{game}", out=folder, settings=TINY_GAME_RUN)
        return folder

    return run
