"""Live analysis in the formats of Leela Zero and KataGo, which Sabaki and Lizzie read."""

import time
from collections.abc import Callable

from alphago.core.statistics import agresti_coull, chance
from alphago.games.go.coords import to_vertex
from alphago.games.go.game import GoGame
from alphago.mcts.search import RootMove
from alphago.play.engine.appraisal import Appraisal, appraise
from alphago.play.engine.engine import Engine
from alphago.play.gtp.analysis_options import AnalysisOptions
from alphago.play.models.model import Model

_SHORTEST_INTERVAL = 0.05
_ROOT_ROLLOUTS, _MOVE_ROLLOUTS = 127, 15


def _lower_bound(move: RootMove) -> float:
    return agresti_coull(chance(move.q) * move.visits, move.visits)["low"]


class Analysis:
    """A response that goes on until it is interrupted or, with `generate`, a move is made."""

    def __init__(self, engine: Engine, game: GoGame, options: AnalysisOptions) -> None:
        self.engine, self.game, self.options = engine, game, options
        self.generate: Callable[[Callable[..., None]], str] | None = None

    def info(self) -> str:
        """One update."""
        search, size, options = self.engine.search, self.game.size, self.options
        moves = search.moves()
        shown = max(sum(move.visits > 0 for move in moves), options.least_moves)
        fields = []
        for order, move in enumerate(moves[: min(shown, options.most_moves)]):
            line = " ".join(to_vertex(point, size) for point in search.variation(move.action))
            fields.append(
                f"info move {to_vertex(move.action, size)} visits {move.visits} "
                f"{self._figures(move)} order {order} pv {line}"
            )
        return " ".join([*fields, *self._about_the_root(moves)])

    def _figures(self, move: RootMove) -> str:
        rate, low = chance(move.q), _lower_bound(move)
        return f"winrate {rate * 1e4:.0f} prior {move.prior * 1e4:.0f} lcb {low * 1e4:.0f}"

    def _about_the_root(self, moves: list[RootMove]) -> list[str]:
        return []

    def stream(self, write: Callable[[str], None], interrupted: Callable[[float], bool]) -> None:
        """Write the updates. `interrupted(seconds)` waits that long for input."""
        interval = max(self.options.interval, _SHORTEST_INTERVAL)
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


class KataAnalysis(Analysis):
    """It adds score leads and ownership. All its figures are for the player to move."""

    def __init__(
        self, engine: Engine, game: GoGame, options: AnalysisOptions, model: Model
    ) -> None:
        super().__init__(engine, game, options)
        self._model = model
        self._root = appraise(game, model, engine.search, _ROOT_ROLLOUTS)
        self._after: dict[int, Appraisal] = {}

    def _appraisal(self, move: RootMove) -> Appraisal:
        if move.visits and move.action not in self._after:
            game = self.game.turned_to(self.game.to_move)
            game.play(move.action)
            search = self.engine.search
            self._after[move.action] = appraise(game, self._model, search, _MOVE_ROLLOUTS)
        return self._after.get(move.action, self._root)

    def _outlook(self, q: float, appraisal: Appraisal) -> str:
        lead = appraisal.lead * self.game.to_move
        return (
            f"utility {q:.4f} winrate {chance(q):.4f} scoreMean {lead:.2f} "
            f"scoreStdev {appraisal.spread:.2f} scoreLead {lead:.2f} scoreSelfplay {lead:.2f}"
        )

    def _figures(self, move: RootMove) -> str:
        outlook, low = self._outlook(move.q, self._appraisal(move)), _lower_bound(move)
        return f"{outlook} prior {move.prior:.6f} lcb {low:.4f} utilityLcb {2 * low - 1:.4f}"

    def _about_the_root(self, moves: list[RootMove]) -> list[str]:
        fields = []
        if "rootinfo" in self.options.switches:
            visits = sum(move.visits for move in moves)
            fields.append(f"rootInfo visits {visits} {self._outlook(moves[0].q, self._root)}")
        if "ownership" in self.options.switches:
            owners = self._root.owners * self.game.to_move
            fields.append("ownership " + " ".join(f"{owner:.3f}" for owner in owners))
        return fields
