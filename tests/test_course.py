"""The notebooks run, their exercises check themselves, and their plain search is the real one's."""

import importlib
import zlib

import jupytext
import numpy as np
import pytest
from nbclient import NotebookClient

from alphago import api
from tests.helpers import ROOT

COURSE = ROOT / "course"
NOTEBOOKS = sorted(COURSE.glob("[0-9]_*.py"))


@pytest.fixture(autouse=True)
def _beside_the_notebooks(monkeypatch):
    monkeypatch.syspath_prepend(COURSE)


@pytest.mark.course
@pytest.mark.parametrize("file", NOTEBOOKS, ids=lambda file: file.stem)
def test_a_notebook_runs_and_its_exercises_wait_to_be_done(file, monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    notebook = jupytext.read(file)
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": COURSE}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum(output.get("text", "").count("Not done yet.") for output in outputs) == 2
    assert any({"image/svg+xml", "image/png"} & {*output.get("data", ())} for output in outputs)


def test_each_exercise_accepts_its_solution_and_no_near_miss():
    exercises, solutions = map(importlib.import_module, ("exercises", "solutions"))
    text = "".join(file.read_text("utf-8") for file in NOTEBOOKS)
    assert len(NOTEBOOKS) == 5 and text.count("@exercise") == len(exercises.CASES)
    for name in exercises.CASES:
        right = getattr(solutions, name)

        def wrong(*arguments, right=right):
            found = right(*arguments)
            if isinstance(found, list | tuple):
                return found[1:] if isinstance(found, list) else (found[0], found[1] + 1)
            return found * 1.1

        wrong.__name__ = name
        assert f"@exercise\ndef {name}(" in text
        assert exercises.verdict(right) == "Right."
        assert exercises.verdict(wrong).startswith("Not right yet")


def made_up(position):
    """Evaluations that are arbitrary, but the same whenever a position is asked about."""
    rng = np.random.default_rng(zlib.crc32(" ".join(position.moves).encode()))
    return rng.dirichlet(np.full(81, 0.05)).reshape(9, 9) + 1e-4, rng.uniform(-0.6, 0.6)


@pytest.mark.parametrize("evaluations", ["made up", "the model's"])
@pytest.mark.parametrize("moves", ["", "E5 C5 D3 G5", "C3 G7 G3 C7 E5"])
def test_the_plain_search_makes_the_same_visits_as_the_real_one(evaluations, moves):
    cells = jupytext.read(COURSE / "2_search.py").cells
    plain = {"__name__": __name__}
    for cell in cells:
        if "plain-search" in cell.metadata.get("tags", ()):
            exec(cell.source, plain)
    model, position = api.load("9x9"), api.Position(9)
    for move in moves.split():
        position = position.play(move)
    policy, value = model.policy, model.value
    if evaluations == "made up":
        policy, value = (lambda p: made_up(p)[0]), (lambda p: made_up(p)[1])
    edges = plain["alphago_search"](position, 200, policy, value, lambda_=0)
    tree = model.search(
        position,
        simulations=200,
        variant="vp",
        policy=lambda positions: [policy(p) for p in positions],
        value=lambda positions: [value(p) for p in positions],
        **{"c_puct": 5, "beta": 1, "first_play": "zero", "keep_seki": False},
    )
    visits = tree.table().set_index("move").N
    assert {edge.move: edge.N for edge in edges} == visits.to_dict()
    assert (visits > 0).sum() > 2 and len(tree.variation()) > 2
