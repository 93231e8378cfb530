import io
import random
import re
import subprocess

import pytest

from alphago import api
from alphago.games.go.coords import from_vertex
from alphago.games.go.game import GoGame
from alphago.games.go.records.writing import write_game
from alphago.play.gtp.greetings import COMMAND_NAMES, greet
from tests.helpers import COMMAND, alphago, assert_refused, diagram
from tests.play.test_engine import FINISHED

REQUIRED = """protocol_version name version known_command list_commands quit boardsize clear_board
komi play genmove reg_genmove undo showboard loadsgf printsgf fixed_handicap place_free_handicap
set_free_handicap time_settings time_left kgs-time_settings final_score final_status_list
kgs-genmove_cleanup kgs-game_over lz-analyze lz-genmove_analyze kgs-rules kata-get-rules
kata-set-rules kata-set-rule kata-analyze kata-genmove_analyze"""
VERTEX = r"(?:[A-HJ-T]\d{1,2}|pass)"
INFO = (
    rf"info move ({VERTEX}) visits \d+ winrate \d{{1,5}} prior \d{{1,5}} lcb \d{{1,5}} "
    rf"order \d+ pv \1(?: {VERTEX})*"
)


@pytest.fixture
def engine():
    return api.gtp("9x9", search={"simulations": 30})


def says(engine, *exchanges):
    assert [(line, engine.send(line)) for line, _ in exchanges] == list(exchanges)


def test_the_syntax_that_clients_use(engine):
    assert set(engine.send("list_commands")[2:].split()) == set(REQUIRED.split())
    says(
        engine,
        ("7 protocol_version\r\n", "=7 2"),
        ("  # a comment", ""),
        ("PLAY\tBlack\te5 # the centre", "="),
        ("known_command play", "= true"),
        ("known_command fly", "= false"),
        ("8 fly", "?8 unknown command"),
        ("play w E5", "? illegal move"),
        ("play w T19", "? illegal move"),
        ("play green A1", "? syntax error"),
        ("play w", "? syntax error"),
        ("komi nan", "? syntax error"),
        ("boardsize 19", "? unacceptable size"),
        ("fixed_handicap 2", "? board not empty"),
        ("undo", "="),
        ("undo", "? cannot undo"),
        ("fixed_handicap 10", "? invalid number of stones"),
        ("set_free_handicap A1 A1", "? bad vertex list"),
        ("fixed_handicap 2", "= C3 G7"),
    )


def test_it_obeys_the_colour_and_plays_after_two_passes(engine):
    moves = [engine.send("genmove b")[2:], engine.send("genmove b")[2:]]
    before = engine.send("printsgf")
    assert len(set(moves)) == before.count(";B[") == 2
    engine.send("reg_genmove w")
    says(
        engine,
        ("kgs-game_over", "="),
        ("printsgf", before),
        ("play w pass", "="),
        ("play b pass", "="),
    )
    assert re.fullmatch(r"= [A-J]\d", engine.send("genmove w"))


def test_a_refused_move_leaves_the_ko_and_superko_is_accepted(engine):
    for move in ("b B9", "w C9", "b A8", "w B8", "b B7", "w C7", "w D8", "b C8"):
        assert engine.send(f"play {move}") == "="
    says(engine, ("play b C8", "? illegal move"), ("play w B8", "? illegal move"))
    says(engine, ("play w pass", "="), ("play b pass", "="), ("play w B8", "="))


def test_boardsize_switches_between_the_shipped_models():
    engine = api.gtp(search={"simulations": 5})
    says(
        engine,
        ("play b T19", "="),
        ("boardsize 13", "? unacceptable size"),
        ("play w T19", "? illegal move"),
    )
    says(engine, ("boardsize 9", "="), ("play b T19", "? illegal move"))
    assert len(set(engine.send("place_free_handicap 12")[2:].split())) == 12
    assert engine.send("showboard").count("X") == 12


