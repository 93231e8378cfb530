"""Fetching the public collections listed in `data/collections.toml`."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from alphago import __version__
from alphago.core.errors import InputError
from alphago.core.files import UNFINISHED
from alphago.core.locks import locked
from alphago.core.outputs import claim, never
from alphago.core.progress import say
from alphago.core.settings import bundled, read_toml, suggestion
from alphago.games.go.records.sources import is_archive

RETRIES = 3
_TIMEOUT = 30


def catalogue() -> dict[str, Any]:
    return read_toml(bundled("data") / "collections.toml")


def download(
    name: str, out: Path, mirror: str | None = None, only: Sequence[str] = (), force: bool = False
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
        for file in missing:
            claim(folder / file, "alphago download", never, force)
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
    import pooch

    advice = f"get this file another way and put it at {path}"
    pooch.get_logger().setLevel("WARNING")
    with tempfile.TemporaryDirectory(UNFINISHED, ".", dir=path.parent) as scratch:
        source = pooch.create(
            scratch, "", registry={path.name: None}, urls={path.name: url}, retry_if_failed=RETRIES
        )
        headers = {"User-Agent": f"alphago/{__version__}"}
        downloader = pooch.HTTPDownloader(timeout=_TIMEOUT, headers=headers, chunk_size=2**16)
        try:
            arrived = Path(source.fetch(path.name, downloader=downloader))
        except (OSError, ValueError) as error:
            raise InputError(f"{url}: {error}; {advice}") from None
        if not _holds_archive(arrived):
            raise InputError(f"{url}: what came is not an archive; {advice}")
        arrived.replace(path)
