import json
import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from sgfmill import sgf

from alphago import api
from alphago.games.go.coords import BLACK, WHITE, from_vertex
from alphago.games.go.features.planes import FIRST_PLANE, PLANE_NAMES, PLANES
from alphago.games.go.records.sgf import parse, read_game
from alphago.games.go.records.writing import write_game
from alphago.views.analyst import VIEWS, Analyst
from alphago.views.board import Overlay, board_svg
from tests.helpers import ROOT, alphago, assert_refused, diagram, game_of, vertices

MARKUP = '<img src=x onerror="document.title=1"></title>]\\'
#: Whoever plays `a` captures, and wins.
RACE = """
    . . X O a X O . .
    . X X O O X O O .
    . . X O O X O . .
    X X X O O X O O O
    . . X O O X O . .
    . X X O O X O O .
    . . X O O X O . .
    X X X O O X O O O
    . . X O O X O . .
"""


def drawn(svg, kind):
    return [
        node for node in ElementTree.fromstring(svg).iter() if kind in node.get("class", "").split()
    ]


def test_the_drawing_puts_things_where_they_are():
    game = game_of(9, "C3 G7 B8")
    at = {vertex: from_vertex(vertex, 9) for vertex in ("A1", "E5", "G7")}
    svg = board_svg(game, Overlay(heat={at["A1"]: 0.2, at["E5"]: 0.7}, dead=[at["G7"]]))

    def places(kind):
        return sorted((float(n.get("cx")), float(n.get("cy"))) for n in drawn(svg, kind))

    assert places("black") == [(1, 1), (2, 6)]
    assert places("dead") == places("white") == [(6, 2)]
    assert (places("last"), places("best")) == ([(1, 1)], [(4, 4)])
    assert [round(float(node.get("y"))) for node in drawn(svg, "heat")] == [8, 4]
    assert ">70<" in svg


@pytest.mark.parametrize("colour", [BLACK, WHITE])
def test_the_views_are_from_the_side_of_the_player_to_move(model, colour):
    game, at = diagram(RACE, colour)
    analyst = Analyst(model, {"simulations": 1})
    analyst.think(game, 400, mixing=0.5)
    views = {name: analyst.view(name, game, FIRST_PLANE["liberties"]).overlay for name in VIEWS}
    assert views["q_rollouts"].heat[at["a"]] > 0.9
    assert (
        views["variation"].line[0]
        == max(views["visits"].heat, key=views["visits"].heat.get)
        == at["a"]
    )
    assert (analyst.black_rate(game) > 0.5) == (colour == BLACK)
    assert sorted(views["value"].heat) == game.sensible_points()
    assert views["value"].heat[at["a"]] > np.median(list(views["value"].heat.values()))
    for name in ("sl", "rl", "rollout", "visits"):
        assert 0.8 < sum(views[name].heat.values()) <= 1.001
    assert views["ownership"].owners[from_vertex("A9", 9)] > 0.5
    assert (len(PLANE_NAMES), PLANE_NAMES[FIRST_PLANE["liberties"]]) == (PLANES, "liberties_1")
    assert {vertex[0] for vertex in vertices(game, views["plane"].lit)} == {"D", "E", "F"}


def test_q_from_values_is_empty_when_rollouts_judge_alone(model):
    game, analyst = game_of(9, "E5"), Analyst(model, {"simulations": 1})
    for mixing, empty, full in ((1, "q_value", "q_rollouts"), (0, "q_rollouts", "q_value")):
        analyst.think(game, 50, mixing=mixing)
        assert not analyst.view(empty, game).overlay.heat
        assert analyst.view(full, game).overlay.heat


def test_comments_stay_with_their_moves():
    record = parse(
        b"(;SZ[9]HA[2]C[root];B[cc];B[gg]C[placed];C[first]W[ee];B[dd]C[a\\]b](;W[ff])(;W[aa]C[no]))"
    )
    assert record.comments == {0: "root\nplaced", 1: "first", 2: "a]b"}


