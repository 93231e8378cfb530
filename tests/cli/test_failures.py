"""Whatever goes wrong, the command says one line, or nothing if it was told to stop."""

import http.client
import json
import re
import signal
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

from alphago import api
from alphago.core.files import UNFINISHED
from alphago.core.locks import in_turn
from alphago.games.go.records.store import Games
from tests.helpers import COMMAND, PROGRESS, ROOT, alphago, assert_refused


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("ingest game.sgf --size 9 --out .", ["is a folder"]),
        ("features game.sgf --out game.sgf/planes.npy", ["game.sgf"]),
        ("match random random --size 5 --games 1 --timeout 1e10", ["timeout"]),
        ("match random random --size 5 --games 1 --main-time 99999999999999", ["main_time"]),
        ("run quick --set evaluate.simulations=99999999999", ["evaluate.simulations"]),
        ("run zero-9x9 --set evaluate.simulations=99999999999", ["evaluate.simulations"]),
        ("run paper --estimate", ["downloads/kgs", "`alphago download`"]),
        ("run cpu-19x19", ["downloads/kgs", "`alphago download`"]),
        ("run quick --set seed=" + "[" * 5000, ["seed"]),
    ],
    ids=lambda given: given[:40] if isinstance(given, str) else "",
)
def test_it_is_refused_before_any_work(tmp_path, arguments, words):
    (tmp_path / "game.sgf").write_text("(;SZ[9];B[ee])")
    assert_refused(alphago(*arguments.split(), cwd=tmp_path), *words)
    assert [file.name for file in tmp_path.iterdir()] == ["game.sgf"]


def in_a_shell(script, *arguments, **options):
    """The script starts the command as "$@"."""
    command = ["sh", "-c", script, "sh", *COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


def test_gtp_without_an_input():
    assert_refused(in_a_shell('"$@" <&-', "gtp"), "closed")


@pytest.mark.parametrize(
    "arguments", ["gtp --model 9x9 --set memory_mb=60000", "run quick --set search.memory_mb=60000"]
)
def test_more_memory_than_is_allowed(tmp_path, arguments):
    done = in_a_shell('ulimit -v 4000000; "$@"', *arguments.split(), cwd=tmp_path, input="")
    assert_refused(done, "memory_mb = 60000")


def test_a_full_disk_leaves_nothing_and_the_command_then_works(tmp_path, sample):
    """A limit on the size of files makes writes fail just as a full disk does."""
    sample.save(tmp_path / "in.h5")
    arguments = ["ingest", "in.h5", "--size", 9, "--out", "out/store.h5"]
    assert_refused(in_a_shell('ulimit -f 100; "$@"', *arguments, cwd=tmp_path), "out/store.h5")
    assert not list((tmp_path / "out").iterdir())
    assert alphago(*arguments, cwd=tmp_path).returncode == 0
    assert len(Games.load(tmp_path / "out/store.h5")) == len(sample)


def test_two_appends_at_once_both_count(tmp_path, sample):
    store, parts = tmp_path / "store.h5", np.split(np.arange(2227), [577, 577 + 755])
    for name, numbers in zip(("store", "a", "b"), parts, strict=True):
        sample.taken(numbers).save(tmp_path / f"{name}.h5")
    command = [*COMMAND, "ingest", "--size", "9", "--out", store, "--append"]
    with in_turn(store):
        writers = [
            subprocess.Popen([*command, tmp_path / name], stderr=subprocess.PIPE, text=True)
            for name in ("a.h5", "b.h5")
        ]
        assert all("waiting" in writer.stderr.readline() for writer in writers)
    assert [(writer.communicate(), writer.returncode)[1] for writer in writers] == [0, 0]
    assert len(Games.load(store)) == 2227
    assert not list(tmp_path.glob(".*"))


def test_a_terminated_ingest_leaves_nothing(tmp_path, sample_file):
    (tmp_path / "many.sgf.xz").write_bytes(sample_file.read_bytes() * 20)
    patient = (  # On a busy machine, tidying can take longer than the command would wait for it.
        "import runpy; from alphago.cli import running; running._SECONDS_TO_TIDY = 600;"
        "runpy.run_module('alphago', run_name='__main__')"
    )
    arguments = ["ingest", "many.sgf.xz", "--size", "9", "--out", "out/store.h5"]
    command = [sys.executable, "-c", patient, *arguments]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE) as ingest:
        ingest.stderr.readline()  # It is under way.
        ingest.terminate()
        assert b"Traceback" not in ingest.stderr.read()
    assert (ingest.returncode, list((tmp_path / "out").iterdir())) == (143, [])


