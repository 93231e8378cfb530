import json
import shlex
import subprocess
import sys

import numpy as np
import pytest

from alphago import api
from alphago.core.errors import InputError
from alphago.games.go.coords import BLACK, PASS, WHITE, from_vertex, to_vertex
from alphago.games.go.game import GoGame
from alphago.games.go.records.sgf import read_game
from experiments.judge import choosing
from experiments.judge.engine import started_judge
from experiments.judge.leads import judge_match
from experiments.judge.points_lost import judge_players, points_lost
from experiments.judge.positions import PHASES, JudgedPositions, Position
from tests.helpers import ROOT, assert_refused
from tests.play.test_match import fake as fake_player


def fake(log, mode="kata-genmove_analyze"):
    script = ROOT / "tests/fake_judge.py"
    return shlex.join([sys.executable, str(script), mode, str(log)])


def black_lead(moves):
    """The fake judge's rule."""
    return sum(int(np.sign(m)) * int(to_vertex(abs(m), 9)[1:]) for m in moves if abs(m) != PASS)


def command_line(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "experiments.judge", *map(str, arguments)],
        capture_output=True,
        text=True,
        cwd=ROOT,
        check=False,
    )


@pytest.fixture
def log(tmp_path):
    (tmp_path / "verdicts.txt").touch()
    return tmp_path / "verdicts.txt"


def verdicts(log):
    return len(log.read_text().splitlines())


@pytest.fixture
def judge(log):
    with started_judge(fake(log), 60) as started:
        yield started


