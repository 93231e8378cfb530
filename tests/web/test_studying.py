"""Records, their trees and their reviews, in a real browser."""

import re
import tarfile

import pytest
from playwright.sync_api import expect
from sgfmill import sgf, sgf_grammar

from alphago.games.go.coords import from_vertex
from alphago.games.go.records.sgf import parse
from alphago.games.go.records.writing import write_game
from alphago.views.analyst import VIEWS
from alphago.web.app import create_app
from tests.helpers import diagram, game_of
from tests.views.test_views import MARKUP, RACE
from tests.web.helpers import (
    click,
    press,
    saved,
    says,
    searches,
    settle,
    spot,
    stones,
    tree_of,
    until,
    upload,
)

STUDY = b"""(;GM[1]FF[4]SZ[9]RU[Japanese]KM[6.5]PB[Go]BR[9p]PW[Kitani]DT[1933-10-16]EV[Oteai]
PC[Tokyo]GN[First]GC[Long\\
ago]XX[own][values];B[ee]C[a \\] b]TR[ee][aa:bb]LB[cc:x\\:y]
(;W[cc];B[gg])(;W[gc]SQ[gc](;B[cg])(;B[])))"""


def test_load_then_save_loses_nothing(page):
    upload(page, STUDY)
    press(page, "ArrowRight")
    expect(page.locator("#players")).to_contain_text("Go 9p")
    expect(page.locator("#about")).to_have_text("First · Oteai · Tokyo · 1933-10-16 · Longago")
    expect(page.locator("#comment")).to_have_value("a ] b")
    expect(page.locator("#over .TR")).to_have_count(5)
    expect(page.locator("#over .LB")).to_have_text("x:y")
    expect(page.locator("#branches .node")).to_have_count(7)
    press(page, "End")
    expect(page.locator("#undo")).to_be_disabled()  # The moves are the record's.
    assert tree_of(saved(page)) == tree_of(STUDY)


def test_load_then_save_keeps_every_professional_game(page, real_games):
    client, pairs = create_app({}, {}).test_client(), []
    with tarfile.open(real_games / "pro-sample.tar.xz") as archive:
        files = [archive.extractfile(member).read() for member in archive if member.isfile()]
    for raw in files:
        text = client.post("/api/load", data=raw).json["games"][0]["text"]
        opened = client.post("/api/open", data=text.encode())
        if opened.status_code == 200:
            pairs.append((raw, opened.text))
    script = "(all) => import('./sgf.js').then((m) => all.map((t) => m.write(JSON.parse(t).nodes)))"
    written = page.evaluate(script, [nodes for _, nodes in pairs])
    assert len(pairs) > 0.99 * len(files)
    for (raw, _), text in zip(pairs, written, strict=True):
        assert tree_of(text.encode()) == tree_of(raw), raw[:200]


def test_variations_are_walked_promoted_and_deleted(page):
    upload(page, STUDY)
    press(page, "End ArrowDown")
    says(page, r"^Variation. Move 2 of 3 \(White G7\)")
    page.click("#branches [data-node='6']")
    says(page, r"^Variation. Move 3 \(Black pass\)")
    page.click("#promote")
    says(page, "^Move 3")
    click(page, "A1")
    assert list(parse(saved(page)).played) == game_of(9, "E5 G7 pass A1").moves
    assert len(tree_of(saved(page))) == 8
    page.click("#undo")
    press(page, "ArrowLeft")
    for page.agrees, left in ((False, 7), (True, 4)):
        page.click("#delete")
        assert len(tree_of(saved(page))) == left
    assert page.questions == ["Delete this node and the 2 after it?"] * 2


def test_comments_and_marks_are_edited_and_survive_a_reload(page):
    upload(page, STUDY)
    press(page, "ArrowRight")
    page.fill("#comment", "")
    page.locator("#comment").press_sequentially("李 m ]\\")
    for tool, vertices in (("TR", "A9"), ("CR", "E5 J1"), ("LB", "D4 D3 C7"), ("MA", "J2 J2")):
        page.click(f"#tools [value={tool}]")
        click(page, vertices)
    page.reload()
    expect(page.locator("#comment")).to_have_value("李 m ]\\")
    node = sgf.Sgf_game.from_bytes(saved(page)).get_root()[0]
    assert {name: node.get(name) for name in node.properties()} == {
        "B": (4, 4),
        "C": "李 m ]\\",
        "TR": {(8, 1), (7, 0), (7, 1)},
        "CR": {(4, 4), (0, 8)},
        "LB": [((3, 3), "A"), ((2, 3), "B")],
    }


def test_stones_are_set_up_with_the_side_to_move(page):
    upload(page, b"(;SZ[9];B[ee];W[cc])")
    press(page, "ArrowRight")
    for tool, vertices in (("AW", "A2 B1 G7 G7"), ("AE", "E5"), ("AB", "D4 A1")):
        page.click(f"#tools [value={tool}]")
        click(page, vertices)
    expect(page.locator("#message")).to_contain_text("no liberties")
    page.click("#turn")
    page.click("#tools [value=play]")
    click(page, "F6")
    assert (stones(page, "black"), stones(page, "white")) == ({"D4", "F6"}, {"A2", "B1"})
    page.click("#promote")
    assert str(parse(saved(page)).game()) == str(game_of(9, "", black="D4 F6", white="A2 B1"))
    assert (0, {"W": [b"cc"]}) in tree_of(saved(page))


