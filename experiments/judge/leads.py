"""How a match's games went: the first player's lead by move number, and the leads that it lost."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from alphago.core.errors import InputError
from alphago.core.files import read_json, write_json
from alphago.core.progress import progress
from alphago.games.go.coords import BLACK, WHITE
from alphago.games.go.records.sgf import read_game
from alphago.play.matches.round_robin import game_key, score_of
from experiments.judge.engine import Judge

#: Black's lead, by the game's hash and then by the number of moves played.
Verdicts = dict[str, dict[int, float]]


@dataclass(frozen=True)
class JudgedGame:
    """One game, as the match's first player saw it."""

    sgf: str
    opponent: str
    result: str
    score: float
    length: int
    leads: dict[int, float]  # By the number of moves played. The last position is always here.

    def lead_at(self, move: int) -> float:
        """A game that has ended keeps its last lead: to drop it would leave only close games."""
        return self.leads[min(move, self.length)]


def judge_match(folder: Path, judge: Judge, every: int | None) -> dict[str, Any]:
    """Judge the first player's games every so many moves; by default, a ninth of the board's area.

    Forfeits and repeats are left out. The verdicts are kept in the folder, so that the games
    of a match that goes on are judged only once.
    """
    player, size, summaries = _read_match(folder)
    every = every or size**2 // 9
    file = folder / f"judge-{hashlib.sha256(judge.command.encode()).hexdigest()[:8]}.json"
    verdicts = _read_verdicts(file)
    games = []
    with progress("judging games", len(summaries)) as advance:
        for summary in summaries:
            record = read_game(folder / summary["sgf"])
            length = len(record.played)
            moves = [*range(every, length, every), length]
            known = verdicts.setdefault(summary["hash"], {})
            if missing := [move for move in moves if move not in known]:
                known.update({move: judge.lead(record.game(move), BLACK) for move in missing})
                write_json(file, "judged match", {"judge": judge.command, "leads": verdicts})
            colour = BLACK if summary["black"] == player else WHITE
            games.append(
                JudgedGame(
                    sgf=summary["sgf"],
                    opponent=summary["white" if colour == BLACK else "black"],
                    result=summary["result"],
                    score=score_of(player, summary),
                    length=length,
                    leads={move: colour * known[move] for move in moves},
                )
            )
            advance(1)
    opponents = dict.fromkeys(game.opponent for game in games)
    return {
        "player": player,
        "opponents": {
            name: _course([game for game in games if game.opponent == name], every)
            for name in opponents
        },
    }


def _read_match(folder: Path) -> tuple[str, int, list[dict[str, Any]]]:
    """The first player's name, the board's size, and the summaries of the games to judge."""
    terms = read_json(folder / "match.json", "match")
    summaries = [read_json(file, "match game") for file in sorted(folder.glob("1-*-*.json"))]
    try:
        player, size = terms["players"][0], terms["settings"]["size"]
        distinct = {game_key(game): game for game in summaries if not game["forfeit"]}
    except (KeyError, IndexError, TypeError):
        raise InputError(f"{folder}: the match's files are damaged") from None
    if not distinct:
        raise InputError(f"{folder}: holds no game that {player} played to its end")
    return player, size, list(distinct.values())


def _read_verdicts(file: Path) -> Verdicts:
    if not file.exists():
        return {}
    try:
        return TypeAdapter(Verdicts).validate_python(read_json(file, "judged match").get("leads"))
    except ValidationError:
        raise InputError(f"{file}: damaged, or not a judged match file") from None


def _course(games: list[JudgedGame], every: int) -> dict[str, Any]:
    """The figures for the games against one opponent."""
    by_move = []
    for move in range(every, max(game.length for game in games) + 1, every):
        leads = [game.lead_at(move) for game in games]
        ahead = [lead > 0 for lead in leads]
        ahead_error = _standard_error(ahead)
        by_move.append(
            {
                "move": move,
                "playing": sum(game.length >= move for game in games),
                "mean_lead": float(np.mean(leads)),
                "mean_lead_error": _standard_error(leads),
                "ahead": sum(ahead),
                "ahead_error": None if ahead_error is None else ahead_error * len(games),
            }
        )
    lost = [game for game in games if game.score == 0]
    return {
        "games": len(games),
        "wins": sum(game.score == 1 for game in games),
        "losses": len(lost),
        "by_move": by_move,
        "led_and_lost": [_lost_lead(game) for game in lost if max(game.leads.values()) > 0],
    }


def _lost_lead(game: JudgedGame) -> dict[str, Any]:
    greatest = max(game.leads, key=lambda move: game.leads[move])
    return {
        "sgf": game.sgf,
        "result": game.result,
        "greatest_lead": game.leads[greatest],
        "greatest_at": greatest,
        "last_led_at": max(move for move, lead in game.leads.items() if lead > 0),
        "length": game.length,
    }


def _standard_error(samples: Sequence[float]) -> float | None:
    """That of the mean. One game has none."""
    return float(np.std(samples, ddof=1)) / math.sqrt(len(samples)) if len(samples) > 1 else None
