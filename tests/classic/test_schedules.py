import pytest

from alphago.classic.training.settings import (
    SupervisedSettings,
)


def test_the_papers_rate_halves_on_schedule():
    rates = [
        SupervisedSettings().rate_at(step) for step in (0, 79_999_999, 80_000_000, 339_999_999)
    ]
    assert rates == [0.003, 0.003, 0.0015, 0.003 / 16]


def test_a_share_of_the_cosine_follows_the_longer_run_and_then_fades_to_zero():
    whole = SupervisedSettings(schedule="cosine", steps=30_000)
    short = SupervisedSettings(schedule="cosine", steps=18_000, cosine_share=0.6)
    shares = [
        short.rate_at(step) / whole.rate_at(step) for step in (0, 9000, 14_400, 16_200, 18_000)
    ]
    assert shares == pytest.approx([1, 1, 1, 0.5, 0])


def test_a_restart_repeats_the_schedule_at_half_the_rate():
    once = SupervisedSettings(schedule="cosine", steps=1000)
    twice = SupervisedSettings(schedule="cosine", steps=2000, restart_at=0.5)
    rates = [once.rate_at(step) for step in range(1000)]
    assert [twice.rate_at(step) for step in range(2000)] == rates + [rate / 2 for rate in rates]


def test_a_steady_rate_warms_up_holds_and_decays():
    settings = SupervisedSettings(schedule="steady", steps=1000, learning_rate=1)
    rates = [settings.rate_at(step) for step in (14, 30, 800, 900, 1000)]
    assert rates == pytest.approx([0.5, 1, 1, 0.5, 0])
    assert settings.changed({"decay_share": 0}, "test").rate_at(999) == 1
