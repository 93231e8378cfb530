"""`--estimate` and `--minutes`, for every kind of pipeline."""

from dataclasses import replace

import pytest

from alphago import api
from alphago.stages.budget import fitted
from alphago.stages.classic import costs as classic_costs
from alphago.stages.classic.pipeline import ClassicPipeline
from alphago.stages.estimate import estimate
from alphago.stages.pipeline_files import find_pipeline, load_settings
from alphago.stages.zero import costs as zero_costs
from alphago.stages.zero.pipeline import ZeroPipeline

RATES = {
    "quick": classic_costs.Rates(
        1e-6, 0.1, 0.1, 1e-3, 1e-5, {False: 2e-4, True: 1e-4}, 1e-4, 100, 1, 10**5
    ),
    "zero-9x9": zero_costs.Rates(2e-5, 0.03, 81, 10**5),
}


@pytest.mark.parametrize(
    ("name", "changes", "longest"),
    [
        ("quick", {"sl": {"filters": 4, "layers": 2, "steps": 10**9}, "passes": 2}, "sl"),
        ("zero-9x9", {"network": {"filters": 4, "blocks": 1, "steps": 10**9}}, "self-play"),
    ],
)
def test_an_estimate_grows_with_the_work_and_writes_nothing(
    tmp_path, monkeypatch, name, changes, longest
):
    monkeypatch.setattr("alphago.core.timing.USUAL_SECONDS", 0)
    result = api.run(name, out=tmp_path / "run", estimate=True, settings=changes)
    assert list(result["stages"])[-2:] == ["evaluate", "report"]
    assert all(stage["seconds"] > 0 < stage["disk_mb"] for stage in result["stages"].values())
    assert 0.99 * result["seconds"] < result["stages"][longest]["seconds"] < result["seconds"]
    assert result["memory_mb"] > 100
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("kind", "name", "step"),
    [(ClassicPipeline, "quick", "sl_step"), (ZeroPipeline, "zero-9x9", "step")],
)
def test_a_run_is_fitted_to_its_minutes_once(tmp_path, monkeypatch, kind, name, step):
    pipeline = kind(name, load_settings(kind.settings_kind, find_pipeline(name), {}), tmp_path)
    monkeypatch.setattr(pipeline, "measure_rates", lambda: RATES[name])
    lengths = {minutes: fitted(pipeline, minutes) for minutes in (3, 600)}
    for minutes, settings in lengths.items():
        seconds = estimate(pipeline.stages.values(), settings, RATES[name])["seconds"]
        assert 0.75 < seconds / 60 / minutes < 1

    monkeypatch.setattr(pipeline, "measure_rates", lambda: replace(RATES[name], **{step: 999}))
    assert fitted(pipeline, 3) == lengths[3]
    with pytest.raises(api.InputError, match=r"needs [\d,]+\.\d or more"):
        fitted(pipeline, 4)
