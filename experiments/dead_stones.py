"""How often do we name the same dead stones as GNU Go, in games that were played to a count?

python experiments/dead_stones.py ARCHIVE [--games 200] [--model 19x19]
"""

import argparse
import itertools
import json
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from alphago.go.coords import BLACK, WHITE
from alphago.go.game import Game
from alphago.models.model import Model
from alphago.models.rollout import prepare
from alphago.parallel import map_threads
from alphago.play.endings import Ending
from alphago.play.entrants import entrant
from alphago.play.statistics import agresti_coull, mean_by_game
from alphago.records.record import Unusable
from alphago.records.sgf import parse
from alphago.records.sources import find_records
from alphago.settings import core_count


def counted_games(path: Path, size: int) -> Iterator[Game]:
    for _, _, text in find_records(path):
        try:
            record = parse(text) if isinstance(text, bytes) else None
        except Unusable:
            continue
        if record and record.size == size and re.match(r"[BW]\+\d", record.info.get("RE", "")):
            yield record.game()


def gnugo_dead(game: Game) -> frozenset[int]:
    player = entrant("gnugo", game.size, None, {}, timeout=600).load()(1)
    try:
        return player.dead_stones(game) or frozenset()
    finally:
        player.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--model", default="19x19")
    arguments = parser.parse_args()
    model = Model(arguments.model)
    policy = prepare(model.rollout)
    games = list(itertools.islice(counted_games(arguments.archive, model.size), arguments.games))

    def verdicts(game: Game) -> list[tuple[bool, bool]]:
        ours, theirs = Ending.of(game, policy).dead, gnugo_dead(game)
        return [
            (stone in ours, stone in theirs) for stone in game.stones(BLACK) + game.stones(WHITE)
        ]

    by_game = list(map_threads(verdicts, games, core_count()))
    ours, theirs = np.concatenate(by_game).T
    numbers = np.repeat(np.arange(len(games)), [len(stones) for stones in by_game])
    same, either = ours == theirs, ours | theirs
    figures = {
        "all_stones": mean_by_game(same, numbers),
        "stones_that_either_calls_dead": mean_by_game(same[either], numbers[either]),
        "identical_lists": agresti_coull(len(games) - len(set(numbers[~same])), len(games)),
    }
    figures = {name: {**e, "high": min(e["high"], 1)} for name, e in figures.items()}
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
