import json
import shlex
import sys

import numpy as np
import pytest

from alphago import api
from alphago.classic.search.uct import UCT, uct_search
from alphago.core.statistics import agresti_coull, elo_ratings, mean_by_game
from alphago.games.go.coords import BLACK, PASS, WHITE, from_vertex
from alphago.games.go.game import GoGame
from alphago.games.go.records.sgf import read_game
from alphago.games.go.rules import NAMED
from alphago.play.matches.referee import play_game
from tests.helpers import ROOT, alphago, assert_refused, diagram
from tests.play.test_engine import FINISHED


def fake(mode):
    return shlex.join([sys.executable, str(ROOT / "tests/fake_engine.py"), mode])


def test_a_round_robin_alternates_colours_rates_the_players_and_resumes(tmp_path):
    players = ["rvp:simulations=20", "rollout", "random"]
    api.match(players, size=9, games=2, out=tmp_path)
    written = (tmp_path / "1-2-0001.sgf").stat().st_mtime_ns
    result = json.loads(
        alphago("match", *players, "--size", 9, "--games", 8, "--out", tmp_path, "--json").stdout
    )
    assert (tmp_path / "1-2-0001.sgf").stat().st_mtime_ns == written
    assert (result["games"], result["repeated"], result["forfeits"]) == (24, 0, [])
    elos = [player["elo"]["value"] for player in result["players"]]
    assert elos[0] > elos[1] > elos[2] == 0
    games = [read_game(file) for file in sorted(tmp_path.glob("1-2-*.sgf"))]
    assert [game.info["PB"] for game in games] == players[:2] * 4
    openings = [tuple(game.played[:2]) for game in games]
    assert openings[::2] == openings[1::2]
    assert len(set(openings)) == 4
    assert result["pairs"][0]["wins"] == sum(
        game.winner == (-1) ** n for n, game in enumerate(games)
    )
    with pytest.raises(api.InputError, match="other players or settings"):
        api.match(players, size=9, games=8, out=tmp_path, komi=0.5)


def test_a_repeated_game_is_no_new_evidence(tmp_path):
    result = api.match(["sl", "rl"], size=9, games=10, opening_moves=0, out=tmp_path)
    assert (result["repeated"], result["pairs"][0]["win_rate"]["n"]) == (8, 2)


def test_the_first_named_player_gives_the_handicap(tmp_path):
    api.match(["sl", "random"], size=9, games=2, handicap=3, out=tmp_path)
    assert [
        (r.setup, r.info["PW"], r.played[0] < 0) for r in map(read_game, tmp_path.glob("*.sgf"))
    ] == [(3, "sl", True)] * 2


@pytest.mark.parametrize(
    ("mode", "terms", "reason"),
    [
        ("crash", {}, "crashed on 'genmove"),
        ("hang", {"timeout": 2}, "hung on 'genmove"),
        ("illegal", {}, "played A1, which is"),
        ("babble", {}, "not a move"),
        ("slow", {"main_time": 1}, "lost on time"),
    ],
)
def test_a_faulty_opponent_forfeits_and_is_reported(tmp_path, mode, terms, reason):
    result = api.match(["sl", fake(mode)], size=9, games=2, out=tmp_path, parallel=2, **terms)
    assert result["pairs"][0]["wins"] == len(result["forfeits"]) == 2
    assert reason in result["forfeits"][0]["reason"]
    assert reason in (tmp_path / result["forfeits"][0]["sgf"]).read_text()


class Claims:
    """Always passes, and names these stones as dead."""

    def __init__(self, dead):
        self.dead, self.cleanups = frozenset(from_vertex(v, 9) for v in dead.split()), 0

    def move(self, game, clock, cleanup):
        self.cleanups += cleanup
        return PASS

    def dead_stones(self, game):
        return self.dead

    def ponder(self, game):
        pass

    def close(self):
        pass


@pytest.mark.parametrize(
    ("white_says", "result", "cleanups"), [("B8 H5", "B+1.5", 0), ("H5", "B+7.5", 1)]
)
def test_stones_are_dead_only_if_both_players_say_so(white_says, result, cleanups):
    black, white = Claims("B8 H5"), Claims(white_says)
    outcome = play_game(diagram(FINISHED)[0], {BLACK: lambda: black, WHITE: lambda: white}, {})
    assert (outcome.result, black.cleanups, white.cleanups) == (result, cleanups, cleanups)


def test_games_against_gnugo_end_properly_under_a_clock(gnugo, tmp_path):
    weak = "gnugo --mode gtp --level 0 --chinese-rules --never-resign"
    result = api.match(
        ["rvp:simulations=50,resign_below=-1", weak],
        size=9,
        games=2,
        main_time=60,
        byoyomi=10,
        parallel=2,
        out=tmp_path,
    )
    assert result["forfeits"] == []
    for file in tmp_path.glob("*.sgf"):
        assert read_game(file).game().is_over


