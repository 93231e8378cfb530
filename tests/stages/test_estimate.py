import dataclasses

import pytest

from alphago import api
from alphago.stages import estimate
from alphago.stages.budget import fitted
from alphago.stages.classic import ClassicPipeline
from alphago.stages.pipeline_files import find_pipeline, load_pipeline

RATES = estimate.Rates(
    1e-6, 0.1, 0.1, 1e-3, 1e-5, {False: 2e-4, True: 1e-4}, 1e-4, 100, 1, 10**5, 2**30
)


def test_an_estimate_grows_with_the_work_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(estimate, "_TIMED_SECONDS", 0)
    small = {"sl": {"filters": 4, "layers": 2, "steps": 10**9}, "passes": 2}
    result = api.run("quick", out=tmp_path / "run", estimate=True, settings=small)
    assert list(result["stages"])[-3:] == ["value-2", "evaluate", "report"]
    assert all(stage["seconds"] > 0 < stage["disk_mb"] for stage in result["stages"].values())
    assert 0.99 * result["seconds"] < result["stages"]["sl"]["seconds"] < result["seconds"]
    assert result["memory_mb"] > 100
    assert not list(tmp_path.iterdir())


def test_a_run_is_fitted_to_its_minutes_once(tmp_path, monkeypatch):
    plan = ClassicPipeline("quick", load_pipeline(find_pipeline("quick"), {}), tmp_path)
    monkeypatch.setattr(estimate, "measure_rates", lambda _: RATES)
    short, long = fitted(plan, 2), fitted(plan, 60)
    for pipeline, minutes in ((short, 2), (long, 60)):
        assert 0.75 < estimate.estimate(pipeline, RATES, plan.stages)["seconds"] / 60 / minutes < 1
    assert short.sl.steps < plan.pipeline.sl.steps < long.sl.steps

    monkeypatch.setattr(
        estimate, "measure_rates", lambda _: dataclasses.replace(RATES, sl_step=999)
    )
    assert fitted(plan, 2) == short
    with pytest.raises(api.InputError, match=r"needs \d\d\.\d or more"):
        fitted(plan, 3)