def test_records_go_out_and_come_back_and_the_score_agrees_with_the_dead(engine, tmp_path):
    file = tmp_path / "my game.sgf"
    file.write_bytes(write_game(diagram(FINISHED, komi=6.5)[0]))
    says(
        engine,
        (f"loadsgf {file}", "= black"),
        ("final_status_list dead", "= B8\nH5"),
        ("final_score", "= B+2.5"),
    )
    assert "B8" not in engine.send("final_status_list alive")
    says(engine, ("play w pass", "="), ("reg_genmove b", "= pass"))
    assert engine.send("kgs-genmove_cleanup b")[2:] in ("A8", "B9", "B7", "C8")
    board = engine.send("showboard")
    says(
        engine,
        (f"printsgf {file}", "="),
        ("clear_board", "="),
        (f"loadsgf {file}", "= white"),
        ("showboard", board),
    )
    assert engine.send(f"loadsgf {tmp_path}/none.sgf").startswith("? cannot load file")
    says(engine, ("showboard", board), (f"loadsgf {file} 2", "= black"))


@pytest.mark.parametrize(
    ("commands", "most"),
    [
        (["time_settings 60 0 0", "time_left b 2 0"], 0.2),
        (["time_settings 0 100 10", "time_left b 10 5"], 2),
        (["kgs-time_settings byoyomi 600 3 5", "time_left b 3 5"], 3),
        (["kgs-time_settings byoyomi 600 3 5", "time_left b 500 5"], 40),
        (["kgs-time_settings canadian 0 30 10"], 3),
        (["kgs-time_settings absolute 30"], 3),
    ],
)
def test_the_clock_limits_the_search(monkeypatch, commands, most):
    engine, asked = api.gtp("9x9"), []
    says(engine, ("clear_board", "="))
    monkeypatch.setattr(
        "alphago.classic.search.search.Search.run",
        lambda _, n, seconds, watch: asked.append(seconds),
    )
    says(engine, *[(command, "=") for command in commands])
    engine.send("genmove b")
    assert -1 < asked[0] < most
    assert most < 1 or asked[0] > most / 20


class Client:
    """The real process, with stderr merged in as Lizzie does."""

    def __init__(self, process):
        self.process = process

    def write(self, line):
        self.process.stdin.write(line + "\n")
        self.process.stdin.flush()

    def line(self):
        while (line := self.process.stdout.readline()).startswith("Compiling"):
            pass
        assert line, "the engine has gone"
        return line.rstrip("\n")

    def response(self, command=None):
        if command:
            self.write(command)
        return list(iter(self.line, ""))


