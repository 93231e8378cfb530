"""The server's routes, and the page in a real browser."""

import http.client
import json
import re
import socket
import threading
import time

import pytest
from playwright.sync_api import expect, sync_playwright

from alphago.classic.networks.policies import network_policy
from alphago.games.go.coords import COLUMN_LETTERS, PASS, to_vertex
from alphago.games.go.records.sgf import parse, read_game
from alphago.games.go.records.writing import write_game
from alphago.games.go.scoring import result_text, score
from alphago.play.engine.players import PolicyPlayer
from alphago.views.analyst import VIEWS
from alphago.views.board import MARGIN
from alphago.web.app import MAX_UPLOAD, new_server
from alphago.web.requests import Position
from tests.helpers import alphago, assert_refused, game_of
from tests.views.test_views import MARKUP

GAME = {"model": "9x9", "komi": 7.5, "setup": [], "moves": ["B E5"], "cursor": 1}
expect.set_options(timeout=60_000)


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


def searches():
    return sum(thread.name == "seat" for thread in threading.enumerate())


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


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


@pytest.mark.parametrize(
    ("route", "body", "words"),
    [
        ("board", {"game": {**GAME, "model": "data/models/9x9"}}, "does not have"),
        ("board", {"game": {**GAME, "moves": ["B E5", "W E5"], "cursor": 0}}, "occupied"),
        ("board", {"game": {**GAME, "moves": ["B Z9"]}}, "not a vertex"),
        ("board", {"game": {**GAME, "setup": ["B pass"]}}, "setup.0"),
        ("board", {"game": {**GAME, "moves": ["B pass"] * 1501}}, "at most 1500"),
        ("board", [], "not a JSON object"),
        ("play", {"game": GAME, "vertex": "E5"}, "E5 is on an occupied point"),
        ("new", {"model": "9x9", "komi": 0, "handicap": 12}, "no fixed handicap"),
        ("look", {"game": GAME, "tab": "t", "view": "sl", "seconds": 1e9}, "unknown setting"),
        ("look", {"game": GAME, "tab": "t", "view": "plane", "plane": 49}, "plane"),
        ("reply", {"game": GAME, "tab": "t", "level": "a year"}, "no such strength"),
        ("load", b"<html>", "no SGF record"),
        ("load", b"(;SZ[13];B[dd])", "no 13x13 model"),
    ],
)
def test_a_bad_request_gets_a_short_message(port, route, body, words):
    (message,) = messages(send(port, f"/api/{route}", body))
    assert words in message["error"]
    assert len(message["error"]) < 200


def test_each_tab_has_its_own_search_which_ends_with_it(port):
    def look(tab):
        response = send(port, "/api/look", {"game": GAME, "tab": tab, "view": "visits"})
        stream = messages(response)
        assert next(stream)["simulations"] > 0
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


@pytest.fixture
def page(port, chromium):
    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_context().new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("request", lambda r: f"127.0.0.1:{port}" in r.url or faults.append(r.url))
        page.goto(f"http://127.0.0.1:{port}/")
        expect(page.locator("#status")).to_contain_text("Move 0")
        yield page
        browser.close()
    assert not faults
    until(lambda: searches() == 0)


def click(page, vertex, size=9):
    unit = page.locator("#goban").bounding_box()["width"] / (size - 1 + 2 * MARGIN)
    column, row = COLUMN_LETTERS.index(vertex[0]), size - int(vertex[1:])
    page.click("#goban", position={"x": (column + MARGIN) * unit, "y": (row + MARGIN) * unit})


def new_game(page, **choices):
    page.click("#open-new")
    for name, value in {"model": "9x9", "level": "Policy, no search", **choices}.items():
        page.select_option(f"[name={name}]", value)
    page.click("text=Start")
    expect(page.locator("#board")).not_to_contain_text("19")


def upload(page, content, name="game.sgf"):
    page.set_input_files("#file", {"name": name, "mimeType": "text/plain", "buffer": content})


def saved(page):
    with page.expect_download() as download:
        page.click("#save")
    return read_game(download.value.path())


def test_a_game_is_played_to_its_score(page, model):
    new_game(page)
    status, me = page.locator("#status"), PolicyPlayer(network_policy(model.evaluator("sl")), 0, 0)
    while "wins" not in status.inner_text():
        shown = page.evaluate("JSON.parse(sessionStorage['alphago-1']).game")
        game = Position(**shown).game(9)
        point = PASS if game.board["passes"] else me.move(game)
        page.click("#pass") if point == PASS else click(page, to_vertex(point, 9))
        expect(status).to_have_text(re.compile(rf"^Move {len(game.moves) + 2} .*Black to|wins by"))
    record = saved(page)
    game = record.game()
    dead = page.eval_on_selector_all(".stone.dead", "all => all.map(s => s.dataset.vertex)")
    stones = [p for colour in (1, -1) for p in game.stones(colour)]
    lead = score(game.board, 7.5, [p for p in stones if to_vertex(p, 9) in dead])
    assert game.is_over and len(game.moves) > 20
    assert record.info["RE"] == result_text(lead)
    assert f"wins by {abs(lead):g}" in status.inner_text()

    alive = next(vertex for p in stones if (vertex := to_vertex(p, 9)) not in dead)
    click(page, alive)
    expect(page.locator(f".dead[data-vertex={alive}]")).to_have_count(1)


