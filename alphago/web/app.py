"""The routes and their guards. They serve this package's own page, and are no public interface."""

import functools
import io
import logging
import mimetypes
import socket
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from alphago.core.errors import InputError
from alphago.core.settings import Settings
from alphago.games.go.coords import COLOUR_LETTER, from_vertex
from alphago.games.go.game import GoGame, IllegalMove, handicap_points, most_fixed_handicap
from alphago.games.go.records.record import Unusable
from alphago.games.go.records.sgf import parse
from alphago.games.go.records.splitting import split_records
from alphago.games.go.records.writing import write_game
from alphago.games.go.rules import NAMED
from alphago.play.models.model import Model, game_of, shipped_models
from alphago.play.models.opening import open_model
from alphago.views.analyst import PLANE_TITLES, VIEWS, Analyst
from alphago.views.board import MARGIN, board_svg
from alphago.web import requests, thinking
from alphago.web.seats import Seats

HOST = "127.0.0.1"
MAX_UPLOAD = 2 * 2**20

_FILES = {file.name: file for file in Path(__file__).with_name("static").iterdir()}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_COMPLAINTS = {413: f"the file is over {MAX_UPLOAD >> 20} MB", 400: "bad request, or foreign host"}

Asked = TypeVar("Asked", bound=Settings)


def _asked(kind: type[Asked]) -> Asked:
    try:
        body = request.get_json()
    except RecursionError:
        raise InputError("request: nested too deeply") from None
    if not isinstance(body, dict):
        raise InputError("request: not a JSON object")
    return kind.parse(body, "request")


def _facts(game: GoGame) -> dict[str, Any]:
    return {"board": board_svg(game), "to_move": COLOUR_LETTER[game.to_move], "over": game.is_over}


class _Routes:
    def __init__(self, models: dict[str, Model]) -> None:
        self._models, self._seats = models, Seats()

    def _model(self, name: str) -> Model:
        if name not in self._models:
            raise InputError("this server does not have the game's model: start a new game")
        return self._models[name]

    def _game(self, position: requests.Position, moves: int | None = None) -> GoGame:
        size = self._model(position.model).size
        position.game(size, len(position.moves))  # Moves after the cursor must be legal too.
        return position.game(size, moves)

    def _position(self, name: str, game: GoGame) -> dict[str, Any]:
        return {
            "model": name,
            "komi": game.komi,
            "rules": game.rules.as_dict(),
            "setup": [requests.move_text(stone, game.size) for stone in game.setup],
            "handicap": game.handicap,
            "first": COLOUR_LETTER[game.after([]).to_move],
            "moves": [requests.turn_text(game, n + 1) for n in range(len(game.moves))],
            "cursor": 0,
        }

    def options(self) -> dict[str, Any]:
        models = [
            {
                "name": name,
                "size": model.size,
                "komi": model.komi,
                "handicap": most_fixed_handicap(model.size),
                "rollouts": model.has("rollout"),
            }
            for name, model in self._models.items()
        ]
        return {
            "models": models,
            "rules": list(NAMED),
            "levels": list(thinking.LEVELS),
            "views": [[name, title] for name, (title, _) in VIEWS.items()],
            "planes": PLANE_TITLES,
            "margin": MARGIN,
            "upload": MAX_UPLOAD,
        }

    def new(self) -> dict[str, Any]:
        asked = _asked(requests.NewGame)
        size = self._model(asked.model).size
        try:
            stones = handicap_points(size, asked.handicap) if asked.handicap else []
        except ValueError as fault:
            raise InputError(str(fault)) from None
        return self._position(
            asked.model, GoGame.with_handicap(size, asked.komi, stones, asked.rules)
        )

    def load(self) -> dict[str, Any]:
        try:
            text = next(split_records(io.BytesIO(request.get_data())))
            if isinstance(text, Unusable):
                raise text
            record = parse(text)
        except Unusable as refusal:
            raise InputError(str(refusal)) from None
        fitting = [name for name, model in self._models.items() if model.size == record.size]
        if not fitting:
            raise InputError(f"there is no {record.size}x{record.size} model")
        if len(record.played) > requests.MAX_MOVES:
            raise InputError(f"the game has over {requests.MAX_MOVES:,} moves")
        name = request.args.get("model", "")
        return {
            "game": self._position(name if name in fitting else fitting[0], record.game()),
            "info": {key: text[:100] for key, text in record.info.items()},
            "comments": record.comments,
        }

    def save(self) -> Response:
        asked = _asked(requests.Save)
        game = self._game(asked.game, len(asked.game.moves))
        info = {"PB": asked.black, "PW": asked.white, "RE": asked.result}
        record = write_game(game, {k: v for k, v in info.items() if v}, asked.comments)
        return Response(record, mimetype="application/x-go-sgf")

    def board(self) -> dict[str, Any]:
        return _facts(self._game(_asked(requests.AboutGame).game))

    def play(self) -> dict[str, Any]:
        asked = _asked(requests.Play)
        game = self._game(asked.game)
        try:
            point = from_vertex(asked.vertex, game.size)
            if len(game.moves) >= requests.MAX_MOVES:
                raise ValueError(f"the game is at its limit of {requests.MAX_MOVES:,} moves")
            game.play_strictly(point)
        except IllegalMove as fault:
            raise InputError(f"{asked.vertex} is {fault}") from None
        except ValueError as fault:
            raise InputError(str(fault)) from None
        return {"move": requests.move_text(game.moves[-1], game.size)}

    def stream(
        self, kind: type[requests.FromTab], work: Callable[..., None], lane: str
    ) -> Response:
        asked = _asked(kind)
        self._game(asked.game)
        task = functools.partial(work, asked, self._model(asked.game.model))
        return Response(
            self._seats.stream((asked.tab, lane), task), mimetype="application/x-ndjson"
        )


