import itertools

import numpy as np
import pytest
from sgfmill import boards

from alphago.games.go.board import is_eye, is_legal
from alphago.games.go.coords import (
    BLACK,
    PASS,
    WHITE,
    board_points,
    from_vertex,
    row_and_column,
    to_vertex,
)
from alphago.games.go.game import GoGame, IllegalMove, handicap_points, most_fixed_handicap
from alphago.games.go.records.sgf import parse
from alphago.games.go.records.sources import find_records
from alphago.games.go.scoring import result_text, score
from alphago.games.go.symmetry import canonical_hash, index_images, point_images
from tests.helpers import diagram, random_game, random_positions, vertices

KO = """
    . X O . .
    X O a O .
    . X O . .
    . . . . .
    . . . . .
"""


def test_a_ko_may_be_retaken_only_after_other_moves():
    game, at = diagram(KO)
    game.play(at["a"])
    with pytest.raises(IllegalMove, match="ko"):
        game.play(at["a"] - 1)
    for vertex in ("E1", "A1", "B4"):
        game.play(from_vertex(vertex, 5))
    assert at["a"] not in game.stones(BLACK)


def test_suicide_is_refused_but_a_capture_is_not():
    game, at = diagram("""
        a O . O X
        O . . O b
        . . . . O
        O X . . .
        c O X . .
    """)
    for name in "ab":
        with pytest.raises(IllegalMove, match="suicide"):
            game.play(at[name])
    assert game.moves == []
    game.play(at["c"])
    assert "B1" not in vertices(game, game.stones(WHITE))


def test_players_do_not_repeat_a_position_but_a_record_may():
    game, at = diagram(KO)
    for point in (at["a"], PASS, PASS):
        game.play(point)
    retake = at["a"] - 1
    assert is_legal(game.board, retake)
    assert retake not in game.sensible_points()
    game.play(retake)
    assert retake in game.stones(WHITE)


def test_an_eye_allows_one_enemy_diagonal_and_none_at_the_edge():
    game, at = diagram("""
        a X . X b X .
        X X . O X X .
        . . . . . . .
        O X X . O X .
        X c X . X d X
        X X X . . X O
        . . . . . . .
    """)
    assert [name for name in "abcd" if is_eye(game.board, at[name], BLACK)] == ["a", "c"]


def test_area_scoring_counts_stones_and_enclosed_points_only():
    game, _ = diagram("""
        . X . O .
        . X . O .
        . X X O X
        . X O O .
        . X O . .
    """)
    assert score(game.board, 0) == 12 - 6
    assert result_text(score(game.board, 7.5, dead=[from_vertex("E3", 5)])) == "W+8.5"


def assert_agrees_with_sgfmill(game):
    theirs, ours = boards.Board(game.size), game.after([])
    for stone in game.setup:
        theirs.play(*row_and_column(abs(stone)), "b" if stone > 0 else "w")
    for move in game.moves:
        ours.play(abs(move), int(np.sign(move)))
        if abs(move) != PASS:
            theirs.play(*row_and_column(abs(move)), "b" if move > 0 else "w")
        stones = {
            (c, row_and_column(p)) for c, k in (("b", BLACK), ("w", WHITE)) for p in ours.stones(k)
        }
        assert stones == set(theirs.list_occupied_points()), str(ours)
    assert score(ours.board, 0) == theirs.area_score()


def assert_agrees_with_gnugo(game, gnugo):
    gnugo.send(f"boardsize {game.size}")
    gnugo.send("clear_board")
    ours = game.after([])
    for number, move in enumerate([*game.setup, *game.moves]):
        gnugo.send(f"play {'b' if move > 0 else 'w'} {to_vertex(abs(move), game.size)}")
        if number < len(game.setup):
            continue
        ours.play(abs(move), int(np.sign(move)))
        if ours.board["ko"] or number % 7 == 0:
            legal = [point for point in board_points(game.size) if is_legal(ours.board, point)]
            assert vertices(ours, legal) == sorted(
                gnugo.send(f"all_legal {'w' if move > 0 else 'b'}").split()
            )
    for stone in ours.stones(BLACK) + ours.stones(WHITE):
        liberties = ours.board["liberties"][ours.board["chain"][stone]]
        assert liberties == int(gnugo.send(f"countlib {to_vertex(stone, game.size)}"))


@pytest.mark.parametrize("size", [5, 6, 9, 13, 19])
def test_random_games_agree_with_sgfmill(size):
    for seed in range(3):
        assert_agrees_with_sgfmill(random_game(size, seed))


@pytest.mark.parametrize("size", [5, 9, 19])
def test_random_games_agree_with_gnugo(size, gnugo):
    for seed in range(3):
        assert_agrees_with_gnugo(random_game(size, seed), gnugo)


def test_real_games_agree_with_sgfmill_and_gnugo(real_games, gnugo):
    for _, _, text in itertools.islice(
        find_records(real_games / "kgs/KGS-2015-19-8133-.tar.gz"), 30
    ):
        assert_agrees_with_sgfmill(parse(text).game())
        assert_agrees_with_gnugo(parse(text).game(), gnugo)


@pytest.mark.parametrize("size", [7, 8, 9, 13, 19])
def test_handicap_stones_go_where_gnugo_puts_them(size, gnugo):
    gnugo.send(f"boardsize {size}")
    for stones in range(2, most_fixed_handicap(size) + 1):
        gnugo.send("clear_board")
        game = GoGame.with_handicap(size, 0.5, handicap_points(size, stones))
        assert vertices(game, game.setup) == sorted(gnugo.send(f"fixed_handicap {stones}").split())
        assert game.to_move == WHITE


def test_repetition_is_seen_exactly_when_the_stones_recur():
    seen, repeats = {bytes(GoGame(5).board["colour"])}, 0
    for game in random_positions(5, seed=4, moves=600):
        seen.add(bytes(game.board["colour"]))
        for point in (p for p in board_points(5) if is_legal(game.board, p)):
            trial = game.turned_to(game.to_move)
            trial.play(point)
            assert game.repeats(point) == (bytes(trial.board["colour"]) in seen)
            repeats += game.repeats(point)
    assert repeats > 0


def test_the_eight_symmetries_are_distinct_and_share_a_hash():
    assert len({image.tobytes() for image in index_images(9)}) == 8
    moves = random_game(9, 0, 30).move_array()
    turned = {
        canonical_hash(9, image[np.abs(moves)] * np.sign(moves), 0) for image in point_images(9)
    }
    assert turned == {canonical_hash(9, moves, 0)} != {canonical_hash(9, moves[:-2], 0)}


@pytest.mark.parametrize("vertex", ["I5", "K1", "A0", "A10", "", "5A", "A٣"])
def test_bad_vertices_are_refused(vertex):
    with pytest.raises(ValueError, match="not a vertex"):
        from_vertex(vertex, 9)
