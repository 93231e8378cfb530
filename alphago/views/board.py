"""The one drawing of a board, as SVG. A unit is the distance between two lines."""

import contextlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from alphago.core.arrays import Array
from alphago.games.go.coords import (
    BLACK,
    COLUMN_LETTERS,
    PASS,
    WHITE,
    board_points,
    row_and_column,
    to_vertex,
)
from alphago.games.go.game import GoGame, handicap_points, most_fixed_handicap

MARGIN = 1.25  # From the outermost line to the edge of the picture.
LEAST_SHOWN = 0.005  # What rounds to 1%.

_INK, _BEST, _PLAYED, _PLANE = "#4a3617", "#f07800", "#d0202a", "#0b9c55"
_PALE, _DEEP = np.array([186, 220, 246]), np.array([8, 64, 140])
_SOLID = {BLACK: "#111", WHITE: "#fff"}
_DEFINITIONS = (
    '<defs><linearGradient id="wood" x2="1" y2=".35"><stop stop-color="#e6bf78"/>'
    '<stop offset=".4" stop-color="#ecca88"/><stop offset="1" stop-color="#deb268"/>'
    '</linearGradient><pattern id="grain" width="1.37" height="40" patternUnits="userSpaceOnUse" '
    'patternTransform="rotate(1.5)"><path d="M.1 0V40M.32 0V40M.41 0V40M.83 0V40M1.1 0V40" '
    'stroke="#a8742c" stroke-opacity=".09" stroke-width=".045"/></pattern>'
    f'<radialGradient id="stone{BLACK}" cx=".35" cy=".3"><stop stop-color="#5a5a5a"/>'
    '<stop offset="1" stop-color="#121212"/></radialGradient>'
    f'<radialGradient id="stone{WHITE}" cx=".38" cy=".32" r=".7"><stop offset=".4" '
    'stop-color="#fff"/><stop offset="1" stop-color="#cfcfca"/></radialGradient></defs>'
)


@dataclass(frozen=True)
class Overlay:
    """What is drawn over a position. Everything is by point."""

    heat: Mapping[int, float] = field(default_factory=dict)  # Fractions, shown in per cent.
    line: Sequence[int] = ()  # Moves to come, numbered.
    owners: Mapping[int, float] = field(default_factory=dict)  # From 1, Black's, to -1.
    dead: Collection[int] = ()
    lit: Collection[int] = ()  # The ones of a binary plane.
    played: int | None = None

    @property
    def ringed(self) -> int | None:
        """The point played, unless a later stone of the line is there, and would pass for it."""
        covered = self.played in self.line[1:] and self.played != self.line[0]
        return None if covered or self.played == PASS else self.played


def heat_of(size: int, shares: Array) -> dict[int, float]:
    """From a share for each index, those that are large enough to show, by point."""
    pairs = zip(board_points(size), shares, strict=True)
    return {point: float(share) for point, share in pairs if abs(share) >= LEAST_SHOWN}


def _at(point: int, prefix: str = "c", shift: float = 0) -> str:
    row, column = row_and_column(point)
    return f'{prefix}x="{column + shift:.2f}" {prefix}y="{row + shift:.2f}"'


def _grid(size: int) -> Iterator[str]:
    edge, side = size - 1, size - 1 + 2 * MARGIN
    for fill in ("wood", "grain"):
        yield (
            f'<rect x="{-MARGIN}" y="{-MARGIN}" width="{side}" height="{side}" rx=".15" '
            f'fill="url(#{fill})"/>'
        )
    lines = "".join(f"M0 {line}H{edge}M{line} 0V{edge}" for line in range(size))
    yield f'<path d="{lines}" stroke="{_INK}" stroke-width=".03" stroke-linecap="square"/>'
    yield f'<g fill="{_INK}" font-size="{0.24 + 0.011 * size:.2f}">'
    for line in range(size):
        for side in (-0.85, edge + 0.85):
            yield f'<text x="{line}" y="{side}" dy=".35em">{COLUMN_LETTERS[line]}</text>'
            yield f'<text x="{side}" y="{line}" dy=".35em">{size - line}</text>'
    with contextlib.suppress(ValueError):
        for star in handicap_points(size, min(most_fixed_handicap(size), 9 if size > 13 else 5)):
            yield f'<circle {_at(star)} r=".1"/>'
    yield "</g>"


def _stone(point: int, colour: int, size: int, faded: bool = False) -> str:
    kind = f"stone {'black' if colour == BLACK else 'white'}{' dead' * faded}"
    shadow = "" if faded else f'<circle {_at(point, shift=0.04)} r=".48" opacity=".3"/>'
    return (
        f'{shadow}<circle class="{kind}" data-vertex="{to_vertex(point, size)}" {_at(point)} '
        f'r=".48" fill="url(#stone{colour})" opacity="{0.45 if faded else 1}"/>'
    )


