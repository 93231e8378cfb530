"""A kernel's machine code holds its callees', so it must not outlive their source."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.helpers import ROOT

KERNEL = "from alphago.core.jit import kernel\n{}\n\n@kernel\ndef {}():\n    return {}\n"


@pytest.mark.parametrize(
    ("statement", "call"),
    [
        ("from alphago.g.rules import answer", "answer()"),
        ("from alphago.g import rules", "rules.answer()"),
        ("import alphago.g.rules as rules", "rules.answer()"),
        ("from .g import answer", "answer()"),
    ],
)
def test_editing_a_callee_recompiles_its_caller(tmp_path, statement, call):
    package = tmp_path / "alphago"
    (package / "g").mkdir(parents=True)
    shutil.copy(ROOT / "alphago/__init__.py", package)
    shutil.copytree(ROOT / "alphago/core", package / "core")
    (package / "g/__init__.py").write_text("from .rules import answer" * ("from .g" in statement))
    (package / "caller.py").write_text(KERNEL.format(statement, "ask", call))

    def asked(answer):
        (package / "g/rules.py").write_text(KERNEL.format("", "answer", answer))
        done = subprocess.run(
            [sys.executable, "-B", "-c", "from alphago.caller import ask; print(ask())"],
            cwd=tmp_path,
            env={**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache")},
            capture_output=True,
            text=True,
            check=True,
        )
        return int(done.stdout), "Compiling" in done.stderr

    assert [asked(1), asked(1), asked(2)] == [(1, True), (1, False), (2, True)]


def test_a_kernel_is_compiled_ahead_by_another_process(tmp_path):
    package = tmp_path / "alphago"
    shutil.copytree(ROOT / "alphago/core", package / "core")
    shutil.copy(ROOT / "alphago/__init__.py", package)
    (package / "rules.py").write_text(KERNEL.format("", "answer", 42))
    program = """
from alphago.core import compile_ahead as ahead
from alphago.rules import answer
ahead.core_count, ahead.sys.executable = lambda: 2, ahead.sys.argv[1]
ahead.compile_ahead((answer,))
print(answer(), bool(answer.helper), answer.stats.cache_misses.total())
"""

    def asked(cache, helper=sys.executable):
        environment = {**os.environ, "XDG_CACHE_HOME": str(cache)}
        command = [sys.executable, "-c", program, helper]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert asked(tmp_path / "cache") == ["42", "True", "0"]
    assert asked(tmp_path / "cache") == ["42", "False", "0"]
    assert asked(tmp_path / "other", helper="false") == ["42", "True", "1"]
