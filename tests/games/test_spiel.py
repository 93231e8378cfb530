"""OpenSpiel's games, with python-chess and cshogi as oracles."""

import io
import random
import subprocess
import sys

import chess
import chess.pgn
import cshogi
import numpy as np
import pytest
from cshogi import CSA

from alphago.api import GamePosition, InputError
from alphago.games.interface import Paths
from alphago.games.spiel.opening import open_game
from alphago.games.spiel.records import Played, written
from tests.helpers import assert_refused


def random_game(game, seed, most=400):
    rng, positions, actions = random.Random(seed), [game.first_position()], []
    while len(positions[-1].legal) and len(actions) < most:
        actions.append(rng.choice(positions[-1].legal.tolist()))
        positions.append(game.after(positions[-1], actions[-1]))
    outcome = int(game.outcomes(positions[-1:])[0])
    return Played(['a "b" \\', "c,d\ne"], positions, actions, outcome, "rules")


def names(game, position):
    return sorted(game.move_name(position, action) for action in position.legal.tolist())


def planes_by_name(game, position):
    return dict(zip(game.plane_names, game.planes(position).transpose(2, 0, 1), strict=True))


def after(position, moves):
    for move in moves.split():
        position = position.play(move)
    return position


def test_the_sizes_are_the_papers():
    chess_game, shogi = open_game("chess"), open_game("shogi")
    assert (chess_game.shape, chess_game.actions) == ((8, 8, 119), 4672)
    assert (shogi.shape, shogi.actions) == ((9, 9, 362), 11_259)


@pytest.mark.parametrize("seed", range(12))
def test_chess_agrees_with_python_chess(seed):
    game, board = open_game("chess", 1), chess.Board()
    played = random_game(game, seed, 700)
    for position, action in zip(played.positions, played.actions, strict=False):
        assert names(game, position) == sorted(move.uci() for move in board.legal_moves)
        assert not (board.is_repetition() or board.is_fifty_moves() or board.is_game_over())
        board.push_uci(game.move_name(position, action))
    assert board.result(claim_draw=True) == played.result
    record = chess.pgn.read_game(io.StringIO(written(game, played)[1].decode()))
    assert list(record.mainline_moves()) == board.move_stack and not record.errors
    assert (record.headers["Black"], record.headers["Result"]) == ("c,d e", played.result)


@pytest.mark.parametrize("seed", range(8))
def test_shogi_agrees_with_cshogi(seed):
    game, board = open_game("shogi", 1), cshogi.Board()
    played = random_game(game, seed)
    for position, action in zip(played.positions, played.actions, strict=False):
        assert names(game, position) == sorted(map(cshogi.move_to_usi, board.legal_moves))
        board.push_usi(game.move_name(position, action))
    assert not board.is_game_over() or played.outcome == (1 if board.turn else -1)
    (record,) = CSA.Parser.parse_str(written(game, played)[1].decode())
    assert list(map(cshogi.move_to_usi, record.moves)) == list(
        map(cshogi.move_to_usi, board.history)
    )
    assert record.names[1] == "c;d e"


@pytest.mark.parametrize(
    "fen",
    [
        "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1",
        "r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1",
        "8/8/3p4/KPp4r/1R3p1k/8/4P1P1/8 w - c6 0 2",  # En passant would expose the king.
        "r3k2r/8/8/8/3pP3/8/8/R3K2R b KQkq e3 0 1",
        "4r2k/8/8/8/8/8/7K/4R3 w - - 0 1",  # A rook makes the move that is castling for a king.
    ],
)
def test_castling_en_passant_and_promotion_two_moves_deep(fen):
    start = GamePosition("chess", fen)
    assert sorted(start.legal_moves()) == sorted(m.uci() for m in chess.Board(fen).legal_moves)
    for move in start.legal_moves():
        (board := chess.Board(fen)).push_uci(move)
        assert str(start.play(move)).split()[:3] == board.fen().split()[:3]
        if not board.is_insufficient_material():
            assert sorted(start.play(move).legal_moves()) == sorted(map(str, board.legal_moves))


def test_repetition_ends_a_game():
    knights, rooks = "g1f3 g8f6 f3g1 f6g8 ", "2h3h 8b7b 3h2h 7b8b "
    assert [after(GamePosition("chess"), knights * n).outcome for n in (1, 2)] == [None, 0]
    assert [after(GamePosition("shogi"), rooks * n).outcome for n in (2, 3)] == [None, 0]
    checking = GamePosition("shogi", "4k4/9/9/9/9/9/9/9/K4R3 b - 1")
    assert after(checking, "4i5i 5a4a 5i4i 4a5a " * 3).outcome == -1


def test_a_pawn_may_not_be_dropped_to_mate_nor_beside_another():
    sfen = "kn7/9/1G7/9/9/9/4P4/9/8K b P 1"
    moves = GamePosition("shogi", sfen).legal_moves()
    assert sorted(moves) == sorted(map(cshogi.move_to_usi, cshogi.Board(sfen).legal_moves))
    assert "P*9c" in moves and not {"P*9b", "P*5e", "P*1a"} & {*moves}


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        (
            "chess",
            "r3k3/1p4P1/8/8/8/5n2/8/R2K3R b q - 7 9",
            "r2k3r/8/5N2/8/8/8/1P4p1/R3K3 w Q - 7 9",
        ),
        (
            "shogi",
            "4k4/9/6S2/9/9/9/9/1+r7/3K5 b 2PLn 9",
            "5k3/7+R1/9/9/9/9/2s6/9/4K4 w N2pl 10",
        ),
    ],
)
def test_both_sides_see_the_same_position_alike(name, first, second):
    game = open_game(name, 1)
    one, other = game.read(first), game.read(second)
    seen = planes_by_name(game, one), planes_by_name(game, other)
    differing = [plane for plane in seen[0] if not np.array_equal(seen[0][plane], seen[1][plane])]
    assert differing == [f"{game.sides[1].lower()}_to_move"]
    assert sorted(one.legal) == sorted(other.legal) and game.material(one) == game.material(other)
    own_pieces = sum(seen[0][f"own_{piece}_0_ago"] for piece in game.pieces).ravel()
    cells, planes = np.divmod(one.legal, game.move_planes)
    assert np.array_equal(own_pieces[cells], planes < 132)  # Shogi's last planes are drops.


