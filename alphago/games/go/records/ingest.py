"""From SGF files, or other stores, to a game store, with every record accounted for."""

import contextlib
import csv
import functools
import io
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from alphago.compute.threads import map_processes
from alphago.core.errors import InputError
from alphago.core.files import read_hdf5, spreadsheet_text, write_bytes, write_hdf5
from alphago.core.locks import in_turn
from alphago.core.outputs import beginning_like, claim
from alphago.core.progress import progress
from alphago.core.settings import core_count
from alphago.games.go.coords import BLACK, WHITE
from alphago.games.go.records.filters import Filters
from alphago.games.go.records.record import Unusable
from alphago.games.go.records.sgf import parse
from alphago.games.go.records.sources import Found, find_records, list_files
from alphago.games.go.records.store import Games, Positions

_BATCH_BYTES = 2**19
_BYTES_WORTH_A_PROCESS = 2**19


class Skipped(NamedTuple):
    """A row of the CSV that accounts for the records left out."""

    file: str
    index: int  # type: ignore[assignment]  # Of the record in its file, from 1; 0 for a whole file.
    move: int | None
    reason: str
    detail: str


def ingest(
    paths: Sequence[Path],
    size: int,
    out: Path,
    filters: Filters | None = None,
    append: bool = False,
    force: bool = False,
) -> dict[str, Any]:
    """Write the store `out`, and a CSV of what was skipped. Bad input changes neither."""
    files = list_files(paths)
    if out.exists() and any(out.samefile(file) for file in files):
        raise InputError(f"{out}: the store would overwrite its own input")
    claim(out, "alphago ingest", _is_plain_store, force)
    report = out.with_suffix(".skipped.csv")
    claim(report, "alphago ingest", beginning_like(",".join(Skipped._fields) + r"\r?\n"), force)
    with in_turn(out):
        return _ingest(paths, files, size, out, report, filters, append)


def _is_plain_store(path: Path) -> bool:
    """Shards of self-play are stores too, but hold more."""
    with read_hdf5(path, "game store") as file:
        return set(file) == {"games", "moves"}


def _ingest(
    paths: Sequence[Path],
    files: list[Path],
    size: int,
    out: Path,
    report: Path,
    filters: Filters | None,
    append: bool,
) -> dict[str, Any]:
    earlier = Games.load(out) if append and out.exists() else Games.of(size, [])
    if earlier.size != size:
        raise InputError(f"{out}: holds {earlier.size}x{earlier.size} games, not {size}x{size}")
    games, positions = len(earlier), int(earlier.is_position().sum())
    reasons: Counter[str] = Counter()
    first: list[Skipped] = []
    table = csv.writer(text := io.StringIO(newline=""))
    table.writerow(Skipped._fields)
    if append and report.is_file():
        with report.open(newline="", encoding="utf-8", errors="replace") as before:
            table.writerows(itertools.islice(csv.reader(before), 1, None))
    with write_hdf5(out, "game store") as store:
        earlier.append_to(store)
        for kept, skipped in _read(files, size, filters, set(earlier.table["hash"].tolist())):
            kept.append_to(store)
            games, positions = games + len(kept), positions + int(kept.is_position().sum())
            reasons.update(skip.reason for skip in skipped)
            table.writerows([spreadsheet_text(cell) for cell in skip] for skip in skipped)
            first = first or skipped[:1]
        if games == len(earlier) and not reasons["duplicate"]:
            raise _nothing_usable(paths, size, reasons, first)
    write_bytes(report, text.getvalue().encode(errors="backslashreplace"))
    return {
        "games": games,
        "positions": positions,
        "added": games - len(earlier),
        "skipped": dict(reasons.most_common()),
        "skipped_csv": str(report),
    }


def read_games(paths: Sequence[Path], size: int) -> Games:
    """The usable games of SGF files and stores (`.h5`), in memory."""
    parts: list[Games] = []
    skips: list[Skipped] = []
    for kept, skipped in _read(list_files(paths), size, None, set()):
        parts.append(kept)
        skips += skipped
    if not any(parts):
        raise _nothing_usable(paths, size, Counter(skip.reason for skip in skips), skips)
    return Games.joined(parts)


