"""One model's opinions of a position: the six views of Figure 5, and a few more."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.core.statistics import chance
from alphago.games.go.coords import BLACK, COLOUR_NAME, INDEX_OF, PASS, board_points, to_vertex
from alphago.games.go.features.planes import PLANE_NAMES, input_planes
from alphago.games.go.game import GoGame, boards_of
from alphago.mcts.search import RootMove
from alphago.play.engine.appraisal import appraise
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
    "q",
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
    "q": ("Candidates", "The search's Q for each move, as {player}'s chance of winning"),
    "rl": ("RL policy", "p_ρ: the probability of each move"),
    "rollout": ("Rollout policy", "p_π: the probability of each move"),
    "ownership": ("Ownership", "Whose each point is at the end of rollouts; larger is surer"),
    "plane": ("Input planes", "Green points are 1, seen from {player}'s side"),
}
FIGURE_5 = tuple(VIEWS)[:6]
FROM_SEARCH = ("q", "q_value", "q_rollouts", "visits", "variation")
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
_WEIGHING_SIMULATIONS = 100
_TERRITORY_ROLLOUTS = 48
_LEAST_OWNED = 0.2


@dataclass(frozen=True)
class View:
    """What to draw over the board, and the words under it."""

    overlay: Overlay
    caption: str


def line_text(line: list[int], size: int) -> str:
    return " ".join(to_vertex(point, size) for point in line)


def _look_at(engine: Engine, game: GoGame, only: list[int] | None, mixing: float | None) -> None:
    if mixing is None:
        engine.look_at(game, only)
    else:
        engine.search.set_position(game, only, mixing)


def _share_text(share: float) -> str:
    """With two digits, however small."""
    return np.format_float_positional(round(100 * share, 6), 2, fractional=False, trim="-") + "%"


class Analyst:
    """Searches positions with one model, and turns what it finds into views."""

    def __init__(self, model: Model, changes: dict[str, Any], seed: int = 0) -> None:
        """`changes` are search settings."""
        self.model = model
        self.settings = settings = model.search_settings(changes, "search")
        if settings.variant == "p":
            raise InputError("variant p does not search, so it has nothing to show")
        self._new_search = functools.partial(model.searches(settings, any_mixing=True), seed)
        self.search = self._new_search()
        self._weighed: RootMove | None = None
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
        _look_at(self.engine, game, None, mixing)
        self.search.run(simulations, seconds, watch)

    @functools.cached_property
    def _second_engine(self) -> Engine:
        return Engine(self._new_search(), self.model.komi)

    def weigh(self, game: GoGame, played: int, mixing: float | None = None) -> None:
        """Search one move alone, so that the views have figures for it if the search neglects it.
        That is done in a tree of its own, since the visits would otherwise be false."""
        engine, self._weighed = self._second_engine, None
        if played in game.choices():
            _look_at(engine, game, [played], mixing)
            engine.search.run(_WEIGHING_SIMULATIONS)
            self._weighed = engine.search.moves()[0]

    def territory(self, game: GoGame) -> tuple[float, dict[int, float]]:
        """Black's expected lead, and the likely owners of points, from 1 (Black's) to -1."""
        lead, _, owners = appraise(game, self.model, self.search, _TERRITORY_ROLLOUTS)
        pairs = zip(board_points(game.size), owners.tolist(), strict=True)
        return round(lead, 1), {point: own for point, own in pairs if abs(own) > _LEAST_OWNED}

    def black_rate(self, game: GoGame) -> float:
        """Black's chance after the most visited move, in the position being searched."""
        rate = chance(self.search.moves()[0].q)
        return rate if game.to_move == BLACK else 1 - rate

    def variation(self) -> list[int]:
        return self.search.variation(self.search.moves()[0].action)[:_LONGEST_LINE]

    def view(self, name: ViewName, game: GoGame, plane: int = 0, played: int | None = None) -> View:
        """Those FROM_SEARCH show the search as it stands, which must be of this game. The move
        `played` next has its figure, however small; for those views, `weigh` it first."""
        view = self._view(name, game, plane, played)
        return replace(view, overlay=replace(view.overlay, played=played))

    def _view(self, name: ViewName, game: GoGame, plane: int, played: int | None) -> View:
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
        source = self._from_search if name in FROM_SEARCH else self._from_models
        heat = source(name, game, played)
        if not heat:
            caption += " None here, so far or at this λ."
        if played in heat:
            caption += f" The move played, {to_vertex(played, game.size)}, has "
            caption += f"{_share_text(heat[played])}."
        heat.pop(PASS, None)
        return View(Overlay(heat=heat), caption)

    def _from_search(self, name: ViewName, game: GoGame, played: int | None) -> dict[int, float]:
        moves = self.search.moves()
        total = max(sum(move.visits for move in moves), 1)
        if name == "visits":
            shares = {move.action: move.visits / total for move in moves}
            shown = {point: share for point, share in shares.items() if share > LEAST_SHOWN}
            return shown | ({played: shares.get(played, 0)} if played else {})
        enough = max(min(_LEAST_VISITS, moves[0].visits), LEAST_SHOWN / 2 * total)
        weighed = [self._weighed] if self._weighed and self._weighed.action == played else []
        means = {
            m.action: getattr(m, name)
            for m in weighed + moves
            if m.visits >= enough or m in weighed
        }
        return {point: chance(q) for point, q in means.items() if q is not None}

    def _from_models(self, name: ViewName, game: GoGame, played: int | None) -> dict[int, float]:
        if name == "value":
            points = game.sensible_points() + [PASS] * (played == PASS)
            return dict(zip(points, map(chance, self._successors(game, points)), strict=True))
        shares = self.model.policies([game], name)[0]
        heat = heat_of(game.size, shares)
        if played and played != PASS:
            heat[played] = float(shares[INDEX_OF[game.size, played]])
        return heat

    def _successors(self, game: GoGame, points: list[int]) -> Array:
        """v_θ after each move, for the player who makes it."""
        successors = [game.turned_to(game.to_move) for _ in points]
        for successor, point in zip(successors, points, strict=True):
            successor.play(point)
        if not points:
            return np.zeros(0)
        return -self.model.values(successors, self.settings.int8).astype(float)
