"""Files, folders and archives, read as streams of SGF text. Nothing is unpacked to disk."""

import bz2
import gzip
import io
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import IO, Any

from alphago.core.errors import InputError
from alphago.core.settings import bundled
from alphago.games.go.records.record import Unusable
from alphago.games.go.records.splitting import split_records

MAX_EXPANSION = 200  # Times the file's size, once past FREE_EXPANSION. SGF text reaches about 10.
FREE_EXPANSION = 64 * 2**20
MAX_ARCHIVE_DEPTH = 6  # A .tar.gz is two deep.
MAX_INNER_ZIP_BYTES = 256 * 2**20  # A zip inside another archive has to be held in memory.

_WANTED = re.compile(
    r"\.(sgfs?|mgt|sgf\.txt|tar|zip|t?gz|t?bz2?|t?xz|7z|rar|gib|ngf|ug[fi])$", re.I
)
_OTHER_FORMAT = re.compile(r"\.(gib|ngf|ug[fi])$", re.I)
_COMPRESSIONS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DAMAGE = (
    *(OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile),
    *(RuntimeError, ValueError),  # From zipfile, for passwords and unknown methods.
)
_HEAD = 512

#: The file's name (inside an archive, "archive/member"), the record's number in it, and its text.
Found = tuple[str, int, bytes | Unusable]


def game_paths(paths: Sequence[Path]) -> list[Path]:
    """These paths with ~ resolved. "sample" stands for the bundled games, unless it exists."""
    name, sample = Path("sample"), bundled("data") / "sample-9x9.sgf.xz"
    return [sample if path == name and not path.exists() else path.expanduser() for path in paths]


def list_files(paths: Iterable[Path]) -> list[Path]:
    """The files named, and the records and archives in the folders named, each once."""
    files: list[Path] = []
    for path in paths:
        if path.is_dir():
            inside = _files_under(path)
            if not inside:
                raise InputError(f"{path}: no SGF file or archive in this folder")
            files += inside
        elif path.is_file():
            files.append(path)
        elif path.parts[0] == "downloads":  # Where the bundled pipelines look for their games.
            raise InputError(
                f"{path}: no such file or folder; `alphago download` lists the public collections"
            )
        else:
            raise InputError(f"{path}: no such file or folder")
    return list({file.resolve(): file for file in files}.values())


def _files_under(top: Path) -> list[Path]:
    files: list[Path] = []
    visited = set()
    for folder, subfolders, names in os.walk(top, followlinks=True):
        visited.add(Path(folder).resolve())
        subfolders[:] = sorted(s for s in subfolders if Path(folder, s).resolve() not in visited)
        files += [Path(folder, name) for name in sorted(names) if _is_wanted(name)]
    return [file for file in files if file.is_file()]


def _is_wanted(name: str) -> bool:
    """macOS leaves a "._name" companion beside each file that it archives."""
    return bool(_WANTED.search(name)) and not PurePosixPath(name).name.startswith("._")


def is_archive(head: bytes) -> bool:
    """Do a file's first 512 bytes belong to an archive that can be read here?"""
    return head.startswith((*_COMPRESSIONS, b"PK\x03\x04")) or head[257:262] == b"ustar"


def find_records(path: Path, advance: Callable[[float], None] = lambda _: None) -> Iterator[Found]:
    """Every record in a file, in order. `advance` is told of the file's bytes as they are read."""
    try:
        with path.open("rb") as file:
            reader, position = _Reader(max(FREE_EXPANSION, MAX_EXPANSION * path.stat().st_size)), 0
            for found in reader.read(str(path), file, 0):
                yield found
                advance(file.tell() - position)
                position = file.tell()
    except _TooLarge:
        detail = f"the archive expands to over {MAX_EXPANSION} times its size"
        yield str(path), 0, Unusable("archive too large", detail)
    except OSError as error:
        yield str(path), 0, Unusable("unreadable file", str(error.strerror))


class _TooLarge(Exception):
    pass


