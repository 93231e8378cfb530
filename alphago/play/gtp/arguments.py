"""The kinds of argument that GTP's commands take."""

import math

from alphago.games.go.coords import BLACK, WHITE

MOST = 2**31 - 1  # GTP's largest integer.


class Failure(Exception):
    """A command's failure response."""


def read_colour(word: str) -> int:
    if word.lower() not in ("b", "black", "w", "white"):
        raise Failure("syntax error")
    return BLACK if word[0] in "bB" else WHITE


def read_number(word: str, least: float = 0, most: float = MOST) -> float:
    try:
        number = float(word)
    except ValueError:
        number = math.nan
    if not least <= number <= most:
        raise Failure("syntax error")
    return number


def read_integer(word: str) -> int:
    if not (word.isascii() and word.isdigit()):
        raise Failure("syntax error")
    return int(read_number(word))
