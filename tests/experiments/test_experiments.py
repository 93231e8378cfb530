"""The studies at their smoke scale, and the harness's statistics."""

import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from alphago.core.arrays import cross_entropy, softmax
from alphago.core.statistics import agresti_coull
from experiments.__main__ import DOCS_PAGE, NAMES, main, study_named
from experiments.fig2b import GROUP, judged, squared_error
from experiments.harness.claims import wins_claim
from experiments.harness.intervals import Measured, over_seeds, paired_over_seeds
from experiments.harness.lab import Lab, part_digests
from experiments.harness.page import page
from experiments.harness.plots import plot
from experiments.harness.results import COLUMNS, read_results, row
from experiments.rl import matching_temperature
from tests.helpers import ROOT


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("experiments")


def smoke(study, out):
    main([str(study)], scale="smoke", out=out)
    return out / "results-smoke"


@pytest.mark.studies
@pytest.mark.parametrize("name", NAMES)
def test_a_study_gives_its_table_plot_and_verdicts(name, out, model, request):
    if name in ("fig4a", "zero"):
        request.getfixturevalue("gnugo")
    results = smoke(name, out)
    table = read_results(results / f"{name}.csv")
    assert list(table.columns) == COLUMNS
    assert table.eval("low <= value <= high and n > 0").all()
    texts = [node.text for node in ElementTree.parse(results / f"{name}.svg").iter()]
    assert table["measure"][0].partition(" by ")[0][:20] in " ".join(filter(None, texts))
    made = json.loads((results / f"{name}.json").read_text())
    assert made["models"] == {"9x9": model.digest()}
    assert made["parts"] == {"9x9": part_digests(model)}
    verdicts = (results / "README.md").read_text().partition("\n## ")[0].splitlines()
    for claim in study_named(name).CLAIMS:
        (line,) = (line for line in verdicts if f"[{claim.text}](#{name})" in line)
        assert ("not run" in line) == ("Pachi" in line)


def test_the_page_in_the_docs_is_that_of_the_stored_results():
    studies = {name: study_named(name) for name in NAMES}
    written = page(studies, ROOT / "experiments/results", "../experiments/results")
    assert DOCS_PAGE.read_text() == written, "run `make figures`"


def test_the_page_names_the_parts_that_have_changed_since_a_study(model, tmp_path):
    shutil.copy(ROOT / "experiments/results/rl.csv", tmp_path)
    stored = json.loads((ROOT / "experiments/results/rl.json").read_text())
    stored.pop("parts", None)

    def method(digest, **more):
        (tmp_path / "rl.json").write_text(json.dumps(stored | {"models": {"9x9": digest}} | more))
        return page({"rl": study_named("rl")}, tmp_path, ".").splitlines()[-1]

    parts = part_digests(model)
    assert "shipped" not in method(model.digest(), parts={"9x9": parts})
    assert method("0", parts={"9x9": parts | {"rl": "0", "value": "0"}}).endswith(
        "These parts of the shipped 9x9 model have since changed: RL policy, value network."
    )
    assert method("0").endswith("It used an earlier 9x9 model than the one now shipped.")
    shipped, searched = model.manifest["search"], {"size": 9, "limits": ["seconds=1"]}
    retuned = shipped | {"c_puct": 99}
    assert "settings" not in method(model.digest(), search=shipped, **searched)
    assert "settings" not in method(model.digest(), search=retuned, size=9, limits=[])
    assert method(model.digest(), search=retuned, **searched).endswith(
        "The 9x9 model now ships with other search settings."
    )


@pytest.mark.parametrize(
    ("model", "changes", "size"),
    [(None, {}, 19), ("9x9", {}, 9), (None, {"sgf": "sample"}, 9), ("19x19", {"sgf": "my"}, 19)],
)
def test_a_study_is_on_its_own_board_unless_it_is_given_a_model_or_games(model, changes, size):
    lab = Lab.at("cpu", ROOT / "unused", model, changes, board=19)
    assert lab.model.size == lab.settings.size == size


def test_a_logarithmic_axis_has_plain_numbers(tmp_path):
    rows = [row("Cost", "", x, {"value": x, "low": x, "high": x, "n": 1}) for x in (0.4, 900)]
    plot(pd.DataFrame(rows), "Title", tmp_path / "cost.svg")
    assert {"1", "10", "100"} <= {n.text for n in ElementTree.parse(tmp_path / "cost.svg").iter()}


