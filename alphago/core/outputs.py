"""The rule for every output: a command replaces only what the same command wrote."""

import glob
import re
from collections.abc import Callable
from pathlib import Path

import psutil

from alphago.core.errors import InputError
from alphago.core.files import UNFINISHED

#: Did the command write this file? Raising InputError is a way to say no.
Recogniser = Callable[[Path], bool]


def claim(path: Path, command: str, wrote: Recogniser, force: bool) -> None:
    """Refuse, before any work, to replace somebody else's file. An empty one holds nothing to lose.

    It also clears away what a killed process had written of this file.
    """
    if path.is_dir():
        raise InputError(f"{path}: is a folder, but a file is to be written there")
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: is a device or a pipe, but a file is to be written there")
    if path.exists() and path.stat().st_size and not (force or _is_recognised(path, wrote)):
        raise InputError(
            f"{path}: is not as `{command}` wrote it; move it away, or give --force to replace it"
        )
    for leftover in path.parent.glob(f".{glob.escape(path.name)}.*{UNFINISHED}"):
        writer = leftover.name.split(".")[-2]
        if writer.isdecimal() and not psutil.pid_exists(int(writer)):
            leftover.unlink(missing_ok=True)


def _is_recognised(path: Path, wrote: Recogniser) -> bool:
    try:
        return wrote(path)
    except InputError:
        return False


def beginning_like(pattern: str) -> Recogniser:
    """For text files whose first 4 KB match a regular expression."""

    def matches(path: Path) -> bool:
        with path.open("rb") as file:
            return bool(re.match(pattern.encode(), file.read(4096), re.DOTALL))

    return matches


def never(path: Path) -> bool:
    """For a name that the command has not used before."""
    return False
