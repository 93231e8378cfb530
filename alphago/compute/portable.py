"""Files that go with a unit of work, since a cluster need not share a file system."""

import shutil
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from alphago.core.files import write_bytes

Opened = TypeVar("Opened")


class PortableFiles:
    """A file or folder. Sent to another process, it arrives as a temporary copy."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def _files(self) -> dict[str, bytes]:
        """By their paths from the parent of `path`."""
        found = self.path.rglob("*") if self.path.is_dir() else [self.path]
        return {
            file.relative_to(self.path.parent).as_posix(): file.read_bytes()
            for file in found
            if file.is_file()
        }

    def __getstate__(self) -> tuple[str, dict[str, bytes]]:
        return self.path.name, self._files()

    def __setstate__(self, state: tuple[str, dict[str, bytes]]) -> None:
        folder = Path(tempfile.mkdtemp(prefix="alphago-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self.path = folder / state[0]
        for name, content in state[1].items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)

    def deliver(self, folder: Path, last: str = "") -> None:
        """Put it into `folder`, unless it is there. A file named `last` is written last."""
        if self.path.parent != folder:
            files = self._files()
            for name in sorted(files, key=lambda name: Path(name).name == last):
                write_bytes(folder / name, files[name])


def opened(kind: Callable[[Path], Opened], portable: PortableFiles) -> Opened:
    """For `__reduce__`: what `kind` makes of the files, which then last as long as it does."""
    result = kind(portable.path)
    result.__dict__["portable"] = portable
    return result
