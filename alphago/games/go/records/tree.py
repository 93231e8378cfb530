"""A record with all its variations and properties, for the page, which must lose none of them."""

import re
from collections.abc import Mapping, Sequence
from typing import TypedDict

from sgfmill import sgf_grammar

from alphago.games.go.records.record import Record, Unusable
from alphago.games.go.records.sgf import in_utf8, record_of, tokens_of

MAX_NODES = 20_000
_WIDE = re.compile(rb"CA\[UTF-?(16|32)", re.IGNORECASE)  # `split_records` has converted those.

#: Each property's values as the record has them, with their escapes.
Properties = Mapping[str, Sequence[str]]


class Node(TypedDict):
    """Nodes are named by their places in a list. The root is the first."""

    parent: int | None
    children: list[int]
    props: dict[str, list[str]]


def as_text(raw: bytes) -> str:
    """One record. If it was not in UTF-8, its CA is changed to say that it now is."""
    text = in_utf8(raw)
    if text != raw or _WIDE.search(text):
        text, found = re.subn(rb"(?<![A-Z])CA\[[^\]]*\]", b"CA[UTF-8]", text, count=1)
        text = text if found else re.sub(rb"^\(\s*;?", b"(;CA[UTF-8]", text)
    return text.decode()


def title_of(text: str) -> str:
    """Its players and date, to tell it from the other games of a collection."""

    def value(name: str, otherwise: str) -> str:
        found = re.search(rf"(?<![A-Z]){name}\[((?:[^\\\]]|\\.)+)\]", text[:4000])
        return sgf_grammar.simpletext_value(found[1].encode()).decode()[:40] if found else otherwise

    return f"{value('PB', 'Black')} – {value('PW', 'White')} {value('DT', '')}".strip()


def read_tree(text: bytes) -> list[Node]:
    """From UTF-8. Raises Unusable unless all of it can be read."""
    nodes: list[Node] = []
    forks: list[int | None] = []
    at, values = None, None
    for kind, token in tokens_of(text)[0]:
        if kind == "V" and values is not None:
            values.append(token.decode(errors="replace"))
        elif kind == "V" or values == []:
            break
        elif kind == "I" and at is not None:
            values = nodes[at]["props"].setdefault(token.decode(), [])
        elif token == b";":
            if len(nodes) == MAX_NODES:
                raise Unusable("too many moves", f"the record has over {MAX_NODES:,} nodes")
            if at is not None:
                nodes[at]["children"].append(len(nodes))
            nodes.append(Node(parent=at, children=[], props={}))
            at, values = len(nodes) - 1, None
        elif token == b"(":
            forks.append(at)
            values = None
        else:
            at, values = forks.pop(), None
            if not forks:
                return nodes
    raise Unusable("bad syntax", "the record ends early, or has bad SGF syntax")


def record_along(line: Sequence[Properties]) -> Record:
    """The game that these nodes make. They may stop before its handicap stones are placed."""
    properties = [
        (name.encode(errors="replace"), value.encode(errors="replace"))
        for node in line
        for name, values in node.items()
        for value in values
    ]
    try:
        return record_of(properties)
    except Unusable as refusal:
        if refusal.reason != "handicap without stones":
            raise
    return record_of([pair for pair in properties if pair[0] != b"HA"])
