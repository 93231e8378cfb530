"""AlphaGo Zero's games, spread over this machine's cores or over a cluster."""

from pathlib import Path

import numpy as np

from alphago.compute.executor import units_of
from alphago.core.statistics import Estimate
from alphago.networks.layers import Runner
from alphago.training.context import WorkContext
from alphago.zero.episodes import Episodes, Records
from alphago.zero.network import DualNetwork
from alphago.zero.runtime import dual_runner
from alphago.zero.selfplay import SelfPlay


def snapshot_file(folder: Path, iteration: int) -> Path:
    """The network that played after so many iterations."""
    return folder / "players" / f"{iteration}.h5"


def _shared(context: WorkContext, self_play: SelfPlay, network: DualNetwork) -> Runner:
    return context.executor().shared(
        dual_runner, network, self_play.settings.int8, context.hardware.gpu
    )


def play_episodes(
    context: WorkContext,
    self_play: SelfPlay,
    network: DualNetwork,
    count: int,
    resign_below: float,
    rng: np.random.Generator,
) -> Episodes:
    """So many games of the network against itself."""
    player = _shared(context, self_play, network)
    parts = context.executor().map(
        lambda unit: self_play.episodes(player, unit[0], resign_below, unit[1]),
        units_of(count, rng),
    )
    return Episodes.joined(list(parts))


def wins(
    context: WorkContext,
    self_play: SelfPlay,
    first: DualNetwork,
    second: DualNetwork,
    simulations: int,
    count: int,
    rng: np.random.Generator,
) -> Estimate:
    """The first network's win rate."""
    players = _shared(context, self_play, first), _shared(context, self_play, second)
    units = units_of(count, rng)
    parts = list(
        context.executor().map(lambda unit: self_play.duel(*players, simulations, *unit), units)
    )
    records, sides = zip(*parts, strict=True)
    return Records.joined(records).win_rate(np.concatenate(sides), self_play.game.symmetries)
