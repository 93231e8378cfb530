"""A record's text, in the encoding that its `CA` property names, or else the likeliest one."""

import codecs
import contextlib
import re

_DECLARED = re.compile(rb"CA\[\s*([\w-]{2,20})\s*\]")
_FOREIGN_VALUE = re.compile(rb"\[([^\]\x1b\x80-\xff]*+[\x1b\x80-\xff][^\]]*+)")
#: Those that Go's servers and editors have used.
_USUAL = ("utf-8", "gb18030", "cp949", "cp932", "euc_jp", "iso2022_jp_2", "big5hkscs", "cp1252")
#: Records that declare the first of a pair often have characters of the second.
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "euc_kr": "cp949", "shift_jis": "cp932"}


def decode(raw: bytes) -> str:
    """Editors often save a record as UTF-8 and keep its `CA`, or write CA[UTF-8] whatever they
    save. So only the bytes can say that a record is UTF-8."""
    import chardet

    values = b" ".join(_FOREIGN_VALUE.findall(raw))
    likeliest, declared = (
        chardet.detect(values, include_encodings=_USUAL)["encoding"],
        _declared(raw),
    )
    chosen = likeliest if "utf-8" in (likeliest, declared) else declared or likeliest
    return raw.decode(chosen or "utf-8", "replace")


def _declared(raw: bytes) -> str | None:
    found = _DECLARED.search(raw)
    with contextlib.suppress(LookupError, ValueError):
        name = codecs.lookup(found[1].decode()).name if found else None
        if name and rb"(;A[\]+-".decode(name, "replace") == r"(;A[\]+-":
            return _SUPERSETS.get(name, name)
    return None
