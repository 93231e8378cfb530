"""Starting an outside program so that neither it nor its children outlive their use."""

import contextlib
import os
import queue
import shlex
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from typing import IO

import psutil

from alphago.play.engine.players import Forfeit

MAX_RESPONSE = 2**20  # Bytes.
_LINES_AHEAD = 16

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


class LineProgram:
    """A running program that talks in lines. Whatever goes wrong with it is a Forfeit."""

    def __init__(
        self, command: Sequence[str], timeout: float, log: IO[bytes] | None = None
    ) -> None:
        """`timeout` is the most seconds that a response may take; `log` receives its stderr."""
        self._timeout = timeout
        try:
            self._process = Process(command, log)
        except OSError as error:
            raise Forfeit(f"could not start: {error.strerror}") from None
        self._lines: queue.Queue[bytes] = queue.Queue(_LINES_AHEAD)
        self._closed = False
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        """A program that says too much has to wait, so it cannot fill the memory."""
        pipe = self._process.output
        with open(pipe.fileno(), "rb", closefd=False) as output, pipe:
            while not self._closed:
                self._lines.put(line := output.readline(MAX_RESPONSE + 1))
                if not line:
                    return

    def tell(self, command: str) -> None:
        with contextlib.suppress(OSError):  # Its end is noticed when it has to reply.
            self._process.input.write(f"{command}\n".encode())

    def replies(self, command: str, extra_seconds: float = 0) -> Iterator[bytes]:
        """Send a command, and give each line that the program writes within the time allowed."""
        deadline = time.monotonic() + self._timeout + extra_seconds
        self.tell(command)
        while True:
            try:
                if (left := deadline - time.monotonic()) <= 0:
                    raise queue.Empty
                line = self._lines.get(timeout=min(left, threading.TIMEOUT_MAX))
            except queue.Empty:
                raise Forfeit(f"hung on {command!r}") from None
            if not line:
                raise Forfeit(f"crashed on {command!r}")
            yield line

    def close(self) -> None:
        self._closed = True
        self._process.end(b"quit\n")
        while not self._lines.empty():  # The reader may be waiting for room.
            self._lines.get()
