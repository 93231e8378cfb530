"""Fetching the public collections listed in `data/collections.toml`."""

import http.client
import re
import socket
import time
import urllib.error
import urllib.request
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from alphago import __version__
from alphago.core.errors import InputError
from alphago.core.files import locked
from alphago.core.progress import progress, say
from alphago.core.settings import bundled, read_toml, suggestion
from alphago.games.go.records.sources import is_archive

ATTEMPTS = 4  # In a row that bring nothing new.
FIRST_PAUSE = 1.0  # Seconds, doubling.
_TIMEOUT = 30
_TRY_AGAIN = (408, 416, 429, 500, 502, 503, 504)


def catalogue() -> dict[str, Any]:
    return read_toml(bundled("data") / "collections.toml")


def download(
    name: str, out: Path, mirror: str | None = None, only: Sequence[str] = ()
) -> dict[str, Any]:
    """Fetch what is missing of a collection into `out/name`; with `only`, just those files."""
    collections = catalogue()
    if name not in collections:
        hint = suggestion(name, collections) or f" (there are {', '.join(collections)})"
        raise InputError(f"{name}: no such collection{hint}")
    entry, folder = collections[name], out / name
    base, files = mirror or entry["base"], only or entry["files"]
    if not (base and files):
        raise InputError(
            f"{name}: get it by hand from {entry['index']}, and put it as SGF in {folder}"
        )
    if not re.match(r"https?://\S+$", base):
        raise InputError(f"{base}: not an http or https address")
    for file in files:
        if not re.fullmatch(r"\w[\w.+-]*", file, re.ASCII):
            raise InputError(f"{file}: not a plain file name")
    with locked(folder):
        missing = [file for file in files if not _holds_archive(folder / file)]
        for number, file in enumerate(missing, 1):
            say(f"{file} ({number} of {len(missing)})")
            _fetch(f"{base.rstrip('/')}/{file}", folder / file)
    return {
        "folder": str(folder),
        "downloaded": len(missing),
        "files": len(files),
        "terms": entry["terms"],
    }


def _holds_archive(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return is_archive(file.read(512))


def _fetch(url: str, path: Path) -> None:
    """What has arrived waits in a `.part` file, and a later attempt goes on from there."""
    part, failures, furthest = path.with_name(path.name + ".part"), 0, 0
    while True:
        try:
            _continue(url, part)
            break
        except (OSError, ValueError, http.client.HTTPException) as error:
            size = part.stat().st_size if part.exists() else 0
            failures, furthest = 1 if size > furthest else failures + 1, max(size, furthest)
            cause = getattr(error, "reason", None) or error
            final = isinstance(error, urllib.error.HTTPError) and error.code not in _TRY_AGAIN
            if final or isinstance(cause, socket.gaierror) or failures == ATTEMPTS:
                raise InputError(
                    f"{url}: {cause}; get this file another way and put it at {path}"
                ) from None
            time.sleep(FIRST_PAUSE * 2 ** (failures - 1))
    if not _holds_archive(part):
        part.unlink()
        raise InputError(
            f"{url}: what came is not an archive; get it another way and put it at {path}"
        )
    part.replace(path)


def _continue(url: str, part: Path) -> None:
    have = part.stat().st_size if part.exists() else 0
    stamp = part.with_name(part.name + ".etag")  # Names the edition that the part came from.
    headers = {"User-Agent": f"alphago/{__version__}"}
    if have:
        headers["Range"] = f"bytes={have}-"
        if stamp.exists():
            headers["If-Range"] = stamp.read_text()
    try:
        response = urllib.request.urlopen(
            urllib.request.Request(url, headers=headers), timeout=_TIMEOUT
        )
    except urllib.error.HTTPError as error:
        if error.code == 416:  # The part is no beginning of the present file.
            part.unlink(missing_ok=True)
        raise
    with response:
        resumed = response.headers.get("Content-Range", "").startswith(f"bytes {have}-")
        have *= resumed
        length = response.headers.get("Content-Length")
        total = have + int(length) if length else None
        if edition := response.headers.get("ETag") or response.headers.get("Last-Modified"):
            stamp.write_text(edition)
        with (
            part.open("ab" if resumed else "wb") as file,
            progress(part.stem, total, have) as advance,
        ):
            while block := response.read1(2**16):
                advance(file.write(block))
    if total is not None and part.stat().st_size < total:
        raise ConnectionError("the connection closed early")
    stamp.unlink(missing_ok=True)
