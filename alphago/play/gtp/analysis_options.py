"""The arguments of `lz-analyze`, `kata-analyze` and their `genmove` forms."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from alphago.games.go.coords import PASS, board_points, from_vertex
from alphago.games.go.game import GoGame
from alphago.games.go.regions import rectangle
from alphago.games.go.restrictions import Restrictions, no_restrictions, restrict
from alphago.play.engine.players import RESIGN
from alphago.play.gtp.arguments import Failure, read_colour, read_integer

#: KataGo's switches. We accept them all, and report the first two.
_SWITCHES = (
    *("ownership", "rootinfo", "ownershipstdev", "movesownership", "movesownershipstdev"),
    *("pvvisits", "pvedgevisits", "noresultvalue"),
)


@dataclass
class AnalysisOptions:
    colour: int
    interval: float = 1  # Seconds.
    least_moves: int = 1
    most_moves: int = 50
    restrictions: Restrictions | None = None
    switches: set[str] = field(default_factory=set)  # Those that are on, in lower case.


def read_options(words: Sequence[str], game: GoGame, for_katago: bool) -> AnalysisOptions:
    """From `[colour] [centiseconds] [KEY VALUE...]`."""
    rest, options = deque(word.lower() for word in words), AnalysisOptions(game.to_move)
    if rest and rest[0] in ("b", "black", "w", "white"):
        options.colour = read_colour(rest.popleft())
    if rest and rest[0].isdigit():
        rest.appendleft("interval")
    allowed: dict[tuple[int, int], set[int]] = {}  # By colour and plies. Several add up.
    restrictions = no_restrictions()
    try:
        while rest:
            key, value = rest.popleft(), rest.popleft()
            if key == "interval":
                options.interval = read_integer(value) / 100
            elif key == "minmoves":
                options.least_moves = max(read_integer(value), 1)
            elif key == "maxmoves":
                options.most_moves = max(read_integer(value), 1)
            elif key in ("avoid", "allow"):
                points, plies = _points(rest.popleft(), game.size), read_integer(rest.popleft())
                if key == "avoid":
                    restrict(restrictions, read_colour(value), points, plies)
                else:
                    allowed.setdefault((read_colour(value), plies), set()).update(points)
            elif for_katago and key in _SWITCHES and value in ("true", "false"):
                options.switches |= {key} if value == "true" else set()
            else:
                raise Failure("syntax error")
    except (IndexError, ValueError):
        raise Failure("syntax error") from None
    for (colour, plies), points in allowed.items():
        restrict(restrictions, colour, {*board_points(game.size), PASS} - points, plies)
    if "maxmoves" not in map(str.lower, words):
        options.most_moves = max(options.most_moves, options.least_moves)
    options.restrictions = restrictions if restrictions.any() else None
    return options


def _points(text: str, size: int) -> set[int]:
    """From a list such as "d4,q16:r17,pass,resign", in which a colon spans a rectangle."""
    points = set()
    for item in filter(None, text.split(",")):
        if item in ("pass", "resign"):
            points.add(PASS if item == "pass" else RESIGN)
            continue
        corners = [from_vertex(corner, size) for corner in item.split(":", 1)]
        if PASS in corners:
            raise ValueError("a pass is no corner")
        points.update(rectangle(corners))
    return points
