"""Training examples from the replay window, which is a file for each iteration's `Episodes`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from alphago.compute.threads import map_threads
from alphago.core.arrays import Array
from alphago.core.files import read_hdf5
from alphago.games.interface import Game, Leaves, turned, turned_planes
from alphago.networks.bits import for_device
from alphago.training.objective import Batch
from alphago.zero.episodes import Episodes
from alphago.zero.settings import DualTraining

_BYTES_AT_ONCE = 2**26


@dataclass(frozen=True)
class Sample:
    """Examples that were drawn evenly from some files, which are read one at a time."""

    game: Game
    episodes: Episodes

    @classmethod
    def drawn(cls, game: Game, files: Sequence[Path], count: int, rng: np.random.Generator) -> Self:
        sizes = []
        for path in files:
            with read_hdf5(path, "replay window") as file:
                sizes.append(len(file["offsets"]))
        shares = rng.multinomial(count, np.divide(sizes, sum(sizes)))
        parts = [
            Episodes.load(path).with_examples(np.resize(rng.permutation(size), share))
            for path, size, share in zip(files, sizes, shares, strict=True)
        ]
        return cls(game, Episodes.joined(parts).with_examples(rng.permutation(count)))

    def leaves(self, rows: slice) -> Leaves:
        """The positions of these examples, which are played again from the start.

        They are asked for in the order of play, so that a game can go on from one to the next.
        """
        records, offsets = self.episodes.records, self.episodes.offsets[rows]
        order = np.argsort(offsets)
        paths = records.paths(*records.locate(offsets[order]))
        return self.game.step(self.game.start(1), paths).taken(np.argsort(order))

    def leaves_by_batch(self, batch: int, count: int, threads: int) -> Iterator[Leaves]:
        """Those of the first `count` batches. Many are made at once, to share more of the games."""
        batch_bytes = batch * (math.prod(self.game.shape) + 2 * self.game.max_legal)
        at_once, end = max(_BYTES_AT_ONCE // (batch_bytes * threads), 1) * batch, count * batch
        parts = [slice(start, min(start + at_once, end)) for start in range(0, end, at_once)]
        for leaves in map_threads(self.leaves, parts, threads):
            for start in range(0, len(leaves.counts), batch):
                yield leaves.taken(slice(start, start + batch))

    def planes(self, rows: slice) -> Array:
        return self.leaves(rows).planes

    def batch(
        self, number: int, leaves: Leaves, settings: DualTraining, rng: np.random.Generator
    ) -> Batch:
        """Planes under random symmetries, and the targets of `dual_terms` turned to match."""
        game, records = self.game, self.episodes.records
        rows = slice(number * settings.batch, (number + 1) * settings.batch)
        examples = self.episodes.with_examples(np.arange(rows.start, rows.stop))
        symmetries = rng.integers(len(game.symmetries.cells), size=settings.batch)
        games, plies = records.locate(examples.offsets)
        sides = (game.discount**plies).astype(np.float32)  # 1 where the first player is to move.
        z, mix = records.outcomes[games].astype(np.float32) * sides, settings.search_value
        cells, actions = game.symmetries.cells[symmetries], game.symmetries.actions
        policies = examples.policies.turned(symmetries, actions)
        batch = {
            "planes": for_device(turned_planes(leaves.planes, cells), game.plane_units is not None),
            "policy": policies.dense(game.actions),
            "value": ((1 - mix) * z + mix * examples.values)[:, None].astype(np.float32),
        }
        if settings.mask_illegal:
            leaves = leaves._replace(legal=actions[symmetries[:, None], leaves.legal])
            batch["illegal"] = (~leaves.allowed(game.actions)).view(np.uint8)
        if settings.ownership:  # As they are before the last move, which in Go is a pass.
            owners = game.owners(game.start(1), records.paths(games, records.lengths[games] - 1))
            batch["owners"] = turned(owners, cells) * sides[:, None]
            batch["counted"] = (~examples.resigned[games]).astype(np.float32)
        return batch