@pytest.fixture(scope="module")
def store(sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("games") / "games.h5"
    sample.save(path)
    return path


@pytest.fixture
def prepare(store, model, judge):
    games = choosing.held_out_games([store], model, uneven=False)

    def prepared(folder, count=5, seed=0):
        choosing.prepare(folder, games, model, judge, dict.fromkeys(PHASES, count), 10, seed)
        return JudgedPositions.load(folder)

    return prepared


def compare(folder, players, judge, again=False, simulations=8):
    search = {"simulations": simulations}
    return judge_players(folder, players, judge, None, search, PHASES, again, 60)


@pytest.mark.parametrize(
    "mode", ["kata-genmove_analyze", "rootless", "estimate_score", "pachi-score_est", "final_score"]
)
def test_every_kind_of_answer_gives_the_lead_of_the_colour_asked_for(log, mode):
    game, leads = GoGame(9), []
    with started_judge(fake(log, mode), 60) as judge:
        for vertex in ("C3", "G7", "D4"):
            game.play(from_vertex(vertex, 9))
            leads.append((judge.lead(game, BLACK), judge.lead(game, WHITE)))
    assert leads == [(3, -3), (-4, 4), (0, 0)]


@pytest.mark.parametrize(
    ("mode", "cause"), [("name", "gives no score"), ("babble", "it is close"), ("crash", "crashed")]
)
def test_a_judge_that_fails_is_named_with_the_cause(log, mode, cause):
    with (
        pytest.raises(InputError, match=f"fake_judge.*{cause}"),
        started_judge(fake(log, mode), 60) as judge,
    ):
        judge.lead(GoGame(9), BLACK)


def test_gnu_go_can_judge(gnugo):
    stones = [from_vertex(vertex, 9) for vertex in ("C3", "C7", "G3", "G7", "E5")]
    with started_judge("gnugo", 60) as judge:
        assert judge.lead(GoGame(9, 0.5, stones), WHITE) < -20


def test_positions_are_close_held_out_and_in_their_phase(tmp_path, prepare, sample):
    judged = prepare(tmp_path)
    held_out = {f"{number:016x}" for number in sample.split("test").table["hash"]}
    lengths = {"opening": range(1, 7), "middle": range(7, 41), "late": range(41, 300)}
    assert [len(judged.of_phase(phase)) for phase in PHASES] == [5, 5, 5]
    assert sum(judged.examined.values()) > 15
    for position in judged.positions:
        assert position.game_hash in held_out and len(position.moves) in lengths[position.phase]
        before = black_lead(position.moves) * position.game(9).to_move
        assert abs(before) <= 10 and len(position.references) == 6
        assert position.leads == {v: before + int(v[1:]) for v in position.references}


def test_a_preparation_goes_on_where_it_stopped(tmp_path, prepare, log):
    whole = prepare(tmp_path / "whole")
    needed = verdicts(log)
    prepare(tmp_path / "pieces", 2)
    pieces = prepare(tmp_path / "pieces")
    assert verdicts(log) == 2 * needed
    assert all(pieces.of_phase(phase) == whole.of_phase(phase) for phase in PHASES)
    with pytest.raises(InputError, match="other terms: seed"):
        prepare(tmp_path / "pieces", seed=1)


def test_a_loss_is_counted_from_the_best_reference_move_and_clipped():
    leads = {"A1": 1, "A2": 3, "A3": 4, "A4": -40, "A5": 40}
    position = Position(
        phase="late",
        game_hash="0",
        komi=7,
        setup=[],
        moves=[],
        references=["A1", "A2"],
        leads=leads,
    )
    assert [points_lost(position, move) for move in [*leads, "resign"]] == [2, 0, -1, 15, -15, 15]


def test_players_are_compared_on_the_same_positions(tmp_path, prepare, judge):
    middle = prepare(tmp_path).of_phase("middle")
    passer = fake_player("pass")
    result = compare(tmp_path, ["sl", passer], judge)["middle"]
    best = np.array([max(int(vertex[1:]) for vertex in p.references) for p in middle])
    first = np.array([int(p.references[0][1:]) for p in middle])
    assert result["points_lost"]["sl"]["value"] == pytest.approx((best - first).mean())
    assert result["points_lost"][passer]["value"] == pytest.approx(best.mean())
    (difference,) = result["differences"]
    assert (difference["player"], difference["less"], difference["n"]) == (passer, "sl", 5)
    assert difference["low"] < difference["value"] == pytest.approx(first.mean())


def test_one_more_player_costs_only_its_unseen_moves(tmp_path, prepare, judge, log):
    known = sum(len(position.leads) for position in prepare(tmp_path).positions)
    asked = verdicts(log)
    alone = compare(tmp_path, ["sl"], judge)
    assert verdicts(log) == asked
    both = compare(tmp_path, ["sl", "random"], judge)
    unseen = sum(len(p.leads) for p in JudgedPositions.load(tmp_path).positions) - known
    assert 0 < unseen == verdicts(log) - asked
    assert both["late"]["points_lost"]["sl"] == alone["late"]["points_lost"]["sl"]


def test_stored_moves_are_reused_until_asked_again_or_the_settings_change(tmp_path, prepare, judge):
    prepare(tmp_path, 1)
    first = compare(tmp_path, ["rvp"], judge)
    judged = JudgedPositions.load(tmp_path)
    for position in judged.positions:
        position.choices = dict.fromkeys(position.choices, "resign")
    judged.save(tmp_path)
    assert compare(tmp_path, ["rvp"], judge)["late"]["points_lost"]["rvp"]["value"] == 15
    other = compare(tmp_path, ["rvp"], judge, simulations=9)
    assert other["late"]["points_lost"]["rvp"]["value"] < 15
    assert compare(tmp_path, ["rvp"], judge, again=True) == first


def test_a_failing_player_is_named_and_the_work_so_far_is_kept(tmp_path, prepare, judge):
    prepare(tmp_path, 1)
    with pytest.raises(InputError, match=r"player .*fake_engine.*crashed"):
        compare(tmp_path, ["sl", fake_player("crash")], judge)
    assert len(JudgedPositions.load(tmp_path).positions[0].choices) == 1


def test_a_match_is_judged_from_its_first_players_side(tmp_path, judge, log):
    played = api.match(["random", "tree", "rollout"], size=9, games=6, out=tmp_path / "match")
    result = judge_match(tmp_path / "match", judge, 10)
    assert list(result["opponents"]) == ["tree", "rollout"]
    course = result["opponents"]["tree"]
    files = sorted(tmp_path.glob("match/1-2-*.sgf"))
    games = [read_game(file).played * (-1) ** number for number, file in enumerate(files)]
    assert (course["games"], course["losses"]) == (6, played["pairs"][0]["losses"])
    assert course["by_move"][-1]["playing"] < 6
    for row in course["by_move"]:
        leads = np.array([black_lead(moves[: row["move"]]) for moves in games])
        assert row["mean_lead"] == pytest.approx(leads.mean())
        assert row["mean_lead_error"] == pytest.approx(leads.std(ddof=1) / 6**0.5)
        assert row["ahead"] == (leads > 0).sum()
    assert course["led_and_lost"]
    for lost in course["led_and_lost"]:
        moves = games[files.index(tmp_path / "match" / lost["sgf"])]
        leads = {n: black_lead(moves[:n]) for n in [*range(10, len(moves), 10), len(moves)]}
        assert lost["greatest_lead"] == leads[lost["greatest_at"]] == max(leads.values()) > 0
        assert lost["last_led_at"] == max(n for n in leads if leads[n] > 0)
    asked = verdicts(log)
    assert judge_match(tmp_path / "match", judge, 10) == result and verdicts(log) == asked


def test_the_commands_print_text_and_json(tmp_path, store, log):
    terms = ["--judge", fake(log), "--positions", tmp_path]
    counts = ["--middle", 3, "--late", 2, "--json"]
    prepared = command_line("prepare", store, *terms, "--reference", "9x9", *counts)
    assert json.loads(prepared.stdout) == {"opening": 0, "middle": 3, "late": 2}
    text = command_line("players", "p", "random", *terms, "--phase", "late").stdout
    assert "late: points lost a move in 2 positions" in text and "random  less  p" in text
    assert "middle" not in text
    api.match(["random", "tree"], size=9, games=1, out=tmp_path / "match")
    text = command_line("match", tmp_path / "match", *terms[:2]).stdout
    assert "random  against  tree:  won 0 and lost 1 of 1" in text


def test_bad_input_is_refused_in_one_line(tmp_path, prepare, log):
    def players(judge):
        return command_line("players", "sl", "--judge", judge, "--positions", tmp_path)

    file = tmp_path / "positions.json"
    assert_refused(players("no-such-judge"), "no-such-judge", "no such program")
    assert_refused(players(fake(log)), file, "no such file")
    assert_refused(command_line("match", tmp_path, "--judge", fake(log)), "match.json")
    prepare(tmp_path, 1)
    assert_refused(players(fake(log, "final_score")), file, "its judge is")
    stored = json.loads(file.read_text())
    file.write_text(json.dumps({**stored, "version": 2}))
    assert_refused(players(fake(log)), file, "newer")
    file.write_text(json.dumps({**stored, "positions": [{}]}))
    assert_refused(players(fake(log)), file, "damaged")
