"""Counting a finished game under its rules, once the dead stones are known."""

import itertools
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from alphago.core.arrays import Array
from alphago.games.go.coords import BLACK, EMPTY, PASS, WHITE
from alphago.games.go.game import GoGame
from alphago.games.go.life import points_owed_to_connections, stones_in_seki
from alphago.games.go.regions import border, points_where, regions
from alphago.games.go.scoring import area


class Count(NamedTuple):
    """Each side's points: stones and territory by area, or territory and prisoners."""

    black: int
    white: int
    komi: float  # With any compensation for the handicap.
    territory: Array  # For each point that holds no living stone: whose it is, or EMPTY.

    @property
    def lead(self) -> float:
        """Black's."""
        return self.black - self.white - self.komi


def count(game: GoGame, dead: Collection[int] = ()) -> Count:
    owners, colours = area(game.board, dead), game.board["colour"]
    territory = np.where(owners == colours, EMPTY, owners)
    points = {colour: int((owners == colour).sum()) for colour in (BLACK, WHITE)}
    if game.rules.by_territory:
        in_seki = stones_in_seki(game, dead)
        spaces = regions(points_where(territory != EMPTY))
        seki_eyes = {point for space in spaces if border(space) & in_seki for point in space}
        territory[[*seki_eyes, *points_owed_to_connections(game, dead)]] = EMPTY
        taken = colours[list(set(dead) - seki_eyes)]
        for colour in points:
            prisoners = game.prisoners[colour] + int((taken == -colour).sum())
            points[colour] = int((territory == colour).sum()) + prisoners
    return Count(points[BLACK], points[WHITE], game.full_komi, territory)


def for_cleanup(game: GoGame) -> GoGame:
    """The game as it goes on after a dispute: dead stones have to be captured, at no cost."""
    komi = game.komi
    if game.rules.by_territory:
        pairs = enumerate(itertools.pairwise(map(abs, game.moves)), 2)
        stop = next((moves for moves, pair in pairs if pair == (PASS, PASS)), None)
        komi += int(game.after(game.moves[:stop]).board["paid"])
    return game.under(game.rules.changed({"scoring": "area", "must_capture": True}, "rules"), komi)
