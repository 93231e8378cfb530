"""A seeded random walk of clicks, keys, reloads and restarts."""

import random

import pytest
from playwright.sync_api import expect
from sgfmill import boards, common

from tests.web.helpers import click, new_game, press, says, settle, stones, upload
from tests.web.test_studying import STUDY

KEYS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "Home", "End", "End", "m"]
BUTTONS = ["pass", "undo", "resign", "delete", "promote", "rejoin"]


def moves_of(state):
    nodes = enumerate(state["nodes"])
    return {i: (n["parent"], n["props"].get("B"), n["props"].get("W")) for i, n in nodes if n}


def stones_by_sgfmill(state):
    board, moves, at, line = boards.Board(9), moves_of(state), state["at"], []
    while at:
        at, black, white = moves[at]
        line.append(("b" if black else "w", (black or white)[0]))
    for colour, point in reversed(line):
        if point:
            board.play(105 - ord(point[1]), ord(point[0]) - 97, colour)
    return {common.format_vertex(place) for _, place in board.list_occupied_points()}


def may_go(action, state):
    """The nodes that it may delete."""
    nodes, gone = state["nodes"], [state["at"]] * (action in ("undo", "delete"))
    if action == "undo" and state["human"]:
        gone.append(nodes[state["at"]]["parent"])
    for at in gone if action == "delete" else ():
        gone += nodes[at]["children"]
    return {at for at in gone if action == "delete" or nodes[at].get("added")}


@pytest.mark.parametrize("seed", range(3))
def test_no_move_is_lost_and_the_page_never_sticks(page, server, seed):
    rng = random.Random(seed)
    new_game(page, human="BW"[seed]) if seed < 2 else upload(page, STUDY)
    for _ in range(120):
        before = settle(page)
        action = rng.choice([*["board"] * 14, *KEYS, *BUTTONS, "reload", "server"])
        if not server.is_up and (action == "reload" or rng.random() < 0.2):
            server.start()
        if action == "board":
            click(page, rng.choice("ABCDEFGHJ") + rng.choice("123456789"))
        elif action in KEYS:
            press(page, action)
        elif action in BUTTONS:
            page.evaluate("(id) => document.getElementById(id).click()", action)
        elif action == "reload":
            page.reload()
            says(page, "Move")
        elif server.is_up:
            server.stop()
        # In one piece, since the engine may move at any time.
        settle(page)
        after, shown = page.evaluate(
            """[JSON.parse(sessionStorage['alphago-2']),
            [...document.querySelectorAll('#board .stone')].map((s) => s.dataset.vertex)]"""
        )
        lost = {at for at, move in moves_of(before).items() if moves_of(after).get(at) != move}
        assert lost <= may_go(action, before), action
        assert set(shown) == stones_by_sgfmill(after), action
    assert len(after["nodes"]) > 15
    if not server.is_up:
        server.start()
    press(page, "End")
    says(page, "to play|wins by|A draw")
    expect(page.locator("#trouble")).to_be_hidden()
    assert stones(page) == stones_by_sgfmill(settle(page))
