"""The `rules` setting: names, ko, suicide, counting, and how records carry them."""

import itertools

import pytest

from alphago import api
from alphago.games.go.coords import BLACK, EMPTY, PASS, WHITE, from_vertex
from alphago.games.go.counting import count, for_cleanup
from alphago.games.go.game import Edit, GoGame, IllegalMove
from alphago.games.go.records.record import Unusable
from alphago.games.go.records.sgf import parse
from alphago.games.go.records.writing import is_bare_game, write_game
from alphago.games.go.rules import NAMED, Rules, record_name, rules_called, split_rules
from alphago.games.go.scoring import area
from tests.helpers import diagram, game_of, random_positions, vertices

JAPANESE = NAMED["japanese"]
# Black adds a stone at a, White takes the two at b, and Black takes one back.
SENDING_TWO = """
    b X a O .
    X O O O .
    X . . . .
    . . . . .
    . . . . .
"""
EVERY_RULES = [
    Rules(scoring=scoring, compensation=points, ko=ko, suicide=suicide, must_capture=capture)
    for (scoring, capture), points, ko, suicide in itertools.product(
        [("area", False), ("area", True), ("territory", False)],
        ["N", "N-1", "none"],
        ["simple", "positional", "situational"],
        [False, True],
    )
]


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("japanese", "Japanese|JPN|korean|Japanese rules|日本|koSIMPLEscoreTERRITORYtaxSEKIsui0"),
        ("chinese", "Chinese|chinese-kgs|中国规则"),
        ("new-zealand", "NZ|new_zealand|New Zealand"),
        ("tromp-taylor", "TrompTaylor|koPOSITIONALscoreAREAtaxNONEsui1"),
        (None, "|Pair go|Old Chinese|koSIMPLEscoreAREAtaxALLsui0|koODDscoreAREAtaxNONEsui0"),
    ],
)
def test_spellings_of_rules(name, spellings):
    assert {rules_called(text) for text in spellings.split("|")} == {NAMED.get(name)}


def test_any_rules_come_back_from_their_name_in_a_record():
    assert [rules_called(record_name(rules, 2)) for rules in EVERY_RULES] == EVERY_RULES


def test_the_setting_takes_a_name_and_changes_to_it():
    rules, rest = split_rules({"rules.suicide": True, "rules": "japanese", "c_puct": 1})
    assert (rules, rest) == (Rules(scoring="territory", ko="simple", suicide=True), {"c_puct": 1})
    assert split_rules({"c_puct": 1})[0] is None
    for bad, cause in (
        ({"rules": "chess"}, "one of paper, chinese"),
        ({"rules.ko": 1}, "rules.ko"),
    ):
        with pytest.raises(api.InputError, match=cause):
            split_rules(bad)


@pytest.mark.parametrize(
    ("ko", "allowed"), [("positional", False), ("situational", True), ("simple", True)]
)
def test_sending_two_and_returning_one_repeats_the_position_but_not_the_situation(ko, allowed):
    game, at = diagram(SENDING_TWO)
    game = game.under(Rules(ko=ko))
    game.play_strictly(at["a"])
    game.play_strictly(at["b"])
    back = from_vertex("B5", 5)
    assert (back in game.sensible_points()) == allowed
    if allowed:
        game.play_strictly(back)
        assert str(game) == str(diagram(SENDING_TWO)[0])
    else:
        with pytest.raises(IllegalMove, match="repetition"):
            game.play_strictly(back)


def test_under_simple_ko_a_cycle_is_legal_but_our_players_leave_it():
    game, at = diagram(SENDING_TWO)
    game, back = game.under(JAPANESE), from_vertex("B5", 5)
    cycle = [at["a"], at["b"], back, PASS]
    for point in 2 * cycle:
        game.play_strictly(point)
    assert at["a"] not in game.sensible_points()
    game.play_strictly(at["a"])
    with pytest.raises(IllegalMove, match="repetition"):
        situational = game.after(game.moves[:4]).under(NAMED["aga"])
        situational.play_strictly(at["a"])


def test_suicide_of_several_stones_is_legal_only_where_the_rules_say():
    game = game_of(5, "A5 A3 A4 B4 E1 C5")
    with pytest.raises(IllegalMove, match="suicide"):
        game.play(from_vertex("B5", 5))
    game = game.under(NAMED["new-zealand"])
    game.play(from_vertex("B5", 5))
    assert (vertices(game, game.stones(BLACK)), game.to_move) == (["E1"], WHITE)
    assert game.prisoners == {BLACK: 0, WHITE: 3}
    record = write_game(game)
    assert str(parse(record).game()) == str(game)
    with pytest.raises(Unusable, match="move 7 is suicide"):
        parse(record, for_training=True)
    with pytest.raises(IllegalMove, match="suicide"):
        game_of(5, "", white="A4 B5").under(NAMED["new-zealand"]).play(from_vertex("A5", 5))


