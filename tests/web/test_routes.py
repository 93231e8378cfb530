"""The server, without a browser."""

import http.client
import json
import re
import socket
import threading

import numpy as np
import pytest
from sgfmill import sgf

from alphago.games.go.coords import PASS
from alphago.games.go.game import GoGame
from alphago.games.go.records.sgf import parse
from alphago.games.go.records.tree import MAX_NODES
from alphago.games.go.records.writing import write_game
from alphago.games.go.scoring import score
from alphago.web.app import MAX_UPLOAD, new_server
from alphago.web.thinking import LEVELS, loose_move
from tests.helpers import alphago, assert_refused
from tests.web.helpers import BEGINNER, searches, until

ROOT_NODE = {"SZ": ["9"]}
POSITION = {"line": [ROOT_NODE, {"B": ["ee"]}], "turn": "W"}
ASKED = {**POSITION, "model": "9x9", "tab": "t"}


@pytest.fixture(scope="module")
def port():
    server = new_server([], 0)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    assert server.socket.getsockname()[0] == "127.0.0.1"
    yield server.port
    server.shutdown()


def send(port, path, body=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    data = body if body is None or isinstance(body, bytes) else json.dumps(body)
    headers = {"Content-Type": "application/json", **headers}
    connection.request("GET" if body is None else "POST", path, data, headers)
    return connection.getresponse()


def messages(response):
    return (json.loads(line) for line in response if line.strip())


def test_other_sites_and_paths_are_refused(port):
    assert send(port, "/").status == send(port, "/", Host=f"localhost:{port}").status == 200
    assert send(port, "/", Host="example.test").status == 400
    for origin, status in [
        (f"http://127.0.0.1:{port}", 200),
        ("http://example.test", 403),
        ("http://127.0.0.1:1", 403),
        ("null", 403),
    ]:
        assert send(port, "/api/options", {}, Origin=origin).status == status
    for path in ("/app.py", "/../app.py", "/..%2fapp.py", "/static/main.js"):
        assert send(port, path).status == 404
    assert send(port, "/api/load", b"", **{"Content-Length": str(MAX_UPLOAD + 1)}).status == 413


def line_of(*nodes):
    return {"line": [ROOT_NODE, *nodes], "turn": "B"}


@pytest.mark.parametrize(
    ("route", "body", "words"),
    [
        ("board", line_of({"B": ["ee"]}, {"W": ["ee"]}), "occupied"),
        ("board", line_of({"B": ["zy"]}), "off the 9x9 board"),
        ("board", line_of({"AB": ["pass"]}), "off the 9x9 board"),
        ("board", line_of(*[{"B": [""]}] * 1501), "over 1,500 moves"),
        ("board", [], "not a JSON object"),
        ("board", b"[" * 100_000, "nested too deeply"),
        ("play", {**POSITION, "vertex": "E5"}, "E5 is on an occupied point"),
        ("play", {**POSITION, "vertex": "Z9"}, "not a vertex"),
        ("new", {"model": "9x9", "komi": 0, "handicap": 12}, "no fixed handicap"),
        ("look", {**ASKED, "view": "sl", "model": "data/models/9x9"}, "does not have"),
        ("look", {**ASKED, "view": "sl", "model": "19x19"}, "another size"),
        ("look", {**ASKED, "view": "sl", "seconds": 1e9}, "unknown setting"),
        ("look", {**ASKED, "view": "plane", "plane": 49}, "plane"),
        ("reply", {**ASKED, "level": "a year"}, "no such strength"),
        ("load", b"<html>", "no SGF record"),
        ("open", b"(;SZ[9];B[dd](;W[aa])(;W[bb]", "ends early"),
        ("open", b"(;SZ[9]" + b";C[]" * MAX_NODES + b")", "over 20,000 nodes"),
        ("hint", {"model": "2048", "cells": [0] * 16}, "no move"),
        ("hint", {"model": "2048", "cells": [12] * 16}, "cells.0"),
        ("hint", {"model": "9x9", "cells": [1] * 16}, "does not have"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_gets_a_short_message(port, route, body, words):
    (message,) = messages(send(port, f"/api/{route}", body))
    assert words in message["error"]
    assert len(message["error"]) < 200


def test_each_tab_has_its_own_search_which_ends_with_it(port):
    def look(tab):
        response = send(port, "/api/look", {**ASKED, "tab": tab, "view": "visits"})
        stream = messages(response)
        assert "lead" in next(stream) and next(stream)["simulations"] > 0
        return response, stream

    (_, replaced), (other, undisturbed) = look("one"), look("two")
    latest, _ = look("one")
    assert len(list(replaced)) < 100  # It has ended; a whole analysis has 150 updates.
    assert next(undisturbed)["simulations"] < next(undisturbed)["simulations"]
    until(lambda: searches() == 2)
    other.close()
    latest.close()
    until(lambda: searches() == 0)


def test_serve_refuses_a_busy_port_and_a_missing_model(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        number = busy.getsockname()[1]
        assert_refused(alphago("serve", "--no-browser", "--port", number), number, "in use")
    assert_refused(alphago("serve", "--no-browser", "--model", tmp_path), tmp_path, "not a model")


def test_a_line_keeps_its_rules_and_setup(port):
    record = b"(;SZ[9]RU[Japanese]KM[6.5]AB[aa][bb]PL[W];W[ee];AB[gg]AE[aa];B[cc];AE[cc])"
    line = [node["props"] for node in json.load(send(port, "/api/open", record))["nodes"]]
    facts = json.load(send(port, "/api/board", {"line": line, "turn": "B"}))
    assert set(re.findall(r'data-vertex="(\w+)', facts["board"])) == {"B8", "E5", "G3"}
    assert (facts["komi"], facts["rules"]) == (6.5, "japanese")
    count, done = messages(send(port, "/api/count", {**ASKED, "line": line, "toggled": []}))
    assert count["caption"].startswith("Territory and prisoners") and done == {"done": True}


@pytest.mark.parametrize("komi", [-100, -55, 0, 6.5, 25, 50, 75, 100])
def test_any_komi_that_is_written_is_read_back(komi):
    assert parse(write_game(GoGame(9, komi, [44]))).komi == komi


def test_the_beginner_loses_to_the_policy(model):
    rng, wins = np.random.default_rng(0), 0
    for _ in range(10):
        game = GoGame(9)
        while not game.is_over and len(game.moves) < 200:
            temperature = LEVELS[BEGINNER].temperature * (len(game.moves) % 2)
            game.play(loose_move(game, model, temperature, rng))
        assert sum(abs(move) != PASS for move in game.moves) > 40
        wins += score(game.board, 7.5, []) > 0
    assert wins >= 9


@pytest.mark.parametrize(
    ("declared", "encoding"),
    [("CA[UTF-16]", "utf-16"), ("CA[GBK]", "gbk"), ("", "gbk"), ("CA[UTF-8]", "utf-8-sig")],
)
def test_a_loaded_record_says_that_it_is_now_utf8(port, declared, encoding):
    record = f"(;{declared}SZ[9]PB[吴清源]C[这是一盘有名的对局, 黑棋中盘胜];B[ee])".encode(encoding)
    (game,) = json.load(send(port, "/api/load", record))["games"]
    assert sgf.Sgf_game.from_bytes(game["text"].encode()).get_player_name("b") == "吴清源"
