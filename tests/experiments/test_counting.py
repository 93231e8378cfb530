import json

from typer.testing import CliRunner

from alphago.games.go.records.writing import write_game
from experiments.counting import app
from tests.helpers import diagram
from tests.play.test_engine import FINISHED


def test_counts_are_compared_with_the_records_and_resignations_left_out(tmp_path):
    for name, result in {"a": "B+1.5", "b": "B+2.5", "c": "W+9.5", "d": "B+R"}.items():
        (tmp_path / f"{name}.sgf").write_bytes(write_game(diagram(FINISHED)[0], {"RE": result}))
    figures = json.loads(CliRunner().invoke(app, [str(tmp_path), "--model", "9x9"]).stdout)
    shares = [figures[name]["value"] for name in ("same_winner", "within_a_point", "exact")]
    assert shares == [2 / 3, 2 / 3, 1 / 3]
    assert figures["differing"] == [
        {"file": str(tmp_path / "c.sgf"), "ours": "B+1.5", "record": "W+9.5"}
    ]