class _Metered(io.RawIOBase):
    """A stream that reports how much comes out of it."""

    def __init__(self, stream: Any, spend: Callable[[int], None]) -> None:
        self._stream, self._spend = stream, spend

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read1(len(buffer))
        self._spend(len(data))
        buffer[: len(data)] = data
        return len(data)


class _Rejoined(io.RawIOBase):
    """A stream with the bytes that were taken off its front put back."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or int(self._rest.readinto1(buffer))


class _Watched(io.RawIOBase):
    """A stream that knows where its last byte other than zero was."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self.position = self.last_content = 0

    def readinto(self, buffer: Any) -> int:
        count = int(self._stream.readinto1(buffer))
        if content := bytes(buffer[:count]).rstrip(b"\0"):
            self.last_content = self.position + len(content)
        self.position += count
        return count


class _Reader:
    """Reads one file, going by what its bytes are and not by its name."""

    def __init__(self, allowance: int) -> None:
        self._allowance = allowance

    def _spend(self, count: int) -> None:
        self._allowance -= count
        if self._allowance < 0:
            raise _TooLarge

    def _metered(self, stream: Any) -> IO[bytes]:
        return io.BufferedReader(_Metered(stream, self._spend))

    def read(self, name: str, stream: IO[bytes], depth: int) -> Iterator[Found]:
        try:
            yield from self._open(name, stream, depth)
        except Unusable as refusal:
            yield name, 0, refusal
        except _DAMAGE as error:
            yield name, 0, Unusable("damaged archive", f"damaged archive ({error})")

    def _open(self, name: str, source: IO[bytes], depth: int) -> Iterator[Found]:
        head = source.read(_HEAD)
        stream = io.BufferedReader(_Rejoined(head, source))
        if head.startswith((b"7z\xbc\xaf", b"Rar!")):
            raise Unusable("unsupported format", "7z and RAR archives must be unpacked first")
        if _OTHER_FORMAT.search(name):
            raise Unusable("unsupported format", "not SGF; convert it first")
        if not is_archive(head):
            for number, text in enumerate(split_records(stream), 1):
                yield name, number, text
        elif depth == MAX_ARCHIVE_DEPTH:
            raise Unusable("archive too deep", f"archives nested over {MAX_ARCHIVE_DEPTH} deep")
        elif head[257:262] == b"ustar":
            yield from self._tar(name, stream, depth + 1)
        elif head.startswith(b"PK"):
            yield from self._zip(name, source if depth == 0 else _in_memory(stream), depth + 1)
        else:
            unpack = next(how for magic, how in _COMPRESSIONS.items() if head.startswith(magic))
            yield from self.read(name, self._metered(unpack(stream)), depth + 1)

    def _tar(self, name: str, stream: IO[bytes], depth: int) -> Iterator[Found]:
        watched = _Watched(stream)
        with tarfile.open(fileobj=watched, mode="r|") as archive:
            while member := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]  # It would keep them all.
                if member.isfile() and _is_wanted(member.name):
                    self._spend(member.size if member.issparse() else 0)
                    content: Any = archive.extractfile(member)
                    yield from self.read(f"{name}/{member.name}", content, depth)
            while watched.read(2**16):
                pass
            # At a header that it cannot read, tarfile stops as if that were the end.
            if not watched.last_content <= archive.offset <= watched.position - _HEAD:
                raise tarfile.ReadError("it breaks off")

    def _zip(self, name: str, stream: IO[bytes], depth: int) -> Iterator[Found]:
        with zipfile.ZipFile(stream) as archive:
            for member in archive.infolist():
                if not member.is_dir() and _is_wanted(member.filename):
                    inner = f"{name}/{member.filename}"
                    try:
                        with archive.open(member) as content:
                            yield from self.read(inner, self._metered(content), depth)
                    except _DAMAGE as error:
                        yield inner, 0, Unusable("damaged archive", f"damaged archive ({error})")


def _in_memory(stream: IO[bytes]) -> IO[bytes]:
    content = stream.read(MAX_INNER_ZIP_BYTES + 1)
    if len(content) > MAX_INNER_ZIP_BYTES:
        raise Unusable("archive too large", "a zip this large inside an archive must be taken out")
    return io.BytesIO(content)
