"""A game against the engine, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from alphago.classic.networks.policies import network_policy
from alphago.games.go.coords import PASS, to_vertex
from alphago.games.go.records.sgf import parse
from alphago.games.go.scoring import result_text, score
from alphago.play.engine.players import PolicyPlayer
from tests.web.helpers import (
    BEGINNER,
    FULL,
    STRONG,
    click,
    engine_says,
    new_game,
    press,
    saved,
    says,
    settle,
    stones,
    tree_of,
    until,
    upload,
)


def exchange(page, mine, theirs):
    engine_says(page, theirs)
    click(page, mine)
    expect(page.locator("#status")).not_to_contain_text("thinking")


def test_a_game_is_played_to_its_score_which_a_variation_leaves_alone(page, model):
    new_game(page)
    status, me = page.locator("#status"), PolicyPlayer(network_policy(model.evaluator("sl")), 0, 0)
    while "wins" not in status.inner_text():
        text = page.evaluate(
            "(nodes) => import('./sgf.js').then((m) => m.write(nodes))", settle(page)["nodes"]
        )
        game = parse(text.encode()).game()
        point = PASS if game.board["passes"] else me.move(game)
        page.click("#pass") if point == PASS else click(page, to_vertex(point, 9))
        says(page, rf"^Move {len(game.moves) + 2} .*Black to|wins by")
    record, dead = parse(saved(page)), stones(page, "dead")
    game = record.game()
    points = [p for colour in (1, -1) for p in game.stones(colour)]
    lead = score(game.board, 7.5, [p for p in points if to_vertex(p, 9) in dead])
    assert game.is_over and len(game.moves) > 20
    assert record.info["RE"] == result_text(lead)
    assert f"wins by {abs(lead):g}" in status.inner_text()

    alive = min(stones(page) - dead)
    click(page, alive)
    expect(page.locator(f".dead[data-vertex={alive}]")).to_have_count(1)
    expect(page.locator("#graph")).to_have_attribute("aria-busy", "false")
    corrected = status.inner_text(), stones(page, "dead"), page.inner_html("#graph")
    assert f"wins by {parse(saved(page)).info['RE'][2:]}." in corrected[0]
    press(page, "Home")
    exchange(page, "A1", "E5")
    page.click("#rejoin")
    press(page, "End")
    expect(page.locator(f".dead[data-vertex={alive}]")).to_have_count(1)
    assert (status.inner_text(), stones(page, "dead"), page.inner_html("#graph")) == corrected


def test_handicap_undo_resigning_and_an_illegal_move(page):
    new_game(page, human="W", handicap="2", rules="aga", level=BEGINNER)
    expect(page.locator("#terms")).to_have_text(
        f"Komi 0.5, 2 stones, aga rules. Model 9x9. {BEGINNER}."
    )
    click(page, "C3")
    expect(page.locator("#message")).to_have_text("C3 is on an occupied point")

    held = []
    page.route("**/api/play", lambda route: held.append(route), times=1)
    page.click("#goban")
    expect(page.locator("#pending")).to_be_visible()  # Before the server has heard of it.
    until(lambda: page.wait_for_timeout(10) or held)
    held[0].continue_()
    says(page, "^Move 2 .*White to play")
    page.click("#resign")
    says(page, "Black wins by resignation")
    record = parse(saved(page))
    assert (record.info["RE"], record.setup) == ("B+R", 2)
    page.click("#undo")
    says(page, "^Move 2 .*White to play")
    page.click("#undo")
    says(page, "^Move 0. White to play.$")
    assert b"RE[" not in saved(page)


def test_undo_after_the_engine_resigns_gives_the_user_the_move(page):
    new_game(page)
    exchange(page, "E5", "C3")
    exchange(page, "G7", "resign")
    says(page, "Black wins by resignation")
    page.click("#undo")
    says(page, r"^Move 2 \(White C3\). Black to play")


def test_a_variation_of_a_live_game_has_its_own_result_and_stays(page):
    new_game(page)
    exchange(page, "E5", "C3")
    press(page, "Home")
    exchange(page, "G7", "D4")
    page.click("#resign")
    says(page, "^Variation. Move 2 .*White wins by resignation")
    page.click("#rejoin")
    press(page, "End")
    says(page, r"^Move 2 \(White C3\). Black to play")
    root, *nodes = tree_of(saved(page))
    assert (root[0], "RE" in root[1], len(nodes)) == (2, False, 4)
    assert nodes[-1][1]["N"] == [b"White wins by resignation."]
    press(page, "ArrowDown")
    page.click("#promote")
    assert parse(saved(page)).info["RE"] == "W+R"


def test_with_the_server_down_what_is_stored_is_what_is_shown(page, server):
    new_game(page)
    exchange(page, "E5", "C3")
    before = settle(page)
    server.stop()
    for control in ("#undo", "#back", "#first", "#pass"):
        page.click(control)
        assert settle(page) == before
    expect(page.locator("#message")).to_contain_text("does not answer")
    page.click("#resign")
    says(page, "^Move 2 .*White wins by resignation")
    assert len(parse(saved(page)).played) == 2
    server.start()
    page.reload()
    says(page, "^Move 2 .*White wins by resignation")
    assert stones(page) == {"E5", "C3"}


def test_the_engine_answers_after_a_restart_in_its_turn(page, server):
    new_game(page, level=STRONG)
    page.route("**/api/reply", lambda route: route.fulfill(body="\n"))  # As if it were cut off.
    click(page, "E5")
    server.stop()
    page.unroute("**/api/reply")
    expect(page.locator("#trouble")).to_contain_text("does not answer")
    expect(page.locator("#status")).not_to_contain_text("thinking")
    server.start()
    says(page, "^Move 2 .*Black to play")
    expect(page.locator("#trouble")).to_be_hidden()


def test_nothing_that_the_user_does_restarts_the_engines_search(page):
    held = []
    page.route("**/api/reply", lambda route: held.append(route))
    new_game(page, level=FULL)
    click(page, "E5 C3 G7")
    page.fill("#comment", "Waiting")
    press(page, "Escape Home")
    assert len(held) == 1
    held[0].fulfill(body='{"vertex": "D4"}\n{"done": true}\n')
    says(page, "^Move 0 of 2")
    press(page, "End")
    assert stones(page) == {"E5", "D4"}


def test_a_pass_and_captures_are_shown(page):
    new_game(page)
    exchange(page, "A2", "A1")
    exchange(page, "B1", "pass")
    expect(page.locator("#banner")).to_have_text("White passed.")
    expect(page.locator("#black-captures")).to_have_text("Captures: 1")
    expect(page.locator("#white-captures")).to_have_text("Captures: 0")
    press(page, "ArrowLeft")
    expect(page.locator("#banner")).to_be_hidden()


def test_new_game_asks_first_and_remembers_its_choices(page):
    new_game(page, human="", rules="japanese", handicap="3")
    click(page, "E5")
    page.reload()
    says(page, "^Move 1")
    page.click("#open-new")
    chosen = page.evaluate("Object.fromEntries(new FormData(document.forms.new))")
    assert chosen.items() >= {"human": "", "rules": "japanese", "handicap": "3"}.items()
    page.agrees = False
    page.click("text=Start")
    upload(page, b"(;SZ[9];B[aa])")
    assert len(page.questions) == 2 and "E5" in stones(page)
    saved(page)
    new_game(page)  # Now there is nothing to lose.
    assert len(page.questions) == 2 and "E5" not in stones(page)


def test_a_new_games_graph_is_its_own_even_if_the_review_fails(page):
    upload(page, b"(;SZ[9];B[ee];W[cc])")
    expect(page.locator("#graph")).to_have_attribute("aria-busy", "false")
    page.route("**/api/review", lambda route: route.abort())
    upload(page, b"(;SZ[9];B[aa];W[bb])")
    expect(page.locator("#reading")).to_have_text("Move 0: not searched yet.")
    expect(page.locator("#graph polyline")).to_have_attribute("points", "")


def test_zero_can_be_played_and_says_what_it_lacks(page):
    new_game(page, model="zero-9x9", level=BEGINNER)
    click(page, "E5")
    says(page, "^Move 2 .*Black to play")
    page.click("text=Visits")
    expect(page.locator("#board .heat").first).to_be_visible()
    expect(page.locator("#progress")).to_have_text(re.compile("Black wins .* expected score"))
    expect(page.locator("#lambda")).to_be_hidden()
    page.click("text=Q from rollouts")
    expect(page.locator("#caption")).to_contain_text("this model does without")


@pytest.mark.parametrize(("width", "height"), [(360, 640), (740, 330)])
def test_on_a_phone_the_board_and_messages_stay_in_view(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    new_game(page, human="")
    expect(page.locator("#status")).to_be_in_viewport(ratio=1)
    click(page, "E5 E5")
    page.click("text=Input planes")
    for part in ("#goban", "#message"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    assert page.locator("#goban").bounding_box()["width"] > 0.9 * min(width, height)
    assert page.evaluate("side.scrollWidth <= side.clientWidth")