def test_the_planes_hold_the_history_and_the_counts():
    game, position = open_game("chess", 3), open_game("chess", 3).first_position()
    for move in ("e2e4", "g8f6", "e1e2"):
        position = game.after(position, game.action_named(position, move))
    planes = planes_by_name(game, position)
    kings = [np.argwhere(planes[f"opponent_king_{age}_ago"]).tolist() for age in range(3)]
    assert kings == [[[6, 4]], [[7, 4]], [[7, 4]]]
    assert [planes[f"own_knight_{age}_ago"][2, 5] for age in range(3)] == [1, 1, 0]
    facts = "no_progress_count", "move_count", "own_short_castling", "opponent_short_castling"
    assert [np.unique(planes[name]).tolist() for name in facts] == [[2], [1], [1], [0]]
    shogi = open_game("shogi", 1)
    position = shogi.read("4k4/9/9/9/9/9/9/9/4K4 w 3Pr 2")
    hands = planes_by_name(shogi, position)
    assert hands["opponent_pawn_in_hand_0_ago"].min() == 3 and shogi.material(position) == 7
    assert hands["own_rook_in_hand_0_ago"].min() == 1


@pytest.mark.parametrize("name", ["chess", "shogi", "connect-four", "mancala", "oware", "checkers"])
def test_looking_ahead_finds_what_playing_does(name):
    game = open_game(name, 3)
    played = random_game(game, 0, 200)
    count, states = len(played.positions), game.start(1)
    lines = np.tile(np.int16(played.actions), (count, 1))
    for order in (np.arange(count)[::-1], np.arange(count)):  # Without a memory, and then with one.
        leaves = game.step(states, Paths(np.zeros(count, int), order, lines))
        for leaf, position in enumerate(played.positions[length] for length in order):
            assert np.array_equal(leaves.legal[leaf, : leaves.counts[leaf]], position.legal)
            assert not len(position.legal) or np.array_equal(
                leaves.planes[leaf], game.planes(position)
            )
    assert leaves.rewards[-1] * (-1) ** len(played.actions) == played.outcome


def test_a_player_waits_while_the_other_moves_again():
    position = GamePosition("mancala").play("3")  # The last seed falls into the player's own store.
    assert position.legal_moves() == ["wait"] and position.play("wait").to_move == "first"


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("backgammon", "chance"),
        ("chess(chess960=true)", "chance"),
        ("dark_hex", "hides information"),
        ("chinese_checkers(players=3)", "3 players"),
        ("matrix_rps", "in turn"),
        ("go", "of its own"),
        ("chesss", "did you mean 'chess'"),
        ("hex(size=3)", "cannot load"),
    ],
)
def test_a_game_that_does_not_fit_is_refused_by_name(name, reason):
    with pytest.raises(InputError, match=reason) as refusal:
        open_game(name)
    assert str(refusal.value).startswith(name) and "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "start", "reason"),
    [
        ("chess", "8/8/8/8/8/8/8/8 w - - 0 1", "one king"),
        ("chess", "k7/8/8/8/8/8/8/R6K w - - 0 1", "in check"),
        ("chess", "k6P/8/8/8/8/8/8/7K w - - 0 1", "pawn"),
        ("chess", "k7/8/8/8/8/8/8/9K w - - 0 1", "8x8"),
        ("chess", "hello", "not FEN"),
        ("shogi", "4k4/9/9/9/9/9/9/9/4K4 b 3R 1", "more pieces"),
        ("shogi", "4k4/9/9/9/9/9/9/4R4/4K4 b - 1", "in check"),
        ("shogi", "4+k4/9/9/9/9/9/9/9/4K4 b - 1", "not a row"),
        ("connect_four", "x", "no notation"),
    ],
)
def test_an_impossible_position_is_refused(name, start, reason):
    with pytest.raises(InputError, match=reason):
        GamePosition(name, start)


def test_rights_that_the_board_rules_out_are_dropped():
    position = GamePosition("chess", "4k3/8/8/8/8/8/8/R3K3 w KQkq e6")
    assert str(position) == "4k3/8/8/8/8/8/8/R3K3 w Q - 0 1"


def test_without_the_extra_one_line_says_how_to_install_it(tmp_path):
    program = (
        "import sys; sys.modules['pyspiel'] = None; from alphago.api import *; "
        "from alphago.cli.main import main; main()"
    )
    command = [sys.executable, "-c", program, "run", "alphazero-chess"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert_refused(result, "pip install open_spiel")


@pytest.mark.parametrize("name", ["chess", "shogi", "connect_four", "dots_and_boxes"])
def test_the_quick_test_for_a_win_agrees_with_making_the_move(name):
    game, found = open_game(name), 0
    for seed in range(30):
        for position in random_game(game, seed).positions[-3:-1]:
            legal = position.legal
            wins = game.wins([position], np.zeros(len(legal), int), legal)
            for action, wins_at_once in zip(legal.tolist(), wins, strict=True):
                result = game.after(position, action)
                if name != "shogi" or result.state.in_check():
                    assert wins_at_once == (game.reward(result) < 0)
            found += wins.sum()
    assert found
