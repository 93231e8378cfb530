"""Stored files: each carries a format version, and appears whole or not at all."""

import hashlib
import io
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py

from alphago.core.errors import DamagedFile, InputError

#: The version that is written, for each kind of file. Every earlier one must stay readable.
VERSIONS = {
    "game store": 1,
    "planes": 1,
    "network": 3,  # Version 2 may have a score head, and version 3 names its planes.
    # Version 2 names its planes, and its board need not be square. Version 3 may have planes of
    # moves, and planes that hold counts.
    "dual network": 3,
    "replay window": 1,
    "linear policy": 1,
    "model": 1,
    "game model": 1,
    "2048 games": 1,
    "2048 network": 1,
    "checkpoint": 1,
    "stage": 1,
    "stopwatch": 1,
    "metrics": 1,
    "budget": 1,
    "published": 1,
    "study": 1,
    "match": 1,
    "match game": 1,
    "judged positions": 1,
    "judged match": 1,
    "log": 1,
    "export": 1,
}


#: Ends the name of everything that is still being written, and of nothing else.
UNFINISHED = ".alphago-partial"


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """An OSError in the block, such as a full disk's, comes out with this path in it."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def write_bytes(path: Path, content: bytes) -> None:
    """Write a file, unless it already holds this content. Only logs go another way."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder, but a file is to be written there")
    if path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}{UNFINISHED}")
    try:
        with naming(path):
            with scratch.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def append_bytes(path: Path, content: bytes) -> None:
    """For a log, which is read while it grows. Its last line may be cut short."""
    with naming(path), path.open("ab") as file:
        file.write(content)


def json_bytes(kind: str, content: Mapping[str, Any]) -> bytes:
    """A file of one of the kinds in VERSIONS."""
    stamped = {"format": kind, "version": VERSIONS[kind], **content}
    return json.dumps(stamped, indent=1, allow_nan=False).encode() + b"\n"


def write_json(path: Path, kind: str, content: Mapping[str, Any]) -> None:
    write_bytes(path, json_bytes(kind, content))


def read_json(path: Path, kind: str) -> dict[str, Any]:
    """What `write_json` was given. Anything else is an InputError."""
    with _reading(path, kind):
        content = dict(json.loads(path.read_bytes()))
        _check_format(path, kind, content)
    return {key: value for key, value in content.items() if key not in ("format", "version")}


@contextmanager
def write_hdf5(path: Path, kind: str) -> Iterator[h5py.File]:
    """A new file of one of the kinds in VERSIONS, which appears if the block succeeds."""
    image = io.BytesIO()  # HDF5 does not survive a full disk, so it is kept away from the disk.
    with h5py.File(image, "w") as file:
        file.attrs.update(format=kind, version=VERSIONS[kind])
        yield file
    write_bytes(path, image.getvalue())


def put_array(file: h5py.File, name: str, array: Any) -> None:
    """Store an array with a checksum, so that damage is noticed when it is read."""
    file.create_dataset(name, data=array, fletcher32=array.ndim > 0 and array.size > 0)


@contextmanager
def read_hdf5(path: Path, kind: str) -> Iterator[h5py.File]:
    """Open a stored file. Anything missing or unreadable inside the block is an InputError."""
    with _reading(path, kind), h5py.File(path, "r") as file:
        _check_format(path, kind, file.attrs)
        yield file


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    try:
        yield
    except InputError:
        raise
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        raise DamagedFile(path, f"damaged, or not a {kind} file") from error


def _check_format(path: Path, kind: str, header: Mapping[str, Any]) -> None:
    if header.get("format") != kind:
        raise DamagedFile(path, f"not a {kind} file")
    if header["version"] > VERSIONS[kind]:
        raise InputError(f"{path}: {kind} format {header['version']} needs a newer alphago")


def spreadsheet_text(cell: object) -> object:
    """A CSV cell that a spreadsheet will not take for a formula."""
    risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if risky else cell


def hdf5_kind(path: Path, expected: str) -> str:
    """The kind of file that this says it is."""
    with _reading(path, expected), h5py.File(path, "r") as file:
        return str(file.attrs["format"])


def file_digest(path: Path) -> str:
    """The SHA-256 of its content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
