"""The 2048 page, in a real browser."""

import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from alphago.games.twenty48.board import DIRECTIONS, boards_of, exponents
from alphago.games.twenty48.game import after_moves

KEY = "alphago-2048-1"


def open_at(tab, *cells):
    tab.goto(tab.home + "2048")
    expect(tab.locator(".tile")).to_have_count(2)
    state = {"cells": [*cells, *[0] * (16 - len(cells))], "score": 0, "moves": 1}
    tab.evaluate("([key, text]) => sessionStorage.setItem(key, text)", [KEY, json.dumps(state)])
    tab.reload()
    expect(tab.locator("#status")).to_contain_text("Move 1.")


def tiles(tab):
    script = "(all) => all.map((tile) => [+tile.dataset.cell, +tile.textContent])"
    return dict(tab.eval_on_selector_all(".tile:not(.gone)", script))


def test_the_pages_rules_are_the_kernels(tab):
    open_at(tab, 1)
    rng = np.random.default_rng(0)
    cells = rng.integers(4, size=(500, 16)) + 7 * (rng.random((500, 1)) < 0.2)
    script = """(all) => import('./2048-rules.js').then(({ slide }) =>
        all.map((cells) => [...'%s'].map((way) => slide(cells, way)?.cells ?? cells)))"""
    theirs = tab.evaluate(script % DIRECTIONS, cells.tolist())
    assert theirs == exponents(after_moves(boards_of(cells))[0]).tolist()


def test_keys_slide_tiles_and_a_reload_keeps_the_game(tab):
    open_at(tab, 1, 1, 3)
    eight = tab.locator(".tile", has_text="8").element_handle()
    tab.keyboard.press("ArrowUp")  # Nothing can move that way.
    tab.keyboard.press("ArrowRight")
    expect(tab.locator("#status")).to_contain_text("Move 2.")
    assert eight.get_attribute("data-cell") == "3"  # The same element has slid there.
    shown = tiles(tab)
    assert (shown[2], shown[3], len(shown)) == (4, 8, 3)
    tab.reload()
    expect(tab.locator("#score")).to_have_text("4")
    assert tiles(tab) == shown
    tab.agrees = False
    tab.click("#restart")
    assert tiles(tab) == shown and len(tab.questions) == 1


@pytest.mark.parametrize(("width", "height"), [(340, 640), (740, 330)])
def test_a_swipe_wins_on_a_phone(tab, width, height):
    tab.set_viewport_size({"width": width, "height": height})
    open_at(tab, 10, 0, 0, 0, 10)
    for part in ("#grid", "#hint"):
        expect(tab.locator(part)).to_be_in_viewport(ratio=1)
    finger = tab.context.new_cdp_session(tab)
    for kind, points in (("Start", [(170, 80)]), ("Move", [(180, 200)]), ("End", [])):
        touches = [{"x": x, "y": y} for x, y in points]
        finger.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": touches})
    expect(tab.locator("#banner")).to_have_text("2048! The game is won.")
    assert tiles(tab)[12] == 2048
    expect(tab.locator("#auto")).to_be_disabled()


def test_a_hint_gives_priors_and_values(tab):
    open_at(tab, 10, 10)
    tab.select_option("#model", "2048-best")
    tab.keyboard.press("h")
    expect(tab.locator("#advice .chosen")).to_have_text(re.compile(r"(Left|Right)[\d.]+%1.000\d+"))
    expect(tab.locator("#advice tbody tr").first).to_have_text("↑ Up–––")


def test_it_plays_by_itself_until_paused_or_the_server_stops(tab, server):
    open_at(tab, 1, 1)
    tab.fill("#speed", "10")
    tab.click("#auto")
    expect(tab.locator("#status")).to_have_text(re.compile(r"Move \d\d"))
    tab.click("text=Pause")
    paused = tiles(tab)
    tab.click("#hint")
    expect(tab.locator("#advice .chosen")).to_be_visible()
    assert tiles(tab) == paused
    tab.click("#auto")
    server.stop()
    expect(tab.locator("#message")).to_contain_text("does not answer")
    expect(tab.locator("#auto")).to_have_text("Play by itself")
