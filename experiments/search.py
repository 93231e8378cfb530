"""How much do the search's constants and devices matter?

Each change plays the model's own settings at equal time. The paper gives its values, but no
ablation of them.
"""

from collections.abc import Iterator

from experiments.harness.claims import Claim
from experiments.harness.lab import Lab
from experiments.harness.results import Row, row

BOARD = 9
CLAIMS: list[Claim] = []
CHANGES = (
    *("c_puct=1", "c_puct=5", "beta=0.67", "beta=1.3", "n_vl=1", "n_vl=10"),
    *("n_thr=1,adaptive_threshold=false", "n_thr=40,adaptive_threshold=false"),
    *("rollout_cache=false", "tree_reuse=false", "evaluator_threads=2", "first_play=zero"),
)


def run(lab: Lab) -> Iterator[Row]:
    for change in CHANGES:
        wins = lab.wins(f"rvp:{change}", "rvp", lab.pick(1, 100, 1000), lab.equal_time)
        yield row("Win rate against the model's settings", "", change.partition(",")[0], wins)
