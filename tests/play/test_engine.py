"""Endings, resignation, pondering and the use of time."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from alphago.classic.search.search import Search
from alphago.classic.search.settings import SearchSettings
from alphago.games.go.coords import BLACK, PASS, WHITE, from_vertex
from alphago.games.go.game import GoGame, handicap_points
from alphago.games.go.scoring import score
from alphago.mcts.search import RootMove
from alphago.play.engine import engine as engine_module
from alphago.play.engine.clock import Clock
from alphago.play.engine.endings import chains_by_status
from alphago.play.engine.engine import Engine
from alphago.play.engine.players import RESIGN
from tests.helpers import diagram, random_game, vertices

# Black has 45 points and White 36, once B8 and H5 are off.
FINISHED = """
    . . . . X O . . .
    . O . . X O . . .
    . . . X X O O . .
    X X X X X O . . .
    . . . . X O . X .
    . X . . X O . . .
    . . X X X O O O O
    . X . . X O . . .
    . . . . X O . O .
"""


def engine_for(model, **changes):
    settings = model.search_settings({"simulations": 200, **changes}, "test")
    return Engine.of(model, settings)


def after_a_pass(text, colour, komi=7.5):
    game, _ = diagram(text, -colour, komi)
    game.play(PASS)
    return game


@pytest.mark.parametrize("any_komi", [False, True])
def test_only_a_value_network_of_one_komi_is_left_out_at_another(model, any_komi):
    komis = set()
    settings = model.search_settings({"simulations": 20, "lambda": 0.5}, "test")
    models = replace(
        model.search_models(settings),
        value=lambda planes, komi: komis.update(komi) or np.zeros(len(planes), np.float32),
        any_komi=any_komi,
    )
    engine = Engine(Search(models, settings, 9), 7.5)
    for komi in (7, 0.5, -20):
        engine.move(GoGame(9, komi))
    assert komis == ({7, 0.5, -20} if any_komi else {7})


def test_dead_stones_come_from_the_rollouts(model):
    game, _ = diagram(FINISHED)
    assert vertices(game, engine_for(model).dead_stones(game)) == ["B8", "H5"]


def test_a_seki_is_neither_dead_nor_thrown_away(model):
    game, _ = diagram(
        """
        . X X X . O X . .
        O O O O O O X . .
        X X X X X X X X X
        X . X . X . X . X
        X X X X X X X X X
        O O O O O O O O O
        O . O . O . O . O
        O O O O O O O O O
        . . . . . . . . .
        """,
        komi=-2.5,
    )
    engine = engine_for(model, resign_below=-1)
    status = chains_by_status(game, engine.dead_stones(game))
    assert (status["dead"], sorted(map(len, status["seki"]))) == ([], [3, 7])
    for colour in (BLACK, WHITE):
        assert engine.move(game.turned_to(colour)) == PASS


@pytest.mark.parametrize("variant", ["rvp", "v", "p"])
def test_it_passes_when_that_wins(model, variant):
    assert engine_for(model, variant=variant).move(after_a_pass(FINISHED, BLACK)) == PASS


def test_it_passes_first_rather_than_fill_its_territory(model):
    game, _ = diagram(FINISHED, WHITE)
    for _ in range(14):  # Long enough into a game.
        game.play(PASS)
    game.play(from_vertex("J9", 9))
    assert engine_for(model).move(game) == PASS


def test_it_does_not_pass_away_a_won_game(model):
    """The wall has a gap: as the board stands, Black's lower side is nobody's."""
    game = after_a_pass(FINISHED.replace(". . . . X O . O .", ". . . . . O . O ."), BLACK, komi=4.5)
    assert engine_for(model).move(game) == from_vertex("E1", 9)
    assert engine_for(model).move(after_a_pass(". . . . . . . . .\n" * 9, WHITE)) not in (
        PASS,
        RESIGN,
    )


def test_cleanup_captures_the_dead_before_it_passes(model):
    game, engine = after_a_pass(FINISHED, BLACK, komi=-30), engine_for(model)
    while (point := engine.move(game, cleanup=True)) != PASS:
        game.play(point)
        game.play(PASS)
    assert from_vertex("B8", 9) not in game.stones(WHITE)
    assert len(game.moves) == 1 + 2 * 4
    assert score(game.board, game.komi) > 0


def test_it_resigns_a_lost_game_unless_told_not_to(model):
    start, _ = diagram(FINISHED, WHITE, komi=-20)
    game = start.after([-PASS, PASS] * 30)
    assert engine_for(model).move(game) == RESIGN
    assert engine_for(model, resign_below=-1).move(game) == PASS


def test_with_a_handicap_or_a_strange_komi_it_plays_on(model):
    engine = engine_for(model)
    assert engine.move(GoGame.with_handicap(9, 0.5, handicap_points(9, 6))) not in (PASS, RESIGN)
    assert engine.move(GoGame(9, 40)) not in (PASS, RESIGN)
    best = engine.search.moves()[0]
    assert best.q_value < -0.5 and best.q_rollouts < -0.5  # Both know the komi.


@pytest.mark.parametrize("ponder", [True, False])
def test_pondering_searches_on_the_opponents_time(model, ponder):
    engine, game = engine_for(model, simulations=None, seconds=0.01, ponder=ponder), GoGame(9)
    game.play(engine.move(game))
    engine.ponder(game)
    assert engine.search.wait(0.05) == ponder
    engine.close()
    assert not engine.search.wait(0)


@pytest.mark.parametrize(
    ("extended", "agree", "longer"),
    [(True, False, True), (True, True, False), (False, False, False)],
)
def test_the_search_is_extended_when_visits_and_values_disagree(
    model, monkeypatch, extended, agree, longer
):
    engine, now = engine_for(model, simulations=None, extended_search=extended), [0.0]
    moves = [RootMove(44, 0.5, 100, 0.1), RootMove(45, 0.5, 60, 0.0 if agree else 0.3)]
    monkeypatch.setattr(engine_module.time, "monotonic", lambda: now[0])
    monkeypatch.setattr(
        engine.search, "run", lambda _, seconds, watch: now.__setitem__(0, now[0] + seconds)
    )
    monkeypatch.setattr(engine.search, "moves", lambda: moves)
    usual, longest = Clock(600).allowance(GoGame(9), engine.settings)
    assert engine.move(GoGame(9), Clock(600)) == 44
    assert now[0] == pytest.approx(longest if longer else usual)
    assert usual < longest


def test_most_time_goes_to_the_middle_game():
    def shares(shaping):
        settings = SearchSettings(time_shaping=shaping)
        return np.array(
            [Clock(600).allowance(random_game(9, 0, n), settings)[0] for n in (1, 25, 60)]
        )

    early, middle, late = shares(True) / shares(False)
    assert max(early, late) < 1 < middle


@pytest.mark.parametrize(
    "clock",
    [
        Clock(120),
        Clock(0, 5, periods=1),
        Clock(30, 10, periods=3),
        Clock(0, 60, stones=25),
        Clock(10, 30, stones=10),
    ],
)
def test_thinking_as_long_as_allowed_never_loses_on_time(clock):
    game, settings, thought = random_game(9, 0, 40), SearchSettings(), 0
    for _ in range(100):
        longest = clock.allowance(game, settings)[1]
        assert clock.spend(longest + 0.1)  # With some lag.
        thought += longest
    assert thought > 50
    assert clock.count == clock.periods or not clock.periods


def test_clocks_count_as_servers_do():
    japanese, canadian = Clock(10, 5, periods=3), Clock(10, 20, stones=2)
    steps = [(japanese.spend(s), japanese.left, japanese.count) for s in (4, 8, 7, 4)]
    assert steps == [(True, 6, 0), (True, 5, 3), (True, 5, 2), (True, 5, 2)]
    assert not japanese.spend(10.5)
    steps = [(canadian.spend(s), canadian.left, canadian.count) for s in (15, 14, 12)]
    assert steps == [(True, 15, 1), (True, 20, 2), (True, 8, 1)]
    assert not canadian.spend(9)
    assert list(itertools.takewhile(Clock(5).spend, [2, 2, 2])) == [2, 2]
