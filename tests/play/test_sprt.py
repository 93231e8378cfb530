import json
import math

import numpy as np
import pytest

from alphago import api
from alphago.play.matches.sprt import SequentialTest
from tests.helpers import alphago, assert_refused

UNEQUAL = ["rollout", "random"]


def simulated(elo, hypotheses, draws, rng):
    """A match's verdict and length, with games drawn from the logistic model."""
    win = 1 / (1 + 10 ** (-elo / 400)) - draws / 2
    test, games = SequentialTest(*hypotheses), 0
    while True:
        for pair in rng.choice([1, 0.5, 0], (100, 2), p=[win, draws, 1 - win - draws]).tolist():
            test.add(pair)
            games += 2
            if test.accepted:
                return test.accepted, games


def test_the_ratio_is_that_of_two_binomial_likelihoods():
    test = SequentialTest(0, 400)  # Expected scores of 1/2 and 10/11.
    test.add([1, 1, 1, 0, 0.5])
    assert test.llr == pytest.approx(math.log((10 / 11) ** 3.5 * (1 / 11) ** 1.5 / 0.5**5))


@pytest.mark.parametrize(("elo", "wrong"), [(0, "H1"), (50, "H0")])
@pytest.mark.parametrize(("draws", "least", "most"), [(0, 0.03, 0.06), (0.2, 0.01, 0.05)])
def test_the_false_hypothesis_is_accepted_in_at_most_one_match_of_twenty(
    elo, wrong, draws, least, most
):
    rng = np.random.default_rng(elo)
    verdicts = [simulated(elo, (0, 50), draws, rng)[0] for _ in range(2000)]
    assert least < verdicts.count(wrong) / len(verdicts) < most


@pytest.mark.parametrize(
    ("high", "elo", "documented"), [(50, 0, 270), (50, 25, 460), (100, 100, 70), (100, 50, 120)]
)
def test_a_match_is_about_as_long_as_documented(high, elo, documented):
    rng = np.random.default_rng(1)
    lengths = [simulated(elo, (0, high), 0, rng)[1] for _ in range(1000)]
    assert np.mean(lengths) == pytest.approx(documented, rel=0.1)


@pytest.mark.parametrize(("players", "verdict"), [(UNEQUAL, "H1"), (UNEQUAL[::-1], "H0")])
def test_a_match_stops_at_the_first_pair_of_games_that_decides(tmp_path, players, verdict):
    result = api.match(players, size=9, games=200, sprt=(0, 100), out=tmp_path, parallel=2)
    test, games = result["sprt"], result["games"]
    assert (test["verdict"], test["intervals_biased"]) == (verdict, True)
    assert abs(test["llr"]) >= test["bounds"][1]
    assert games == len(list(tmp_path.glob("*.sgf"))) < 40 and games % 2 == 0
    shorter = api.match(players, size=9, games=games - 1, sprt=(0, 100), out=tmp_path)["sprt"]
    assert (shorter["verdict"], shorter["intervals_biased"]) == ("undecided", False)


def test_a_resumed_match_reaches_the_same_verdict_and_then_plays_no_more(tmp_path):
    def match(folder, games, **terms):
        result = api.match(UNEQUAL, size=9, games=games, out=tmp_path / folder, **terms)
        return {**result, "folder": None}

    whole = match("whole", 100, sprt="0,100")
    assert "sprt" not in match("pieces", 3)
    terms = (tmp_path / "pieces" / "match.json").read_text()
    assert match("pieces", 7, sprt="0,100")["sprt"]["verdict"] == "undecided"
    (tmp_path / "pieces" / "1-2-0002.json").unlink()
    assert match("pieces", 100, sprt="0,100") == whole
    written = {file: file.stat().st_mtime_ns for file in tmp_path.glob("pieces/1-2-*")}
    assert match("pieces", 500, sprt="0,100") == whole
    assert written == {file: file.stat().st_mtime_ns for file in tmp_path.glob("pieces/1-2-*")}
    assert (tmp_path / "pieces" / "match.json").read_text() == terms and "sprt" not in terms


def test_repeated_games_do_not_move_the_ratio(tmp_path):
    terms = {"size": 9, "handicap": 4, "opening_moves": 0, "sprt": (0, 400), "out": tmp_path}
    two, twelve = (api.match(["sl", "rl"], games=games, **terms) for games in (2, 12))
    assert twelve["repeated"] == 11
    assert twelve["sprt"] == two["sprt"] and two["sprt"]["llr"] != 0


def test_the_command_gives_the_verdict_and_warns_of_the_bias(tmp_path):
    command = ["match", *UNEQUAL, "--size", 9, "--sprt", "-50,50", "--out", tmp_path]
    early = alphago(*command, "--games", 2).stdout
    assert "undecided" in early and "biased" not in early
    text = alphago(*command, "--games", 100).stdout
    test = json.loads(alphago(*command, "--games", 100, "--json").stdout)["sprt"]
    assert (test["verdict"], test["elo"]) == ("H1", [-50, 50])
    assert "H1 accepted" in text and "biased" in text and f"ratio {test['llr']:.2f}" in text


@pytest.mark.parametrize("value", ["", "50", "0,50,100", "a,b", "50,0", "5,5", "0,nan", "0,1e9", 5])
def test_bad_hypotheses_are_refused(tmp_path, value):
    with pytest.raises(api.InputError, match="sprt"):
        api.match(UNEQUAL, size=9, games=2, sprt=value, out=tmp_path / "match")
    assert not (tmp_path / "match").exists()


def test_the_command_refuses_in_one_line(tmp_path):
    terms = ["--size", 9, "--games", 2, "--out", tmp_path, "--sprt"]
    assert_refused(alphago("match", *UNEQUAL, *terms, "50,0"), "sprt", "50,0", "below")
    assert_refused(alphago("match", *UNEQUAL, "tree", *terms, "0,50"), "sprt", "two players")
