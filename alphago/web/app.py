"""The routes and their guards. They serve this package's own page, and are no public interface."""

import functools
import io
import logging
import mimetypes
import socket
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from alphago.core.errors import InputError
from alphago.core.settings import Settings
from alphago.games.go.coords import COLOUR_LETTER
from alphago.games.go.game import GoGame, IllegalMove, handicap_points, most_fixed_handicap
from alphago.games.go.records.record import Unusable
from alphago.games.go.records.sgf import parse
from alphago.games.go.records.splitting import split_records
from alphago.games.go.records.tree import as_text, read_tree, title_of
from alphago.games.go.records.writing import write_game
from alphago.games.go.rules import NAMED, Rules
from alphago.play.models.model import Model, game_of, shipped_models
from alphago.play.models.opening import open_model
from alphago.play.models.twenty48 import TileModel
from alphago.twenty48.settings import GAME
from alphago.views.analyst import PLANE_TITLES, VIEWS, Analyst
from alphago.views.board import MARGIN, board_svg
from alphago.web import requests, thinking, twenty48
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
Kind = TypeVar("Kind")


def _asked(kind: type[Asked]) -> Asked:
    try:
        body = request.get_json()
    except RecursionError:
        raise InputError("request: nested too deeply") from None
    if not isinstance(body, dict):
        raise InputError("request: not a JSON object")
    return kind.parse(body, "request")


def _rules_name(rules: Rules) -> str:
    return next((name for name in NAMED if NAMED[name] == rules), f"{rules.scoring}, {rules.ko} ko")


def _named(models: Mapping[str, Kind], name: str) -> Kind:
    if name not in models:
        raise InputError("this server does not have the game's model")
    return models[name]


class _Routes:
    def __init__(self, models: dict[str, Model], tile_models: dict[str, TileModel]) -> None:
        self._models, self._tile_models, self._seats = models, tile_models, Seats()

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
            "tile_models": list(self._tile_models),
            "rules": list(NAMED),
            "levels": list(thinking.LEVELS),
            "views": [[name, title] for name, (title, _) in VIEWS.items()],
            "planes": PLANE_TITLES,
            "margin": MARGIN,
            "upload": MAX_UPLOAD,
        }

    def new(self) -> dict[str, Any]:
        asked = _asked(requests.NewGame)
        size = _named(self._models, asked.model).size
        try:
            stones = handicap_points(size, asked.handicap) if asked.handicap else []
        except ValueError as fault:
            raise InputError(str(fault)) from None
        game = GoGame.with_handicap(size, asked.komi, stones, asked.rules)
        return {"nodes": read_tree(write_game(game))}

    def load(self) -> dict[str, Any]:
        """The text of each game in a file."""
        texts = []
        for raw in split_records(io.BytesIO(request.get_data())):
            if isinstance(raw, Unusable):
                raise raw
            texts.append(as_text(raw))
        return {"games": [{"title": title_of(text), "text": text} for text in texts]}

    def open(self) -> dict[str, Any]:
        """The tree of one of those texts, whose main line must be legal."""
        record = parse(request.get_data())
        if len(record.played) > requests.MAX_MOVES:
            raise InputError(f"the game has over {requests.MAX_MOVES:,} moves")
        return {"nodes": read_tree(request.get_data()), "size": record.size}

    def board(self) -> dict[str, Any]:
        game = _asked(requests.Position).game()
        return {
            "board": board_svg(game),
            "komi": game.komi,
            "handicap": game.handicap,
            "rules": _rules_name(game.rules),
            "captures": {COLOUR_LETTER[colour]: n for colour, n in game.prisoners.items()},
        }

    def play(self) -> dict[str, Any]:
        """Refuses a move that the rules forbid."""
        asked = _asked(requests.Play)
        game = asked.game()
        try:
            game.play_strictly(thinking.point_named(asked.vertex, game))
        except IllegalMove as fault:
            raise InputError(f"{asked.vertex} is {fault}") from None
        return {}

    def hint(self) -> dict[str, Any]:
        asked = _asked(twenty48.Hint)
        return twenty48.hint(_named(self._tile_models, asked.model), asked.cells)

    def stream(
        self, kind: type[requests.FromTab], work: Callable[..., None], lane: str
    ) -> Response:
        asked = _asked(kind)
        model = _named(self._models, asked.model)
        if asked.game().size != model.size:
            raise InputError("the model is for another size of board")
        lines = self._seats.stream((asked.tab, lane), functools.partial(work, asked, model))
        return Response(lines, mimetype="application/x-ndjson")


def create_app(models: dict[str, Model], tile_models: dict[str, TileModel]) -> Flask:
    app, routes = Flask(__name__, static_folder=None), _Routes(models, tile_models)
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
    @app.errorhandler(Unusable)
    @app.errorhandler(HTTPException)
    def complain(error: Exception) -> tuple[dict[str, str], int]:
        if isinstance(error, HTTPException) and error.code:
            return {"error": _COMPLAINTS.get(error.code, str(error.description))}, error.code
        return {"error": str(error)}, 422

    @app.get("/")
    @app.get("/<name>")
    def page(name: str = "index.html") -> Response:
        name = name if "." in name else f"{name}.html"
        if name not in _FILES:
            abort(404)
        kind = "text/javascript" if name.endswith(".js") else mimetypes.guess_type(name)[0]
        return Response(_FILES[name].read_bytes(), mimetype=kind)

    for name in ("options", "new", "load", "open", "board", "play", "hint"):
        app.add_url_rule(f"/api/{name}", view_func=getattr(routes, name), methods=["POST"])
    for kind, work, lane in (
        (requests.Reply, thinking.reply, "opponent"),
        (requests.Look, thinking.look, "analysis"),
        (requests.Score, thinking.count, "analysis"),
        (requests.Review, thinking.review, "review"),
    ):
        view = functools.partial(routes.stream, kind, work, lane)
        app.add_url_rule(f"/api/{work.__name__}", work.__name__, view, methods=["POST"])
    return app


def new_server(own_models: Sequence[str | Path], port: int) -> BaseWSGIServer:
    """Listening on loopback, with the kernels loaded. The user's own models are offered first."""
    names = [*own_models, *(name for name in shipped_models() if game_of(name) in ("go", GAME))]
    tile_models = {str(name): TileModel(name) for name in names if game_of(name) == GAME}
    models = {str(name): open_model(name) for name in names if str(name) not in tile_models}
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
        return make_server(
            HOST, port, create_app(models, tile_models), threaded=True, fd=listener.fileno()
        )
