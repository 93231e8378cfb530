"""Is p_σ a better prior for the search than p_ρ?

The paper found so although its p_ρ was the stronger player. Read this beside the `rl` study, which
says whether ours is.
"""

from collections.abc import Iterator

from experiments.harness.claims import wins_claim
from experiments.harness.lab import Lab
from experiments.harness.results import Row, row

BOARD = 19
WINS = "Win rate of p_σ's priors against p_ρ's"
CLAIMS = [wins_claim("The SL policy is a better prior than the RL policy", (WINS, "", "rvp"))]


def run(lab: Lab) -> Iterator[Row]:
    wins = lab.wins("rvp:priors=sl", "rvp:priors=rl", lab.pick(1, 100, 1000), lab.equal_simulations)
    yield row(WINS, "", "rvp", wins)
