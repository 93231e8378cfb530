"""One model's opinions of a position: the six views of Figure 5, and a few more."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.core.statistics import chance
from alphago.games.go.coords import BLACK, COLOUR_NAME, PASS, board_points, to_vertex
from alphago.games.go.features.planes import PLANE_NAMES, input_planes
from alphago.games.go.game import GoGame, boards_of
from alphago.mcts.search import RootMove
from alphago.play.engine.endings import ownership
from alphago.play.engine.engine import Engine
from alphago.play.models.model import Model
from alphago.views.board import LEAST_SHOWN, Overlay, heat_of

ViewName = Literal[
    "value",
    "q_value",
    "q_rollouts",
    "sl",
    "visits",
    "variation",
    "rl",
    "rollout",
    "ownership",
    "plane",
]
#: Each view's title and meaning. The first six are panels a to f of Figure 5.
VIEWS: dict[ViewName, tuple[str, str]] = {
    "value": ("Value network", "v_θ of each successor, as {player}'s chance of winning"),
    "q_value": ("Q from values", "The mean of v_θ below each move, as {player}'s chance"),
    "q_rollouts": ("Q from rollouts", "The share of rollouts that {player} won after each move"),
    "sl": ("SL policy", "p_σ: the probability of each move"),
    "visits": ("Visits", "Each move's share of the simulations"),
    "variation": ("Variation", "The most visited line"),
    "rl": ("RL policy", "p_ρ: the probability of each move"),
    "rollout": ("Rollout policy", "p_π: the probability of each move"),
    "ownership": ("Ownership", "Whose each point is at the end of rollouts; larger is surer"),
    "plane": ("Input planes", "Green points are 1, seen from {player}'s side"),
}
FIGURE_5 = tuple(VIEWS)[:6]
FROM_SEARCH = ("q_value", "q_rollouts", "visits", "variation")
#: The part of a model that a view needs, and what to call it if the model lacks it.
_NEEDS = {
    "q_rollouts": ("rollout", "rollouts"),
    "rl": ("rl", "a separate RL policy"),
    "rollout": ("rollout", "a rollout policy"),
    "plane": ("sl", "the handmade planes"),
}

PLANE_TITLES = [name.replace("_", " ") for name in PLANE_NAMES]

_LEAST_VISITS = 8  # The mean of fewer is mostly noise.
_LONGEST_LINE = 30


@dataclass(frozen=True)
class View:
    """What to draw over the board, and the words under it."""

    overlay: Overlay
    caption: str


def line_text(line: list[int], size: int) -> str:
    return " ".join(to_vertex(point, size) for point in line)


def policy_heat(model: Model, game: GoGame, part: str = "sl") -> dict[int, float]:
    """The points that are likely enough to show, with their probabilities."""
    return heat_of(game.size, model.policies([game], part)[0])


class Analyst:
    """Searches positions with one model, and turns what it finds into views."""

    def __init__(self, model: Model, changes: dict[str, Any], seed: int = 0) -> None:
        """`changes` are search settings."""
        self.model = model
        self.settings = settings = model.search_settings(changes, "search")
        if settings.variant == "p":
            raise InputError("variant p does not search, so it has nothing to show")
        self.search = model.searches(settings, any_mixing=True)(seed)
        self.engine = Engine(self.search, model.komi)

    def think(
        self,
        game: GoGame,
        simulations: int | None,
        seconds: float | None = None,
        mixing: float | None = None,
        watch: Callable[[], None] | None = None,
    ) -> None:
        """Search a position, adding to whatever is known of it. `mixing` overrides λ."""
        if mixing is None:
            self.engine.look_at(game)
        else:
            self.search.set_position(game, mixing=mixing)
        self.search.run(simulations, seconds, watch)

    def black_rate(self, game: GoGame) -> float:
        """Black's chance after the most visited move, in the position being searched."""
        rate = chance(self.search.moves()[0].q)
        return rate if game.to_move == BLACK else 1 - rate

    def variation(self) -> list[int]:
        return self.search.variation(self.search.moves()[0].action)[:_LONGEST_LINE]

    def view(self, name: ViewName, game: GoGame, plane: int = 0) -> View:
        """Those FROM_SEARCH show the search as it stands, which must be of this game."""
        caption = VIEWS[name][1].format(player=COLOUR_NAME[game.to_move]) + "."
        if name in _NEEDS and not self.model.has(_NEEDS[name][0]):
            return View(
                Overlay(), f"This view needs {_NEEDS[name][1]}, which this model does without."
            )
        if name == "sl" and not self.model.has("sl"):
            caption = "This model has no SL policy. This is its policy head, p."
        if name == "variation":
            line = self.variation()
            return View(Overlay(line=line), f"{caption[:-1]}: {line_text(line, game.size)}.")
        if name == "ownership":
            owners = ownership(game, self.search.rollout_policy)
            sure = {int(p): float(owners[p]) for p in np.flatnonzero(np.abs(owners) > 0.1)}
            return View(Overlay(owners=sure), caption)
        if name == "plane":
            ones = input_planes(boards_of(game))[0, :, :, plane].ravel() > 0
            lit = np.array(board_points(game.size))[ones].tolist()
            return View(Overlay(lit=lit), f"Plane {plane}, {PLANE_TITLES[plane]}. {caption}")
        heat = self._from_search(name) if name in FROM_SEARCH else self._from_models(name, game)
        return View(
            Overlay(heat=heat), caption if heat else f"{caption} None here, so far or at this λ."
        )

    def _from_search(self, name: ViewName) -> dict[int, float]:
        moves = self.search.moves()
        total = max(sum(move.visits for move in moves), 1)
        enough = max(min(_LEAST_VISITS, moves[0].visits), LEAST_SHOWN / 2 * total)
        moves = [move for move in moves if move.action != PASS]
        if name == "visits":
            return {m.action: m.visits / total for m in moves if m.visits / total > LEAST_SHOWN}

        def mean(move: RootMove) -> float | None:
            return move.q_value if name == "q_value" else move.q_rollouts

        means = {move.action: mean(move) for move in moves if move.visits >= enough}
        return {point: chance(q) for point, q in means.items() if q is not None}

    def _from_models(self, name: ViewName, game: GoGame) -> dict[int, float]:
        if name == "value":
            points = game.sensible_points()
            return dict(zip(points, map(chance, self._successors(game, points)), strict=True))
        return policy_heat(self.model, game, name)

    def _successors(self, game: GoGame, points: list[int]) -> Array:
        """v_θ after each move, for the player who makes it."""
        successors = [game.turned_to(game.to_move) for _ in points]
        for successor, point in zip(successors, points, strict=True):
            successor.play(point)
        if not points:
            return np.zeros(0)
        return -self.model.values(successors, self.settings.int8).astype(float)
