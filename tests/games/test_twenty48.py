"""2048's board against a plain, slow one."""

import itertools

import numpy as np
import pytest

from alphago.games.interface import Paths
from alphago.games.twenty48.board import boards_of, exponents, tile_values
from alphago.games.twenty48.game import Twenty48, after_moves, boards_in, planes_of
from alphago.twenty48.games import play_games
from alphago.twenty48.players import evaluator_player, random_player


def plain_row(row):
    """Tile values slid to the left, and the points scored."""
    tiles, slid, scored = [tile for tile in row if tile], [], 0
    while tiles:
        tile = tiles.pop(0)
        if tiles and tiles[0] == tile < 32_768:
            tile += tiles.pop(0)
            scored += tile
        slid.append(tile)
    return slid + [0] * (4 - len(slid)), scored


def plain_move(tiles, letter):
    turns = "LURD".index(letter)
    rows = [plain_row(row) for row in np.rot90(np.reshape(tiles, (4, 4)), turns).tolist()]
    grid = np.rot90([row for row, _ in rows], -turns)
    return grid.flatten().tolist(), sum(scored for _, scored in rows)


def is_one_new_tile(before, after):
    return [(old, new) for old, new in zip(before, after, strict=True) if old != new] in (
        [(0, 2)],
        [(0, 4)],
    )


def states_of(*cells):
    states = Twenty48(np.random.default_rng(0)).start(1)
    states["board"] = boards_of(np.array([*cells, *[0] * (16 - len(cells))]))
    return states


@pytest.mark.parametrize("line", range(4))
def test_every_row_and_column_slides_as_the_plain_one_does(line):
    rows = np.array(list(itertools.product(range(16), repeat=4)))
    values = np.where(rows, 2**rows, 0).tolist()
    forwards = [plain_row(row)[0] for row in values]
    backwards = [plain_row(row[::-1])[0][::-1] for row in values]
    for cells, directions in ((4 * line + np.arange(4), (2, 3)), (line + 4 * np.arange(4), (0, 1))):
        grids = np.zeros((len(rows), 16), int)
        grids[:, cells] = rows
        after = tile_values(after_moves(boards_of(grids))[0])
        assert [after[:, way][:, cells].tolist() for way in directions] == [forwards, backwards]


@pytest.mark.parametrize("rollouts", [0, 60])
def test_whole_games_agree_with_the_plain_rules(rollouts):
    rng = np.random.default_rng(0)
    player = evaluator_player(rollouts, rng) if rollouts else random_player(rng)
    games = play_games(player, 4 if rollouts else 30, rng)
    assert games.won.any() == bool(rollouts)
    for number, last in enumerate(games.last_boards):
        own = games.locate()[0] == number
        boards = tile_values(np.append(games.boards[own], last)).tolist()
        assert sum(map(bool, boards[0])) == 2 and max(boards[-2]) < 2048
        for (board, following), move in zip(
            itertools.pairwise(boards), games.moves[own], strict=True
        ):
            slid = plain_move(board, "UDLR"[move])[0]
            assert slid != board and is_one_new_tile(slid, following)
        is_stuck = all(plain_move(boards[-1], letter)[0] == boards[-1] for letter in "UDLR")
        assert games.won[number] == (2048 in boards[-1]) and (games.won[number] or is_stuck)


def test_new_tiles_have_the_right_odds_in_play_and_in_the_search():
    rules, count = Twenty48(np.random.default_rng(1)), 100_000
    states = rules.start(count)
    assert (exponents(states["board"]) > 0).mean(axis=0) == pytest.approx(2 / 16, abs=0.005)
    states["board"] = states_of(0, 5, 6, 7, 3, 4, 5, 0, 0, 0, 0, 9)["board"]
    leaves = rules.step(states, Paths(np.array([0]), np.array([1]), np.array([[2]], np.int16)))
    rules.play(states, np.arange(count), np.full(count, 2))
    empty, cells = [3, 7, *range(9, 16)], exponents(states["board"])
    seen = np.array([[(cells[:, cell] == tile).mean() for tile in (1, 2)] for cell in empty])
    odds = np.tile([0.9, 0.1], (9, 1)) / 9
    assert (abs(seen - odds) < 4 * np.sqrt(odds / count)).all()
    assert leaves.odds[0, : leaves.counts[0]] == pytest.approx(odds.flatten())
    assert leaves.legal[0, :18].tolist() == [
        4 + 2 * cell + four for cell in empty for four in (0, 1)
    ]


def test_there_is_a_plane_for_each_tile():
    boards = states_of(1, 0, 0, 0, 0, 0, 11, *[0] * 8, 10)["board"]
    assert np.argwhere(planes_of(boards)[0]).tolist() == [[0, 0, 0], [1, 2, 10], [3, 3, 9]]
    assert boards_in(planes_of(boards)) == boards
