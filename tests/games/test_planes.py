import itertools

import numpy as np
import pytest

from alphago.games.go.board import is_legal
from alphago.games.go.coords import BLACK, INDEX_OF, WHITE, board_points, to_vertex
from alphago.games.go.features.planes import FIRST_PLANE, input_planes, legal_moves
from alphago.games.go.game import GoGame, boards_of
from alphago.games.go.ladders import is_ladder_capture, new_ladder_stack
from alphago.games.go.records.sgf import parse
from alphago.games.go.records.sources import find_records
from alphago.games.go.symmetry import point_images
from alphago.games.go.tactics import two_liberties
from tests.helpers import diagram, game_of, random_game, random_positions, vertices
from tests.reference import Position


def marked(game, number):
    on = input_planes(boards_of(game))[0, :, :, number].ravel()
    return vertices(game, np.array(board_points(game.size))[on == 1])


def assert_equals_reference(game):
    ours = input_planes(boards_of(game))[0]
    wrong = np.argwhere(ours != Position.of(game).planes())
    assert not len(wrong), f"(row, column, plane) {wrong.tolist()} in\n{game}"
    return ours


def test_planes_equal_the_reference_and_none_is_always_blank():
    used = np.zeros(49, bool)
    for size, seed in [(5, 0), (7, 1), (9, 2), (9, 3), (9, 4)]:
        for game in itertools.islice(random_positions(size, seed), 0, None, 3):
            used |= assert_equals_reference(game).any(axis=(0, 1))
    assert np.flatnonzero(~used).tolist() == [FIRST_PLANE["zeros"]]


def test_planes_equal_the_reference_on_real_games(real_games):
    for _, _, text in itertools.islice(
        find_records(real_games / "kgs/KGS-2015-19-8133-.tar.gz"), 8
    ):
        record = parse(text)
        for moves in range(3, len(record.played), 45):
            assert_equals_reference(record.game(moves))


def test_large_counts_stay_in_their_last_bucket():
    game, at = diagram("""
        O O O O O O a
        O O O O O O X
        X X X X X X X
        . . . . . . .
        . . . . . . .
        . . . . . . .
        . . . . . . .
    """)
    planes = input_planes(boards_of(game))[0].reshape(49, 49)
    assert np.flatnonzero(planes[INDEX_OF[7, at["a"]]]).tolist() == [2, 3, 27, 43, 46, 48]
    assert np.flatnonzero(planes[14]).tolist() == [0, 3, 11, 19, 48]


@pytest.mark.parametrize("size", [6, 19])
def test_planes_commute_with_the_symmetries(size):
    game = random_game(size, 5, size * size * 3 // 4)
    plain = input_planes(boards_of(game))[0]
    expected = {
        np.rot90(side, k).tobytes() for side in (plain, plain.swapaxes(0, 1)) for k in range(4)
    }
    for symmetry, image in enumerate(point_images(size)):
        turned = GoGame(size).after(
            int(np.sign(move)) * int(image[abs(move)]) for move in game.moves
        )
        planes = input_planes(boards_of(turned))
        assert np.array_equal(planes, input_planes(boards_of(game), symmetry))
        expected.remove(planes.tobytes())


def test_legal_moves_are_read_off_the_planes():
    for game in random_positions(7, 6):
        legal = [is_legal(game.board, point) for point in board_points(7)]
        assert legal_moves(input_planes(boards_of(game)))[0].tolist() == legal


# White's C3 has two liberties. After Black's C4 it can only run towards the far corner.
@pytest.mark.parametrize(
    ("black", "white", "works"),
    [
        ("", "", True),
        ("", "Q16", False),
        ("", "R17", False),
        ("", "Q4", True),
        ("O14", "R17", True),
    ],
)
def test_a_ladder_across_the_whole_board(black, white, works):
    game = game_of(19, "", black=f"B3 C2 D2 {black}", white=f"C3 {white}")
    assert marked(game, FIRST_PLANE["ladder_capture"]) == (["C4"] if works else [])
    game = game_of(19, "C4", black=f"B3 C2 D2 {black}", white=f"C3 {white}")
    assert marked(game, FIRST_PLANE["ladder_escape"]) == ([] if works else ["D3"])


def test_capturing_a_hunter_is_an_escape():
    game, _ = diagram(
        """
        . . . . . . .
        . . . . . . .
        . . . . . . .
        . O X . . . .
        O X O . . . .
        . . X X . . .
        . . . . . . .
        """,
        WHITE,
    )
    assert "B2" in marked(game, FIRST_PLANE["ladder_escape"])


def test_a_ko_counts_for_the_defender():
    game, _ = diagram(
        """
        . . . . .
        X X . . .
        . X . . .
        O X X . .
        X . X . .
        """,
        WHITE,
    )
    assert marked(game, FIRST_PLANE["ladder_escape"]) == ["B1"]  # It takes A1, and starts a ko.


def test_ladders_agree_with_gnugo(real_games, gnugo):
    """GNU Go treats ko and snapbacks a little differently, so a few may differ."""
    stack, verdicts = new_ladder_stack(), []
    gnugo.send("boardsize 19")
    for _, _, text in itertools.islice(find_records(real_games / "tygem-9d.sgf.xz"), 40):
        game = GoGame(19)
        gnugo.send("clear_board")
        for number, move in enumerate(parse(text).played.tolist()):
            game.play(abs(move), BLACK if move > 0 else WHITE)
            gnugo.send(f"play {'b' if move > 0 else 'w'} {to_vertex(abs(move), 19)}")
            board = game.board
            for prey in game.stones(-game.to_move) if number % 20 == 19 and not board["ko"] else ():
                if board["chain"][prey] == prey and board["liberties"][prey] == 2:
                    tries = [
                        point for point in two_liberties(board, prey) if is_legal(board, point)
                    ]
                    ours = any(is_ladder_capture(board, point, prey, stack) for point in tries)
                    verdicts.append(
                        (ours, gnugo.send(f"ladder_attack {to_vertex(prey, 19)}")[0] == "1")
                    )
    ours, theirs = np.array(verdicts).T
    assert min(ours.sum(), (~ours).sum()) > 300
    assert (ours == theirs).mean() > 0.98
