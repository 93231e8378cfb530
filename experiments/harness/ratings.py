"""Elo ratings from a round robin, or from a ladder of chosen pairs, which takes fewer games."""

from collections.abc import Hashable, Mapping
from typing import Any, TypeVar

from alphago.core.statistics import Estimate, elo_ratings
from experiments.harness.lab import Changes, Lab

Label = TypeVar("Label", bound=Hashable)

_SCORES = {"wins": 1, "draws": 0.5, "losses": 0}


def round_robin(
    lab: Lab, players: Mapping[Label, str], games: int, search: Changes, **terms: Any
) -> dict[Label, Estimate]:
    """Elo by label. The anchor is by default the last player."""
    result = lab.match(list(players.values()), games, search, **terms)
    return dict(zip(players, (player["elo"] for player in result["players"]), strict=True))


def ladder(
    lab: Lab,
    players: Mapping[str, str],
    games: Mapping[tuple[str, str], int],
    search: Changes,
    anchor: str,
    anchor_elo: float = 0,
) -> tuple[dict[str, Estimate], dict[tuple[str, str], Estimate]]:
    """Each pair plays its `games`. Gives the Elo, and the win rate of each pair's first player."""
    results, win_rates = [], {}
    for (first, second), count in games.items():
        (pair,) = lab.match([players[first], players[second]], count, search)["pairs"]
        win_rates[first, second] = pair["win_rate"]
        for outcome, score in _SCORES.items():
            results += [(first, second, score)] * pair[outcome]
    return elo_ratings(list(players), results, anchor, anchor_elo), win_rates
