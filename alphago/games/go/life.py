"""What the shapes of a finished game show: sekis, stray stones, and connections still owed."""

from collections.abc import Collection

import numpy as np

from alphago.games.go.board import is_eye, is_legal
from alphago.games.go.coords import BLACK, EDGE, EMPTY, WHITE
from alphago.games.go.features.shapes import vital_point
from alphago.games.go.game import Edit, GoGame
from alphago.games.go.regions import border, points_where, regions
from alphago.games.go.scoring import area
from alphago.games.go.tactics import is_self_atari

_MOST_SHARED = 4  # Connected liberties of a seki. More neutral points than that are an open game.
_MOST_STRAYS = 4  # In one space.
_MOST_EMPTY = 0.6  # The share of the board, in a game that may be finished.


def without(game: GoGame, dead: Collection[int]) -> GoGame:
    """A copy with these stones taken off."""
    cleared = game.turned_to(game.to_move)
    cleared.edit(Edit(dict.fromkeys(dead, EMPTY)))
    return cleared


def _neutral_points(game: GoGame) -> set[int]:
    return points_where((area(game.board) == EMPTY) & (game.board["colour"] != EDGE))


def untouchable_points(game: GoGame) -> set[int]:
    """The neutral points where either side would put itself in atari."""
    boards = [game.turned_to(colour).board for colour in (BLACK, WHITE)]
    return {
        point
        for point in _neutral_points(game)
        if all(is_legal(board, point) and is_self_atari(board, point) for board in boards)
    }


def _eyes_in(game: GoGame, space: set[int], colour: int) -> int:
    """How many eyes a connected piece of territory is worth: 0, 1 or 2."""
    if len(space) == 1:
        return int(is_eye(game.board, min(space), colour))
    return 1 if len(space) == 2 or vital_point(np.array([*space], np.int16), len(space)) else 2


def _short_of_eyes(game: GoGame, colour: int, links: set[int]) -> set[int]:
    """The stones that lack two eyes, even if they may connect through the neutral `links`."""
    stones, owned = set(game.stones(colour)), points_where(area(game.board) == colour)
    short: set[int] = set()
    for group in regions(owned | links):
        if sum(_eyes_in(game, space, colour) for space in regions(group - stones - links)) < 2:
            short |= group & stones
    return short


def stones_in_seki(game: GoGame, dead: Collection[int]) -> set[int]:
    """Living stones without two eyes, that share a liberty with such stones of the other colour."""
    game = without(game, dead)
    neutral, untouchable = _neutral_points(game), untouchable_points(game)
    short = {c: _short_of_eyes(game, c, neutral - untouchable) for c in (BLACK, WHITE)}
    owners = area(game.board)
    in_seki: set[int] = set()
    for shared in regions(neutral):
        beside = border(shared)
        if len(shared) <= _MOST_SHARED and all(beside & stones for stones in short.values()):
            for colour, stones in short.items():
                groups = regions(points_where(owners == colour))
                in_seki.update(*(group & stones for group in groups if group & beside))
    return in_seki


def points_owed_to_connections(game: GoGame, dead: Collection[int]) -> set[int]:
    """Where a chain would have to connect, once the opponent had filled the neutral points."""
    game = without(game, dead)
    neutral, empty, owed = _neutral_points(game), set(game.stones(EMPTY)), set()
    for colour in (BLACK, WHITE):
        stones = set(game.stones(colour))
        for chain in regions(stones):
            liberties = border(chain) & empty
            links = {point for point in liberties if (border([point]) & stones) - chain}
            if len(links) == 1 and links == liberties - neutral:
                owed |= links
    return owed


def stray_stones(game: GoGame, dead: Collection[int]) -> set[int]:
    """A few stones that enclose nothing, in a wide space that the opponent has walled off.

    Rollouts may let them live. But whoever stops playing there has given them up.
    """
    game = without(game, dead)
    owners, neutral, strays = area(game.board), _neutral_points(game), set()
    for colour in (BLACK, WHITE):
        stones, enemies = set(game.stones(colour)), set(game.stones(-colour))
        for space in regions(stones.union(game.stones(EMPTY))):
            inside = space & stones
            wall = sum(len(chain) for chain in regions(enemies) if chain & border(space))
            is_few = len(inside) <= min(_MOST_STRAYS, wall / 2)
            encloses_nothing = sum(owners[point] == colour for point in space - inside) < 2
            is_wide = len(space & neutral) > _MOST_SHARED
            is_walled_off = stones > inside and len(space) < 0.6 * game.size**2
            if is_few and encloses_nothing and is_wide and is_walled_off:
                strays |= inside
    return strays


def as_if_finished(game: GoGame, dead: Collection[int], doubtful: Collection[int]) -> set[int]:
    """`dead`, with doubtful groups judged the other way wherever that closes a wide neutral space.

    Players stop when the borders are closed, which shows what they took to be alive.
    """
    dead, empty = set(dead), set(game.stones(EMPTY))
    if len(empty) > _MOST_EMPTY * game.size**2:
        return dead

    def neutral(stones: set[int]) -> int:
        return int((area(game.board, stones) == EMPTY).sum())

    groups = []
    for colour in (BLACK, WHITE):
        unsure = set(doubtful).intersection(game.stones(colour))
        groups += [region & unsure for region in regions(unsure | border(unsure) & empty)]
    while groups:
        best = min((choice for g in groups for choice in (dead | g, dead - g)), key=neutral)
        if neutral(dead) - neutral(best) <= _MOST_SHARED:
            break
        dead = best
    return dead