def create_app(models: dict[str, Model]) -> Flask:
    app, routes = Flask(__name__, static_folder=None), _Routes(models)
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=MAX_UPLOAD)

    @app.before_request
    def refuse_other_sites() -> None:
        if request.origin not in (None, f"http://{request.host}"):
            abort(403, "foreign origin")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(InputError)
    @app.errorhandler(HTTPException)
    def complain(error: Exception) -> tuple[dict[str, str], int]:
        if isinstance(error, HTTPException) and error.code:
            return {"error": _COMPLAINTS.get(error.code, str(error.description))}, error.code
        return {"error": str(error)}, 422

    @app.get("/")
    @app.get("/<name>")
    def page(name: str = "index.html") -> Response:
        if name not in _FILES:
            abort(404)
        kind = "text/javascript" if name.endswith(".js") else mimetypes.guess_type(name)[0]
        return Response(_FILES[name].read_bytes(), mimetype=kind)

    for route in (routes.options, routes.new, routes.load, routes.save, routes.board, routes.play):
        app.add_url_rule(f"/api/{route.__name__}", view_func=route, methods=["POST"])
    for kind, work, lane in (
        (requests.Reply, thinking.reply, "opponent"),
        (requests.Look, thinking.look, "analysis"),
        (requests.Score, thinking.count, "analysis"),
        (requests.FromTab, thinking.graph, "graph"),
    ):
        view = functools.partial(routes.stream, kind, work, lane)
        app.add_url_rule(f"/api/{work.__name__}", work.__name__, view, methods=["POST"])
    return app


def new_server(own_models: Sequence[str | Path], port: int) -> BaseWSGIServer:
    """Listening on loopback, with the kernels loaded. The user's own models are offered first."""
    shipped = [name for name in shipped_models() if game_of(name) == "go"]
    models = {str(name): open_model(name) for name in (*own_models, *shipped)}
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        cause = (error.strerror or "").split(" (")[0].lower()
        raise InputError(f"port {port}: {cause}; choose another with --port") from None
    with listener:
        for model in models.values():
            analyst = Analyst(model, {"memory_mb": 16})
            analyst.engine.warm_up(model.size)
            for view in ("rollout", "plane"):
                analyst.view(view, GoGame(model.size))
        logging.getLogger("werkzeug").setLevel(logging.WARNING)
        return make_server(HOST, port, create_app(models), threaded=True, fd=listener.fileno())
