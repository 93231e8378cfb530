"""The inputs in `engine-cases/`, under every symmetry of the board and with the colours swapped."""

import functools
import re
from pathlib import Path

import pytest

from alphago import api
from alphago.games.go.coords import COLUMN_LETTERS
from tests.helpers import ROOT

CASES = ROOT / "tests/engine-cases"
OTHER = {"B": "W", "W": "B", "b": "w", "w": "b", "black": "white", "white": "black"}


class Disguise:
    """Turns a case, and its right answer, into an equivalent one."""

    def __init__(self, symmetry, swapped):
        self.symmetry, self.swapped = symmetry, swapped

    def place(self, row, column, size):
        row = size - 1 - row if self.symmetry & 1 else row
        column = size - 1 - column if self.symmetry & 2 else column
        return (column, row) if self.symmetry & 4 else (row, column)

    def vertices(self, text, size=9):
        def turned(found):
            column = COLUMN_LETTERS.index(found[1].upper())
            row, column = self.place(int(found[2]) - 1, column, size)
            return f"{COLUMN_LETTERS[column]}{row + 1}"

        return re.sub(r"\b([A-Ta-t])(\d+)\b", turned, text)

    def colours(self, text):
        return (
            re.sub(r"\b([BWbw]|black|white)\b", lambda f: OTHER[f[0]], text)
            if self.swapped
            else text
        )

    def script(self, name, size):
        text = self.colours(self.vertices((CASES / name).read_text(), size))
        return text.replace("komi ", "komi -") if self.swapped else text

    def record(self, name, with_komi=True):
        text = (CASES / name).read_text()
        size = int(re.search(r"SZ\[(\d+)", text)[1])

        def turned(found):
            row, column = self.place(size - 1 - (ord(found[2]) - 97), ord(found[1]) - 97, size)
            return f"[{chr(97 + column)}{chr(97 + size - 1 - row)}]"

        text = re.sub(r"\[([a-s])([a-s])\]", turned, text)
        if self.swapped:
            text = re.sub(r"\bA([BW])\[", lambda f: f"A{OTHER[f[1]]}[", self.colours(text))
        Path(name).write_text(text.replace("KM[", "KM[-") if self.swapped and with_komi else text)
        return name


@pytest.fixture(params=range(16))
def disguise(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Disguise(request.param % 8, request.param >= 8)


@functools.cache
def engine_for(model, rules):
    return api.gtp(model, search={"simulations": 300, "memory_mb": 64, "rules": rules}, seed=1)


def answers(script, model="9x9", rules="paper"):
    """The responses to the commands that have a number. No command may fail."""
    engine = engine_for(model, rules)
    engine.send(f"kgs-rules {rules}")
    responses = [engine.send(line) for line in script.splitlines()]
    assert not [response for response in responses if response.startswith("?")]
    return [" ".join(r.split()[1:]) for r in responses if re.match(r"=\d", r)]


@pytest.mark.parametrize("model", ["9x9", "zero-9x9"])
@pytest.mark.parametrize(
    ("name", "dead", "score"),
    [
        ("seki-one-eye-each.gtp", "", "B+6.5"),
        ("lone-stone-in-territory.gtp", "B5", "B+1.5"),
        ("bent-four.gtp", "D9 B8 C8 D8 B7 A6 B6", "W+14.5"),
    ],
)
def test_dead_stones_and_the_score(disguise, model, name, dead, score):
    *_, listed, counted = answers(disguise.script(name, 9), model)
    assert set(listed.split()) == set(disguise.vertices(dead).split())
    assert counted == disguise.colours(score)


def test_zero_keeps_out_of_a_seki(disguise):
    (move,) = answers(disguise.script("zero-breaks-seki.gtp", 9), "zero-9x9")
    assert move not in disguise.vertices("F9 B9 resign").split()


def test_a_lost_ladder_is_not_run_out(disguise):
    script = disguise.script("ladder-run-out.gtp", 19).partition("1 genmove")[0]
    (move,) = answers(script + disguise.colours("1 genmove w"), "19x19")
    assert move not in disguise.vertices("F6 pass resign", 19).split()


@pytest.mark.parametrize("model", ["9x9", "zero-9x9"])
def test_a_handicap_is_no_reason_to_resign(disguise, model):
    script = disguise.script("handicap-as-plays-9x9.gtp", 9)
    if disguise.swapped:  # GTP has no command that gives White a handicap.
        script = script.partition("set_free_handicap")[0]
    moves = answers(script, model)
    assert moves and all(re.fullmatch(r"[A-J]\d", move) for move in moves)


@pytest.mark.parametrize("symmetry", range(8))
@pytest.mark.parametrize("stones", ["set_free_handicap c3 c7", "play b c3\nplay b c7"])
def test_white_is_compensated_for_a_handicap(symmetry, stones):
    script = (CASES / "handicap-compensation.gtp").read_text()
    script = Disguise(symmetry, False).vertices(script.replace("set_free_handicap c3 c7", stones))
    scores = {
        rules: answers(script.replace("kgs-rules chinese", f"kgs-rules {rules}"))[0]
        for rules in ("chinese", "aga", "new_zealand", "paper")
    }
    assert scores == {"chinese": "W+0.5", "aga": "B+0.5", "new_zealand": "B+1.5", "paper": "B+1.5"}


def test_a_record_is_counted_by_its_own_rules(disguise):
    disguise.record("japanese-rules.sgf")
    assert answers(disguise.script("japanese-rules.gtp", 9)) == [disguise.colours("W+0.5")]


@pytest.mark.parametrize("model", ["9x9", "zero-9x9"])
def test_where_every_stone_counts_the_dead_are_captured(disguise, model):
    script = disguise.script("pass-with-dead-stone-tromp-taylor.gtp", 9)
    (move,) = answers(script, model, "tromp-taylor")
    assert move in disguise.vertices("B9 A8").split()


def test_the_player_to_move_is_read(disguise):
    file = disguise.record("player-to-move-white.sgf")
    assert answers(f"1 loadsgf {file}") == [disguise.colours("white")]


def test_setup_in_mid_game_is_read(disguise):
    file = disguise.record("setup-in-mid-game.sgf")
    answers(f"loadsgf {file}\nprintsgf again.sgf")
    for facts in (api.inspect(file), api.inspect("again.sgf")):
        for colour, stones in (("black", "E5 G3 C3"), ("white", "C7 G7 E7")):
            assert facts[disguise.colours(colour)] == sorted(disguise.vertices(stones).split())


def test_a_tie_that_is_won_by_rule_is_no_draw(disguise):
    assert api.inspect(disguise.record("white-wins-jigo.sgf"))["winner"] == disguise.colours("W")


@pytest.mark.parametrize(
    ("name", "komi"), [("komi-350.sgf", 7), ("komi-fox-50.sgf", 0.5), ("komi-fox-zero.sgf", 6.5)]
)
def test_komi_as_servers_write_it(disguise, name, komi):
    assert api.inspect(disguise.record(name, with_komi=False))["komi"] == komi
