"""The setting `read_ladders`."""

from concurrent.futures import Future
from dataclasses import replace

import numpy as np
import pytest

from alphago.classic.search.remote import answer
from alphago.classic.search.search import Search
from alphago.games.go.coords import INDEX_OF, NOWHERE, from_vertex
from alphago.games.go.ladders import failed_chase, lost_run, new_ladder_stack
from alphago.play.engine.engine import Engine
from alphago.play.models.classic import ClassicModel
from tests.helpers import game_of

#: White runs towards the top right. Its second move decides whether there is a breaker.
LADDER = "C4 D4 D3 {} E3 D16 D5 E4 F4 E5 E6 F5 G5 F6 F7 G6 H6 G7 G8 H7 J7 H8 H9 J8 K8 J9"


def position(moves, breaker):
    """The game after so many moves, and the move that would go on with the ladder."""
    line = LADDER.format("Q16" if breaker else "Q4").split()
    return game_of(19, " ".join(line[:moves])), from_vertex(line[moves], 19)


@pytest.fixture(scope="module")
def big():
    return ClassicModel("19x19")


@pytest.mark.parametrize("breaker", [False, True])
def test_the_reader_tells_which_side_goes_on_in_vain(breaker):
    (running, run), (chasing, chase) = position(13, breaker), position(14, breaker)
    found = (
        lost_run(running.board, new_ladder_stack()),
        failed_chase(chasing.board, new_ladder_stack()),
    )
    assert found == ((NOWHERE, chase) if breaker else (run, NOWHERE))


@pytest.mark.parametrize("breaker", [False, True])
@pytest.mark.parametrize("moves", [13, 14, 19, 20, 23, 24])
def test_only_the_side_that_wins_a_ladder_goes_on_with_it(big, moves, breaker):
    settings = big.search_settings({"simulations": 300, "memory_mb": 64}, "test")
    game, next_in_ladder = position(moves, breaker)
    wins = breaker == (moves % 2 == 1)
    assert (Engine.of(big, settings).move(game) == next_in_ladder) == wins


@pytest.mark.parametrize("sureness", [0.5, 0.999])
@pytest.mark.parametrize("chases", [False, True])
def test_a_lost_run_keeps_a_twentieth_of_its_prior_and_a_failed_chase_of_its_odds(
    big, chases, sureness
):
    game, in_vain = position(13 + chases, breaker=chases)

    def policy(planes):
        chances = np.full((len(planes), 361), (1 - sureness) / (360 - len(game.moves)), np.float32)
        chances[:, INDEX_OF[19, in_vain]] = sureness
        return np.log(chances)

    changes = {"simulations": 1, "random_symmetry": False, "memory_mb": 16}
    settings = big.search_settings(changes, "test")
    search = Search(replace(big.search_models(settings), policy=policy), settings, 19)
    search.set_position(game, game.choices())
    search.run(1)
    priors = {move.action: move.prior for move in search.moves()}
    kept = sureness / 20
    expected = kept / (kept + 1 - sureness) if chases else kept
    assert priors[in_vain] == pytest.approx(expected, rel=0.01)
    assert sum(priors.values()) == pytest.approx(1, abs=0.001)


@pytest.mark.parametrize("remote", [False, True])
@pytest.mark.parametrize("reads", [False, True])
def test_stones_that_run_in_vain_are_evaluated_as_captured(big, reads, remote):
    stones = []

    def value(planes, komi):
        stones.extend(planes[..., :2].sum(axis=(1, 2, 3)).tolist())
        return np.zeros(len(planes), np.float32)

    def helper(question):
        (future := Future()).set_result(answer(models, question))
        return future

    settings = big.search_settings(
        {"simulations": 1, "read_ladders": reads, "memory_mb": 16}, "test"
    )
    models = replace(big.search_models(settings), value=value)
    search = Search(replace(models, helpers=[helper] * remote), settings, 19)
    game, run = position(13, breaker=False)
    search.set_position(game, [run])
    search.run(1)
    assert stones == [13 + 1 + (2 - 5) * reads]