@pytest.fixture
def client(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(
        [*COMMAND, "gtp", "--seconds", "0.2", "--ponder"], **pipes, text=True, cwd=tmp_path
    ) as process:
        yield Client(process)
        process.stdin.close()
        assert process.wait(60) == 0


def assert_is_analysis(line):
    assert re.fullmatch(rf"(?:(?:{INFO})(?: |$))+", line), line
    assert re.findall(r"order (\d+)", line) == [str(n) for n in range(line.count("info"))]


def test_what_sabaki_sends(client):
    for command in (
        "name",
        "version",
        "protocol_version",
        "list_commands",
        "boardsize 9",
        "clear_board",
        "komi 6.5",
        "play B E5",
    ):
        assert client.response(command)[0].startswith("=")
    client.write("lz-analyze W 5")
    assert client.line() == "="
    assert_is_analysis(client.line())
    for line in client.response("protocol_version"):
        assert_is_analysis(line)
    assert client.response() == ["= 2"]
    client.write("lz-genmove_analyze W 5000")
    client.write("name")  # It waits its turn.
    start, update, move = client.response()
    assert_is_analysis(update)
    assert (start, move) == ("=", f"play {update.split()[2]}")
    assert client.response()[0].startswith("= AlphaGo")
    assert client.response(f"play B {move[5:]}") == ["? illegal move"]
    assert client.response("quit") == ["= "]
    assert client.process.wait(60) == 0


def test_what_lizzie_sends(client):
    assert int(client.response("1 version")[0].split()[1].split(".")[1]) >= 15
    for number, command in enumerate(
        ["boardsize 19", "komi 7.5", "play B Q16", "play W D4", "undo"], 2
    ):
        assert client.response(f"{number} {command}") == [f"={number} "]
    client.write("7 lz-analyze 10")
    assert client.line() == "=7"
    first, second = (int(client.line().split()[4]) for _ in range(2))
    assert first <= second
    client.response("8 name")
    assert client.response()[0].startswith("=8 ")
    client.write("lz-analyze interval 10")  # The end of the input ends it.


def test_playing_never_imports_tensorflow():
    script = (
        "import sys; from alphago import api; "
        "api.gtp('9x9', search={'simulations': 9}).send('genmove b'); print(*sys.modules)"
    )
    modules = subprocess.run(
        [COMMAND[0], "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "alphago.classic.networks.runtime" in modules
    assert not {"tensorflow", "keras"} & set(modules)


def test_bad_options_are_refused(tmp_path):
    assert_refused(alphago("gtp", "--model", tmp_path / "none", input=""), "none", "not a model")
    assert_refused(alphago("gtp", "--variant", "x", input=""), "variant = 'x'")
    assert_refused(alphago("gtp", "--seconds", 1, "--simulations", 5, input=""), "not both")


def test_no_line_kills_the_engine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, engine = random.Random(0), api.gtp("9x9", search={"simulations": 3})
    words = [
        *[
            "b",
            "w",
            "B",
            "white",
            "pass",
            "resign",
            "A1",
            "E5",
            "J9",
            "I5",
            "Z99",
            "0",
            "1",
            "2",
            "5",
            "9",
            "19",
            "80",
            "-1",
            "7.5",
            "1e400",
            "nan",
            "٣",
            "²",
            "dead",
            "seki",
        ]
    ]
    words += ["byoyomi", "canadian", "none", "interval", ".", "é", "\0", "#", "9" * 5000]
    accepted = set()
    for _ in range(5000):
        name = rng.choice([*REQUIRED.split(), "play", "5", ""])
        line = " ".join([name, *rng.choices(words, k=rng.choice([0, 1, 1, 2, 2, 3, 4]))])
        if rng.random() < 0.2:
            line = f"play {rng.choice('bw')} {rng.choice('ABCDEFGHJ')}{rng.randint(1, 9)}"
        before = engine.send("printsgf")
        response = engine.send(line)
        assert response[:1] in "=?" and "\n\n" not in response, line
        if response.startswith("?"):
            assert engine.send("printsgf") == before, line
        else:
            accepted.add(name)
    assert len(accepted) > 25


def test_a_seed_gives_the_same_game():
    def game(seed):
        engine = api.gtp("9x9", search={"simulations": 40}, seed=seed)
        return [engine.send(f"genmove {colour}")[2:] for colour in "bw" * 10]

    assert game(1) == game(1) != game(2)
    assert (
        len(GoGame(9).after((-1) ** n * from_vertex(v, 9) for n, v in enumerate(game(1))).moves)
        == 20
    )


def analysis(engine, command):
    """The last update's fields for each move, and what follows the moves."""
    *_, update, _ = engine.send(command).splitlines()
    moves, _, rest = re.sub(" (rootInfo|ownership)", r"|\1", update, count=1).partition("|")
    words = [text.partition(" pv ") for text in moves.split("info ")[1:]]
    pairs = [(text.split(), line.split()) for text, _, line in words]
    return [{**dict(zip(w[::2], w[1::2], strict=True)), "pv": pv} for w, pv in pairs], rest


@pytest.mark.parametrize("model", ["9x9", "zero-9x9"])
def test_analysis_leaves_out_the_moves_that_it_is_told_to(model):
    engine = api.gtp(model, search={"simulations": 400})

    def moves(options):
        engine.send("clear_board")
        return analysis(engine, f"lz-genmove_analyze b 10 {options}")[0]

    assert "E5" in [move["move"] for move in moves("")]
    assert not [m for m in moves("avoid b c3:g7,A1 1") if re.match("[C-G][3-7]", m["move"])]
    found = moves("allow b e5 1 allow b d4 1 allow w a1,a2 2 minmoves 9")
    assert {move["move"] for move in found} == {"E5", "D4"}
    assert {move["pv"][1] for move in found if move["pv"][1:]} <= {"A1", "A2"}
    assert found[0]["pv"][1] in ("A1", "A2") and found[0]["pv"][3:4] not in (["A1"], ["A2"])
    engine.send("undo")
    assert analysis(engine, "lz-genmove_analyze b")[0][0]["pv"][1] not in ("A1", "A2")
    assert (len(moves("minmoves 70")), len(moves("maxmoves 1"))) == (70, 1)
    assert moves("allow b e5 1 allow w e5 2")[0]["pv"][:2] == ["E5", "pass"]
    for bad in ("avoid b", "avoid b z9 1", "allow x a1 1", "minmoves -1", "ownership true"):
        says(engine, (f"lz-analyze {bad}", "? syntax error"))


@pytest.mark.parametrize("model", ["9x9", "zero-9x9"])
@pytest.mark.parametrize(("colour", "sign"), [("b", 1), ("w", -1)])
def test_kata_analyze_gives_the_lead_and_the_owners(tmp_path, model, colour, sign):
    engine = api.gtp(model, search={"simulations": 60})
    (tmp_path / "a.sgf").write_bytes(write_game(diagram(FINISHED, komi=2.5)[0]))
    engine.send(f"loadsgf {tmp_path}/a.sgf")
    command = f"kata-genmove_analyze {colour} 50 ownership true rootInfo true avoid w resign 1"
    moves, rest = analysis(engine, command)
    root, owners = (part.split() for part in rest.split(" ownership "))
    for lead in (moves[0]["scoreLead"], root[root.index("scoreLead") + 1]):
        assert float(lead) == pytest.approx(6.5 * sign, abs=2)
    assert (float(moves[0]["winrate"]) > 0.5) == (sign > 0) and "." in moves[0]["prior"]
    assert [float(owner) * sign > 0 for owner in owners] == ([True] * 5 + [False] * 4) * 9
    assert engine.send("kata-analyze interval 5").startswith("=")


def test_the_rules_are_set_in_every_way_and_last_as_long_as_they_should(tmp_path):
    engine = api.gtp("9x9", search={"simulations": 5, "rules": "aga"})

    def name():
        return re.search(r"RU\[(.*?)\]", engine.send("printsgf"))[1]

    (tmp_path / "a.sgf").write_text("(;SZ[9]RU[Japanese];B[ee])")
    steps = [
        ("boardsize 9", "AGA"),
        (f"loadsgf {tmp_path}/a.sgf", "Japanese"),
        ("undo", "Japanese"),
        ("clear_board", "AGA"),
        ("kgs-rules new_zealand", "NZ"),
        ("fixed_handicap 2", "NZ"),
        ("kata-set-rules tromp-taylor", "Tromp-Taylor"),
        ('kata-set-rules {"ko": "SITUATIONAL", "friendlyPassOk": true}', "NZ"),
        ("kata-set-rule ko SIMPLE", "koSIMPLEscoreAREAtaxNONEsui1whb0fpok1"),
    ]
    assert [(engine.send(line)[0], name()) for line, _ in steps] == [("=", n) for _, n in steps]
    before = engine.send("kata-get-rules")
    for bad in ("chess", '{"tax": "ALL"}', '{"hasButton": true}', '{"ko": 3}', '{"x": 1}', "{"):
        assert engine.send(f"kata-set-rules {bad}").startswith("? ")
    says(engine, (f"kata-set-rules {before[2:]}", "="), ("kata-get-rules", before))


def test_integers_go_up_to_gtps_limit(engine):
    for number, reply in ((2**31 - 1, "="), (2**31, "? syntax error")):
        says(engine, (f"time_settings {number} {number} {number}", reply))
        says(engine, (f"kgs-time_settings byoyomi {number} {number} {number}", reply))
        says(engine, (f"time_left b {number} {number}", reply), (f"lz-analyze {number}", reply))
    assert re.fullmatch(r"= [A-J]\d", engine.send("genmove b"))


def test_a_suicide_stays_played_when_the_rules_change(engine):
    moves = ("b A9", "w A7", "b A8", "w B8", "w C9")
    says(engine, *[(f"play {move}", "=") for move in moves], ("play b B9", "? illegal move"))
    says(engine, ("kgs-rules new_zealand", "="), ("play b B9", "="), ("play w E5", "="))
    says(engine, ("kgs-rules japanese", "="), ("undo", "="))
    assert "X" not in engine.send("showboard")
    assert engine.send("kgs-genmove_cleanup b").startswith("= ")


def test_greetings_are_answered_as_the_engine_would_before_it_is_loaded():
    opening = ["name", "", "7 VERSION # why", "known_command play", "list_commands"]
    others = [b"known_command", b"name"]
    out, engine = io.StringIO(), api.gtp("9x9")
    assert list(greet([*map(str.encode, opening), *others], out)) == others
    assert out.getvalue() == "".join(f"{engine.send(line)}\n\n" for line in opening if line)
    assert tuple(engine._commands.table) == COMMAND_NAMES
