"""The pipeline and matches of 2048."""

import json
import tarfile

import pytest

from alphago import api
from tests.games.test_twenty48 import is_one_new_tile, plain_move
from tests.helpers import ROOT, alphago, assert_refused

TINY = {
    "games": {"count": 20, "rollouts": 2},
    "value": {"steps": 150, "batch": 64, "filters": 8, "units": 8, "curve_points": 2},
    "own_games": {"rounds": 2, "games": 4, "steps": 4, "batch": 64},
    "search": {"simulations": 4, "c_puct": 0.2},
    "evaluate.games": 2,
}


def test_the_recipe_runs_and_learns(tmp_path):
    settings = {**TINY, "own_games": {}, "search.rollouts": 2}
    result = api.run("2048", out=tmp_path, settings=settings)
    assert result["ran"] == ["games", "value", "evaluate", "report"]
    assert result["mse"] < result["mse_constant"] and result["intervals"]["win_rate"]["n"] == 2
    assert "The evaluator alone wins" in (tmp_path / "report.html").read_text()
    again = api.run("2048", out=tmp_path, settings={**settings, "value.exponent": 1})
    assert again["ran"] == ["value", "evaluate", "report"]
    stages = api.run("2048", out=tmp_path, settings=settings, estimate=True)["stages"]
    assert list(stages) == result["ran"] and all(cost["seconds"] > 0 for cost in stages.values())


def test_a_stored_run_opens_and_goes_on(tmp_path):
    with tarfile.open(ROOT / "tests/stored/2048-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    run, how = tmp_path / "run", {"game": "2048", "games": 3, "out": tmp_path / "match"}
    assert api.run("2048-best", out=run, settings=TINY)["ran"] == []
    stored = (tmp_path / "match/games.jsonl").read_bytes()
    assert api.match(["v"], model=run, **how)["games"] == 3
    assert (tmp_path / "match/games.jsonl").read_bytes() == stored
    next(run.glob("stages/own-games-*/value.h5")).unlink()
    assert api.run("2048-best", out=run, settings=TINY)["ran"] == ["own-games"]
    longer = api.run("2048-best", out=run, settings={**TINY, "value.steps": 160})
    assert longer["ran"] == ["value", "own-games", "evaluate", "report"]
    assert "Its own games" in (run / "report.html").read_text()


def games_in(folder):
    lines = (folder / "games.jsonl").read_text().splitlines()
    return [(game["moves"], game["boards"]) for game in map(json.loads, lines)]


@pytest.mark.parametrize("player", ["mc", "random", "vp:rollouts=1"])
def test_a_match_writes_games_that_can_be_replayed(player, tmp_path):
    done = alphago("match", player, "--game", "2048", "--games", 3, "--out", tmp_path, "--json")
    games = games_in(tmp_path)
    assert json.loads(done.stdout)["win_rate"] == sum(2048 in b[-1] for _, b in games) / 3
    for moves, boards in games:
        steps = zip(boards[:-1], moves, boards[1:], strict=True)
        assert all(is_one_new_tile(plain_move(board, way)[0], after) for board, way, after in steps)


def test_an_interrupted_match_ends_as_a_whole_one_does(tmp_path):
    def play(name, games, **terms):
        api.match(["random"], game="2048", games=games, out=tmp_path / name, **terms)
        return games_in(tmp_path / name)

    whole = play("whole", 60, parallel=1)
    play("cut", 30)
    with (tmp_path / "cut/games.jsonl").open("a") as file:
        file.write('{"moves": "UL')
    assert play("cut", 60) == whole == play("cut", 10) != play("other", 60, seed=1)
    with pytest.raises(api.InputError, match="other players or settings"):
        play("cut", 60, seed=1)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("match mc vp --game 2048 --games 1", "has one player"),
        ("match uct --game 2048 --games 1", "vp, v, mc and random"),
        ("match v --game 2048 --games 1", "after_move"),
        ("match vp:priors=values --game 2048 --games 1", "after_move"),
        ("match vp --game 2048 --games 1 --model 9x9", "not of 2048"),
        ("match vp --game 2048 --games 1 --komi 7", "komi"),
        ("match rvp p --size 9 --games 1 --model 2048", "not of Go"),
        ("run 2048 --set own_games.rounds=3", "after_move"),
    ],
)
def test_what_does_not_fit_is_refused(arguments, words, tmp_path):
    assert_refused(alphago(*arguments.split(), cwd=tmp_path), words)
    assert not list(tmp_path.iterdir())
