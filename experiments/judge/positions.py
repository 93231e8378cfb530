"""The file of chosen positions, with the judge's verdicts and the moves that players made."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from alphago.core.errors import InputError
from alphago.core.files import read_json, write_json
from alphago.games.go.coords import from_vertex
from alphago.games.go.game import GoGame
from experiments.judge.engine import Judge

FILE_NAME = "positions.json"
SAVE_EVERY = 20  # Positions. A process that is killed loses at most this many.

Phase = Literal["opening", "middle", "late"]
PHASES: tuple[Phase, ...] = ("opening", "middle", "late")


class Position(BaseModel):
    """A position, and all that has been learned about the moves from it."""

    phase: Phase
    game_hash: str  # Positions of one game are alike, and the intervals allow for that.
    komi: float
    setup: list[int]  # As `Game.setup`.
    moves: list[int]  # As `Game.moves`.
    references: list[str] = []  # The reference policy's first choices, as vertices.
    leads: dict[str, float] = {}  # By vertex, the mover's lead after that move.
    choices: dict[str, str] = {}  # By player, the vertex that it chose, or "resign".

    def game(self, size: int) -> GoGame:
        """A new game that has reached this position."""
        return GoGame(size, self.komi, self.setup).after(self.moves)

    def judge_move(self, vertex: str, size: int, judge: Judge) -> None:
        """Note the lead after a legal move, unless it is known already."""
        if vertex not in self.leads:
            game = self.game(size)
            mover = game.to_move
            game.play(from_vertex(vertex, size))
            self.leads[vertex] = judge.lead(game, mover)


class Terms(BaseModel):
    """What decides which positions are chosen, and what the verdicts on them are."""

    judge: str  # Its command.
    reference: str  # A digest of the reference model.
    games: str  # A digest of the games that the positions are drawn from.
    size: int
    within: float  # No position is chosen in which either side leads by more.
    seed: int


class JudgedPositions(BaseModel):
    """The content of a folder's `positions.json`."""

    terms: Terms
    examined: dict[Phase, int] = {}  # How many candidates of each phase the judge has seen.
    positions: list[Position] = []

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Raises InputError if the file is missing, damaged or of a newer version."""
        try:
            return cls.model_validate(read_json(folder / FILE_NAME, "judged positions"))
        except ValidationError:
            raise InputError(
                f"{folder / FILE_NAME}: damaged, or not a judged positions file"
            ) from None

    def save(self, folder: Path) -> None:
        """Replace the folder's file with this content."""
        write_json(folder / FILE_NAME, "judged positions", self.model_dump())

    @contextmanager
    def saving(self, folder: Path) -> Iterator[None]:
        """Keep the block's work, even if it is interrupted or a program fails."""
        try:
            yield
        finally:
            self.save(folder)

    def of_phase(self, phase: Phase) -> list[Position]:
        """The positions of one phase, in the order in which they were chosen."""
        return [position for position in self.positions if position.phase == phase]
