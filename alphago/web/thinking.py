"""The work that takes time: a reply, a live view, the score, the win-rate graph."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from alphago.core.errors import InputError
from alphago.games.go import counting
from alphago.games.go.coords import from_vertex, to_vertex
from alphago.games.go.game import GoGame
from alphago.games.go.regions import points_where
from alphago.games.go.scoring import result_text
from alphago.play.engine.engine import Engine
from alphago.play.engine.players import RESIGN
from alphago.play.models.model import Model
from alphago.views.analyst import FROM_SEARCH, Analyst, View
from alphago.views.board import Overlay, board_svg, legend_svg
from alphago.views.graph import graph_svg
from alphago.web.requests import FromTab, Look, Reply, Score
from alphago.web.seats import Emit, Seat

#: The strengths on offer. The page names one, so it cannot ask for a longer search.
LEVELS: dict[str, dict[str, Any]] = {
    "Policy, no search": {"variant": "p"},
    "100 simulations": {"simulations": 100},
    "1,000 simulations": {"simulations": 1000},
    "2 seconds": {"seconds": 2},
    "10 seconds": {"seconds": 10},
}
ANALYSIS_SECONDS = 60

_SHARED = {"memory_mb": 256, "ponder": False}
_FIRST_UPDATE, _UPDATE = 0.15, 0.4  # Seconds.
_GRAPH_SIMULATIONS = 200
_SOME_DEAD = "Faded stones are dead; click a chain to change that."
_ALL_ALIVE = "Under these rules, every stone on the board is alive."


def _analyst(seat: Seat, model: Model) -> Analyst:
    """Figure 5 shows values and rollouts, even of a model that plays by one alone."""
    mix = {"lambda": 0.5} if model.search_settings({}, "search").mixing in (0, 1) else {}
    return seat.kept(model, lambda: Analyst(model, {**_SHARED, **mix}))


def reply(request: Reply, model: Model, seat: Seat, emit: Emit) -> None:
    """The engine's move."""
    if request.level not in LEVELS:
        raise InputError("no such strength")

    def new_engine() -> Engine:
        settings = model.search_settings({**_SHARED, **LEVELS[request.level]}, "strength")
        seed = int(np.random.default_rng().integers(2**31))
        return Engine.of(model, settings, seed)

    engine = seat.kept((model, request.level), new_engine)
    point = engine.move(request.game.game(model.size), watch=lambda: emit(None))
    emit({"vertex": "resign" if point == RESIGN else to_vertex(point, model.size)})


def look(request: Look, model: Model, seat: Seat, emit: Emit) -> None:
    """A view of the position, with updates for as long as the search goes on."""
    analyst, game = _analyst(seat, model), request.game.game(model.size)

    def picture(view: View) -> dict[str, Any]:
        overlay = replace(view.overlay, played=request.game.upcoming(model.size))
        board = board_svg(game, overlay)
        return {"board": board, "legend": legend_svg(overlay), "caption": view.caption}

    live = request.view in FROM_SEARCH
    if not live:
        emit(picture(analyst.view(request.view, game, request.plane)))
    due = time.monotonic() + _FIRST_UPDATE

    def update() -> None:
        nonlocal due
        emit(None)
        if time.monotonic() >= due:
            news = {
                "simulations": sum(move.visits for move in analyst.search.moves()),
                "black_rate": analyst.black_rate(game),
                "mixing": analyst.search.mixing,
            }
            emit(news | (picture(analyst.view(request.view, game)) if live else {}))
            due = time.monotonic() + _UPDATE

    analyst.think(game, None, ANALYSIS_SECONDS, request.mixing, update)


def count(request: Score, model: Model, seat: Seat, emit: Emit) -> None:
    """The score, with the dead stones marked."""
    game = request.game.game(model.size)
    dead = _analyst(seat, model).engine.dead_stones(game)
    for vertex in () if game.rules.must_capture else request.toggled:
        dead ^= _chain_at(game, vertex)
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


def _chain_at(game: GoGame, vertex: str) -> frozenset[int]:
    try:
        return frozenset(game.chain_at(from_vertex(vertex, game.size)))
    except ValueError as fault:
        raise InputError(str(fault)) from None


def graph(request: FromTab, model: Model, seat: Seat, emit: Emit) -> None:
    """Only the positions that the previous graph did not have are searched."""
    position = request.game

    def afresh() -> tuple[Analyst, list[str], list[float]]:
        return Analyst(model, {**_SHARED, "simulations": _GRAPH_SIMULATIONS}), [], []

    terms = position.model_dump_json(exclude={"moves", "cursor"})
    analyst, moves, rates = seat.kept((model, terms), afresh)
    same = 0
    while same < min(len(moves), len(position.moves)) and moves[same] == position.moves[same]:
        same += 1
    moves[:], due = position.moves, 0.0
    del rates[same + 1 :]
    while len(rates) <= len(moves):
        game = position.game(model.size, len(rates))
        analyst.think(game, _GRAPH_SIMULATIONS, watch=lambda: emit(None))
        rates.append(analyst.black_rate(game))
        emit(None)
        if time.monotonic() >= due:
            emit({"graph": graph_svg(rates, len(moves))})
            due = time.monotonic() + _UPDATE
    emit({"graph": graph_svg(rates, len(moves)), "done": True})
