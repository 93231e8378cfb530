"""The exceptions that mean "the input is at fault, not the program"."""

from pathlib import Path


class InputError(ValueError):
    """Bad input. The message is one line that names the file or setting, and the cause."""


class DamagedFile(InputError):
    """A stored file that is not what its name promises."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = path, cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"
