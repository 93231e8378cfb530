"""The judge: an outside GTP program that is asked who leads, and by how many points."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alphago.core.errors import InputError
from alphago.games.go.coords import BLACK, COLOUR_LETTER, WHITE, colour_of, to_vertex
from alphago.games.go.game import GoGame
from alphago.play.engine.players import Forfeit
from alphago.play.gtp.client import GtpProgram
from alphago.play.gtp.process import split_command
from alphago.play.matches.entrants import find_program, gnugo_command

#: This gives `kata-analyze`'s output, but stops by itself at the program's own limit of visits.
ANALYSIS = "kata-genmove_analyze"
#: These answer with a score such as "W+3.5". They are GNU Go's, Pachi's and the standard's.
ESTIMATES = ("estimate_score", "pachi-score_est", "final_score")


class RefusedMove(InputError):
    """The judge's rules forbid a move of the game that it was shown."""


class Judge:
    """Whatever goes wrong with the program is an InputError that names its command."""

    def __init__(self, command: str, program: GtpProgram) -> None:
        self.command, self._program = command, program
        known = program.send("list_commands").split()
        usable = [name for name in (ANALYSIS, *ESTIMATES) if name in known]
        if not usable:
            wanted = ", ".join((ANALYSIS, *ESTIMATES))
            raise InputError(f"judge {command!r}: gives no score; it knows none of {wanted}")
        self._question = usable[0]

    def lead(self, game: GoGame, colour: int) -> float:
        """The points by which `colour` leads in the game's last position, komi included."""
        self._set_up(game)
        if self._question == ANALYSIS:
            answer = self._program.send(f"{ANALYSIS} {COLOUR_LETTER[game.to_move]} rootInfo true")
            lead, side = _analysed_lead(answer), game.to_move
        else:
            answer = self._program.send(self._question)
            lead, side = _estimated_lead(answer), BLACK
        if lead is None or not math.isfinite(lead):
            raise InputError(f"judge {self.command!r}: no score in its answer {answer[:60]!r}")
        return lead if colour == side else -lead

    def _set_up(self, game: GoGame) -> None:
        """Start from an empty board, so that no search of an earlier position is reused."""
        for command in (f"boardsize {game.size}", "clear_board", f"komi {game.komi:g}"):
            self._program.send(command)
        for move in (*game.setup, *game.moves):
            command = f"play {COLOUR_LETTER[colour_of(move)]} {to_vertex(abs(move), game.size)}"
            if self._program.offer(command) is None:
                raise RefusedMove(f"judge {self.command!r}: refused {command!r}")


@contextmanager
def started_judge(command: str, timeout: float) -> Iterator[Judge]:
    """Run a GTP command, or `gnugo`, as the judge for the length of the block."""
    try:
        name, *arguments = split_command(
            gnugo_command().format(seed=1) if command == "gnugo" else command
        )
    except ValueError:
        raise InputError(f"judge {command!r}: not a well-formed command") from None
    path = find_program(str(Path(name).expanduser()) if name.startswith("~/") else name)
    if not path:
        raise InputError(f"judge {name}: no such program")
    try:
        program = GtpProgram([path, *arguments], timeout)
        try:
            yield Judge(command, program)
        finally:
            program.close()
    except Forfeit as fault:
        raise InputError(f"judge {command!r}: {fault}") from None


def _analysed_lead(answer: str) -> float | None:
    """The lead of the side to move: the root's in the last report, or else the first move's."""
    reports = [line for line in answer.splitlines() if "scoreLead" in line]
    if not reports:
        return None
    found = re.search(r"scoreLead (\S+)", reports[-1].rpartition("rootInfo")[2])
    try:
        return float(found[1]) if found else None
    except ValueError:
        return None


def _estimated_lead(answer: str) -> float | None:
    """Black's lead, from an answer that starts with "B+3.5", "W+12" or "0"."""
    if found := re.match(r"([BW])\+(\d+(?:\.\d+)?)", answer.upper()):
        return float(found[2]) * (BLACK if found[1] == "B" else WHITE)
    return 0.0 if answer.split()[:1] == ["0"] else None
