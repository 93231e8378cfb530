"""A match's folder, which `match.json` ties to its players and settings."""

import contextlib
import hashlib
import json
import re
from pathlib import Path
from typing import Any

from alphago.core.errors import InputError
from alphago.core.files import read_json, write_json
from alphago.core.outputs import claim, never

_GAME_FILE = re.compile(r"\d+-\d+-\d{4,}\.(sgf|pgn|csa|txt|json)|games\.jsonl")


def folder_for(terms: dict[str, Any], home: Path) -> Path:
    """That of the match with these terms, if it has been begun, or else a new one."""
    for file in sorted(home.glob("match-*/match.json")):
        with contextlib.suppress(InputError):  # Another match's damage is no concern of this one.
            if read_json(file, "match") == terms:
                return file.parent
    return home / f"match-{hashlib.sha256(json.dumps(terms).encode()).hexdigest()[:8]}"


def claim_folder(folder: Path, terms: dict[str, Any], force: bool) -> None:
    """A match's own files are those named like games, once the folder has its `match.json`."""
    file, stored = folder / "match.json", None
    claim(file, "alphago match", lambda path: bool(read_json(path, "match")), force)
    with contextlib.suppress(InputError):
        stored = read_json(file, "match")
    if stored == terms:
        return
    if stored and not force:
        raise InputError(
            f"{folder}: holds a match with other players or settings; give --force to replace it"
        )
    games = [f for f in folder.iterdir() if _GAME_FILE.fullmatch(f.name)]
    for game in games:
        claim(game, "alphago match", never, force)
    for game in games:
        game.unlink()
    write_json(file, "match", terms)
