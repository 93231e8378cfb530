"""Nothing of an outside program is left behind, and nothing that it says can exhaust us."""

import shlex
import subprocess

import psutil
import pytest

from alphago import api
from alphago.play.gtp.process import split_command
from tests.helpers import COMMAND, wait_until
from tests.play.test_match import fake


def family_in(file):
    wait_until(lambda: file.exists() and file.read_text().endswith("\n"))
    return [int(pid) for pid in file.read_text().split()]


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("mode", ["crash", "resign"])
def test_an_opponents_children_end_with_it(tmp_path, mode):
    opponent = f"{fake(mode)} {shlex.quote(str(tmp_path / 'ids'))}"
    api.match([opponent, "random"], size=5, games=1, out=tmp_path / "match")
    wait_until(lambda: not any(map(is_running, family_in(tmp_path / "ids"))), 20)


def test_a_hung_opponent_ends_when_the_match_is_killed(tmp_path):
    arguments = [f"{fake('hang')} ids", "random", "--size", "5", "--games", "1"]
    with subprocess.Popen([*COMMAND, "match", *arguments], cwd=tmp_path) as match:
        family = family_in(tmp_path / "ids")
        wait_until(lambda: len(psutil.Process(match.pid).children()) == 2)
        assert all(map(is_running, family))
        match.kill()
    wait_until(lambda: not any(map(is_running, family)), 20)


@pytest.mark.parametrize("mode", ["flood", "flood-lines"])
def test_an_endless_response_is_a_forfeit(tmp_path, mode):
    result = api.match([fake(mode), "random"], size=5, games=1, out=tmp_path, timeout=20)
    assert "with over 1 MB" in result["forfeits"][0]["reason"]


def test_a_command_keeps_its_backslashes_on_windows():
    command = r'C:\go\pachi.exe -t =5000 "C:\My Games\book.dat" D:\Ann' + "'s#1"
    words = [r"C:\go\pachi.exe", "-t", "=5000", r"C:\My Games\book.dat", r"D:\Ann's#1"]
    assert split_command(command, windows=True) == words
    assert split_command(r"my\ engine 'a b' #1", windows=False) == ["my engine", "a b", "#1"]
