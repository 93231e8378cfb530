"""The benchmark: rounds of a model's speed trial, with Pachi beside it."""

import re
import statistics
import tempfile
from typing import Any

from alphago.core.errors import InputError
from alphago.core.progress import progress
from alphago.games.go.records.store import Games
from alphago.play.engine.players import Forfeit
from alphago.play.gtp.client import GtpProgram
from alphago.play.gtp.process import split_command
from alphago.play.models.model import Model

ROUNDS = 5  # Every figure is taken once a round, so that all see the same machine.


def _pachi_rate(command: str, size: int) -> float:
    """Simulations a second on each thread, as Pachi reports them for the first move."""
    with tempfile.TemporaryFile() as log:
        try:
            program = GtpProgram(split_command(command) or [""], timeout=120, log=log)
            try:
                for line in (f"boardsize {size}", "clear_board", "komi 7.5", "genmove b"):
                    program.send(line)
            finally:
                program.close()
        except (Forfeit, ValueError) as failure:
            raise InputError(f"{command}: {failure}") from None
        log.seek(0)
        rates = re.findall(rb"(\d+) games/s/thread", log.read())
    if not rates:
        raise InputError(f"{command}: did not report games/s/thread, as Pachi does")
    return float(rates[-1])


def run_bench(
    model: Model, changes: dict[str, Any], games: Games | None, pachi: str | None, seconds: float
) -> dict[str, Any]:
    """The median of each figure, with its least and greatest under "ranges"."""
    settings = model.search_settings({"seconds": seconds, **changes}, "bench")
    trial, rounds = model.speed_trial(settings, games, seconds), []
    with progress("bench", ROUNDS + 1) as advance:
        for _ in range(ROUNDS + 1):
            theirs = _pachi_rate(pachi, model.size) if pachi and model.has("rollout") else None
            figures = trial.one_round()
            if theirs:
                figures["pachi_simulations_per_second"] = theirs
                figures["rollouts_over_pachi"] = figures["rollouts_per_second"] / theirs
            rounds.append(figures)
            advance(1)
    # The first round only warms up.
    samples = {name: [float(figures[name]) for figures in rounds[1:]] for name in rounds[0]}
    return {
        "size": model.size,
        "threads": settings.thread_count,
        "positions_from": trial.positions_from,
        **{name: statistics.median(values) for name, values in samples.items()},
        "ranges": {name: [min(values), max(values)] for name, values in samples.items()},
    }
