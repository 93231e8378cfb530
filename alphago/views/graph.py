"""Black's win rate through a game, as SVG that stretches to any box."""

from collections.abc import Sequence


def graph_svg(rates: Sequence[float], moves: int, marked: Sequence[int] = ()) -> str:
    """`rates[n]` is for the position after n of the `moves`; the later ones may be missing."""
    width = max(moves, 1)
    curve = " ".join(f"{n},{100 * (1 - rate):.1f}" for n, rate in enumerate(rates))

    def rule(path: str, colour: str, thickness: float = 1) -> str:
        return (
            f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{thickness}" '
            'vector-effect="non-scaling-stroke"/>'
        )

    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" class="graph" role="img" '
        f'aria-label="Win rate of Black by move" viewBox="0 0 {width} 100" '
        f'preserveAspectRatio="none"><rect width="{width}" height="100" fill="#d8d4cc"/>'
    ]
    if rates:
        last = len(rates) - 1
        parts.append(f'<polygon points="0,0 {curve} {last},0" fill="#fff"/>')
        parts.append(f'<polygon points="0,100 {curve} {last},100" fill="#3a3a3a"/>')
    parts.append(rule(f"M0 50H{width}", "#999"))
    parts += [rule(f"M{move} 0V100", "#d0202a", 1.5) for move in marked]
    return "".join([*parts, "</svg>"])