def test_bad_players_are_refused_before_any_game(tmp_path):
    for players, words in [
        (["rvp", "no-such-engine --gtp"], ["no-such-engine", "no such program"]),
        (["rvp:c_pcut=1", "sl"], ["did you mean 'c_puct'"]),
        (["rvp:model=19x19", "sl"], ["19x19 model cannot play 9x9"]),
        (["rvp"], ["at least two"]),
    ]:
        assert_refused(
            alphago("match", *players, "--size", 9, "--games", 2, "--out", tmp_path / "m"), *words
        )
    assert not (tmp_path / "m").exists()


def test_agresti_coull_matches_the_textbook():
    estimate = agresti_coull(8, 10)
    assert (estimate["value"], round(estimate["low"], 3), round(estimate["high"], 3)) == (
        0.8,
        0.479,
        0.954,
    )
    assert agresti_coull(10, 10)["high"] == 1


def test_elo_recovers_known_ratings_and_its_intervals_cover_them():
    rng, truth, covered = np.random.default_rng(0), {"a": 1300, "b": 1100, "c": 1000}, []
    for _ in range(150):
        results = [
            (one, other, float(rng.random() < 1 / (1 + 10 ** ((truth[other] - truth[one]) / 400))))
            for one, other in ["ab", "bc", "ca"] * 60
        ]
        elos = elo_ratings(list(truth), results, "c", 1000)
        covered += [elos[name]["low"] < truth[name] < elos[name]["high"] for name in "ab"]
    assert 0.91 < np.mean(covered) < 0.99
    assert 400 < elo_ratings(["a", "b"], [("a", "b", 1)] * 50, "b")["a"]["value"] < 1500


def test_positions_of_one_game_do_not_narrow_an_interval():
    games = np.random.default_rng(0).random(50)
    once, repeated = (
        mean_by_game(games, np.arange(50)),
        mean_by_game(games.repeat(20), np.arange(50).repeat(20)),
    )
    assert repeated["high"] == pytest.approx(once["high"])


def test_the_interval_of_a_difference_may_reach_below_zero():
    estimate = mean_by_game(np.array([-1.0, 1.0] * 10), np.arange(20))
    assert estimate["low"] == pytest.approx(-estimate["high"]) and estimate["low"] < 0


class Scripted(Claims):
    """Plays these moves in the cleanup."""

    def __init__(self, dead, moves):
        super().__init__(dead)
        self.moves = [from_vertex(vertex, 9) for vertex in moves.split()]

    def move(self, game, clock, cleanup):
        return self.moves.pop(0) if cleanup and self.moves else PASS


@pytest.mark.parametrize(
    ("rules", "white_says", "result"),
    [
        ("japanese", "B8 H5", "W+2.5"),
        ("japanese", "H5", "W+2.5"),
        ("tromp-taylor", "B8 H5", "B+7.5"),
    ],
)
def test_the_referee_counts_by_the_rules(rules, white_says, result):
    """By territory, proving a stone dead costs nothing. By Tromp-Taylor, nobody is asked."""
    black, white = Scripted("B8 H5", "A8 B9 C8 B7"), Scripted(white_says, "H6 G5 J5 H4")
    game = diagram(FINISHED)[0].under(NAMED[rules])
    assert play_game(game, {BLACK: lambda: black, WHITE: lambda: white}, {}).result == result


def test_a_match_has_its_rules_and_tells_them_to_gnu_go(tmp_path, gnugo):
    terms = {"size": 9, "games": 1, "handicap": 2, "komi": 0.5, "out": tmp_path}
    result = api.match(["sl", "gnugo"], search={"rules": "japanese"}, **terms)
    assert (result["forfeits"], read_game(tmp_path / "1-2-0001.sgf").info["RU"]) == ([], "Japanese")
    assert "--japanese-rules" in (tmp_path / "match.json").read_text()
    assert api.match(["sl", "gnugo"], rules="japanese", **terms) == result
    with pytest.raises(api.InputError, match="other players or settings"):
        api.match(["sl", "gnugo"], **terms)


def test_uct_needs_no_model_and_beats_the_rollouts_that_it_is_made_of(tmp_path):
    search = {"simulations": 150, "memory_mb": 16, "c_puct": 99}
    result = api.match(["uct", "random"], size=6, games=6, komi=0.5, search=search, out=tmp_path)
    assert result["pairs"][0]["wins"] == 6
    with pytest.raises(api.InputError, match="uct takes c_puct"):
        api.match(["uct:variant=rvp", "random"], size=6, games=1, out=tmp_path)


def test_uct_tries_every_move_once_in_random_order_before_any_twice():
    def visits(simulations, seed=0):
        search = uct_search(UCT.changed({"memory_mb": 16, "threads": 1}, "test"), 7, seed)
        search.set_position(GoGame(7))
        search.run(simulations)
        return {move.action: move.visits for move in search.moves() if move.visits}

    assert list(visits(50).values()) == [1] * 50
    assert visits(10).keys() != visits(10, seed=1).keys()
