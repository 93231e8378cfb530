"""The rollout policy p_π and the tree policy p_τ: SGD on the log likelihood of expert moves."""

from collections.abc import Sequence

import numpy as np

from alphago.classic.rollouts.linear import LinearPolicy, linear_softmax
from alphago.classic.training.measures import (
    WATCHED_POSITIONS,
    accuracy,
    constant_accuracy,
    policy_figures,
)
from alphago.classic.training.settings import LinearSettings
from alphago.compute.threads import map_threads
from alphago.core.arrays import Array
from alphago.core.jit import kernel, new_record
from alphago.games.go.board import is_sensible
from alphago.games.go.coords import PASS, POINT_OF
from alphago.games.go.features.linear import CANDIDATES, Candidates, Lookup, Vocabulary
from alphago.games.go.features.patterns import (
    BITS,
    DIAMOND,
    OFFSETS,
    PATTERNS,
    PLACE_SHIFT,
    SQUARE,
    Patterns,
    describe,
    diamond_at,
    key_images,
    seen_by,
)
from alphago.games.go.records.store import Games, Positions
from alphago.training.context import WorkContext
from alphago.training.loop import Curve, train, with_intervals
from alphago.training.watcher import Report

_STEP_POSITIONS = 256
_VOCABULARY_POSITIONS = 8_000_000
_NONE = -1


@kernel
def _collect_keys(
    boards: Array, played: Array, patterns: Patterns, square_counts: Array, keys: Array
) -> None:
    """For each move played, its response and diamond keys; and count some squares on offer."""
    for i in range(len(boards)):
        board = boards[i]
        point = POINT_OF[board.size, played[i]]
        describe(board, patterns)
        keys[i, 0], keys[i, 1] = _NONE, seen_by(board.to_move, diamond_at(patterns, point))
        for place in range(DIAMOND):
            if board.last > PASS and board.last + OFFSETS[place] == point:
                around = seen_by(board.to_move, diamond_at(patterns, board.last))
                keys[i, 0] = around | place << PLACE_SHIFT
        for index in range(i % 8, board.size**2, 8):  # Most squares stand for many moves.
            if is_sensible(board, POINT_OF[board.size, index]):
                square_counts[
                    seen_by(board.to_move, patterns.square[POINT_OF[board.size, index]])
                ] += 1


def _commonest(
    keys: Array, counts: Array, most: int, least: int, is_response: bool = False
) -> Array:
    canonical, group = np.unique(key_images(keys, is_response).min(axis=1), return_inverse=True)
    totals = np.bincount(group, counts)
    order = np.argsort(-totals, kind="stable")[:most]
    return canonical[order[totals[order] >= least]]


def learn_vocabulary(positions: Positions, settings: LinearSettings) -> Vocabulary:
    """The squares most often on offer, and the larger patterns most often played in."""
    square_counts = np.zeros(1 << BITS * SQUARE, np.int32)
    keys, patterns = np.empty((len(positions), 2), np.int64), new_record(PATTERNS)
    for number, part in enumerate(positions.chunks(_STEP_POSITIONS)):
        _collect_keys(
            part.boards(), part.played, patterns, square_counts, keys[number * _STEP_POSITIONS :]
        )
    squares = np.flatnonzero(square_counts)
    responses = np.unique(keys[keys[:, 0] != _NONE, 0], return_counts=True)
    diamonds = np.unique(keys[:, 1], return_counts=True)
    return Vocabulary(
        _commonest(squares, square_counts[squares], settings.squares, settings.min_count),
        _commonest(*responses, settings.responses, settings.min_count, is_response=True),
        _commonest(*diamonds, settings.diamonds, settings.min_count),
        for_tree=True,
    )


