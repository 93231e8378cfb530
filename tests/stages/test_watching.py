"""A run's log, its event files, the readings in its report, and comparing runs."""

import json

import pytest
from tensorboardX.proto.event_pb2 import Event

from alphago import api
from alphago.stages.classic.curves import reading
from alphago.training.learner import NetworkLearner
from tests.helpers import alphago, assert_refused

SMALL = {
    "sl": {"filters": 8, "layers": 3, "steps": 60, "batch": 32, "curve_points": 3},
    "rollout": {"positions": 20_000, "curve_points": 2, "curve_positions": 200},
    "rl": {"steps": 2, "games": 8, "curve_points": 2, "curve_games": 8, "learning_rate": 0.001},
    "value_data": {"games": 100},
    "value": {"steps": 4, "batch": 16, "curve_points": 2, "curve_positions": 50},
    "sl.curve_positions": 300,
    "checkpoint_seconds": 0,
}


def rows_of(run):
    return [json.loads(line) for line in (run / "log.jsonl").read_text().splitlines()]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    api.run("tiny", out=folder, until="value", settings=SMALL)
    return folder


def test_each_stage_logs_its_own_figures(run):
    rows = rows_of(run)
    own = {"sl": {"accuracy", "entropy"}, "rollout": {"accuracy"}, "rl": {"kl"}, "value": {"mse"}}
    assert list(dict.fromkeys(row["stage"] for row in rows)) == list(own)
    for row in rows:
        assert {"step", "seconds", "loss", "positions_per_second", *own[row["stage"]]} <= {*row}
    first, *_, last = (row for row in rows if row["stage"] == "sl")
    assert first["loss"] > last["loss"] > 1 and first["entropy"] > last["entropy"]
    assert (last["step"], first["seconds"] < last["seconds"]) == (60, True)
    assert all(0 < row["kl"] < 1 for row in rows if row["stage"] == "rl")


def test_tensorboard_gets_the_same_figures(run):
    (file,) = run.glob("tensorboard/sl-*/events.out.tfevents.*")
    data, losses = file.read_bytes(), {}
    while data:  # A record is its length, a checksum, the event, and another checksum.
        length = int.from_bytes(data[:8], "little")
        event, data = Event.FromString(data[12 : 12 + length]), data[16 + length :]
        losses.update(
            (event.step, v.simple_value) for v in event.summary.value if v.tag == "sl/loss"
        )
    logged = {row["step"]: row["loss"] for row in rows_of(run) if row["stage"] == "sl"}
    assert losses == pytest.approx(logged)


def test_the_log_grows_as_it_trains_and_a_resumed_run_repeats_no_step(tmp_path, monkeypatch):
    step, seen = NetworkLearner.step, []

    def interrupted(learner, number, *rest):
        if number == 45 and not seen:
            seen.extend(row["step"] for row in rows_of(tmp_path))
            raise KeyboardInterrupt
        step(learner, number, *rest)

    monkeypatch.setattr(NetworkLearner, "step", interrupted)
    settings = {**SMALL, "checkpoint_seconds": 1000}
    with pytest.raises(KeyboardInterrupt):
        api.run("tiny", out=tmp_path, stage="sl", settings=settings)
    api.run("tiny", out=tmp_path, stage="sl", settings=settings)
    api.run("tiny", out=tmp_path, stage="sl", settings={**settings, "sl.steps": 70})
    steps, seconds = ([row[key] for row in rows_of(tmp_path)] for key in ("step", "seconds"))
    assert {20, 40} <= {*seen} and {20, 40, 60, 70} <= {*steps}
    assert (steps, seconds) == (sorted(set(steps)), sorted(seconds))


def test_somebody_elses_log_is_not_replaced(tmp_path):
    (tmp_path / "log.jsonl").write_text('{"mine": 1}\n')
    with pytest.raises(api.InputError, match=r"log\.jsonl: is not as"):
        api.run("tiny", out=tmp_path, stage="sl", settings=SMALL)


def test_runs_are_compared_by_their_present_settings(run, tmp_path):
    ladders = ["ladder_capture", "ladder_escape"]
    for changes in ({"sl.filters": 4}, {"sl.without": ladders}):
        api.run("tiny", out=tmp_path, stage="sl", settings={**SMALL, **changes})
    result = api.compare([run, tmp_path])
    assert result["settings"] == {"sl.without": [[], ladders]}
    assert result["metrics"]["rl.win_rate"][1] is None
    logged = [
        [r["validation"] for r in rows_of(f) if "validation" in r][2] for f in (run, tmp_path)
    ]
    assert result["metrics"]["sl.validation"] == pytest.approx(logged, abs=1e-5)
    text = alphago("compare", run, tmp_path).stdout
    assert "ladder_capture" in text and f"{logged[1]:.1%} (" in text
    assert_refused(alphago("compare", run, tmp_path / "stages"), "stages", "not a run")


def curve_of(*values, name="validation", **last):
    points = [{name: v, f"{name}_low": v - 0.02, f"{name}_high": v + 0.02} for v in values]
    return [*points[:-1], {**points[-1], **last}]


@pytest.mark.parametrize(
    ("stage", "curve", "said", "unsaid"),
    [
        (
            "sl",
            curve_of(0.2, 0.3, 0.4, constant=0.05),
            "better than the most|more steps",
            "overfit",
        ),
        (
            "sl",
            curve_of(0.3, 0.31, constant=0.05, train_low=0.5),
            "within the noise|overfits",
            "more steps",
        ),
        ("rl", curve_of(0.51, name="win_rate"), "cannot be told from an even match", "half"),
        ("value", curve_of(0.8, 1.1, constant=1), "worse than a constant|clearly worse", "better"),
    ],
)
def test_the_report_says_what_a_curve_shows(stage, curve, said, unsaid):
    text = reading(stage, curve)
    assert all(words in text for words in said.split("|")) and unsaid not in text
