"""The work that takes time: a reply, a live view, the score, and the review of a line."""

import time
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from alphago.core.errors import InputError
from alphago.games.go import counting
from alphago.games.go.coords import INDEX_OF, PASS, from_vertex, to_vertex
from alphago.games.go.game import GoGame
from alphago.games.go.regions import points_where
from alphago.games.go.scoring import result_text
from alphago.play.engine.endings import sound_points
from alphago.play.engine.engine import Engine
from alphago.play.engine.players import RESIGN
from alphago.play.models.model import Model
from alphago.views.analyst import FROM_SEARCH, Analyst, View
from alphago.views.board import Overlay, board_svg, legend_svg
from alphago.web.requests import Look, Position, Reply, Review, Score
from alphago.web.seats import Emit, Seat


class Level(NamedTuple):
    search: dict[str, Any]
    temperature: float = 0  # Above 0, a stone is drawn from the policy instead.


#: The strengths on offer. The page names one, so it cannot ask for a longer search.
LEVELS = {
    "Beginner: very loose moves": Level({"variant": "p"}, 3),
    "Casual: loose moves": Level({"variant": "p"}, 1.25),
    "Club: the policy alone": Level({"variant": "p"}),
    "Strong: 1,000 simulations": Level({"simulations": 1000}),
    "Full: 10 seconds": Level({"seconds": 10}),
}
ANALYSIS_SECONDS = 60

_SHARED = {"memory_mb": 256, "ponder": False}
_FIRST_UPDATE, _UPDATE = 0.15, 0.4  # Seconds.
_REVIEW_SIMULATIONS = 200
_CANDIDATES, _LINE = 20, 10  # So many moves have a line, of at most this length.
_SOME_DEAD = "Faded stones are dead; click a chain to change that."
_ALL_ALIVE = "Under these rules, every stone on the board is alive."


def point_named(vertex: str, game: GoGame) -> int:
    try:
        return from_vertex(vertex, game.size)
    except ValueError as fault:
        raise InputError(str(fault)) from None


def _analyst(seat: Seat, model: Model) -> Analyst:
    """Figure 5 shows values and rollouts, even of a model that plays by one alone."""
    mix = {"lambda": 0.5} if model.search_settings({}, "search").mixing in (0, 1) else {}
    return seat.kept(model, lambda: Analyst(model, {**_SHARED, **mix}))


def _vertices(line: list[int], game: GoGame) -> list[str]:
    return [to_vertex(point, game.size) for point in line[:_LINE]]


def loose_move(game: GoGame, model: Model, temperature: float, rng: np.random.Generator) -> int:
    """Drawn from the policy, among the moves that fill no eye and throw no stones away."""
    if not (points := sorted(sound_points(game))):
        return PASS
    logits = np.log(model.policies([game])[0, INDEX_OF[game.size, points]] + 1e-30)
    return points[(logits + temperature * rng.gumbel(size=len(points))).argmax()]


def reply(request: Reply, model: Model, seat: Seat, emit: Emit) -> None:
    """The engine's move."""
    if request.level not in LEVELS:
        raise InputError("no such strength")
    game, level, rng = request.game(), LEVELS[request.level], np.random.default_rng()

    def new_engine() -> Engine:
        settings = model.search_settings({**_SHARED, **level.search}, "strength")
        return Engine.of(model, settings, int(rng.integers(2**31)))

    point = seat.kept((model, request.level), new_engine).move(game, watch=lambda: emit(None))
    if level.temperature and point not in (PASS, RESIGN):
        point = loose_move(game, model, level.temperature, rng)
    emit({"vertex": "resign" if point == RESIGN else to_vertex(point, model.size)})


def look(request: Look, model: Model, seat: Seat, emit: Emit) -> None:
    """A view of the position, with updates for as long as the search goes on."""
    analyst, game, name = _analyst(seat, model), request.game(), request.view
    played = point_named(request.played, game) if request.played else None
    lead, territory = analyst.territory(game)

    def picture(view: View) -> dict[str, Any]:
        overlay = view.overlay
        if request.territory and not overlay.owners:
            overlay = replace(overlay, owners=territory)
        board = board_svg(game, overlay)
        return {"board": board, "legend": legend_svg(overlay), "caption": view.caption}

    emit({"lead": lead})
    if not name:
        emit(picture(View(Overlay(), "Squares are the expected territory; larger is surer.")))
        return
    if name not in FROM_SEARCH:
        emit(picture(analyst.view(name, game, request.plane, played)))
    elif played:
        analyst.weigh(game, played, request.mixing)
    due = time.monotonic() + _FIRST_UPDATE

    def update() -> None:
        nonlocal due
        emit(None)
        if time.monotonic() < due:
            return
        moves = [move for move in analyst.search.moves() if move.visits]
        lines = (_vertices(analyst.search.variation(m.action), game) for m in moves[:_CANDIDATES])
        news = {
            "simulations": sum(move.visits for move in moves),
            "black_rate": analyst.black_rate(game),
            "mixing": analyst.search.mixing,
            "lines": {line[0]: line for line in lines},
        }
        emit(news | (picture(analyst.view(name, game, 0, played)) if name in FROM_SEARCH else {}))
        due = time.monotonic() + _UPDATE

    analyst.think(game, None, ANALYSIS_SECONDS, request.mixing, update)


def count(request: Score, model: Model, seat: Seat, emit: Emit) -> None:
    """The score, with the dead stones marked."""
    game = request.game()
    dead = _analyst(seat, model).engine.dead_stones(game)
    for vertex in () if game.rules.must_capture else request.toggled:
        dead ^= frozenset(game.chain_at(point_named(vertex, game)))
    tally = counting.count(game, dead)
    owners = {point: 0.7 * tally.territory[point] for point in points_where(tally.territory)}
    method = "Territory and prisoners" if game.rules.by_territory else "Area"
    points = f"Black {tally.black}, White {tally.white} and {tally.komi:g} komi"
    hint = _ALL_ALIVE if game.rules.must_capture else _SOME_DEAD
    emit(
        {
            "board": board_svg(game, Overlay(dead=dead, owners=owners)),
            "result": result_text(tally.lead),
            "caption": f"{method}: {points}. {hint}",
        }
    )


def review(request: Review, model: Model, seat: Seat, emit: Emit) -> None:
    """Black's win rate and lead in each position that is wanted, and the search's line there."""
    analyst = seat.kept(model, lambda: Analyst(model, _SHARED))
    for place, turn in request.wanted:
        game = Position(line=request.line[: place + 1], turn=turn).game()
        analyst.think(game, _REVIEW_SIMULATIONS, watch=lambda: emit(None))
        found = {"rate": round(analyst.black_rate(game), 3), "lead": analyst.territory(game)[0]}
        emit({"place": place, **found, "best": _vertices(analyst.variation(), game)})