@pytest.mark.parametrize(
    ("wins", "games", "board", "direction", "size"),
    [
        (800, 1000, 19, "same", "same"),
        (800, 1000, 9, "same", "other board"),
        (73, 100, 19, "same", "undecided"),
        (700, 1000, 19, "same", "smaller"),
        (900, 1000, 19, "same", "larger"),
        (7, 10, 19, "undecided", "undecided"),
        (500, 1000, 19, "no effect", "smaller"),
        (5200, 10_000, 19, "no effect", "smaller"),
        (2, 20, 19, "opposite", "smaller"),
    ],
)
def test_verdicts(wins, games, board, direction, size):
    claim = wins_claim("It wins 80%", ("Win rate", "", "ours"), 0.8)
    ours = claim.figure(pd.DataFrame([row("Win rate", "", "ours", agresti_coull(wins, games))]))
    assert (claim.direction(ours), claim.size(ours, board)) == (direction, size)


def test_winning_most_games_is_not_winning_every_game():
    assert wins_claim("", ("", "", ""), 1).size(agresti_coull(22, 30), 19) == "smaller"


@pytest.mark.parametrize("luck_of_the_seed", [0, 0.02])
def test_paired_differences_cover_the_truth_and_ignore_what_the_arms_share(luck_of_the_seed):
    rng, games, covered, widths = np.random.default_rng(0), np.arange(400) // 4, [], []
    for _ in range(400):
        shared = rng.normal(0, 1, (3, 1)) + rng.normal(0, 1, 400)
        gain = -0.1 + rng.normal(0, luck_of_the_seed, (3, 1)) + rng.normal(0, 0.1, 400)
        arms = ([Measured.mean_of(s, games) for s in arm] for arm in (shared + gain, shared))
        found = paired_over_seeds(*arms)
        covered.append(found["low"] <= -0.1 <= found["high"])
        widths.append(found["high"] - found["low"])
    assert np.mean(covered) > 0.92 and np.mean(widths) < 0.1


@pytest.mark.parametrize("rollouts", [2, 8, 100])
def test_a_few_rollouts_tell_the_error_of_a_hundred(rollouts):
    outcomes = np.random.default_rng(0).choice([1.0, -1.0], (20_000, rollouts), p=[0.7, 0.3])
    truth = (1 - 0.4) ** 2 + (1 - 0.4**2) / 100
    assert np.mean([squared_error(1, each) for each in outcomes]) == pytest.approx(truth, abs=0.02)


def test_an_interrupted_judge_resumes_after_its_last_whole_group(out):
    lab = Lab.at("smoke", out / "resumed", None, {})
    positions, asked = lab.expert_games.positions()[: 2 * GROUP], set()

    def foresees_the_winner(position):
        asked.add(int(position.offsets[0]))
        return position.outcomes.astype(float)

    def is_interrupted(position):
        if position.offsets[0] == positions.offsets[-1]:
            raise TimeoutError
        return np.zeros(1)

    with pytest.raises(TimeoutError):
        judged(lab, "judge", is_interrupted, positions)
    errors, _ = np.transpose(judged(lab, "judge", foresees_the_winner, positions))
    assert errors.tolist() == [1] * GROUP + [0] * GROUP
    assert asked.isdisjoint(positions.offsets[1:GROUP].tolist())


def test_the_temperature_of_equal_entropy_is_found():
    logits = np.random.default_rng(0).normal(0, 2, (50, 81))
    logits[:, :5] = -np.inf
    sharper = softmax(logits / 0.4)
    assert matching_temperature(logits, cross_entropy(sharper, sharper)) == pytest.approx(0.4)


@pytest.mark.parametrize("luck_of_the_seed", [0, 0.1])
def test_intervals_over_seeds_cover_the_truth(luck_of_the_seed):
    rng, covered = np.random.default_rng(0), []
    for _ in range(600):
        wins = rng.binomial(200, rng.normal(0.55, luck_of_the_seed, 3).clip(0, 1))
        pooled = over_seeds([agresti_coull(int(count), 200) for count in wins], games=True)
        covered.append(pooled["low"] <= 0.55 <= pooled["high"])
    assert 0.93 < np.mean(covered) < 1
