"""Live analysis in Leela Zero's format, which Sabaki and Lizzie read."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from alphago.core.statistics import agresti_coull
from alphago.games.go.coords import to_vertex
from alphago.play.engine.engine import Engine

_SHORTEST_INTERVAL = 0.05
_MOST_MOVES = 50


@dataclass
class Analysis:
    """A response that goes on until it is interrupted or, with `generate`, a move is made."""

    engine: Engine
    size: int
    interval: float
    generate: Callable[[Callable[..., None]], str] | None = None

    def info(self) -> str:
        search = self.engine.search
        moves = search.moves()
        fields = []
        for order, move in enumerate([m for m in moves if m.visits][:_MOST_MOVES] or moves[:1]):
            rate = min(max((move.q + 1) / 2, 0), 1)
            low = agresti_coull(rate * move.visits, move.visits)["low"]
            line = " ".join(to_vertex(point, self.size) for point in search.variation(move.action))
            fields.append(
                f"info move {to_vertex(move.action, self.size)} visits {move.visits} "
                f"winrate {rate * 1e4:.0f} prior {move.prior * 1e4:.0f} lcb {low * 1e4:.0f} "
                f"order {order} pv {line}"
            )
        return " ".join(fields)

    def stream(self, write: Callable[[str], None], interrupted: Callable[[float], bool]) -> None:
        """Write the updates. `interrupted(seconds)` waits that long for input."""
        interval = max(self.interval, _SHORTEST_INTERVAL)
        due = time.monotonic() + interval

        def update(last: bool = False) -> None:
            nonlocal due
            if last or time.monotonic() >= due:
                due = time.monotonic() + interval
                write(self.info())

        if self.generate:
            write(f"play {self.generate(update)}")
            return
        search = self.engine.search
        search.start()
        try:
            while not interrupted(min(max(due - time.monotonic(), 0), 0.5)):
                if not search.wait(0):
                    search.stop()  # Raises, if it was an error that ended the threads.
                update()
        finally:
            search.stop()
