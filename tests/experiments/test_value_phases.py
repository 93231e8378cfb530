import numpy as np
import pytest

from alphago.classic.training.value_examples import even_games
from experiments.value_phases import by_network, by_rollouts, drawn_positions, errors_by_phase


@pytest.fixture(scope="module")
def positions(sample):
    return drawn_positions(even_games(sample.split("test")), 2)


def test_each_phase_has_the_errors_of_its_own_positions(positions):
    """On 9x9 the last phase starts at move 40. This network is right only from there."""
    late = positions.offsets - positions.starts[positions.game_numbers] >= 40
    figures = errors_by_phase(positions, positions.outcomes * late, -positions.outcomes)
    assert {label: phase["network"]["value"] for label, phase in figures.items()} == pytest.approx(
        {"all": 1 - late.mean(), "from move 40": 0} | {f"from move {n}": 1 for n in (7, 18, 29)}
    )
    last = {name: estimate["value"] for name, estimate in figures["from move 40"].items()}
    assert last == {"network": 0, "rollouts": 4, "mixed": 1, "network_less_rollouts": -4}


def test_both_guesses_are_for_the_player_to_move(model, positions):
    for guess in (by_network(model, positions), by_rollouts(model, positions, 8)):
        for colour in (1, -1):
            theirs = positions.to_move == colour
            assert np.corrcoef(guess[theirs], positions.outcomes[theirs])[0, 1] > 0.4
