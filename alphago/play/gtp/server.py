"""GTP's lines and responses: the conversation around `gtp.Commands`."""

import inspect
import io
import queue
import threading
from collections.abc import Callable, Iterable
from typing import TextIO

from alphago.core.errors import InputError
from alphago.play.gtp.analysis import Analysis
from alphago.play.gtp.arguments import Failure
from alphago.play.gtp.commands import Commands
from alphago.play.gtp.greetings import GREETINGS, split_line

_FILE_COMMANDS = ("loadsgf", "printsgf")
_LONGEST_WAIT = 0.5  # In seconds. Python hears a Ctrl-C that comes as a wait begins only after it.


class GtpEngine:
    """Answers GTP commands."""

    def __init__(self, commands: Commands) -> None:
        self._commands = commands

    def send(self, line: str) -> str:
        """The response to one command, such as "= D4" or "? illegal move"."""
        out = io.StringIO()
        self._answer(line, out, interrupted=lambda _: True)
        return out.getvalue().rstrip()

    def serve(self, lines: Iterable[bytes], out: TextIO) -> None:
        """Answer until `quit` or the end of the input."""
        inbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        held: list[bytes | None] = []

        def read() -> None:
            for line in lines:
                inbox.put(line)
            inbox.put(None)

        def interrupted(seconds: float) -> bool:
            try:
                held.append(inbox.get(timeout=seconds))
            except queue.Empty:
                return False
            return True

        def next_line() -> bytes | None:
            while not held:
                interrupted(_LONGEST_WAIT)
            return held.pop()

        threading.Thread(target=read, daemon=True).start()
        while (line := next_line()) is not None:
            if self._answer(line.decode(errors="replace"), out, interrupted) == "quit":
                break
        self._commands.rest()

    def _answer(self, line: str, out: TextIO, interrupted: Callable[[float], bool]) -> str:
        """Write the response, and return the name of the command if it succeeded."""

        def write(text: str) -> None:
            print(text, file=out, flush=True)

        if not (command := split_line(line)):
            return ""
        number, name, arguments = command
        try:
            response = self._call(name, arguments)
        except (Failure, InputError) as failure:
            write(f"?{number} {' '.join(str(failure).split())}\n")
            return ""
        if isinstance(response, Analysis):
            write(f"={number}")
            response.stream(write, interrupted)
            write("")
        else:
            write(f"={number} {response or ''}\n")
        return name

    def _call(self, name: str, arguments: list[str]) -> str | Analysis | None:
        if name not in self._commands.table:
            raise Failure("unknown command")
        if name in _FILE_COMMANDS and len(arguments) > 1:  # A file's name may hold spaces.
            number = [arguments.pop()] if name == "loadsgf" and arguments[-1].isdigit() else []
            arguments = [" ".join(arguments).strip('"'), *number]
        command = self._commands.table[name]
        try:
            inspect.signature(command).bind(*arguments)
        except TypeError:
            raise Failure("syntax error") from None
        if name not in (*GREETINGS, "quit"):
            self._commands.get_ready()
        return command(*arguments)
