"""Finding a record's encoding, which is often undeclared or misdeclared.

Detection libraries need more text than the two names of a typical record, so each candidate is
judged here by what is known of Go records: the syntax, common characters, and Go words.
"""

import codecs
import re

_DECLARED = re.compile(rb"CA\[\s*([\w-]{2,20})\s*\]")
#: Each candidate, with a narrower encoding and the first bytes of its everyday characters.
_CANDIDATES = {
    "gb18030": ("gb2312", range(0xB0, 0xD8)),
    "cp949": ("euc_kr", range(0xB0, 0xC9)),
    "cp932": ("shift_jis", range(0x82, 0x99)),
    "euc_jp": ("euc_jp", (0xA4, 0xA5, *range(0xB0, 0xD0))),
    "cp950": ("big5", range(0xA4, 0xC7)),
}
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "euc_kr": "cp949", "shift_jis": "cp932"}
_GO_WORDS = re.compile(
    r"[黑黒白흑백].{0,8}[胜勝负負승패]|[0-9初一二三四五六七八九][段级級단급]|目半|집반|持碁|和棋|무승부"
)
_CLOSED_PROPERTY = re.compile(r"(?<!\\)\][\s;)(]*(?:[A-Z]{1,2}\[|$)")


def decode(raw: bytes) -> str:
    if b"\x1b$B" in raw or b"\x1b$@" in raw:
        return raw.decode("iso2022_jp", "replace")
    try:
        return raw.decode()
    except UnicodeDecodeError:
        declared = _declared(raw)
    encodings = dict.fromkeys([*filter(None, [declared]), "cp1252", "utf-8", *_CANDIDATES])
    readings = {encoding: raw.decode(encoding, "replace") for encoding in encodings}
    return readings[max(readings, key=lambda e: _merit(readings[e], e, e == declared))]


def _declared(raw: bytes) -> str | None:
    found = _DECLARED.search(raw)
    try:
        name = codecs.lookup(found[1].decode()).name if found else None
        if name and rb"(;A[\]+-".decode(name, "replace") == r"(;A[\]+-":
            return _SUPERSETS.get(name, "cp950" if name == "big5" else name)
    except (LookupError, ValueError):
        pass
    return None


def _merit(text: str, encoding: str, declared: bool) -> float:
    """Properties that close count most, then Go words, then the declaration and the characters."""
    foreign = re.findall(r"[^\x00-\x7f]", text)[:200]
    sound = 1 - 3 * foreign.count("\ufffd") / max(len(foreign), 1)
    if encoding in _CANDIDATES:
        narrow, everyday = _CANDIDATES[encoding]
        codes = [character.encode(narrow, "replace") for character in foreign]
        usual = sum(len(code) == 2 and code[0] in everyday for code in codes) / max(len(codes), 1)
        usual += 0.1 * (encoding == "cp949")  # All Hangul is also Chinese, but seldom the reverse.
    else:  # In a European text, accented letters mostly stand alone.
        usual = 1.2 - 2.4 * len(re.findall(r"[^\x00-\x7f]{2}", text)[:100]) / max(len(foreign), 1)
    words = min(len(_GO_WORDS.findall(text)), 2)
    trusted = declared and encoding not in ("iso8859-1", "cp1252")  # Editors' default claim.
    return 10 * len(_CLOSED_PROPERTY.findall(text)) + 2 * words + 2 * sound + usual + 1.5 * trusted
