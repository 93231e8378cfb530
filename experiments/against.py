"""This checkout's speed over another's, from runs that take turns on an idle machine.

Both are driven through the command, with the other's 19x19 weights and λ = 0.5.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from alphago.cli.output import show
from alphago.cli.running import new_app, run_app
from alphago.core.errors import InputError
from alphago.core.progress import say
from alphago.core.timing import Figures

app = new_app()
_HERE = Path(__file__).parents[1]
_FIRST_MOVE = "boardsize 19\ngenmove b\n"


class Checkout:
    """A copy of the project, with a scratch folder of its own for kernels and outputs."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        self._folder, self._scratch = folder, scratch

    def new_folder(self) -> str:
        return tempfile.mkdtemp(dir=self._scratch)

    def _start(self, arguments: tuple[Any, ...], is_compiled: bool) -> subprocess.Popen[str]:
        cache = str(self._scratch) if is_compiled else self.new_folder()
        return subprocess.Popen(
            [sys.executable, "-m", "alphago", *map(str, arguments)],
            cwd=self._folder,
            env={**os.environ, "XDG_CACHE_HOME": cache},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def output(self, *arguments: Any, given: str = "", is_compiled: bool = True) -> str:
        process = self._start(arguments, is_compiled)
        out, errors = process.communicate(given)
        if process.returncode:
            raise InputError(f"{self._folder}: {errors.strip().splitlines()[-1]}")
        return out

    def seconds(self, *arguments: Any, **how: Any) -> float:
        started = time.perf_counter()
        self.output(*arguments, **how)
        return time.perf_counter() - started

    def seconds_to_answer(self, command: str) -> float:
        started, process = time.perf_counter(), self._start(("gtp",), is_compiled=True)
        assert process.stdout
        print(command, file=process.stdin, flush=True)
        process.stdout.readline()
        seconds = time.perf_counter() - started
        process.communicate()
        return seconds


def start_up(checkout: Checkout) -> Figures:
    engine = "gtp", "--simulations", 10
    first_move = checkout.seconds(*engine, given=_FIRST_MOVE, is_compiled=False)
    checkout.output(*engine, given=_FIRST_MOVE)
    return {
        "seconds_to_first_move_uncompiled": first_move,
        "seconds_to_name": checkout.seconds_to_answer("name"),
        "seconds_to_boardsize": checkout.seconds_to_answer("boardsize 19"),
    }


def search(checkout: Checkout, model: Path, pachi: str | None, seconds: float) -> Figures:
    bench = "bench", "--json", "--model", model, "--set", "lambda=0.5", "--seconds", seconds
    one = json.loads(
        checkout.output(*bench, "--threads", 1, *(["--pachi", pachi] if pachi else []))
    )
    two = json.loads(checkout.output(*bench, "--threads", 2))
    evaluation = 1 / one["bare_evaluations_per_second"] + 1 / one["planes_per_second"]
    return {
        "rollouts_per_second": one["rollouts_per_second"],
        **({"rollouts_over_pachi": one["rollouts_over_pachi"]} if pachi else {}),
        "evaluation_microseconds": 1e6 * evaluation,
        "network_efficiency": two["network_efficiency"],
        "simulations_per_second_on_one_thread": one["simulations_per_second"],
        "simulations_per_second_on_two": two["simulations_per_second"],
        "two_threads_over_one": two["simulations_per_second"] / one["simulations_per_second"],
        "evaluations_per_second_on_one_thread": one["evaluations_per_second"],
        "evaluations_per_second_on_two": two["evaluations_per_second"],
    }


def ingest(checkout: Checkout, games: list[Path]) -> Figures:
    store = Path(checkout.new_folder(), "games.h5")
    return {"ingest_seconds": checkout.seconds("ingest", *games, "--size", 19, "--out", store)}


def pipeline(checkout: Checkout, name: str) -> Figures:
    seconds = checkout.seconds("run", name, "--out", checkout.new_folder(), is_compiled=False)
    return {"pipeline_seconds_uncompiled": seconds}


def summary(rounds: list[tuple[Figures, Figures]]) -> dict[str, Any]:
    """From each round's figures, theirs and ours: medians, and the range of the paired ratios."""
    samples: dict[str, list[float]] = {}
    for name in rounds[0][0]:
        theirs, ours = ([pair[side][name] for pair in rounds] for side in range(2))
        ratios = [new / old for old, new in zip(theirs, ours, strict=True)]
        samples |= {f"their_{name}": theirs, f"our_{name}": ours, f"{name}_ratio": ratios}
    return {
        **{name: statistics.median(values) for name, values in samples.items()},
        "ranges": {name: [min(values), max(values)] for name, values in samples.items()},
    }


@app.command()
def main(
    other: Annotated[Path, Argument(help="Another checkout, such as a release's.")],
    sgf: Annotated[list[Path] | None, Option(help="19x19 games, to time ingest on.")] = None,
    pachi: Annotated[str | None, Option(help="Pachi's command.")] = None,
    run: Annotated[str | None, Option(help="A pipeline to time as well, once.")] = None,
    rounds: Annotated[int, Option(min=1)] = 3,
    seconds: Annotated[float, Option(min=0.01, help="For each figure of `bench`.")] = 0.3,
) -> None:
    model = other.resolve() / "data" / "models" / "19x19"
    if not model.is_dir():
        raise InputError(f"{other}: not a checkout of this project")
    games = [path.resolve() for path in sgf or ()]
    trials: list[tuple[Callable[[Checkout], Figures], int]] = [
        (start_up, rounds),
        (lambda checkout: search(checkout, model, pachi, seconds), rounds),
    ]
    if games:
        trials.append((lambda checkout: ingest(checkout, games), rounds))
    if run:
        trials.append((lambda checkout: pipeline(checkout, run), 1))
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        theirs, ours = Checkout(other, Path(first)), Checkout(_HERE, Path(second))
        for number, (trial, count) in enumerate(trials, 1):
            say(f"Trial {number} of {len(trials)}")
            show(summary([(trial(theirs), trial(ours)) for _ in range(count)]), False)


if __name__ == "__main__":
    run_app(app, "python -m experiments.against")
