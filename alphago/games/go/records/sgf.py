"""The one SGF reader, and the writer. Tokens and output go through sgfmill."""

import functools
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from sgfmill import sgf, sgf_grammar

from alphago.core.errors import InputError
from alphago.games.go.board import FAULT_NAMES, LEGAL, OCCUPIED, new_board, replay
from alphago.games.go.coords import (
    BLACK,
    MAX_SIZE,
    MIN_SIZE,
    PASS,
    WHITE,
    colour_of,
    point_at,
    row_and_column,
)
from alphago.games.go.game import GoGame
from alphago.games.go.records.encodings import decode
from alphago.games.go.records.record import MAX_MOVES, MAX_NESTING, Record, Unusable
from alphago.games.go.records.sources import find_records
from alphago.games.go.records.spellings import parse_komi, parse_winner

_MOVES = {b"B": BLACK, b"W": WHITE}
_SETUP = {b"AB": BLACK, b"AW": WHITE, b"AE": 0}
_INFO = {*b"GM SZ KM HA RE PB PW BR WR DT RU EV GN PC".split()}
_NODE = b";"  # Stands among the properties where a node starts.
_PASSES = (b"", b"tt", b"pass", b"zz")

# A "]" that is followed by nothing that SGF allows there must be part of the text.
_STRAY_BRACKET = re.compile(
    rb"(?<!\\)\](?!\s*(?:\[|[A-Za-z]+\s*\[|[;()][\s;()]*(?:[A-Za-z]+\s*\[|$)))"
)
_TEXT_VALUE_WITH_MOVE = re.compile(rb"\\\][^\]]*;\s*[BW]\[[a-t]{0,2}\]")

Property = tuple[bytes, bytes]


def read_game(path: Path) -> Record:
    """The first game of a file."""
    if not path.is_file():
        raise InputError(
            f"{path}: {'is a folder, not a game' if path.is_dir() else 'no such file'}"
        )
    try:
        for _, _, text in find_records(path):
            if isinstance(text, Unusable):
                raise text
            return parse(text)
        raise Unusable("no SGF record found")
    except Unusable as refusal:
        raise InputError(f"{path}: {refusal}") from None


def parse(raw: bytes) -> Record:
    """Read the main line of one record. Raises Unusable rather than give a wrong board."""
    properties = _main_line(raw if raw.isascii() and b"\x1b" not in raw else decode(raw).encode())
    info: dict[str, str] = {}
    for name, value in properties:
        if name in _INFO and (text := sgf_grammar.simpletext_value(value).strip()):
            info.setdefault(name.decode(), text.decode(errors="replace"))
    if info.get("GM", "1").lower() not in ("1", "go"):
        raise Unusable("not a game of Go")
    size = _size(info.get("SZ", "19"))
    setup, written, notes = _stones(properties, size)
    handicap = re.match(r"\d{1,2}", info.get("HA", ""))
    setup, played = _settle_handicap(setup, written, int(handicap[0]) if handicap else 0)
    moves = np.array(setup + played, np.int16)
    done, fault = replay(new_board(size), size, moves, len(setup))
    if fault != LEGAL and done < len(setup):
        raise Unusable("illegal setup", "a setup stone has no liberties")
    if fault != LEGAL:
        number = done - len(setup) + 1
        reason = "occupied point" if fault == OCCUPIED else FAULT_NAMES[fault].removeprefix("an ")
        raise Unusable(reason, f"move {number} is {FAULT_NAMES[fault]}", number)
    komi, winner = parse_komi(info.get("KM", "")), parse_winner(info.get("RE", ""))
    remarks: dict[int, list[str]] = {}
    for number, note in notes:
        number = max(number - (len(written) - len(played)), 0)
        remarks.setdefault(number, []).append(
            sgf_grammar.text_value(note).decode(errors="replace").rstrip()
        )
    comments = {number: "\n".join(filter(None, texts)).strip() for number, texts in remarks.items()}
    return Record(size, moves, len(setup), komi, winner, info, comments)


def _main_line(text: bytes) -> list[Property]:
    """Every (name, value) on the path that always takes the first variation."""
    text = re.sub(rb"^\(\s*(?=[A-Z])", b"(;", text)
    tokens, end = sgf_grammar.tokenise(text)
    if ("D", b")") not in tokens and text[end:].strip():
        mended = _STRAY_BRACKET.sub(rb"\\]", text)
        if not _TEXT_VALUE_WITH_MOVE.search(mended):
            tokens = max(tokens, sgf_grammar.tokenise(mended)[0], key=len)
    properties: list[Property] = []
    name, depth, valued = None, 0, True
    for kind, token in tokens:
        if kind == "V" and name is not None and not (valued and name in _MOVES):
            properties.append((name, token))
            valued = True
        elif kind == "V" or not valued:
            break
        elif kind == "I":
            name, valued = token, False
        elif token == b")":  # The first to close ends the main line.
            return properties
        else:
            properties.append((_NODE, b""))
            name, depth = None, depth + (token == b"(")
            if depth > MAX_NESTING:
                raise Unusable("nesting too deep", f"variations nest over {MAX_NESTING:,} deep")
    moves = sum(name in _MOVES for name, _ in properties)
    if b")" in text[end - 1 :] and not text[end:].lstrip().startswith(b"["):
        raise Unusable("bad syntax", f"bad SGF syntax after move {moves}", moves)
    raise Unusable("the record ends early", move=moves)