def test_handicap_undo_resigning_and_an_illegal_move(page):
    new_game(page, human="W", handicap="2")
    status = page.locator("#status")
    expect(page.locator(".stone.black")).to_have_count(2)
    click(page, "C3")
    expect(page.locator("#message")).to_have_text("C3 is on an occupied point")

    held = []
    page.route("**/api/play", lambda route: held.append(route), times=1)
    click(page, "E5")
    expect(page.locator("#pending")).to_be_visible()  # Before the server has heard of it.
    until(lambda: page.wait_for_timeout(10) or held)
    held[0].continue_()
    expect(status).to_have_text(re.compile("^Move 2 .*White to play"))
    page.click("#resign")
    expect(status).to_contain_text("Black wins by resignation")
    assert (saved(page).info["RE"], saved(page).setup) == ("B+R", 2)
    page.click("#undo")
    expect(status).to_have_text(re.compile("^Move 2 .*White to play"))
    page.click("#undo")
    expect(status).to_have_text("Move 0. White to play.")


def test_a_record_can_be_stepped_through_and_its_words_stay_text(page, port):
    info = {"PB": MARKUP, "PW": "李世乭", "RE": MARKUP}
    upload(page, write_game(game_of(9, "E5 C4 G4 D7"), info, {2: MARKUP}))
    status = page.locator("#status")
    expect(page.locator("#players")).to_have_text(f"{MARKUP} 李世乭")
    page.click("#open-new")
    page.click("text=Cancel")
    for key in ("ArrowRight",) * 3 + ("ArrowLeft",):
        page.keyboard.press(key)
    expect(status).to_have_text("Move 2 of 4 (White C4). Black to play.")
    expect(page.locator("#comment")).to_have_text(MARKUP)
    expect(page.locator("#graph[aria-busy=false] polygon")).to_have_count(2)

    click(page, "C7")
    expect(status).to_contain_text("Variation, move 3 (Black C7)")
    upload(page, b"(;SZ[9];B[ee];W[ee])", "<b>bad.sgf")
    expect(page.locator("#message")).to_have_text("<b>bad.sgf: move 2 is on an occupied point")
    other = page.context.new_page()
    other.goto(f"http://127.0.0.1:{port}/")
    expect(other.locator("#status")).to_have_text("Move 0. Black to play.")
    other.close()
    page.reload()
    expect(status).to_contain_text("Variation, move 3 (Black C7)")
    page.click("#rejoin")
    page.click("#last")
    expect(status).to_have_text(f"Move 4 (White D7). Result: {MARKUP}")
    assert (page.title(), page.locator("img").count()) == ("AlphaGo", 0)
    assert saved(page).info.items() >= info.items()


def test_a_deeply_nested_request_is_refused(port):
    response = send(port, "/api/board", b"[" * 100_000)
    assert (response.status, json.load(response)) == (422, {"error": "request: nested too deeply"})


def test_zero_can_be_played_and_says_what_it_lacks(page):
    new_game(page, model="zero-9x9", level="100 simulations")
    click(page, "E5")
    expect(page.locator("#status")).to_have_text(re.compile("^Move 2 .*Black to play"))
    page.click("text=Visits")
    expect(page.locator("#board .heat").first).to_be_visible()
    expect(page.locator("#progress")).to_contain_text("Black wins")
    expect(page.locator("#lambda")).to_be_hidden()
    page.click("text=Q from rollouts")
    expect(page.locator("#caption")).to_contain_text("this model does without")
    page.close()


def test_every_view_shows_and_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    upload(page, write_game(game_of(9, "E5 C4 G4 D7")))
    expect(page.locator("#status")).to_contain_text("of 4")
    page.click("#last")
    marks = {"variation": ".stone >> nth=4", "ownership": ".owner", "plane": ".lit"}
    for name, (title, meaning) in VIEWS.items():
        page.get_by_role("button", name=title, exact=True).click()
        expect(page.locator("#caption")).to_contain_text(meaning.format(player="Black"))
        expect(page.locator(f"#board {marks.get(name, '.heat')}").first).to_be_visible()
        expect(page.locator("#legend svg")).to_have_count(int(name not in marks))
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.select_option("#plane", "2")
    expect(page.locator(".lit")).to_have_count(77)
    page.click("text=Q from values")
    page.fill("#lambda", "1")
    expect(page.locator("#caption")).to_contain_text("None here")
    expect(page.locator("#lambda-value")).to_have_text("λ = 1.00")
    assert searches() > 0
    page.close()
    until(lambda: searches() == 0)


def test_a_record_keeps_its_rules_and_setup_through_the_page(port):
    record = b"(;SZ[9]RU[Japanese]KM[6.5]AB[aa][bb]PL[W];W[ee];AB[gg]AE[aa];B[cc];PL[B])"
    game = next(messages(send(port, "/api/load", record)))["game"]
    game["cursor"] = len(game["moves"])
    facts = next(messages(send(port, "/api/board", {"game": game})))
    assert (facts["to_move"], set(re.findall(r'data-vertex="(\w+)', facts["board"]))) == (
        "B",
        {"B8", "E5", "G3", "C7"},
    )
    saved = send(port, "/api/save", {"game": game, "black": "", "white": "", "result": ""}).read()
    assert saved == write_game(parse(record).game()) and b"RU[Japanese]" in saved
    (count,) = messages(send(port, "/api/count", {"game": game, "tab": "t", "toggled": []}))
    assert count["caption"].startswith("Territory and prisoners")