def test_territory_is_area_less_the_stones_played():
    for game in itertools.islice(random_positions(7, 3), 0, None, 7):
        game = game.after(game.moves).under(JAPANESE)
        owners, colours = area(game.board), game.board["colour"]
        by_territory = (
            owners[colours == EMPTY].sum() + game.prisoners[BLACK] - game.prisoners[WHITE]
        )
        assert owners.sum() - game.board["paid"] == by_territory
        assert game.after(game.moves).board["paid"] == game.board["paid"]


def test_the_eyes_of_a_seki_are_area_but_no_territory():
    game, _ = diagram(
        """
        . X . O . O X
        X X X O O O X
        O O O X X X X
        . . O X . . .
        O O O X X X X
        . . O X . . .
        . . O X . . .
        """,
        komi=0,
    )
    assert count(game)[:2] == (27, 21)
    assert count(game.under(JAPANESE))[:2] == (9, 6)


def test_a_connection_that_is_still_owed_is_no_territory():
    game, at = diagram(
        """
        . . X a X n O
        . . . X O O O
        X X X X O . .
        . . . X O . .
        . . . X O O O
        . . . X O . .
        . . . X O . .
        """
    )
    assert not count(game.under(JAPANESE)).territory[at["a"]]
    assert count(game).territory[at["a"]] == BLACK


def test_capturing_after_a_dispute_costs_nothing():
    game = game_of(5, "C3 A1 C4 pass pass").under(JAPANESE)
    before = for_cleanup(game).area_komi
    for vertex in ("pass", "A2", "pass", "B1"):
        game.play(from_vertex(vertex, 5))
    assert for_cleanup(game).area_komi == before == 8.5


@pytest.mark.parametrize(
    ("root", "handicap", "komi", "to_move"),
    [
        ("AB[cc][gg]", 0, 7.5, BLACK),
        ("AB[cc][gg]PL[W]", 0, 7.5, WHITE),
        ("AB[cc][gg];W[ee];B[dd]", 0, 7.5, WHITE),
        ("HA[2]AB[cc][gg]", 2, 0.5, WHITE),
        ("HA[2]KM[5]AB[cc][gg]PL[B]", 2, 5, BLACK),
        ("HA[1];B[cc]", 0, 0.5, WHITE),
        (";B[cc];B[gg]", 2, 0.5, WHITE),
        (";B[cc];B[gg];W[dd];W[ee]", 0, 7.5, BLACK),
        (";B[cc];B[gg];AW[dd]PL[B]", 2, 0.5, BLACK),
        ("PL[w]", 0, 7.5, WHITE),
        (";B[cc];PL[1]", 0, 7.5, BLACK),
        (";B[cc];W[dd];AE[cc]AB[dd]PL[W]", 0, 7.5, WHITE),
    ],
)
def test_a_position_is_read_and_written_as_it_was_set_up(root, handicap, komi, to_move):
    game = parse(f"(;SZ[9]{root})".encode()).game()
    again = parse(write_game(game)).game()
    for read in (game, again):
        assert (read.handicap, read.komi, read.to_move) == (handicap, komi, to_move)
    assert str(again) == str(game)
    assert is_bare_game(write_game(game)) and not is_bare_game(write_game(game, {"PB": "Ann"}))


def test_edits_stay_with_their_move():
    game, corner = game_of(9, "E5 C3"), from_vertex("A1", 9)
    game.edit(Edit({corner: WHITE, from_vertex("E5", 9): EMPTY}))
    game.play(from_vertex("G7", 9))
    assert vertices(game, game.after(game.moves[:2]).stones(WHITE)) == ["A1", "C3"]
    assert vertices(game, game.after(game.moves[:1]).stones(BLACK)) == ["E5"]
    assert game.points_since(game_of(9, "E5 C3")) is None
    with pytest.raises(Unusable, match="after move 2 leaves a stone no liberties"):
        parse(b"(;SZ[9];B[aa];W[ba];AW[ab];B[ee])")
    assert len(parse(b"(;SZ[9];B[aa];W[ba];AW[ab];B[ee])", for_training=True).played) == 2


@pytest.mark.parametrize(
    ("root", "komi"),
    [
        ("RU[Chinese]KM[375]", 7.5),
        ("RU[Chinese]KM[400]", 8),
        ("RU[Chinese]KM[750]", 7.5),
        ("RU[Chinese]KM[3.5]", 3.5),
        ("RU[Japanese]KM[350]", 3.5),
        ("AP[GNU Go:3.8]AP[foxwq]RU[Chinese]KM[0]", 7.5),
        ("AP[foxwq]KM[0]HA[1]", 0),
        ("AP[foxwq]KM[0]HA[2]AB[cc][gg]", 0),
        ("KM[50]HA[2]AB[cc][gg]", 0.5),
        ("KM[50]", None),
        ("KM[0]", 0),
    ],
)
def test_komi_is_read_in_the_light_of_its_record(root, komi):
    assert parse(f"(;SZ[9]{root};W[ee])".encode()).komi == komi


def test_the_papers_rules_are_called_chinese_only_where_that_is_true():
    even, handicap = GoGame(9), GoGame.with_handicap(9, 0.5, [44, 46])
    assert parse(write_game(even)).info["RU"] == "Chinese"
    assert parse(write_game(handicap)).game().full_komi == 0.5