def _size(text: str) -> int:
    found = re.fullmatch(r"(\d{1,2})(?:\s*[:x*]\s*\1)?", text)
    if not found or not MIN_SIZE <= int(found[1]) <= MAX_SIZE:
        raise Unusable("unsupported board size", f"unsupported board size ({text[:20]})")
    return int(found[1])


@functools.cache
def _points(size: int) -> dict[bytes, int]:
    places = [(row, column) for row in range(size) for column in range(size)]
    return {bytes([97 + column, 97 + row]): point_at(row, column) for row, column in places}


def _stones(
    properties: list[Property], size: int
) -> tuple[list[int], list[int], list[tuple[int, bytes]]]:
    """The setup stones, the moves up to any setup in mid-game, and the comments on those moves."""
    points = _points(size)
    setup: dict[int, int] = {}
    played: list[int] = []
    notes: list[tuple[int, bytes]] = []
    in_node = 0  # The first of the notes in this node, which may come before its move.
    for name, value in properties:
        if name == _NODE:
            in_node = len(notes)
        elif name == b"C":
            notes.append((len(played), value))
        elif name in _MOVES:
            point = points.get(value) or _odd_move(value, size, len(played) + 1)
            played.append(_MOVES[name] * point)
            notes[in_node:] = [(len(played), note) for _, note in notes[in_node:]]
            in_node = len(notes)
        elif name in _SETUP and value.strip():
            if any(abs(move) != PASS for move in played):
                break
            played.clear()
            setup.update(dict.fromkeys(_rectangle(value, size), _SETUP[name]))
    if len(played) > MAX_MOVES:
        raise Unusable("too many moves", f"the game has over {MAX_MOVES:,} moves")
    return [colour * point for point, colour in setup.items() if colour], played, notes


def _odd_move(value: bytes, size: int, number: int) -> int:
    value = b"".join(value.split()).lower()
    if value in _PASSES:
        return PASS
    if value in _points(size):
        return _points(size)[value]
    if len(value) == 2 and value.isalpha():
        raise Unusable("off the board", f"move {number} is off the {size}x{size} board", number)
    raise Unusable("bad syntax", f"move {number} is not a point", number)


@functools.lru_cache(1024)
def _rectangle(value: bytes, size: int) -> list[int]:
    """The points of "aa", or of "aa:cc"."""
    try:
        corners = [_points(size)[corner.strip().lower()] for corner in value.split(b":", 1)]
    except KeyError:
        raise Unusable("off the board", f"a setup stone is off the {size}x{size} board") from None
    rows, columns = zip(*map(row_and_column, corners), strict=True)
    return [
        point_at(row, column)
        for row in range(min(rows), max(rows) + 1)
        for column in range(min(columns), max(columns) + 1)
    ]


def _settle_handicap(
    setup: list[int], played: list[int], declared: int
) -> tuple[list[int], list[int]]:
    """Opening Black moves that White does not answer, or answers by passing, are setup stones."""
    stones, end = [], 0
    for number, move in enumerate(played, 1):
        if move > PASS and move not in stones:
            stones.append(move)
            end = number
        elif move != WHITE * PASS or len(stones) >= declared:
            break
    if len(stones) > 1 and not setup:
        return stones, played[end:]
    if declared > 1 and not setup:  # Servers differ on where the stones go.
        raise Unusable("handicap without stones")
    return setup, played


def write_game(
    game: GoGame,
    info: Mapping[str, str] | None = None,
    comments: Mapping[int, str] | None = None,
    variations: Mapping[int, Sequence[int]] | None = None,
) -> bytes:
    """A record in UTF-8. `info` holds text properties of the root, such as PB and RE.

    Comments go by move number, 0 being the root; a variation is played instead of its move.
    """

    def place(move: int) -> tuple[int, int] | None:
        row, column = row_and_column(abs(move))
        return None if abs(move) == PASS else (game.size - 1 - row, column)

    def grow(start: sgf.Tree_node, moves: Sequence[int]) -> list[sgf.Tree_node]:
        nodes = [start]
        for move in moves:
            nodes.append(nodes[-1].new_child())
            nodes[-1].set_move("b" if move > 0 else "w", place(move))
        return nodes

    record = sgf.Sgf_game(game.size)
    root = record.get_root()
    root.set("KM", game.komi)
    root.set("RU", "Chinese")
    if game.handicap:
        root.set("HA", game.handicap)
    black, white = ([place(s) for s in game.setup if colour_of(s) == c] for c in (BLACK, WHITE))
    root.set_setup_stones(black, white)
    nodes = grow(root, game.moves)
    texts = [(root, name, text) for name, text in (info or {}).items()]
    texts += [(nodes[n], "C", text) for n, text in (comments or {}).items() if 0 <= n < len(nodes)]
    for node, name, text in texts:
        node.set(name, text.encode(errors="replace").decode())
    for number, line in (variations or {}).items():
        grow(nodes[number - 1], line)
    return bytes(record.serialise())