def test_what_a_killed_writer_left_is_cleared_away(tmp_path, sample):
    with subprocess.Popen([sys.executable, "-c", ""]) as gone:
        (tmp_path / f".store.h5.{gone.pid}{UNFINISHED}").write_text("half")
    sample.taken(np.arange(5)).save(tmp_path / "in.h5")
    api.ingest(tmp_path / "in.h5", size=9, out=tmp_path / "store.h5")
    assert not list(tmp_path.glob(".*"))


def started(*arguments):
    """As from a terminal, even if these tests run where Ctrl-C is ignored."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    hearing = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen([*COMMAND, *arguments], **pipes, text=True, preexec_fn=hearing)


def interrupted(process):
    process.send_signal(signal.SIGINT)
    process.wait(120)
    return process.returncode, [
        line for line in process.stderr if line.strip() and not PROGRESS.match(line)
    ]


@pytest.mark.parametrize("model", ["19x19", "zero-9x9"])
def test_ctrl_c_while_pondering(model):
    with started("gtp", "--model", model, "--variant", "vp", "--ponder", "--seconds", "0.1") as gtp:
        print("genmove b", file=gtp.stdin, flush=True)
        assert gtp.stdout.readline().startswith("= ")
        assert interrupted(gtp) == (130, [])


def test_ctrl_c_with_a_view_open():
    with started("serve", "--port", "0", "--no-browser") as server:
        port = next(found[1] for line in server.stderr if (found := re.search(r":(\d+)/", line)))
        page = http.client.HTTPConnection("127.0.0.1", int(port), timeout=120)
        position = {"model": "19x19", "line": [{}], "turn": "B"}
        asked = json.dumps({**position, "tab": "a", "view": "visits"})
        page.request("POST", "/api/look", asked, {"Content-Type": "application/json"})
        response = page.getresponse()
        is_searching = any(b"simulations" in line for line in response)
        assert (is_searching, interrupted(server)) == (True, (130, []))


def without(module, *arguments, **options):
    script = f"import sys; sys.modules[{module!r}] = None; import alphago.cli.main as m; m.main()"
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


def test_without_tensorflow_it_plays_and_says_why_it_cannot_train(tmp_path):
    played = without(
        "tensorflow", "gtp", "--model", "9x9", "--simulations", "5", input="genmove b\n"
    )
    assert played.stdout.startswith("= ")
    refused = without("tensorflow", "run", "zero-9x9", cwd=tmp_path)
    assert_refused(refused, "tensorflow", "KERAS_BACKEND=jax")


def test_no_module_is_used_that_windows_lacks():
    unix_only = re.compile(r"^\s*(import|from) (resource|fcntl|pwd|grp|termios|pty)\b", re.M)
    sources = list((ROOT / "alphago").rglob("*.py"))
    assert sources and [f for f in sources if unix_only.search(f.read_text("utf-8"))] == []


@pytest.mark.parametrize(
    "command", [name for name in api.__all__ if name.islower() and name in vars(api)]
)
def test_every_command_has_its_help(command):
    done = alphago(command, "--help")
    assert done.returncode == 0 and f"Usage: alphago {command}" in done.stdout
