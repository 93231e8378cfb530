"""The commands with which a client gets to know an engine. They need nothing to be loaded."""

import re
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import TextIO

from alphago import __version__

#: Lizzie reads the second field, and warns of anything older than Leela Zero 0.15.
GTP_VERSION = f"0.17.{__version__}"

#: The keys of `Commands.table`, which cannot be asked until the engine is loaded.
COMMAND_NAMES = (
    *("protocol_version", "name", "version", "known_command", "list_commands", "quit"),
    *("boardsize", "clear_board", "komi", "play", "genmove", "reg_genmove", "undo", "showboard"),
    *("loadsgf", "printsgf", "fixed_handicap", "place_free_handicap", "set_free_handicap"),
    *("time_settings", "time_left", "kgs-time_settings", "final_score", "final_status_list"),
    *("kgs-genmove_cleanup", "kgs-game_over", "kgs-rules"),
    *("kata-get-rules", "kata-set-rules", "kata-set-rule"),
    *("lz-analyze", "lz-genmove_analyze", "kata-analyze", "kata-genmove_analyze"),
)

GREETINGS: dict[str, Callable[..., str]] = {
    "protocol_version": lambda: "2",
    "name": lambda: "AlphaGo reproduction",
    "version": lambda: GTP_VERSION,
    "known_command": lambda name: str(name in COMMAND_NAMES).lower(),
    "list_commands": lambda: "\n".join(COMMAND_NAMES),
}


def split_line(line: str) -> tuple[str, str, list[str]] | None:
    """A command's number, name and arguments; None if the line holds nothing."""
    words = re.sub(r"[\x00-\x08\x0a-\x1f\x7f\ufeff]", "", line).partition("#")[0].split()
    if not words:
        return None
    number = words.pop(0) if words[0].isascii() and words[0].isdigit() else ""
    name, *arguments = words or [""]
    return number, name.lower(), arguments


def greet(lines: Iterable[bytes], out: TextIO) -> Iterator[bytes]:
    """Answer the greetings that open a conversation, on another thread. Gives the other lines."""
    unread = iter(lines)
    first_other: Future[list[bytes]] = Future()

    def answer_greetings() -> list[bytes]:
        for line in unread:
            if command := split_line(line.decode(errors="replace")):
                number, name, arguments = command
                try:
                    print(f"={number} {GREETINGS[name](*arguments)}\n", file=out, flush=True)
                except (KeyError, TypeError, OSError):  # The engine will answer, or say why not.
                    return [line]
        return []

    def the_others() -> Iterator[bytes]:
        yield from first_other.result()
        yield from unread

    threading.Thread(target=lambda: first_other.set_result(answer_greetings()), daemon=True).start()
    return the_others()
