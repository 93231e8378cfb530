"""Life, death and seki, and how the engine finishes a game under each of the rules."""

import functools

import pytest

from alphago.games.go.coords import BLACK, PASS, WHITE, from_vertex
from alphago.games.go.counting import count
from alphago.games.go.rules import NAMED
from alphago.play.engine.endings import chains_by_status
from alphago.play.engine.engine import Engine
from alphago.play.engine.players import RESIGN
from alphago.play.models.opening import open_model
from tests.helpers import diagram, game_of, vertices

PLAYERS = [("9x9", "rvp"), ("9x9", "p"), ("zero-9x9", "vp")]
#: Small letters are dead stones. Each diagram has a seki, unless its name says otherwise.
STATUSES = {
    "no eyes": """
        . . . O O X . . .
        . O . O X . X . .
        . . O O X . . . .
        O O O X X . . . .
        O X X O X X . . .
        X X . O O X X . .
        X X O O X X . X .
        X O O X X . . . .
        X . O O O X . . .""",
    "small groups with an eye each": """
        . X . O . O X . .
        X X O O O O X . .
        O O X X X X X X X
        . O O O X . . . .
        . . . O X . . . .
        O O O O X X X X X
        . . . O X . . . .
        . O . O X X X X X
        . . . O X . . . .""",
    "no eye, between two that have one": """
        . O . X X . O . O
        O O O X X O O O O
        X X X O O X X X X
        . . X O O X . . .
        X X X O O X X X X
        . . X O O X . . .
        X X X O O X X X X
        O O O O O O O O O
        . . O . . O . . .""",
    "a false eye that must stay open": """
        . O . O O O X . .
        . O O O O X X X .
        . O . O O O O X .
        O O O X O X X X X
        O X O X X X X O X
        X X X X O O O O O
        . . . X X O . O .
        . . X . X O X X O
        . . . X O O X X .""",
    "no seki: a bulky five, and the group that it holds": """
        . X . o o X . X .
        o X X o X X X X X
        o o X o o X X X X
        X o o o X X O X X
        X X o X O O O O O
        . X X X O O . O .
        o X o X X O O . O
        o o o o X X O O O
        o . X X X X X O .""",
    "no seki: three on the edge that can be bent": """
        O O O . x O . O .
        . x x x x O . . .
        x x O O O O O O O
        O O O . . O . . .
        O O O O O O O O O
        X X X X X X X X X
        . . . X . . X . .
        . X . X . . X . .
        . . . X . . X . .""",
    "no seki: strays on both sides": """
        . . . . X O . . .
        . . . . X O . . .
        . o . . X O . . .
        . . . . X O . x .
        . . . . X O . . .
        . . . . X O . . .
        . o . . X O . . .
        . . . . X O . . .
        . . . . X O . . .""",
    "no seki: an opening": """
        . . . . . . . . .
        . . . . . . . . .
        . . X . . . O . .
        . . . . . . . . .
        . . . . X . . . .
        . . . . . . . . .
        . . X . . . O . .
        . . . . . . . . .
        . . . . . . . . .""",
}
#: Black has 27 points of territory and a prisoner to come, and White 22 and one. J1 is neutral.
COUNTED = """
    . . . X O . . . .
    . . . X O . O . .
    . O . X O . . . .
    . . . X O O O O O
    X X X X X X O . .
    . . . . . X O X .
    . X . . . X O . .
    . . . X . X O O O
    . . . . . X X X ."""


@functools.cache
def engine_for(model, variant="vp", **changes):
    model, changes = open_model(model), {"simulations": 300, "memory_mb": 64, **changes}
    return Engine.of(model, model.search_settings({**changes, "variant": variant}, "test"))


def ended(text, first, komi=7.5, rules="paper"):
    game = diagram(text.upper(), first, komi)[0].under(NAMED[rules])
    game.play(PASS)
    return game


