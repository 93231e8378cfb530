import subprocess
import sys

from experiments.against import Checkout, ingest, summary
from tests.helpers import ROOT, assert_refused


def test_ratios_are_taken_within_each_round():
    figures = summary([({"a": 1}, {"a": 3}), ({"a": 10}, {"a": 20}), ({"a": 2}, {"a": 8})])
    assert (figures["their_a"], figures["our_a"], figures["a_ratio"]) == (2, 8, 3)
    assert figures["ranges"]["a_ratio"] == [2, 4]


def test_a_checkout_does_the_work_that_is_timed(tmp_path):
    (game := tmp_path / "game.sgf").write_text("(;SZ[19];B[dd];W[pp])")
    assert ingest(Checkout(ROOT, tmp_path), [game])["ingest_seconds"] > 0
    assert len(list(tmp_path.glob("*/games.h5"))) == 1


def test_a_folder_that_is_no_checkout_is_refused(tmp_path):
    command = [sys.executable, "-m", "experiments.against", tmp_path]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert_refused(result, str(tmp_path), "not a checkout")
