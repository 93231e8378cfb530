"""Choosing close positions from held-out games, and judging the reference moves in them."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from alphago.classic.networks.policies import Policy, network_policy
from alphago.core.errors import InputError
from alphago.core.locks import locked
from alphago.core.progress import progress, say
from alphago.games.go.coords import PASS, POINT_OF, to_vertex
from alphago.games.go.game import GoGame, boards_of
from alphago.games.go.records.ingest import read_games
from alphago.games.go.records.store import Games
from alphago.play.models.classic import ClassicModel
from experiments.judge.engine import Judge, RefusedMove
from experiments.judge.positions import (
    FILE_NAME,
    PHASES,
    SAVE_EVERY,
    JudgedPositions,
    Phase,
    Position,
    Terms,
)

REFERENCE_MOVES = 6
#: How many moves have been played in each phase on 19x19. Other boards scale these by their area.
MOVES_PLAYED: dict[Phase, tuple[float, float]] = {
    "opening": (4, 30),
    "middle": (30, 180),
    "late": (180, np.inf),
}


def held_out_games(paths: Sequence[Path], reference: ClassicModel, uneven: bool) -> Games:
    """The test split's even games, or with `uneven` all of its games that state a komi.

    An even game has no setup stones, and a komi within a point of the reference model's.
    """
    games = read_games(paths, reference.size).split("test")
    komi = games.table["komi"]
    even = (games.table["setup"] == 0) & (np.abs(komi - reference.komi) <= 1)
    games = games.where(np.isfinite(komi) if uneven else even)
    if not len(games):
        kind = "game with a komi" if uneven else "even game"
        raise InputError(f"{paths[0]}: no {kind} falls in the test split")
    return games


def prepare(
    folder: Path,
    games: Games,
    reference: ClassicModel,
    judge: Judge,
    wanted: Mapping[Phase, int],
    within: float,
    seed: int,
) -> dict[str, int]:
    """Add to the folder's positions until each phase has those wanted, and count them."""
    policy = network_policy(reference.evaluator("sl"))
    terms = Terms(
        judge=judge.command,
        reference=reference.digest(),
        games=hashlib.sha256(games.table["hash"].tobytes()).hexdigest()[:16],
        size=games.size,
        within=within,
        seed=seed,
    )
    with locked(folder):
        resumed = (folder / FILE_NAME).exists()
        judged = JudgedPositions.load(folder) if resumed else JudgedPositions(terms=terms)
        if changed := [name for name, value in terms if value != getattr(judged.terms, name)]:
            raise InputError(
                f"{folder / FILE_NAME}: was prepared with other terms: {', '.join(changed)}"
            )
        with judged.saving(folder):
            for phase, count in wanted.items():
                _fill(judged, phase, count, games, policy, judge, folder)
    return {phase: len(judged.of_phase(phase)) for phase in PHASES}


def _fill(
    judged: JudgedPositions,
    phase: Phase,
    wanted: int,
    games: Games,
    policy: Policy,
    judge: Judge,
    folder: Path,
) -> None:
    """Go on through a phase's candidates, from the first that the judge has not seen."""
    count, examined = len(judged.of_phase(phase)), judged.examined.get(phase, 0)
    candidates = _candidates(games, phase, judged.terms.seed, examined)
    with progress(f"{phase} positions", wanted, count) as advance:
        while count < wanted:
            position = next(candidates, None)
            if position is None:
                say(f"{phase} positions: the games hold only {count} that are close enough")
                return
            chosen = _examine(position, judged.terms, policy, judge)
            examined += 1
            judged.examined[phase] = examined
            if chosen:
                judged.positions.append(position)
                count += 1
                advance(1)
                if count % SAVE_EVERY == 0:
                    judged.save(folder)


def _candidates(games: Games, phase: Phase, seed: int, skip: int) -> Iterator[Position]:
    """The phase's positions in an order that the seed fixes, without the first `skip`."""
    every = games.positions()
    numbers = every.game_numbers
    first_moves = every.starts + games.table["setup"]
    played = every.offsets - first_moves[numbers]
    least, most = (moves * games.size**2 / 19**2 for moves in MOVES_PLAYED[phase])
    previous = games.moves[every.offsets - 1]
    # After a pass, a player may rightly end the game, and then there is no move to judge.
    answers_a_stone = (np.sign(previous) != every.to_move) & (np.abs(previous) != PASS)
    eligible = np.flatnonzero((least <= played) & (played < most) & answers_a_stone)
    for index in np.random.default_rng([seed, PHASES.index(phase)]).permutation(eligible)[skip:]:
        number = numbers[index]
        yield Position(
            phase=phase,
            game_hash=f"{games.table['hash'][number]:016x}",
            komi=float(games.table["komi"][number]),
            setup=games.moves[every.starts[number] : first_moves[number]].tolist(),
            moves=games.moves[first_moves[number] : every.offsets[index]].tolist(),
        )


def _examine(position: Position, terms: Terms, policy: Policy, judge: Judge) -> bool:
    """Say whether the position is of use. If it is, its reference moves are judged."""
    game = position.game(terms.size)
    try:
        if abs(judge.lead(game, game.to_move)) > terms.within:
            return False
        position.references = _first_choices(game, policy)
        for vertex in position.references:
            position.judge_move(vertex, terms.size, judge)
    except RefusedMove:  # The game was played under other rules than the judge's.
        return False
    return bool(position.references)


def _first_choices(game: GoGame, policy: Policy) -> list[str]:
    logits = policy(boards_of(game))[0]
    ranked = np.argsort(-logits, kind="stable")[: np.isfinite(logits).sum()]
    points = [point for point in POINT_OF[game.size, ranked].tolist() if not game.repeats(point)]
    return [to_vertex(point, game.size) for point in points[:REFERENCE_MOVES]]
