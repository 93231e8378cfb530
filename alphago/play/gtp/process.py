"""Starting an outside program so that neither it nor its children outlive their use."""

import contextlib
import os
import shlex
import subprocess
from collections.abc import Sequence
from typing import IO

import psutil

# Waits for its input to close, as it does when this process ends in any way, even by SIGKILL.
_KEEPER = 'read line; kill -s KILL -- "-$0"'


def split_command(command: str, windows: bool = os.name == "nt") -> list[str]:
    """Its words. Raises ValueError if a quotation is not closed."""
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if windows:  # A backslash there is part of a path, and so is an apostrophe.
        words.escape, words.quotes = "", '"'
    return list(words)


class Process:
    """Raises OSError if the program cannot be started."""

    def __init__(self, command: Sequence[str], log: IO[bytes] | None) -> None:
        self._program = program = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log or subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,  # So that a wrapper script's children can be ended with it.
        )
        assert program.stdin and program.stdout
        self.input, self.output = program.stdin, program.stdout
        self._keeper = None
        if os.name == "posix":
            self._keeper = subprocess.Popen(
                ["/bin/sh", "-c", _KEEPER, str(program.pid)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

    def end(self, farewell: bytes) -> None:
        """Send this, give the program a second to leave, and then end all that it has started."""
        family = []  # It also has those that have left the program's process group.
        with contextlib.suppress(psutil.Error):
            family = psutil.Process(self._program.pid).children(recursive=True)
        with contextlib.suppress(OSError, subprocess.TimeoutExpired), self.input:
            self.input.write(farewell)
            self._program.wait(1)
        if self._keeper:
            self._keeper.communicate()
        for child in family:
            with contextlib.suppress(psutil.Error):
                child.kill()
        self._program.kill()
        self._program.wait()
