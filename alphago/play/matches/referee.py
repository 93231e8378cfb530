"""One game between two players, scored by a rule that trusts neither.

After two passes both name the dead stones. If they agree, those come off. If not, play goes
on until two more passes, and the board is scored as it then stands. By territory, that play only
shows which stones were dead, and the position at the first two passes is the one that is counted.
"""

import time
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from alphago.games.go.coords import BLACK, COLOUR_LETTER, WHITE, to_vertex
from alphago.games.go.counting import count
from alphago.games.go.game import GoGame, IllegalMove, move_limit
from alphago.games.go.regions import points_where
from alphago.games.go.scoring import area, result_text
from alphago.play.engine.clock import Clock
from alphago.play.engine.players import RESIGN, Forfeit, Player
from alphago.play.gtp.client import GtpPlayer


@dataclass(frozen=True)
class Outcome:
    winner: int  # BLACK, WHITE, or 0 for a draw.
    result: str  # As SGF writes it.
    forfeit: str | None = None  # Why the loser forfeited.


def play_game(
    game: GoGame, seats: Mapping[int, Callable[[], Player]], clocks: Mapping[int, Clock]
) -> Outcome:
    """Play `game` on to its end. `seats` gives each colour's way to start a player."""
    with ExitStack() as stack:
        players, colour = {}, BLACK
        try:
            for colour, start in seats.items():
                players[colour] = player = start()
                stack.callback(player.close)
                if isinstance(player, GtpPlayer):
                    player.prepare(game, clocks.get(colour))
            stopped = game  # The position that is counted by territory.
            for cleanup in (False, True):
                fewest = len(game.moves) + 2 * cleanup
                while len(game.moves) < move_limit(game.size) and (
                    len(game.moves) < fewest or not game.is_over
                ):
                    colour = game.to_move
                    if loss := _take_turn(game, players[colour], clocks.get(colour), cleanup):
                        return loss
                if cleanup or game.rules.must_capture:
                    break
                stopped, opinions = game.turned_to(game.to_move), set()
                for colour in players:
                    opinions.add(players[colour].dead_stones(game))
                dead = opinions.pop() if len(opinions) == 1 else None
                if dead is not None and all(abs(game.board["colour"][s]) == 1 for s in dead):
                    return _scored(game, dead)
        except Forfeit as reason:
            return _loss(colour, "F", str(reason))
    if not game.rules.by_territory:
        return _scored(game, ())
    return _scored(stopped, points_where(stopped.board["colour"] * area(game.board) == -1))


def _take_turn(game: GoGame, player: Player, clock: Clock | None, cleanup: bool) -> Outcome | None:
    started, colour = time.monotonic(), game.to_move
    point = player.move(game, clock, cleanup)
    if clock and not clock.spend(time.monotonic() - started):
        return _loss(colour, "T", "lost on time")
    if point == RESIGN:
        return _loss(colour, "R")
    try:
        game.play_strictly(point)
    except IllegalMove as fault:
        raise Forfeit(f"played {to_vertex(point, game.size)}, which is {fault}") from None
    player.ponder(game)
    return None


def _loss(loser: int, how: str, forfeit: str | None = None) -> Outcome:
    winner = WHITE if loser == BLACK else BLACK
    return Outcome(winner, f"{COLOUR_LETTER[winner]}+{how}", forfeit)


def _scored(game: GoGame, dead: Collection[int]) -> Outcome:
    lead = count(game, dead).lead
    return Outcome(int(np.sign(lead)), result_text(lead))
