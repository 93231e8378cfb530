"""A trained model: its opinions of positions, and its search."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, overload

import numpy as np

from alphago.api.checks import finite_array, whole_number
from alphago.api.pictures import DrawnPolicy
from alphago.api.position import Position
from alphago.api.tree import Tree
from alphago.classic.search.models import Guides
from alphago.classic.search.settings import SearchSettings
from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.games.go.game import GoGame
from alphago.play.engine.engine import Engine
from alphago.play.models.model import game_of
from alphago.play.models.opening import open_model

#: From a list of positions to an array, as `Model.policy` or `Model.value` gives.
Evaluator = Callable[[list[Position]], Any]

SIMULATIONS = 1000
_POLICIES = ("sl", "rl", "rollout", "tree")
_AT_ONCE = 64  # Positions in one call of a network.


def load(name: str | Path) -> Any:
    """A shipped model, such as "19x19", a model's folder, or a run's.

    It gives a `Model` for Go, and a `GameModel` for another game.
    """
    if isinstance(name, str | Path) and game_of(name) != "go":
        if game_of(name) == "2048":
            raise InputError(f"{name}: is a model of 2048, which only `match` and `serve` take")
        from alphago.api.games import GameModel

        return GameModel(name)
    return Model(name)


class Model:
    """It has the `size` of its board, and the `komi` that it learned."""

    def __init__(self, name: str | Path) -> None:
        if not isinstance(name, str | Path):
            raise InputError(f"{name!r}: a model is named by a string or a path")
        self._model = open_model(name)
        self.size, self.komi = self._model.size, self._model.komi

    def __repr__(self) -> str:
        return f"<Model for {self.size}x{self.size} from {self._model.folder}>"

    def _game(self, position: object) -> GoGame:
        if not isinstance(position, Position):
            raise InputError(f"a Position is needed, but this is a {type(position).__name__}")
        if position.size != self.size:
            theirs, ours = (f"{size}x{size}" for size in (position.size, self.size))
            raise InputError(f"the position is {theirs}, but the model plays {ours}")
        return position._game

    def _over(self, positions: Any, function: Callable[[list[GoGame]], Array]) -> Array:
        """A row for each of the positions; or for a single one, just its row."""
        if isinstance(positions, str) or not isinstance(positions, Iterable):
            return function([self._game(positions)])[0]
        games = [self._game(position) for position in positions]
        if not games:
            return function([GoGame(self.size)])[:0]
        starts = range(0, len(games), _AT_ONCE)
        return np.concatenate([function(games[start : start + _AT_ONCE]) for start in starts])

    def policy(self, positions: Position | Sequence[Position], part: str = "sl") -> Array:
        """(size, size), or (n, size, size) for a list: the probability of playing on each point.

        `part` is "sl", "rl", "rollout" or "tree". With no sensible move left, all are zero.
        """
        if part not in _POLICIES:
            raise InputError(f"part = {part!r}: must be one of {', '.join(_POLICIES)}")
        shape = -1, self.size, self.size
        chances = self._over(positions, lambda g: self._model.policies(g, part).reshape(shape))
        if not isinstance(positions, Position):
            return chances
        drawn = chances.view(DrawnPolicy)
        drawn.game = positions._game
        return drawn

    @overload
    def value(self, positions: Position) -> float: ...

    @overload
    def value(self, positions: Sequence[Position]) -> Array: ...

    def value(self, positions: Position | Sequence[Position]) -> float | Array:
        """The expected outcome for the player to move, from -1 to 1. A list gives (n,)."""
        values = self._over(positions, self._model.values)
        return float(values) if isinstance(positions, Position) else values

    def planes(self, positions: Position | Sequence[Position]) -> Array:
        """What its networks take: `Position.planes`, or for a Zero model its own 17."""
        return self._over(positions, self._model.planes)

    def search(
        self,
        position: Position,
        *,
        seed: int = 0,
        policy: Evaluator | None = None,
        value: Evaluator | None = None,
        **settings: Any,
    ) -> Tree:
        """Search afresh. Any search setting is a keyword, and `lambda` is spelled `lambda_`.

        `policy` and `value` replace the model's own. They are called with lists of positions.
        """
        game, seed = self._game(position), whole_number("seed", seed, 0, 2**50)
        changes = {key.removesuffix("_"): setting for key, setting in settings.items()}
        limit = {} if changes.get("seconds") else {"simulations": SIMULATIONS}
        is_guided = policy is not None or value is not None
        unaided = {"read_ladders": False} if is_guided else {}
        chosen = self._model.search_settings({**limit, **unaided, **changes}, "search")
        if is_guided:
            guides = self._guides(position, chosen, policy, value)
            search = self._model.guided_search(chosen, guides, seed)
            search.set_position(game)
        else:
            search = self._model.searches(chosen)(seed)
            Engine(search, self.komi).look_at(game)
        if chosen.variant != "p":
            search.run(chosen.simulations, chosen.seconds)
        return Tree(position, search)

    def _guides(
        self,
        root: Position,
        settings: SearchSettings,
        policy: Evaluator | None,
        value: Evaluator | None,
    ) -> Guides:
        uses = {"policy": "p" in settings.variant, "value": settings.rollout_weight < 1}
        for name, given in (("policy", policy), ("value", value)):
            if given is not None and not callable(given):
                raise InputError(f"{name}: must be a function of a list of positions")
            if given is not None and not uses[name]:
                raise InputError(f"{name}: is not used by this variant ({settings.variant}) and λ")
        chances = policy or (lambda positions: self.policy(positions, settings.priors))

        def policy_after(lines: list[list[int]]) -> Array:
            positions = [_after(root, line) for line in lines]
            return _checked_policy(chances([*positions]), positions)

        def value_after(lines: list[list[int]]) -> Array:
            found = (value or self.value)([_after(root, line) for line in lines])
            return _checked_values(found, len(lines))

        return Guides(
            policy_after if uses["policy"] else None, value_after if uses["value"] else None
        )


def _after(root: Position, line: list[int]) -> Position:
    """Below its root the search knows only simple ko, so these moves may repeat a position."""
    game = root._game.turned_to(root._game.to_move)
    for point in line:
        game.play(point)
    return Position._of(game)


def _checked_policy(found: Any, positions: list[Position]) -> Array:
    name, size = "the policy function's result", positions[0].size
    chances = finite_array(name, found, (len(positions), size, size))
    if chances.min() < 0:
        raise InputError(f"{name}: must be probabilities, but some are negative")
    for position, row in zip(positions, chances, strict=True):
        if not row.any() and position.sensible_moves():
            raise InputError(f"{name}: must be probabilities, but all are zero")
    return chances.reshape(len(positions), -1)


def _checked_values(found: Any, count: int) -> Array:
    values = finite_array("the value function's result", found, (count,))
    if (largest := np.abs(values).max()) > 1 + 1e-6:
        raise InputError(
            f"the value function's result: must be from -1 to 1, but reaches {largest:g}"
        )
    return values
