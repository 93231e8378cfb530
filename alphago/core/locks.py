"""One writer at a time, for a folder or for a single file."""

import contextlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from alphago.core.errors import InputError
from alphago.core.files import UNFINISHED
from alphago.core.progress import say


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the only process at work in a folder, and clear away a killed one's scratch files."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file, but a folder is needed")
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / ".lock", timeout=0)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"{folder}: another alphago command is working here") from None
    try:
        for pattern in (f".*{UNFINISHED}", f"stages/**/.*{UNFINISHED}", "stages/*/**/.*.partial"):
            for leftover in list(folder.glob(pattern)):
                shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
        yield
    finally:
        lock.release()


@contextmanager
def in_turn(file: Path) -> Iterator[None]:
    """Wait until no other process is changing this file, and keep the others waiting."""
    file.parent.mkdir(parents=True, exist_ok=True)
    real = file.resolve()
    lock = filelock.FileLock(real.with_name(f".{real.name}.alphago-lock"))
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        say(f"{file}: waiting for another alphago command")
        lock.acquire()
    try:
        yield
    finally:
        with contextlib.suppress(OSError):  # Windows keeps a file that is open.
            Path(lock.lock_file).unlink()
        lock.release()
