"""A board as SVG, with a heat map over it."""

import contextlib

import numpy as np

from alphago.go.coords import BLACK, COLUMN_LETTERS, PASS, WHITE, board_points, row_and_column
from alphago.go.game import Game, handicap_points, most_fixed_handicap
from alphago.jit import Array

_STONES = {BLACK: 'fill="#1b1b1b"', WHITE: 'fill="#fafafa" stroke="#555" stroke-width=".03"'}
_LEAST_SHOWN = 0.01


def board_svg(game: Game, heat: Array, marked: int) -> str:
    """`heat` holds a probability for each index. The point `marked` gets a ring."""
    size, edge, side = game.size, game.size - 1, game.size + 1.2

    def at(point: int, prefix: str = "c") -> str:
        row, column = row_and_column(point)
        return f'{prefix}x="{column}" {prefix}y="{row}"'

    parts = [
        f'<svg class="board" role="img" aria-label="Go board" viewBox="-1.1 -1.1 {side} {side}" '
        'text-anchor="middle" font-size=".36">',
        f'<rect x="-1.1" y="-1.1" width="{side}" height="{side}" rx=".15" fill="#e3bd78"/>',
    ]
    for line in range(size):
        parts.append(
            f'<path d="M0 {line}H{edge}M{line} 0V{edge}" stroke="#5c4520" stroke-width=".03"/>'
        )
        parts.append(
            f'<text x="{line}" y="{edge + 0.9}" fill="#5c4520">{COLUMN_LETTERS[line]}</text>'
        )
        parts.append(f'<text x="-.78" y="{line + 0.13}" fill="#5c4520">{size - line}</text>')
    with contextlib.suppress(ValueError):
        stars = handicap_points(size, min(most_fixed_handicap(size), 9 if size > 13 else 5))
        parts += [f'<circle {at(star)} r=".09" fill="#5c4520"/>' for star in stars]
    for colour, style in _STONES.items():
        parts += [f'<circle {at(stone)} r=".47" {style}/>' for stone in game.stones(colour)]
    if game.board["last"] > PASS:
        parts.append(f'<circle {at(game.board["last"])} r=".15" fill="#888"/>')
    for index in np.flatnonzero(heat >= _LEAST_SHOWN):
        point, depth = board_points(size)[index], (heat[index] / heat.max()) ** 0.5
        fill = "rgb({:.0f},{:.0f},{:.0f})".format(
            *(np.array([222, 235, 247]) * (1 - depth) + np.array([8, 69, 148]) * depth)
        )
        ink = "#fff" if depth > 0.5 else "#000"
        parts.append(f'<circle {at(point)} r=".42" fill="{fill}"/>')
        parts.append(f'<text {at(point, "")} dy=".13" fill="{ink}">{heat[index] * 100:.0f}</text>')
    parts.append(f'<circle {at(marked)} r=".47" fill="none" stroke="#d62728" stroke-width=".08"/>')
    return "".join([*parts, "</svg>"])