def _ring(point: int, colour: str, radius: float, kind: str) -> str:
    return (
        f'<circle class="{kind}" {_at(point)} r="{radius}" fill="none" stroke="{colour}" '
        'stroke-width=".08"/>'
    )


def _label(point: int, text: str, ink: str) -> str:
    size = 0.5 if len(text) < 3 else 0.41
    return f'<text {_at(point, "")} dy=".35em" font-size="{size}" fill="{ink}">{text}</text>'


def _square(point: int, side: float, fill: str, kind: str) -> str:
    return (
        f'<rect class="{kind}" {_at(point, "", -side / 2)} width="{side:.2f}" height="{side:.2f}" '
        f'rx="{side / 8:.2f}" fill="{fill}"/>'
    )


def _shade(depth: float) -> str:
    return "rgb({:.0f},{:.0f},{:.0f})".format(*(_PALE + depth * (_DEEP - _PALE)))


def _heat(heat: Mapping[int, float]) -> Iterator[str]:
    low, high = min(heat.values()), max(heat.values())
    for point, value in heat.items():
        depth = (value - low) / (high - low) if high > low else 1
        yield _square(point, 0.86, _shade(depth), "heat")  # Round, it would pass for a stone.
        text = f"{100 * value:.0f}" if value >= LEAST_SHOWN else "&lt;1"
        yield _label(point, text, "#fff" if depth > 0.55 else "#000")
    yield _ring(max(heat, key=heat.__getitem__), _BEST, 0.55, "best")


def _line(game: GoGame, line: Sequence[int]) -> Iterator[str]:
    """As in a book, captured stones stay, and a point keeps its first number."""
    for number, point in enumerate(line):
        colour = game.to_move * (-1) ** number
        if point != PASS and point not in line[:number]:
            yield _stone(point, colour, game.size)
            yield _label(point, str(number + 1), _SOLID[-colour])


def board_svg(game: GoGame, overlay: Overlay | None = None) -> str:
    overlay, side = overlay or Overlay(), game.size - 1 + 2 * MARGIN
    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" class="board" role="img" aria-label="Go board" '
        f'viewBox="{-MARGIN} {-MARGIN} {side} {side}" text-anchor="middle" '
        'font-family="Helvetica, Arial, sans-serif">',
        _DEFINITIONS,
        *_grid(game.size),
    ]
    for colour in (BLACK, WHITE):
        parts += [_stone(p, colour, game.size, p in overlay.dead) for p in game.stones(colour)]
    last = abs(game.moves[-1]) if game.moves else PASS
    if game.board["colour"][last] in _SOLID and not overlay.line:  # A line has its own numbers.
        parts.append(_ring(last, _SOLID[-game.board["colour"][last]], 0.24, "last"))
    for point, owner in overlay.owners.items():
        if (colour := int(np.sign(owner))) != game.board["colour"][point]:
            parts.append(_square(point, 0.55 * abs(owner), _SOLID[colour], "owner"))
    parts += [_square(point, 0.46, _PLANE, "lit") for point in overlay.lit]
    parts += ['<g class="figures">', *(_heat(overlay.heat) if overlay.heat else ())]
    parts += _line(game, overlay.line)
    if overlay.ringed:
        parts.append(_ring(overlay.ringed, _PLAYED, 0.47, "played"))
    return "".join([*parts, "</g></svg>"])


def legend_svg(overlay: Overlay) -> str:
    """The key to a heat map and to the ring of the move played; empty if there is neither."""
    parts, left = [], 2
    if overlay.heat:
        low, high = min(overlay.heat.values()), max(overlay.heat.values())
        parts.append(f'<text x="34" y="14" text-anchor="end">{low:.0%}</text>')
        for step in range(10):
            parts.append(
                f'<rect x="{40 + 8 * step}" y="3" width="8.5" height="14" '
                f'fill="{_shade(step / 9)}"/>'
            )
        parts.append(f'<text x="126" y="14">{high:.0%}</text>')
        left = 170
    rings = [("highest", _BEST)] * bool(overlay.heat)
    for name, colour in rings + [("played", _PLAYED)] * bool(overlay.ringed):
        parts.append(
            f'<circle cx="{left + 8}" cy="10" r="6.5" fill="none" stroke="{colour}" '
            f'stroke-width="2"/><text x="{left + 20}" y="14">{name}</text>'
        )
        left += 78
    opening = (
        '<svg xmlns="http://www.w3.org/2000/svg" class="legend" viewBox="0 0 320 20" '
        'font-size="13" font-family="Helvetica, Arial, sans-serif">'
    )
    return "".join([opening, *parts, "</svg>"]) if parts else ""
