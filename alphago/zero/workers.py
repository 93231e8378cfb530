"""AlphaGo Zero's games, spread over this machine's cores or over a cluster."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from alphago.classic.training.measures import win_rate
from alphago.compute.executor import units_of
from alphago.core.statistics import Estimate
from alphago.games.go.records.store import Games
from alphago.training.context import WorkContext
from alphago.zero.network import DualNetwork
from alphago.zero.runtime import Dual
from alphago.zero.selfplay import Episodes, SelfPlay


def snapshot_file(folder: Path, iteration: int) -> Path:
    """The network that played after so many iterations."""
    return folder / "players" / f"{iteration}.h5"


def _shared(context: WorkContext, arena: SelfPlay, network: DualNetwork) -> Dual:
    def build(*arguments: bool) -> Callable[..., np.ndarray]:
        return Dual.of(network, *arguments).run

    return Dual(
        context.executor().shared(build, arena.settings.int8, context.hardware.gpu), network.planes
    )


def self_play(
    context: WorkContext,
    arena: SelfPlay,
    network: DualNetwork,
    count: int,
    resign_below: float,
    rng: np.random.Generator,
) -> Episodes:
    player = _shared(context, arena, network)
    parts = context.executor().map(
        lambda unit: arena.self_play(player, unit[0], resign_below, unit[1]), units_of(count, rng)
    )
    return Episodes.joined(list(parts))


def wins(
    context: WorkContext,
    arena: SelfPlay,
    first: DualNetwork,
    second: DualNetwork,
    simulations: int,
    count: int,
    rng: np.random.Generator,
) -> Estimate:
    """The first network's win rate."""
    players = _shared(context, arena, first), _shared(context, arena, second)
    units = units_of(count, rng)
    parts = list(
        context.executor().map(lambda unit: arena.duel(*players, simulations, *unit), units)
    )
    games, colours = zip(*parts, strict=True)
    return win_rate(Games.joined(games), np.concatenate(colours))
