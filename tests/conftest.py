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


@pytest.fixture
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


@pytest.fixture(autouse=True, scope="session")
def same_arithmetic_on_every_processor():
    """So that `int8` is always tested, and training is in float32 unless a test asks otherwise."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(processor, "multiplies_bytes", lambda: True)
        patch.setattr(processor, "trains_faster_in_bfloat16", lambda: False)
        yield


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