@pytest.fixture
def blunder(tmp_path):
    """Black leaves the capture to White."""
    game, at = diagram(RACE)
    game.play(from_vertex("A1", 9))
    game.play(at["a"])
    (tmp_path / "game.sgf").write_bytes(write_game(game, {"PB": MARKUP}, {1: MARKUP}))
    return tmp_path / "game.sgf"


def test_a_review_finds_the_blunder_and_keeps_text_as_text(blunder, tmp_path):
    done = alphago("review", blunder, "--out", tmp_path / "r.html", "--simulations", 300, "--json")
    result = json.loads(done.stdout)
    (mistake,) = result["mistakes"]
    assert (mistake["move"], mistake["played"], mistake["preferred"][0]) == (1, "A1", "E9")
    assert result["black_win_rates"][0] > 0.6 > 0.4 > result["black_win_rates"][2]
    page = (tmp_path / "r.html").read_text()
    assert page.count("&lt;img src=x") == 3
    assert page.count('class="board"') == 2
    assert "The numbered stones are" in page and 'class="owner"' in page
    assert not re.search("<img|<script|href=", page)


def test_a_review_as_sgf_keeps_the_game_and_adds_the_better_line(blunder, tmp_path):
    api.review(blunder, out=tmp_path / "r.sgf", search={"simulations": 300})
    assert api.inspect(tmp_path / "r.sgf") == api.inspect(blunder)
    root = sgf.Sgf_game.from_bytes((tmp_path / "r.sgf").read_bytes()).get_root()
    played, better = root
    assert root.get("PB") == MARKUP
    assert played.get("C").startswith(f"{MARKUP}\nBlack's win rate")
    assert (played.get_move(), better.get_move()) == (("b", (0, 0)), ("b", (8, 4)))


def test_a_review_refuses_bad_input_and_spares_the_game(blunder, tmp_path):
    before = blunder.read_bytes()
    (tmp_path / "small.sgf").write_text("(;SZ[7];B[dd])")
    assert_refused(alphago("review", blunder, "--out", blunder), "the game itself")
    assert_refused(
        alphago("review", blunder, "--out", tmp_path / "r.pdf"), "r.pdf", ".html or .sgf"
    )
    assert_refused(alphago("review", tmp_path / "small.sgf", cwd=tmp_path), "small.sgf", "7x7")
    assert blunder.read_bytes() == before


def test_figure_5_has_six_boards(blunder, tmp_path):
    def fig5(move):
        options = [blunder, move, "--simulations", "50", "--out", tmp_path / "f.svg"]
        command = [sys.executable, "-m", "experiments.fig5", *options]
        return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)

    assert_refused(fig5("4"), "game.sgf", "no move 4")
    assert fig5("1").returncode == 0
    svg = (tmp_path / "f.svg").read_text()
    assert len(drawn(svg, "board")) == len(drawn(svg, "played")) == 6


@pytest.mark.parametrize(("search", "written"), [({}, "JPN"), ({"rules": "aga"}, "AGA")])
def test_a_review_follows_setup_in_mid_game_and_says_its_rules(tmp_path, search, written):
    game, out = tmp_path / "a.sgf", tmp_path / "review.sgf"
    game.write_text("(;SZ[9]RU[JPN];B[ee];W[cc];AW[gc][gg][cg][ec][eg];B[dd])")
    result = api.review(game, out=out, search={"simulations": 40, **search})
    assert result["black_win_rates"][2] < 0.2 < result["black_win_rates"][1]
    assert 2 not in [mistake["move"] for mistake in result["mistakes"]]
    assert (api.inspect(out), read_game(out).info["RU"]) == (
        {**api.inspect(game), "komi": 7.5},
        written,
    )


def test_the_ring_of_the_move_played_is_never_on_another_stone():
    game, (a, b, c) = game_of(9, "E5"), (from_vertex(vertex, 9) for vertex in ("A1", "B2", "C3"))
    for played, rings in ((a, 1), (b, 0), (c, 1)):
        svg = board_svg(game, Overlay(line=[a, b], played=played))
        assert (len(drawn(svg, "played")), drawn(svg, "last")) == (rings, [])
