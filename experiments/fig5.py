"""Draw the six views of Figure 5 for the position before one move of a game."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from alphago.cli.running import new_app, run_app
from alphago.core.errors import InputError
from alphago.core.files import write_bytes
from alphago.core.outputs import beginning_like, claim
from alphago.core.progress import say
from alphago.games.go.coords import COLOUR_NAME
from alphago.games.go.records.sgf import read_game
from alphago.play.models.classic import ClassicModel
from alphago.views.analyst import FIGURE_5, VIEWS, Analyst
from alphago.views.board import board_svg, legend_svg

_BOARD, _GAP, _ABOVE, _BELOW = 480, 20, 34, 36  # Pixels.

app = new_app()


def _placed(svg: str, x: int, y: int, width: int, height: int) -> str:
    return re.sub("^<svg ", f'<svg x="{x}" y="{y}" width="{width}" height="{height}" ', svg)


@app.command(help=__doc__)
def main(
    game: Annotated[Path, Argument(help="An SGF file.")],
    move: Annotated[int, Argument(help="Counted from 1.")],
    model: str | None = None,
    simulations: Annotated[int, Option(min=1, max=10**9)] = 20_000,
    out: Path = Path("runs/fig5.svg"),
    force: Annotated[bool, Option("--force", help="Replace any file at --out.")] = False,
) -> None:
    record = read_game(game)
    if not 1 <= move <= len(record.played) + 1:
        raise InputError(f"{game}: has {len(record.played)} moves, so no move {move}")
    if out.suffix.lower() != ".svg":
        raise InputError(f"{out}: the name must end in .svg")
    claim(out, "make fig5", beginning_like(r"<svg .* to play, after [\d,]+ simulations at "), force)
    position, analyst = (
        record.game(move - 1),
        Analyst(ClassicModel.for_size(record.size, model), {}),
    )
    played = abs(int(record.played[move - 1])) if move <= len(record.played) else None
    if played:
        analyst.weigh(position, played, mixing=0.5)
    analyst.think(position, simulations, mixing=0.5)
    width, height = 3 * (_BOARD + _GAP) + _GAP, 2 * (_ABOVE + _BOARD + _BELOW) + _ABOVE
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-size="18" '
        f'font-family="Helvetica, Arial, sans-serif"><rect width="{width}" height="{height}" '
        f'fill="#fff"/><text x="{_GAP}" y="{height - 14}">Move {move}, '
        f"{COLOUR_NAME[position.to_move]} to play, after {simulations:,} simulations at λ = 0.5. "
        "Numbers are per cent: that player's chance of winning in a to c.</text>"
    ]
    for number, name in enumerate(FIGURE_5):
        x, y = (
            _GAP + number % 3 * (_BOARD + _GAP),
            _ABOVE + number // 3 * (_ABOVE + _BOARD + _BELOW),
        )
        overlay = analyst.view(name, position, played=played).overlay
        title = f'<tspan font-weight="bold">{"abcdef"[number]}</tspan> {VIEWS[name][0]}'
        parts.append(f'<text x="{x}" y="{y - 8}">{title}</text>')
        parts.append(_placed(board_svg(position, overlay), x, y, _BOARD, _BOARD))
        parts.append(_placed(legend_svg(overlay), x, y + _BOARD + 6, 320, 20))
    write_bytes(out, "".join([*parts, "</svg>"]).encode())
    say(f"written to {out}")


if __name__ == "__main__":
    run_app(app, "python -m experiments.fig5")
