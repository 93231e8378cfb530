"""Cutting a stream into records, whatever their encoding, so that a broken one hurts no other."""

import codecs
import re
from collections.abc import Iterator
from typing import Any

from alphago.games.go.records.record import MAX_RECORD_BYTES, Unusable

_CHUNK = 2**18
_WIDE = [f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")]


def _property(*names: str) -> bytes:
    """A pattern for these properties, also in their old spelling with lower-case letters."""
    spellings = ("".join(letter + "[a-z]{0,12}" for letter in name) for name in names)
    return f"(?:{'|'.join(spellings)})".encode()


def _first_node_with(wanted: bytes) -> bytes:
    other = rb"\s*+[A-Za-z]{1,32}+(?:\s*+\[[^\]]{0,400}+\])++"
    return rb"\(\s*+;?(?:%s){0,30}?\s*+%s" % (other, wanted)


# In a comment the closing bracket would be escaped, so this is a root node wherever it stands.
_ROOT = _first_node_with(_property("GM", "FF", "SZ") + rb"\[\d{1,2}\]")
_SURE_START = re.compile(_ROOT)
_HEADER = _first_node_with(_property("PB", "PW", "EV", "KM", "DT") + rb"\[[^\]\\]{0,400}+\]")
_LIKELY_START = re.compile(_ROOT + b"|" + _HEADER)  # A variation may start like this too.
START = re.compile(rb"\(\s*+;[\s;]*+(?:[A-Za-z]{1,32}\s*\[|\((?=\s*;)|\Z)|" + _ROOT)

# Each goes to the next parenthesis that is not inside a value. The second reads Asian encodings,
# where the latter byte of a character may look like a bracket or a backslash.
_VALUE = rb"\[(?:[^\\\]]++|\\.)*+\]"
_WIDE_VALUE = rb"\[(?:[\x81-\xfe][\x40-\xfe]|[^\\\]]|\\.)*+\]"
_TO_PARENTHESIS = [
    re.compile(rb"(?:[A-Za-z;\s]++|%s)*+([()])" % value, re.DOTALL)
    for value in (_VALUE, _WIDE_VALUE)
]
_FALSE_ESCAPE = re.compile(rb"\\\](?<=[\x81-\xfe]..)")
_WHOLE_VALUES = re.compile(rb"(?:[^\[]++|%s)*+" % _VALUE, re.DOTALL)


def split_records(stream: Any) -> Iterator[bytes | Unusable]:
    """The text of each record. At least one item comes out, if only to say that there is none."""
    buffer, found, oversize = b"", False, False
    chunks = _chunks(stream)
    more, examined = True, _CHUNK // 8  # So a file of usual length is looked through once.
    while more:
        failure = None
        try:
            chunk = next(chunks, b"")
        except Exception as error:  # The records that arrived before the damage are still good.
            chunk, failure = b"", error
        buffer, more = buffer + chunk, bool(chunk)
        # A long record is looked through only each time that its length has doubled.
        if more and len(buffer) < min(2 * examined, MAX_RECORD_BYTES + 1):
            continue
        if oversize:  # Pass over the rest of it.
            resumption = _LIKELY_START.search(buffer)
            buffer, oversize = (buffer[resumption.start() :], False) if resumption else (b"", True)
        position = 0
        while span := _next_record(buffer, position, more):
            found, position = True, span[1]
            yield buffer[span[0] : span[1]]
        if failure:
            raise failure
        start = START.search(buffer, position)
        buffer = buffer[start.start() if start else max(position, len(buffer) - 2**14) :]
        if len(buffer) > MAX_RECORD_BYTES:
            yield Unusable("record too large", f"a record is over {MAX_RECORD_BYTES >> 20} MB")
            buffer, found, oversize = b"", True, True
        examined = len(buffer)
    if not found:
        yield Unusable("no SGF record found")


def _next_record(buffer: bytes, position: int, more: bool) -> tuple[int, int] | None:
    """The next record's start and end; None if there is none, or if `more` could change it."""
    opening = START.search(buffer, position)
    if not opening:
        return None
    start = opening.start()
    if end := _closing(buffer, start):
        inner = _LIKELY_START.search(buffer, start + 1, end)
        if inner and not _WHOLE_VALUES.fullmatch(buffer, start, inner.start()):
            return start, inner.start()  # Cut off inside a value, which swallowed the next start.
        # What follows comes along: it is part of the record if the closing was an illusion.
        following = START.search(buffer, end)
        if following and (not more or following.end() < len(buffer)):
            return start, following.start()
        if more and len(buffer) - end < _CHUNK:
            return None
        return start, min(len(buffer), end + _CHUNK)
    # It is broken, or has not all arrived yet. A broken one runs up to the next start.
    sure = _SURE_START.search(buffer, start + 1)
    in_sight = sure and len(buffer) - sure.start() > _CHUNK // 4
    if more and not in_sight and len(buffer) - start < MAX_RECORD_BYTES // 2:
        return None
    following = _LIKELY_START.search(buffer, start + 1)
    if following:
        return start, following.start()
    return None if more else (start, len(buffer))


def _closing(buffer: bytes, start: int) -> int | None:
    """Just past the parenthesis that closes the one at `start`."""

    def by(to_parenthesis: re.Pattern[bytes]) -> int | None:
        position, depth = start, 0
        while step := to_parenthesis.match(buffer, position):
            position = step.end()
            depth += 1 if step[1] == b"(" else -1
            if depth == 0:
                return position
        return None

    narrow, wide = _TO_PARENTHESIS
    end = by(narrow)
    if end and _FALSE_ESCAPE.search(buffer, start, end):
        return by(wide) if "\ufffd" in buffer[start:end].decode(errors="replace") else end
    return end or by(wide)


def _chunks(stream: Any) -> Iterator[bytes]:
    """The stream's bytes, with UTF-16 and UTF-32 turned into UTF-8. No chunk is empty."""
    chunk = stream.read(512)
    encoding = _wide_encoding(chunk) if b"\0" in chunk else None
    decoder = codecs.getincrementaldecoder(encoding)("replace") if encoding else None
    while chunk:
        if text := decoder.decode(chunk).encode() if decoder else chunk:
            yield text
        chunk = stream.read1(_CHUNK)


def _wide_encoding(head: bytes) -> str | None:
    import chardet

    return chardet.detect(head, include_encodings=_WIDE, no_match_encoding=None)["encoding"]
