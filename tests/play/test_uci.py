"""The engines of chess and shogi, and their matches. The models are all but untrained."""

import io
import random
import sys

import chess
import chess.engine
import chess.pgn
import cshogi
import pytest

from alphago import api
from alphago.play.uci.limits import read_limits
from alphago.play.uci.server import UciEngine
from tests.helpers import COMMAND, alphago, assert_refused


def replies(game_run, game, *lines):
    out = io.StringIO()
    UciEngine(game, game_run(game), {}, out).serve(line.encode("latin-1") for line in lines)
    return out.getvalue().splitlines()


@pytest.fixture(scope="module")
def engine(game_run):
    command = [*COMMAND, "uci", "--model", str(game_run("chess"))]
    with chess.engine.SimpleEngine.popen_uci(command, timeout=300) as engine:
        engine.ping()
        yield engine


def test_python_chess_plays_a_game_on_a_clock(engine):
    board = chess.Board()
    while not board.is_game_over() and board.ply() < 300:
        board.push(engine.play(board, chess.engine.Limit(white_clock=1, black_clock=1)).move)
    assert board.is_valid() and board.ply() > 3


def test_analysis_goes_on_until_it_is_stopped(engine):
    board = chess.Board()
    only = [chess.Move.from_uci(move) for move in ("a2a3", "h2h4")]
    with engine.analysis(board, root_moves=only) as analysis:
        first, second = analysis.get(), analysis.get()
        analysis.stop()
        assert analysis.wait().move in only
    assert 0 < first["nodes"] < second["nodes"] and board.variation_san(second["pv"])


def test_it_plays_on_after_a_repetition_that_nobody_claimed(engine):
    board = chess.Board()
    for move in ["g1f3", "g8f6", "f3g1", "f6g8"] * 3:
        board.push_uci(move)
    played = engine.play(board, chess.engine.Limit(nodes=20), info=chess.engine.INFO_ALL)
    assert played.move in board.legal_moves and played.info["nodes"] == 20


def test_mates_in_one_are_found(engine):
    rng, board, found = random.Random(0), chess.Board(), 0

    def mates(move):
        (after := board.copy(stack=False)).push(move)
        return after.is_checkmate()

    while found < 10:
        if any(map(mates, filter(board.gives_check, board.legal_moves))):
            assert mates(engine.play(chess.Board(board.fen()), chess.engine.Limit(nodes=1)).move)
            found += 1
        board.push(rng.choice(list(board.legal_moves)))
        board = chess.Board() if board.is_game_over() or board.ply() > 150 else board


@pytest.mark.parametrize(("game", "no_move"), [("chess", "0000"), ("shogi", "resign")])
@pytest.mark.parametrize(
    "bad", ["", "moves", "fen", "sfen 9/9 b - 1", "startpos moves e2e5", "startpos moves \xff\x00"]
)
def test_a_bad_position_gets_no_move_and_does_no_harm(game_run, game, no_move, bad):
    lines = f"position {bad}", "go nodes 2", "nonsense", "position startpos", "go nodes 2 wtime x"
    said = replies(game_run, game, *lines)
    first, second = (line.split()[1] for line in said if line.startswith("bestmove"))
    assert said[0].startswith("info string") and first == no_move
    assert second in api.GamePosition(game).legal_moves()


def test_usi_takes_sfen_and_byoyomi(game_run):
    sfen = "4k4/9/4P4/9/9/9/9/9/4K4 w G 2"
    lines = "usi", "isready", "usinewgame", f"position sfen {sfen} moves 5a4a"
    said = replies(game_run, "shogi", *lines, "go btime 0 wtime 0 byoyomi 200")
    (board := cshogi.Board(sfen)).push_usi("5a4a")
    assert said[2:4] == ["usiok", "readyok"] and " pv " in said[-2]
    assert said[-1].split()[1] in map(cshogi.move_to_usi, board.legal_moves)


@pytest.mark.parametrize("left", [0, 30, 1000, 600_000])
@pytest.mark.parametrize("rest", ["", "winc 5000", "movestogo 1"])
def test_a_move_never_gets_over_half_of_the_clock(left, rest):
    seconds = read_limits(f"wtime {left} btime 9999999 {rest}".split(), "w", 0.05).seconds
    assert (left > 1000) * 10 <= seconds <= left / 2000


def test_a_match_with_an_outside_engine_is_recorded(outside_engine, game_run, tmp_path):
    game, program = outside_engine
    players = ["vp", f"{program} 'option.Skill Level=20' nodes=2000"]
    terms = {"game": game, "games": 2, "model": game_run(game), "search": {"simulations": 2}}
    result = api.match(players, out=tmp_path, **terms)
    assert result["pairs"][0]["losses"] == 2 and not result["forfeits"]
    assert len(list(tmp_path.glob("*.pgn" if game == "chess" else "*.csa"))) == 2
    if game == "chess":
        record = chess.pgn.read_game(io.StringIO((tmp_path / "1-2-0001.pgn").read_text()))
        assert (record.headers["White"], record.end().board().result()) == ("vp", "0-1")


def test_an_illegal_move_forfeits(tmp_path):
    (script := tmp_path / "engine.py").write_text(
        "import sys\nfor line in sys.stdin:\n"
        "    print('uciok', 'readyok', 'bestmove a1a8', sep='\\n', flush=True)"
    )
    players = ["random", f"{sys.executable} {script}"]
    result = api.match(players, game="chess", games=2, main_time=100, out=tmp_path / "match")
    assert result["pairs"][0]["wins"] == 2
    assert all("'a1a8'" in forfeit["reason"] for forfeit in result["forfeits"])
    assert [forfeit["record"] for forfeit in result["forfeits"]] == ["1-2-0001.pgn", "1-2-0002.pgn"]


@pytest.mark.parametrize(("game", "player"), [("connect-four", "uct"), ("shogi", "material")])
def test_the_baselines_beat_random_moves_wherever_they_are_played(game, player, tmp_path):
    terms = {"game": game, "games": 12, "search": {"simulations": 200}}
    here, apart = (
        api.match([player, "random"], out=tmp_path / str(n), parallel=n, **terms) for n in (1, 2)
    )
    assert here["pairs"] == apart["pairs"] and here["pairs"][0]["win_rate"]["value"] > 0.8


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("match random random --games 2", "--size"),
        ("match random random --games 2 --game chess --komi 3", "komi: is for Go"),
        ("match random gnugo --games 2 --game hex", "the players of hex"),
        ("match vp random --games 2 --game hex", "no hex model"),
        ("uci --model 9x9", "model of go"),
        ("gtp --model MODEL", "model of chess"),
        ("usi --model MODEL", "model of chess"),
    ],
)
def test_what_does_not_fit_the_game_is_refused(arguments, words, game_run, tmp_path):
    given = [game_run("chess") if word == "MODEL" else word for word in arguments.split()]
    assert_refused(alphago(*given, cwd=tmp_path, input=""), words)
