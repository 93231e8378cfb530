"""Is p_σ a better prior for the search than p_ρ?

The paper found so although its p_ρ was the stronger player. Read this beside the controls of the
`rl` study, which say whether ours is.
"""

from collections.abc import Iterator

from experiments.harness.claims import Claim
from experiments.harness.lab import Lab
from experiments.harness.results import Row, row

WINS = "Win rate of p_σ's priors against p_ρ's"
CLAIMS = [Claim("p_σ gives the better priors", (WINS, "", "rvp"), 0.5, 0.05)]


def run(lab: Lab) -> Iterator[Row]:
    wins = lab.wins("rvp:priors=sl", "rvp:priors=rl", lab.pick(1, 400, 1000), lab.equal_simulations)
    yield row(WINS, "", "rvp", wins)
