"""How fast does Zero learn, with and without its gate, and where does that leave it?

One round robin at equal simulations puts both runs on a scale with the 2016 model and GNU Go,
which is fixed at the 2016 paper's 431 Elo. The two runs play as many games. The gate takes
time of its own, and more while it keeps the random weights, which cannot play in int8. At the
scale `cpu`, each is a fifth of `zero-9x9`, from one seed, so there is no verdict.
"""

from collections.abc import Iterator

from experiments.harness.claims import Claim
from experiments.harness.lab import Lab
from experiments.harness.ratings import round_robin
from experiments.harness.results import Row, row
from experiments.harness.zero import as_model, zero_run

CURVE, GATED, CONTINUOUS, OLD = "Elo by minutes of training", "gated", "continuous", "2016 model"
BOARD = 9
CLAIMS: list[Claim] = []


def run(lab: Lab) -> Iterator[Row]:
    players: dict[tuple[str, float | None], str] = {}
    for name in (GATED, CONTINUOUS):
        pipeline = zero_run(lab, gated=name == GATED)
        for at in pipeline.stages["self-play"].receipt()["results"]["curve"]:
            model = as_model(lab, pipeline, pipeline.snapshots()[at["step"]])
            players[name, round(at["seconds"] / 60, 2)] = f"vp:model={model.folder}"
    players |= {(OLD, None): "rvp", ("GNU Go", None): "gnugo"}
    elos = round_robin(lab, players, lab.pick(1, 16, 100), lab.equal_simulations, anchor_elo=431)
    last = {}
    for (name, minutes), elo in elos.items():
        if minutes is not None:
            yield row(CURVE, name, minutes, elo)
        last[name] = elo
    for name, elo in last.items():
        yield row("Elo", "", name, elo)
