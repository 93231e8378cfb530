"""How often does `final_score` give the recorded result of games that were played to a count?"""

import json
import re
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument, Option

from alphago.classic.rollouts.tables import prepare
from alphago.cli.running import new_app, run_app
from alphago.compute.threads import map_threads
from alphago.core.errors import InputError
from alphago.core.settings import core_count
from alphago.core.statistics import agresti_coull
from alphago.games.go.counting import count
from alphago.games.go.records.record import Record, Unusable
from alphago.games.go.records.sgf import parse
from alphago.games.go.records.sources import find_records, list_files
from alphago.games.go.scoring import result_text
from alphago.play.engine.endings import dead_stones
from alphago.play.models.classic import ClassicModel

app = new_app()
_COUNTED = re.compile(r"[BW]\+(\d+(?:\.\d+)?)")


def counted_records(paths: list[Path], size: int) -> list[tuple[str, Record]]:
    """Each with the name of its file."""
    found = []
    for file in list_files(paths):
        for name, _, text in find_records(file):
            try:
                record = parse(text) if isinstance(text, bytes) else None
            except Unusable:
                continue
            if record and record.size == size and _COUNTED.fullmatch(record.info.get("RE", "")):
                found.append((name, record))
    return found


def recorded_lead(record: Record) -> float:
    """Black's."""
    return float(record.info["RE"][2:]) * (record.winner or 0)


@app.command(help=__doc__)
def main(
    paths: Annotated[list[Path], Argument(help="SGF files, folders or archives.")],
    games: Annotated[int, Option(min=1)] = 500,
    name: Annotated[str, Option("--model")] = "19x19",
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    model = ClassicModel(name)
    policy, every = prepare(model.rollout), counted_records(paths, model.size)
    if not every:
        raise InputError(f"{paths[0]}: no counted {model.size}x{model.size} game")
    chosen = [every[i] for i in np.random.default_rng(seed).permutation(len(every))[:games]]

    def our_lead(named: tuple[str, Record]) -> float:
        game = named[1].game()
        return count(game, dead_stones(game, policy)).lead

    ours = np.array(list(map_threads(our_lead, chosen, core_count())))
    theirs = np.array([recorded_lead(record) for _, record in chosen])
    same_winner, close = np.sign(ours) == np.sign(theirs), np.abs(ours - theirs) <= 1
    figures = {
        "same_winner": agresti_coull(int(same_winner.sum()), len(ours)),
        "within_a_point": agresti_coull(int(close.sum()), len(ours)),
        "exact": agresti_coull(int((ours == theirs).sum()), len(ours)),
        "differing": [
            {"file": chosen[i][0], "ours": result_text(ours[i]), "record": result_text(theirs[i])}
            for i in np.flatnonzero(~(close & same_winner))
        ],
    }
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    run_app(app, "python -m experiments.counting")
