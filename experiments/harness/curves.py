"""The learning curve of one arm of a study, as the mean over its seeds."""

from collections.abc import Iterator, Sequence

from alphago.core.statistics import Estimate
from alphago.stages.settings import ClassicSettings
from experiments.harness.intervals import over_seeds
from experiments.harness.lab import Trained
from experiments.harness.results import Row, row

#: For each kind of stage: the figure of its curve that is followed, and what that is.
_FOLLOWED = {
    "sl": ("validation", "p_σ's validation accuracy"),
    "rollout": ("rollout", "p_π's validation accuracy"),
    "rl": ("win_rate", "p_ρ's win rate against p_σ"),
    "value": ("validation", "v_θ's validation MSE"),
}


def curve_rows(
    stage: str, series: str, runs: Sequence[Trained], settings: ClassicSettings, table: str = ""
) -> Iterator[Row]:
    """A stage without held-out games has no such figure, and so no rows."""
    kind = stage.partition("-")[0]
    key, name = _FOLLOWED[kind]
    n = settings.rl.curve_games if kind == "rl" else getattr(settings, kind).curve_positions
    for points in zip(*(run.curve(stage) for run in runs), strict=True):
        if all(key in at for at in points):
            estimates = [
                Estimate(value=at[key], low=at[f"{key}_low"], high=at[f"{key}_high"], n=n)
                for at in points
            ]
            mean = over_seeds(estimates, games=kind == "rl")
            yield row(f"{name} by step", series, points[0]["step"], mean, table)
