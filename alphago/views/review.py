"""A game review: the win rate after every move, the largest mistakes, and what was better."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from alphago.core.errors import InputError
from alphago.core.files import write_bytes
from alphago.core.outputs import beginning_like, claim
from alphago.core.progress import progress
from alphago.games.go.coords import BLACK, COLOUR_NAME, PASS, colour_of, to_vertex
from alphago.games.go.game import GoGame
from alphago.games.go.records.record import Record
from alphago.games.go.records.sgf import read_game
from alphago.games.go.records.writing import write_game
from alphago.games.go.rules import Rules, split_rules
from alphago.play.models.opening import model_for_size
from alphago.views.analyst import Analyst, line_text
from alphago.views.board import Overlay, board_svg, legend_svg
from alphago.views.graph import graph_svg
from alphago.views.pages import render

SIMULATIONS = 1000
_LEAST_LOSS = 0.03  # Of win rate. Less is the search's own noise.
_SHOWN_LINE = 10
_KEPT_INFO = ("PB", "PW", "BR", "WR", "DT", "EV", "GN", "PC", "RE", "RU")


def _is_sgf_review(path: Path) -> bool:
    """An editor that saves a record names itself in AP, and the record is then its user's work."""
    text = path.read_bytes()
    return bool(re.search(rb"rate: \d+%\nReviewed with ", text)) and not re.search(rb"\bAP\[", text)


_IS_REVIEW = {
    ".html": beginning_like(r"<!doctype html>.*<title>Review: [^<]* against "),
    ".sgf": _is_sgf_review,
}


@dataclass(frozen=True)
class Mistake:
    move: int  # Counted from 1.
    player: str
    played: int
    before: float  # The player's win rate with the preferred line, and after the move played.
    after: float
    line: list[int]


@dataclass(frozen=True)
class Review:
    """What a search of every position of a game found."""

    record: Record
    positions: list[GoGame]  # After 0, 1, 2... moves.
    rates: list[float]  # Black's, in each.
    mistakes: list[Mistake]  # The largest first.
    effort: str
    territory: dict[int, float]  # At the end.


def review_game(
    record: Record, analyst: Analyst, most_mistakes: int, rules: Rules | None = None
) -> Review:
    """A move that the search also prefers is no mistake, whatever it finds out afterwards."""
    seconds = analyst.settings.seconds
    simulations = None if seconds else analyst.settings.simulations or SIMULATIONS
    positions = [game.under(rules or game.rules) for game in record.game().history()]
    rates, lines = [], []
    with progress("review", len(positions)) as advance:
        for game in positions:
            analyst.think(game, simulations, seconds)
            rates.append(analyst.black_rate(game))
            lines.append(analyst.variation()[:_SHOWN_LINE])
            advance(1)
    mistakes = []
    for number, move in enumerate(record.played.tolist()):
        colour, pair = colour_of(move), rates[number : number + 2]
        before, after = (rate if colour == BLACK else 1 - rate for rate in pair)
        is_edited = number + 1 in record.edits  # Then the move is not all that changed.
        if not is_edited and abs(move) != lines[number][0] and before - after >= _LEAST_LOSS:
            player = COLOUR_NAME[colour]
            mistakes.append(Mistake(number + 1, player, abs(move), before, after, lines[number]))
    mistakes.sort(key=lambda mistake: mistake.after - mistake.before)
    territory = analyst.territory(positions[-1])[1]
    effort = f"{seconds:g} s" if seconds else f"{simulations:,} simulations"
    return Review(record, positions, rates, mistakes[:most_mistakes], effort, territory)


def _verdict(mistake: Mistake, size: int) -> str:
    return (
        f"{to_vertex(mistake.played, size)} takes {mistake.player}'s win rate from "
        f"{mistake.before:.0%} to {mistake.after:.0%}. Preferred: {line_text(mistake.line, size)}."
    )


def as_html(review: Review) -> bytes:
    record, diagrams = review.record, []
    for mistake in sorted(review.mistakes, key=lambda mistake: mistake.move):
        overlay = Overlay(line=mistake.line, played=mistake.played)
        diagrams.append(
            {
                "mistake": mistake,
                "board": board_svg(review.positions[mistake.move - 1], overlay),
                "legend": legend_svg(overlay),
                "verdict": _verdict(mistake, record.size),
                "covered_by": mistake.played != PASS
                and mistake.played in mistake.line
                and mistake.line.index(mistake.played) + 1,
                "comment": record.comments.get(mistake.move),
            }
        )
    return render(
        Path(__file__).with_name("review.html"),
        info=record.info,
        game=review.positions[-1],
        effort=review.effort,
        graph=graph_svg(review.rates, len(record.played), [m.move for m in review.mistakes]),
        diagrams=diagrams,
        end=board_svg(review.positions[-1], Overlay(owners=review.territory)),
    )


def as_sgf(review: Review) -> bytes:
    """The record's own comments on its main line are kept, with ours below them."""
    record = review.record
    notes = {n: [f"Black's win rate: {rate:.0%}"] for n, rate in enumerate(review.rates)}
    notes[0].append(f"Reviewed with {review.effort} a move.")
    variations = {}
    for mistake in review.mistakes:
        notes[mistake.move].append(_verdict(mistake, record.size))
        colour = colour_of(record.played[mistake.move - 1])
        variations[mistake.move] = [colour * (-1) ** i * p for i, p in enumerate(mistake.line)]
    comments = {
        n: "\n".join(filter(None, [record.comments.get(n), *ours])) for n, ours in notes.items()
    }
    info = {name: record.info[name] for name in _KEPT_INFO if name in record.info}
    if review.positions[-1].rules != record.rules:
        info.pop("RU", None)
    return write_game(review.positions[-1], info, comments, variations)


def write_review(
    path: Path,
    out: Path,
    model: str | Path | None,
    search: dict[str, Any],
    mistakes: int,
    force: bool = False,
) -> dict[str, Any]:
    writer = {".html": as_html, ".sgf": as_sgf}.get(out.suffix.lower())
    if not writer or out.is_dir():
        raise InputError(f"{out}: the review must go to a file that ends in .html or .sgf")
    record, (rules, search) = read_game(path), split_rules(search)
    if out.exists() and out.samefile(path):
        raise InputError(f"{out}: is the game itself; give the review another name")
    claim(out, "alphago review", _IS_REVIEW[out.suffix.lower()], force)
    try:
        ours = model_for_size(record.size, model)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    out.parent.mkdir(parents=True, exist_ok=True)
    review = review_game(record, Analyst(ours, search), mistakes, rules)
    write_bytes(out, writer(review))
    return {
        "out": str(out),
        "black_win_rates": review.rates,
        "mistakes": [
            {
                "move": mistake.move,
                "player": mistake.player,
                "played": to_vertex(mistake.played, record.size),
                "before": mistake.before,
                "after": mistake.after,
                "preferred": line_text(mistake.line, record.size).split(),
            }
            for mistake in review.mistakes
        ],
    }