def moves_of(player: str, paths: Sequence[Path], size: int) -> Positions:
    """The positions in which a player of this name, whatever its case, played a stone."""
    rows, colours = [], []
    for _, _, text in itertools.chain.from_iterable(map(find_records, list_files(paths))):
        with contextlib.suppress(Unusable):
            record = None if isinstance(text, Unusable) else parse(text, for_training=True)
            if not record or record.size != size:
                continue
            for key, colour in (("PB", BLACK), ("PW", WHITE)):
                if record.info.get(key, "").casefold() == player.casefold():
                    rows.append((record.moves, record.setup, record.komi, record.winner))
                    colours.append(colour)
    positions = Games.of(size, rows).positions()
    theirs = positions[positions.to_move == np.array(colours)[positions.game_numbers]]
    if not len(theirs):
        raise InputError(f"{paths[0]}: no {size}x{size} record has a player called {player!r}")
    return theirs


def _nothing_usable(
    paths: Sequence[Path], size: int, reasons: Counter[str], skipped: list[Skipped]
) -> InputError:
    if reasons.total() == 1:
        return InputError(f"{skipped[0].file}: no usable {size}x{size} game: {skipped[0].detail}")
    counts = ", ".join(f"{reason}: {count}" for reason, count in reasons.most_common(4))
    where = f"{paths[0]}{' and the other paths' if len(paths) > 1 else ''}"
    return InputError(f"{where}: no usable {size}x{size} game ({counts or 'no SGF file inside'})")


def _read(
    files: list[Path], size: int, filters: Filters | None, seen: set[int]
) -> Iterator[tuple[Games, list[Skipped]]]:
    """Batch by batch, the games whose hashes are not yet in `seen`, and the rest."""
    stores = [file for file in files if file.suffix == ".h5"]
    files = [file for file in files if file not in stores]
    total = sum(file.stat().st_size for file in files)
    workers = min(core_count(), 1 + total // _BYTES_WORTH_A_PROCESS)
    work = functools.partial(_parse_batch, size=size, filters=filters or Filters())
    with progress("reading games", total) as advance:
        found = itertools.chain.from_iterable(find_records(file, advance) for file in files)
        stored = (_stored_batch(store, size, filters) for store in stores)
        parsed = map_processes(work, _batches(found), workers)
        for games, origins, skipped in itertools.chain(stored, parsed):
            new = np.ones(len(games), bool)
            for i, key in enumerate(games.table["hash"].tolist()):
                if key in seen:
                    new[i] = False
                    skipped.append(
                        Skipped(*origins[i], None, "duplicate", "same as an earlier game")
                    )
                seen.add(key)
            yield games.where(new), skipped


def _stored_batch(
    store: Path, size: int, filters: Filters | None
) -> tuple[Games, list[tuple[str, int]], list[Skipped]]:
    games = Games.load(store)
    if games.size != size:
        raise InputError(f"{store}: holds {games.size}x{games.size} games, not {size}x{size}")
    if filters and filters != Filters():
        raise InputError(f"{store}: a store has no names, ranks or dates, so it takes no filters")
    return games, [(str(store), number + 1) for number in range(len(games))], []


def _batches(found: Iterator[Found]) -> Iterator[list[Found]]:
    batch, weight = [], 0
    for record in found:
        batch.append(record)
        weight += 100 + (len(record[2]) if isinstance(record[2], bytes) else 0)
        if weight >= _BATCH_BYTES:
            yield batch
            batch, weight = [], 0
    yield batch


def _parse_batch(
    batch: list[Found], size: int, filters: Filters
) -> tuple[Games, list[tuple[str, int]], list[Skipped]]:
    kept, origins, skipped = [], [], []
    for file, index, text in batch:
        try:
            if isinstance(text, Unusable):
                raise text
            record = parse(text, for_training=True)
            if record.size != size:
                raise Unusable("other board size", f"the board is {record.size}x{record.size}")
            if objection := filters.objection(record):
                raise Unusable(objection)
        except Unusable as refusal:
            skipped.append(Skipped(file, index, refusal.move, refusal.reason, str(refusal)))
        else:
            kept.append((record.moves, record.setup, record.komi, record.winner))
            origins.append((file, index))
    return Games.of(size, kept), origins, skipped