@pytest.mark.parametrize("model", ["9x9", "zero-9x9"])
@pytest.mark.parametrize("first", [BLACK, WHITE])
@pytest.mark.parametrize("name", STATUSES)
def test_status_whoever_passed_first(model, first, name):
    game = ended(STATUSES[name], first)
    game.play(PASS)
    marked, _ = diagram(
        STATUSES[name].replace("X", ".").replace("O", ".").replace("x", "X").replace("o", "X")
    )
    dead = engine_for(model).dead_stones(game)
    assert vertices(game, dead) == vertices(game, marked.stones(BLACK))
    assert bool(chains_by_status(game, dead)["seki"]) != name.startswith("no seki")


@pytest.mark.parametrize("player", PLAYERS)
@pytest.mark.parametrize("colour", [BLACK, WHITE])
@pytest.mark.parametrize("name", [name for name in STATUSES if not name.startswith("no seki")])
def test_not_even_the_loser_fills_a_seki(player, colour, name):
    game, engine = ended(STATUSES[name], -colour, 40 * colour), engine_for(*player, resign_below=-1)
    in_seki = {stone for chain in chains_by_status(game, frozenset())["seki"] for stone in chain}
    for _ in range(6):
        game.play(engine.move(game))
        game.play(PASS)
    assert in_seki and not in_seki & engine.dead_stones(game)


@pytest.mark.parametrize("player", PLAYERS)
@pytest.mark.parametrize("margin", [0.5, 20.5])
@pytest.mark.parametrize("colour", [BLACK, WHITE])
@pytest.mark.parametrize("answering", [False, True])
def test_by_territory_no_point_of_a_won_game_is_thrown_away(player, margin, colour, answering):
    game = diagram(COUNTED, -colour if answering else colour, 0)[0].under(NAMED["japanese"])
    dead = [from_vertex(vertex, 9) for vertex in ("B7", "H4")]
    game.komi = count(game, dead).lead - colour * margin
    if answering:
        game.play(PASS)
    while not game.is_over:
        game.play(engine_for(*player).move(game) if game.to_move == colour else PASS)
    assert count(game, engine_for(*player).dead_stones(game)).lead * colour == margin


@pytest.mark.parametrize("player", PLAYERS)
@pytest.mark.parametrize("rules", ["paper", "japanese", "tromp-taylor"])
def test_a_border_is_closed_before_a_pass_is_answered(player, rules):
    gap = COUNTED.replace(". . . X O . . . .", ". . . . O . . . .", 1)
    game, engine = ended(gap, WHITE, 3.5, rules), engine_for(*player)
    while not game.is_over:
        game.play(engine.move(game) if game.to_move == BLACK else PASS)
    assert count(game, engine.dead_stones(game)).lead > 0


@pytest.mark.parametrize("player", PLAYERS)
def test_stones_that_are_dead_are_not_counted_on(player):
    """As the board stands Black wins, but only because a dead stone spoils White's side."""
    text = COUNTED.replace(". O . X O . . . .", ". . . X O . . X .")
    assert engine_for(*player).move(ended(text, WHITE, 20.5, "tromp-taylor")) == PASS
    text = text.replace(". . . . . X X X .", ". . . . . X . . .")
    assert engine_for(*player).move(ended(text, WHITE, 20.5)) != PASS


@pytest.mark.parametrize("model", [("9x9", "rvp"), ("zero-9x9", "vp")])
@pytest.mark.parametrize(("komi", "rules"), [(7.5, "paper"), (0.5, "chinese"), (5.5, "japanese")])
def test_a_lost_game_is_resigned_at_any_usual_komi(model, komi, rules):
    game = diagram(
        """
        . . . . . . X O .
        . X . . X . X O .
        . . . . . . X O O
        . . X . . . X O .
        . . . . X . X O .
        . X . . . . X O O
        . . . X . . X O .
        . . X . . X X O .
        . . . . . X O O .""",
        WHITE,
    )[0]
    black, white = (vertices(game, game.stones(colour)) for colour in (BLACK, WHITE))
    moves = [v for pair in zip(black, [*white, *["pass"] * 20], strict=False) for v in pair]
    assert (
        engine_for(*model).move(game_of(9, " ".join(moves[:-1])).under(NAMED[rules], komi))
        == RESIGN
    )
