"""Komi, results, ranks and dates as people write them. What is unclear is None, not a guess."""

import datetime
import functools
import re
import unicodedata

from alphago.games.go.coords import BLACK, MAX_AREA, WHITE
from alphago.games.go.records.record import DRAW
from alphago.games.go.rules import NAMED, Rules

_DIGITS = str.maketrans("〇零初一二三四五六七八九−–", "001123456789--")
_FRACTIONS = str.maketrans({"½": " 1/2", "¼": " 1/4", "¾": " 3/4"})


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text.translate(_FRACTIONS))
    return text.translate(_DIGITS).strip().lower()


_KOMI = re.compile(
    r"(?P<before>[^\d.,+-]*?)(?P<sign>[+-]?)\s*(?P<whole>\d{0,4}(?:[.,]\d{0,8})?)"
    r"(?:[\s又]+(?P<over>[13])/(?P<under>[24]))?\s*(?P<unit>[目子집点點]|points?|pts?|moku)?"
    r"\s*(?P<half>[半반])?\s*(?:コミ)?(?:出し)?"
)


@functools.lru_cache(1024)
def parse_komi(text: str) -> float | None:
    """Points given to White."""
    text = _plain(text)
    if text in ("none", "no", "なし", "無し", "无", "無", "없음"):
        return 0.0
    found = _KOMI.fullmatch(text[:60])
    if not found or "十" in text:
        return None
    whole = found["whole"].replace(",", ".")
    half = found["half"] or re.search("[半반]$", found["before"])
    if not whole.strip(".") and not half:
        return None
    komi = float(whole if whole.strip(".") else 0) + (0.5 if half else 0)
    komi += int(found["over"]) / int(found["under"]) if found["over"] else 0
    if whole.isdigit() and komi >= 100:  # Fox and Tygem write hundredths.
        komi /= 100
    elif whole in ("50", "55", "65", "75"):  # Points, tenths or hundredths: there is no telling.
        return None
    if found["unit"] == "子" or komi % 0.5 == 0.25:  # Chinese komi counts stones: two points each.
        komi *= 2
    reverse = found["sign"] == "-" or re.search("逆|역|reverse", found["before"])
    return None if komi % 0.5 or komi > MAX_AREA else -komi if reverse else komi


def record_komi(text: str, rules: Rules | None, has_stones: bool, by_fox: bool) -> float | None:
    """KM, in the light of the rest of its record: the rules, any handicap, and who wrote it."""
    komi, text = parse_komi(text), text.strip()
    chinese = rules == NAMED["chinese"]
    if text in ("25", "50") and (by_fox or (has_stones and text == "50")):  # Hundredths.
        return 0.5
    if komi == 0 and by_fox and not has_stones:  # Fox leaves an even game's komi unsaid.
        return 7.5 if chinese else 6.5
    # Chinese komi is about 3.75 stones, and a stone is two points. Quarters are doubled already.
    in_stones = (chinese or by_fox) if text.isdigit() and len(text) == 3 else (chinese and by_fox)
    return 2 * komi if in_stones and komi and 2.5 <= komi <= 4 else komi


# "W+0" is a tie that White wins by rule, but programs that print "W+0.0" mean a draw.
_DRAW = re.compile(r"(0|d|=|draw|drawn|jigo|tie|[bw]\+0\.0+)$|(jigo|draw)\b|和|持碁|ジゴ|무승부|빅")
_COLOUR = re.compile(r"(?P<black>\bb(lack)?\b|[黑黒흑]|先番)|\bw(hite)?\b|[白백]")
_WINS = re.compile(r"^\s*(\+|by\b|\d+([.,]5)?$)|\bwins?\b|\bwon\b|[胜勝승赢贏]|中押|불계$")
_LOSES = re.compile(r"\blos[et]s?\b|\bresign(s|ed)\b|\bforfeit(s|ed)\b|[负負패输輸]|投了|기권$")


@functools.lru_cache(1024)
def parse_winner(text: str) -> int | None:
    text = _plain(text)[:200]
    if _DRAW.match(text):
        return DRAW
    named = _COLOUR.search(text)
    if not named or re.search("void|無勝負|无胜负|both|双方|両", text):
        return None
    colour, rest = BLACK if named["black"] else WHITE, text[named.end() :]
    wins, loses = _WINS.search(rest), _LOSES.search(rest)
    if loses and not (wins and wins.start() < loses.start()):
        return -colour
    return colour if wins or text in ("b", "w", "black", "white") else None


def parse_rank(text: str) -> int | None:
    """1 kyu is 0, 1 dan is 1, 9 dan is 9; professionals follow, from 1p at 10."""
    text = _plain(text)
    found = re.search(r"(?<!\d)(\d{1,2})\s*-?(?:(k|[级級급])|(p)|d|[段단])", text)
    if not found:
        return None
    professional = found[3] or re.search(r"^p|pro|职业|職業|プロ|프로", text)
    return 1 - int(found[1]) if found[2] else int(found[1]) + (9 if professional else 0)


def parse_rating(text: str) -> int | None:
    """An Elo rating, as CGOS puts in place of a rank."""
    found = re.search(r"(?<![\d.])(\d{3,4})(?!\d)", _plain(text))
    return int(found[1]) if found else None


def parse_date(text: str) -> datetime.date | None:
    """The first date in the text. A missing month or day is the first."""
    pattern = r"(?<!\d)(\d{4})(?:[-/.年년]?\s*(\d\d?)(?:[-/.月월]?\s*(\d\d?))?)?(?!\d)"
    found = re.search(pattern, _plain(text))
    try:
        return datetime.date(*(int(part or 1) or 1 for part in found.groups())) if found else None
    except ValueError:
        return None