def test_a_collection_offers_its_games_and_is_saved_whole(page):
    broken, large = "(;SZ[9]PB[Bad];B[ee];W[ee])", "(;SZ[13]PB[Large];B[ll])"
    upload(page, f"{broken}(;CA[GBK]SZ[9]PB[吴清源]PW[木谷实];B[ee]){large}".encode("gbk"))
    expect(page.locator("#games option")).to_have_text(
        ["1. Bad – White", "2. 吴清源 – 木谷实", "3. Large – White"]
    )
    click(page, "C3")
    page.select_option("#games", "2")
    expect(page.locator("#terms")).to_contain_text("no model for this board")
    page.select_option("#games", "0")
    expect(page.locator("#message")).to_contain_text("occupied")
    expect(page.locator("#games")).to_have_value("2")
    first, second, third = map(
        sgf.Sgf_game.from_coarse_game_tree, sgf_grammar.parse_sgf_collection(saved(page))
    )
    assert [game.get_player_name("b") for game in (first, second, third)] == [
        "Bad",
        "吴清源",
        "Large",
    ]
    assert len(second.get_root()) == 2


def test_a_records_words_stay_text_and_each_tab_has_its_own_game(page):
    info = {"PB": MARKUP, "PW": "李世乭", "RE": MARKUP, "EV": MARKUP}
    record = write_game(game_of(9, "E5 C4 G4 D7"), info, {2: MARKUP})
    upload(page, record.replace(b"W[cf]", b"W[cf]LB[aa:<img src=x>]") * 2)
    press(page, "PageDown ArrowLeft ArrowLeft")
    says(page, r"^Move 2 of 4 \(White C4\). Black to play.$")
    expect(page.locator("#comment")).to_have_value(MARKUP)
    upload(page, b"(;SZ[9];B[ee];W[ee])", "<b>bad.sgf")
    expect(page.locator("#message")).to_have_text("<b>bad.sgf: move 2 is on an occupied point")
    other = page.context.new_page()
    other.goto(page.home)
    says(other, "^Move 0. Black to play.$")
    assert (page.title(), page.locator("img").count()) == ("AlphaGo", 0)
    page.click("#last")
    expect(page.locator("#status")).to_have_text(f"Move 4 (White D7). Result: {MARKUP}")
    assert parse(saved(page)).info.items() >= info.items()


def test_the_review_marks_a_mistake_and_one_key_shows_the_better_line(page):
    game, at = diagram(RACE)
    game.play(from_vertex("A1", 9))
    game.play(at["a"])
    upload(page, write_game(game))
    expect(page.locator("#graph")).to_have_attribute("aria-busy", "false")
    expect(page.locator("#graph .mistake")).to_have_count(1)
    expect(page.locator("#graph")).to_have_text(re.compile(r"0%W\+\d+50%even100%B\+\d+012"))
    page.hover("#plot")
    expect(page.locator("#reading")).to_have_text(
        re.compile(r"^Move 1 \(Black A1\): Black wins \d+%, W\+.*, a mistake")
    )
    page.click("#plot")
    says(page, "^Move 1 of 2")
    press(page, "m")
    says(page, "^Move 0 of 2")
    expect(page.locator("#lesson")).to_have_text(re.compile("Black A1.* takes .* better line: E9"))
    first = page.locator("#over .numbered").first
    assert [first.get_attribute(name) for name in ("cx", "cy", "class")] == ["4", "0", "numbered B"]


@pytest.mark.parametrize("view", ["Candidates", "Q from rollouts", "Visits", "SL policy"])
def test_the_played_move_has_its_figure_however_unlikely(page, view):
    upload(page, b"(;SZ[9];B[aa])")
    page.get_by_role("button", name=view, exact=True).click()
    expect(page.locator("#caption")).to_have_text(re.compile(r"played, A9, has [\d.]+%"))
    expect(page.locator("#board .figures text[x='0.00'][y='0.00']")).to_have_count(1)


def test_territory_and_a_hovered_candidates_line_are_shown(page):
    upload(page, write_game(diagram(RACE)[0]))
    page.check("#territory")
    expect(page.locator("#board .owner").first).to_be_visible()
    page.click("text=Candidates")
    page.hover("#goban", position=spot(page, "E9"))
    expect(page.locator("#over .numbered").nth(1)).to_be_visible()
    expect(page.locator("#board .heat").first).to_be_hidden()
    page.hover("#status")
    expect(page.locator("#over .numbered")).to_have_count(0)


def test_every_view_shows_and_the_keys_still_step_after_the_slider(page):
    upload(page, write_game(game_of(9, "E5 C4 G4 D7")))
    page.click("#last")
    marks = {"variation": ".stone >> nth=4", "ownership": ".owner", "plane": ".lit"}
    for name, (title, meaning) in VIEWS.items():
        page.get_by_role("button", name=title, exact=True).click()
        expect(page.locator("#caption")).to_contain_text(meaning.format(player="Black"))
        expect(page.locator(f"#board {marks.get(name, '.heat')}").first).to_be_visible()
        expect(page.locator("#legend svg")).to_have_count(int(name not in marks))
    page.select_option("#plane", "2")
    expect(page.locator(".lit")).to_have_count(77)
    page.click("text=Q from values")
    width = page.locator("#lambda").bounding_box()["width"]
    page.click("#lambda", position={"x": width - 2, "y": 8})
    expect(page.locator("#caption")).to_contain_text("None here")
    expect(page.locator("#lambda-value")).to_have_text("λ = 1.00")
    press(page, "ArrowLeft")
    assert (settle(page)["at"], settle(page)["mixing"]) == (3, 1)
    until(lambda: searches() > 0)
