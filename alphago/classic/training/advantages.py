"""How much better each move turned out than v_θ expected, by TD(λ) (Schulman et al., 2016).

With `trace` = 1 and no `lead_weight` this is the paper's z - v_θ(s). A shorter trace trusts v_θ a
few moves later instead of the game's end, which removes most of the noise.
"""

from collections.abc import Callable

import numpy as np

from alphago.classic.networks.forecast import Forecast
from alphago.classic.networks.network import Network
from alphago.classic.networks.runtime import network_runner
from alphago.classic.training.measures import over_positions
from alphago.core.arrays import Array
from alphago.games.go.features.planes import input_planes
from alphago.games.go.records.store import Games

#: From boards and their komis to [board, 2]: v_θ and the lead in area, for the player to move.
Critic = Callable[[Array, Array], Array]

_CHUNK = 256


def critic_from(network: Network, int8: bool = False, gpu: bool = False) -> Critic:
    """The paper's head has no lead, which counts as zero."""
    run = network_runner(network, int8, gpu)

    def critic(boards: Array, komis: Array) -> Array:
        outputs = run(input_planes(boards))
        if not network.has_score_head:
            return np.pad(outputs["value"], [(0, 0), (0, 1)])
        forecast = Forecast(outputs)
        return np.hstack([forecast.values((komis * boards["to_move"])[:, None]), forecast.lead])

    return critic


def traced_advantages(
    games: Games, critic: Critic, trace: float, lead_weight: float, threads: int
) -> Array:
    """For each entry of `games.moves`, from the side of the player who made it.

    A lead of as many points as the board is wide counts for `lead_weight`, so that moves still
    differ in a game that is decided.
    """
    positions = games.positions(np.arange(len(games.moves)))
    judged = over_positions(
        positions, lambda part: critic(part.boards(), part.komis), threads, _CHUNK
    )
    values, leads = (judged * positions.to_move[:, None]).T  # Black's, from here on.
    worth = values + lead_weight * leads / games.size
    lasts = games.starts + games.table["length"] - 1
    advantages = np.append(np.diff(worth), 0)
    advantages[lasts] = games.table["winner"] - values[lasts]
    for back in range(1, games.table["length"].max()):
        earlier = lasts[games.table["length"] > back] - back
        advantages[earlier] += trace * advantages[earlier + 1]
    return (advantages * positions.to_move).astype(np.float32)
