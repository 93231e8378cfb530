"""Does the RL policy beat the SL policy, and by more than being sharper?

The paper's match has both policies sampling their moves. Sharpening a policy wins such games by
itself, so there are two controls that the paper does not have. In one, the SL policy is cooled
until its entropy is that of the RL policy. In the other, both play their first choices after four
random moves.
"""

from collections.abc import Iterator

import numpy as np

from alphago.classic.networks.policies import network_policy
from alphago.classic.training.measures import over_positions
from alphago.classic.training.selfplay import duel
from alphago.core.arrays import Array, cross_entropy, softmax
from alphago.play.models.classic import ClassicModel
from experiments.harness.claims import wins_claim
from experiments.harness.lab import Lab
from experiments.harness.measures import SAMPLING
from experiments.harness.results import Row, row

BOARD = 19
WINS, CONTROL = "Win rate of RL against SL", "Win rate against SL sampling"
BOTH_SAMPLING, EQUAL_ENTROPY, GREEDY = "both sampling", "at equal entropy", "both greedy"
CLAIMS = [
    wins_claim("The RL policy beats the SL policy", (WINS, "", BOTH_SAMPLING), 0.8),
    wins_claim("RL teaches more than sharpness: at equal entropy", (WINS, "", EQUAL_ENTROPY)),
    wins_claim("RL teaches more than sharpness: both greedy", (WINS, "", GREEDY)),
]


def _entropy(logits: Array) -> float:
    chances = softmax(logits)
    return cross_entropy(chances, chances)


def matching_temperature(logits: Array, entropy: float) -> float:
    """That at which these logits have this mean entropy, by bisection."""
    low, high = 0.01, 10.0
    for _ in range(20):
        middle = (low + high) / 2
        low, high = (middle, high) if _entropy(logits / middle) < entropy else (low, middle)
    return round(low, 3)


def equal_entropy_temperature(model: ClassicModel, games: int, threads: int) -> float:
    """The SL policy's, on the positions of some games between the two policies."""
    sl, rl = network_policy(model.evaluator("sl")), network_policy(model.evaluator("rl"))
    positions = duel(model.size, model.komi, rl, sl, games, np.random.default_rng(0))[0].positions()
    sl_logits = over_positions(positions, lambda part: sl(part.boards()), threads)
    rl_logits = over_positions(positions, lambda part: rl(part.boards()), threads)
    return matching_temperature(sl_logits, _entropy(rl_logits))


def _matches(lab: Lab, series: str, games: int) -> Iterator[Row]:
    temperature = equal_entropy_temperature(lab.model, lab.pick(2, 32, 128), lab.threads)
    rl, sl, cooled = f"rl:{SAMPLING}", f"sl:{SAMPLING}", f"sl:temperature={temperature}"
    yield row(WINS, series, BOTH_SAMPLING, lab.wins(rl, sl, games, {}, opening_moves=0))
    yield row(WINS, series, EQUAL_ENTROPY, lab.wins(rl, cooled, games, {}, opening_moves=0))
    yield row(WINS, series, GREEDY, lab.wins("rl", "sl", games, {}, opening_moves=4))
    control = lab.wins(cooled, sl, games, {}, opening_moves=0)
    yield row(CONTROL, series, f"SL at temperature {temperature}", control)


def run(lab: Lab) -> Iterator[Row]:
    yield from _matches(lab, "", lab.pick(1, 400, 1000))
    if lab.scale == "cpu" and lab.model.size == 19:
        yield from _matches(lab.with_model("9x9"), "9x9", 1000)
