"""The one SGF reader. Its tokens come from sgfmill."""

import functools
import itertools
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from sgfmill import sgf_grammar

from alphago.core.errors import InputError
from alphago.games.go.board import FAULT_NAMES, LEGAL, SUICIDE, new_board, replay
from alphago.games.go.coords import (
    BLACK,
    MAX_SIZE,
    MIN_SIZE,
    NOWHERE,
    PASS,
    WHITE,
    colour_of,
    point_at,
)
from alphago.games.go.game import Edit, IllegalMove, handicap_played
from alphago.games.go.records.encodings import decode
from alphago.games.go.records.record import MAX_MOVES, MAX_NESTING, Record, Unusable
from alphago.games.go.records.sources import find_records
from alphago.games.go.records.spellings import parse_winner, record_komi
from alphago.games.go.regions import rectangle
from alphago.games.go.rules import rules_called

_MOVES = {b"B": BLACK, b"W": WHITE}
_PLAYERS = {**_MOVES, b"1": BLACK, b"2": WHITE}
_SETUP = {b"AB": BLACK, b"AW": WHITE, b"AE": 0}
_INFO = {*b"GM SZ KM HA RE PB PW BR WR DT RU EV GN PC".split()}
_NODE = b";"  # Stands among the properties where a node starts.
_BARE_MOVES = b";;"  # Stands for all the nodes after the first, if each is a move and no more.
_PASSES = (b"", b"tt", b"pass", b"zz")

# A "]" that is followed by nothing that SGF allows there must be part of the text.
_STRAY_BRACKET = re.compile(
    rb"(?<!\\)\](?!\s*(?:\[|[A-Za-z]+\s*\[|[;()][\s;()]*(?:[A-Za-z]+\s*\[|$)))"
)
_TEXT_VALUE_WITH_MOVE = re.compile(rb"\\\][^\]]*;\s*[BW]\[[a-t]{0,2}\]")
# Most records are a first node and then bare moves, which are read much faster in one piece.
_BARE_GAME = re.compile(
    rb"(\(\s*+;(?:\s*+[A-Z]{1,8}+(?:\s*+\[(?:[^\\\]]++|\\.)*+\])++)*+)\s*+"
    rb"((?:;[BW]\[[a-t]{0,2}+\]\s*+)++)\)",
    re.DOTALL,
)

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


def parse(raw: bytes, for_training: bool = False) -> Record:
    """Read the main line of one record. Raises Unusable rather than give a wrong board.

    A game `for_training` ends at any setup in mid-game, and may have no suicide.
    """
    return record_of(_main_line(in_utf8(raw)), for_training)


def in_utf8(raw: bytes) -> bytes:
    """A record's text, whatever its encoding was."""
    return raw if raw.isascii() and b"\x1b" not in raw else decode(raw).encode()


def record_of(properties: list[Property], for_training: bool = False) -> Record:
    """`parse`, from the properties along one line of play."""
    info: dict[str, str] = {}
    for name, value in properties:
        if name in _INFO and (text := sgf_grammar.simpletext_value(value).strip()):
            info.setdefault(name.decode(), text.decode(errors="replace"))
    if info.get("GM", "1").lower() not in ("1", "go"):
        raise Unusable("not a game of Go")
    size = _size(info.get("SZ", "19"))
    written, edits, notes = _stones(properties, size, for_training)
    start = edits.pop(0, Edit({}))
    given = [colour * point for point, colour in start.points.items() if colour]
    digits = re.match(r"\d{1,2}", info.get("HA", ""))
    declared = int(digits[0]) if digits else 0
    setup, played = _settle_handicap(given, written[: min(edits, default=None)], declared)
    played += written[min(edits, default=len(written)) :]
    taken = len(written) - len(played)  # The opening moves that have become setup stones.
    rules = rules_called(info["RU"]) if "RU" in info else None
    by_fox = any(name == b"AP" and b"foxwq" in value.lower() for name, value in properties)
    record = Record(
        size,
        np.array(setup + played, np.int16),
        len(setup),
        record_komi(info.get("KM", ""), rules, bool(declared or setup), by_fox),
        parse_winner(info.get("RE", "")),
        info,
        _comments(notes, taken),
        rules,
        handicap=declared if declared > 1 else handicap_played(written) if taken else 0,
        first=None if taken else start.to_move,
        edits={number - taken: edit for number, edit in edits.items()},
    )
    if 0 in record.edits:  # Black's opening stones were followed by more setup.
        record = _with_edit_at_start(record)
    _check_moves(record, for_training)
    return record


def _with_edit_at_start(record: Record) -> Record:
    edits = {**record.edits}
    edit = edits.pop(0)
    points = {**dict.fromkeys(record.moves[: record.setup].tolist(), BLACK), **edit.points}
    setup = [colour * point for point, colour in points.items() if colour]
    moves = np.array([*setup, *record.played], np.int16)
    return replace(record, moves=moves, setup=len(setup), first=edit.to_move, edits=edits)