@kernel
def _ascend(
    boards: Array,
    played: Array,
    lookup: Lookup,
    weights: Array,
    rates: Array,
    scale: float,
    moves: Candidates,
) -> None:
    """One SGD step a position: ∂ log p(a) / ∂w = [a has the feature] - Σ_b p(b) [b has it]."""
    for i in range(len(boards)):
        linear_softmax(boards[i], lookup, weights, moves)
        target = moves.place[POINT_OF[boards[i].size, played[i]]]
        if target < 0:
            continue  # The expert filled an eye, which these policies never do.
        for move in range(moves.count):
            gradient = scale * ((move == target) - moves.probability[move])
            for k in range(moves.active_count[move]):
                weights[moves.active[move, k]] += rates[moves.active[move, k]] * gradient


class _Learner:
    """Both policies, which learn from the same positions."""

    def __init__(self, vocabulary: Vocabulary, settings: LinearSettings) -> None:
        for_rollouts = Vocabulary(
            vocabulary.squares, vocabulary.responses, vocabulary.diamonds[:0], False
        )
        self.policies = {
            name: LinearPolicy(words, np.zeros(words.weight_count, np.float32))
            for name, words in (("rollout", for_rollouts), ("tree", vocabulary))
        }
        self.positions = 0  # Learned since the last report.
        self._rates = np.full(vocabulary.weight_count, settings.learning_rate, np.float32)
        for feature in settings.without:
            self._rates[vocabulary.spans[feature]] = 0

    def learn(self, batches: Sequence[tuple[Positions, float]], threads: int) -> None:
        def one_policy(policy: LinearPolicy) -> None:
            lookup, moves = policy.vocabulary.lookup, new_record(CANDIDATES)
            for batch, scale in batches:
                _ascend(
                    batch.boards(), batch.played, lookup, policy.weights, self._rates, scale, moves
                )

        self.positions += sum(len(batch) for batch, _ in batches)
        list(map_threads(one_policy, self.policies.values(), threads))

    def state(self) -> list[Array]:
        return [policy.weights for policy in self.policies.values()]

    def restore(self, state: Sequence[Array]) -> None:
        for weights, saved in zip(self.state(), state, strict=True):
            weights[:] = saved


def train_linear_policies(
    context: WorkContext, games: Games, settings: LinearSettings
) -> tuple[dict[str, LinearPolicy], Curve]:
    """Returns the policies as "rollout" and "tree"."""
    examples = games.split("train").positions()
    validation = (
        games.split("validation").positions().sample(settings.curve_positions, context.rng())
    )
    seen = examples.sample(min(settings.positions, _VOCABULARY_POSITIONS), context.rng())
    learner = _Learner(learn_vocabulary(seen, settings), settings)
    per_step = min(settings.positions, 32 * _STEP_POSITIONS)
    steps = -(-settings.positions // per_step)

    def draw(step: int) -> Positions:
        return examples[context.rng(step).integers(len(examples), size=per_step)]

    def take_step(step: int, drawn: Positions) -> None:
        learner.learn(
            [(part, 1 - step / steps) for part in drawn.chunks(_STEP_POSITIONS)], context.threads
        )

    def measure(_: Curve) -> dict[str, float]:
        if not len(validation):
            return {}
        policies, threads = learner.policies.items(), context.threads
        found = {name: accuracy(policy, validation, threads) for name, policy in policies}
        constant = constant_accuracy(seen[: settings.curve_positions], validation, threads)
        return {**with_intervals(found), "constant": constant["value"]}

    def report() -> Report:
        """Of p_π. A move that fills an eye has no probability, and is left out of the loss."""
        policy, watched = learner.policies["rollout"], (validation or seen)[:WATCHED_POSITIONS]
        logs = policy(watched.boards())[np.arange(len(watched)), watched.played]
        positions, learner.positions = learner.positions, 0
        loss = -float(logs[np.isfinite(logs)].mean())
        return Report(positions, {"loss": loss, **policy_figures(policy, watched)})

    curve = train(context, learner, steps, draw, take_step, measure, settings.curve_points, report)
    return learner.policies, curve
