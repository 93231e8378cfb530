"""What a user does on the Go page, and what can be seen there."""

import re
import threading
import time

from playwright.sync_api import expect
from sgfmill import sgf

from alphago.games.go.coords import COLUMN_LETTERS
from alphago.views.board import MARGIN
from alphago.web.thinking import LEVELS

BEGINNER, _, POLICY, STRONG, FULL = LEVELS


def searches():
    return sum(thread.name == "seat" for thread in threading.enumerate())


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def settle(page):
    """Wait for all that has been asked of the page, and return its state."""
    return page.evaluate("import('./state.js').then((m) => m.change(() => {}).then(() => m.state))")


def spot(page, vertex, size=9):
    unit = page.locator("#goban").bounding_box()["width"] / (size - 1 + 2 * MARGIN)
    column, row = COLUMN_LETTERS.index(vertex[0]), size - int(vertex[1:])
    return {"x": (column + MARGIN) * unit, "y": (row + MARGIN) * unit}


def click(page, vertices, size=9):
    for vertex in vertices.split():
        page.click("#goban", position=spot(page, vertex, size))
        settle(page)


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)
    settle(page)


def says(page, pattern):
    expect(page.locator("#status")).to_have_text(re.compile(pattern))


def new_game(page, **choices):
    page.click("#open-new")
    for name, value in {"model": "9x9", "level": POLICY, **choices}.items():
        page.select_option(f"[name={name}]", value)
    page.click("text=Start")
    settle(page)


def upload(page, content, name="game.sgf"):
    page.set_input_files("#file", {"name": name, "mimeType": "text/plain", "buffer": content})
    settle(page)


def saved(page):
    with page.expect_download() as download:
        page.click("#save")
    return download.value.path().read_bytes()


def stones(page, kind="stone"):
    return set(
        page.eval_on_selector_all(f"#board .{kind}", "all => all.map(s => s.dataset.vertex)")
    )


def tree_of(text):
    """By sgfmill: each node's number of children and its raw properties, depth first."""
    waiting, nodes = [sgf.Sgf_game.from_bytes(text).get_root()], []
    while waiting:
        node = waiting.pop()
        nodes.append((len(node), {name: node.get_raw_list(name) for name in node.properties()}))
        waiting += reversed(list(node))
    return nodes


def engine_says(page, vertex):
    """Its next reply is this."""
    lines = f'{{"vertex": "{vertex}"}}\n{{"done": true}}\n'
    page.route("**/api/reply", lambda route: route.fulfill(body=lines), times=1)