def _comments(notes: list[tuple[int, bytes]], taken: int) -> dict[int, str]:
    remarks: dict[int, list[str]] = {}
    for number, note in notes:
        text = sgf_grammar.text_value(note).decode(errors="replace").rstrip()
        remarks.setdefault(max(number - taken, 0), []).append(text)
    return {number: "\n".join(filter(None, texts)).strip() for number, texts in remarks.items()}


def _check_moves(record: Record, for_training: bool) -> None:
    """A kernel checks nearly every record. Only a `GoGame` knows edits and suicide."""
    done, fault = replay(new_board(record.size), record.size, record.moves, record.setup)
    if fault != LEGAL and done < record.setup:
        raise Unusable("illegal setup", "a setup stone has no liberties")
    if not for_training and (record.edits or fault == SUICIDE):
        game = record.start()
        for number, move in enumerate(record.played.tolist(), 1):
            try:
                game.play(abs(move), colour_of(move))
            except IllegalMove as why:
                raise _illegal(number, str(why)) from None
            try:
                if number in record.edits:
                    game.edit(record.edits[number])
            except IllegalMove:
                detail = f"the setup after move {number} leaves a stone no liberties"
                raise Unusable("illegal setup", detail, number) from None
    elif fault != LEGAL:
        raise _illegal(done - record.setup + 1, FAULT_NAMES[fault])


def _illegal(number: int, why: str) -> Unusable:
    reason = why.removeprefix("on ").removeprefix("an ")
    return Unusable(reason, f"move {number} is {why}", number)


def tokens_of(text: bytes, closings: int | None = None) -> tuple[list[tuple[str, bytes]], bytes]:
    """sgfmill's tokens, and the text from the last byte that it read. Stray brackets are mended,
    unless so many parentheses close before them; by default, all that opened."""
    text = re.sub(rb"^\(\s*(?=[A-Z])", b"(;", text)
    tokens, end = sgf_grammar.tokenise(text)
    if tokens.count(("D", b")")) < (closings or tokens.count(("D", b"("))) and text[end:].strip():
        mended = _STRAY_BRACKET.sub(rb"\\]", text)
        if not _TEXT_VALUE_WITH_MOVE.search(mended):
            tokens = max(tokens, sgf_grammar.tokenise(mended)[0], key=len)
    return tokens, text[end - 1 :]


def _main_line(text: bytes) -> list[Property]:
    """Every (name, value) on the path that always takes the first variation."""
    if bare := _BARE_GAME.match(text):
        return [*_main_line(bare[1] + b")"), (_BARE_MOVES, bare[2])]
    tokens, rest = tokens_of(text, closings=1)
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
    if b")" in rest and not rest[1:].lstrip().startswith(b"["):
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
    properties: list[Property], size: int, until_edit: bool
) -> tuple[list[int], dict[int, Edit], list[tuple[int, bytes]]]:
    """The moves; and by the number of moves before them, the setup and the comments."""
    points = _points(size)
    played: list[int] = []
    setups: dict[int, dict[int, int]] = {}
    turns: dict[int, int] = {}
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
        elif name == _BARE_MOVES:
            played += _bare_moves(value, size, len(played))
        elif name == b"PL" and (colour := _PLAYERS.get(value.strip()[:1].upper())):
            turns[len(played)] = colour
        elif name in _SETUP and value.strip() and len(played) <= MAX_MOVES:
            if len(played) not in setups:
                if all(abs(move) == PASS for move in played):
                    played.clear()
                elif until_edit:
                    break
            changes = setups.setdefault(len(played), {})
            changes.update(dict.fromkeys(_rectangle(value, size), _SETUP[name]))
    if len(played) > MAX_MOVES:
        raise Unusable("too many moves", f"the game has over {MAX_MOVES:,} moves")
    # Wherever a move follows, its colour says whose turn it is.
    last = {len(played): turns[len(played)]} if len(played) in turns and not until_edit else {}
    edits = {n: Edit(setups.get(n, {}), last.get(n)) for n in sorted({*setups, *last})}
    return played, edits, notes


@functools.cache
def _moves_by_node(size: int) -> dict[bytes, int]:
    points = (_points(size) | dict.fromkeys(_PASSES, PASS)).items()
    return {b"%s[%s]" % (name, at): _MOVES[name] * point for name in _MOVES for at, point in points}


def _bare_moves(text: bytes, size: int, before: int) -> list[int]:
    known, nodes = _moves_by_node(size), text.replace(b";", b" ").split()
    moves = list(map(known.get, nodes, itertools.repeat(NOWHERE)))
    for i, node in enumerate(nodes if NOWHERE in moves else ()):
        moves[i] = moves[i] or _MOVES[node[:1]] * _odd_move(node[2:-1], size, before + i + 1)
    return moves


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
    return rectangle(corners)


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
