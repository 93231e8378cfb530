"""Diagrams, random games and the command line, for all the tests."""

import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from alphago.classic.networks.runtime import network_runner
from alphago.games.go.board import is_legal
from alphago.games.go.coords import (
    BLACK,
    PASS,
    WHITE,
    board_points,
    from_vertex,
    point_at,
    to_vertex,
)
from alphago.games.go.game import GoGame

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "alphago"]
#: What a slow machine says while it works.
PROGRESS = re.compile(r"Compiling .*|[\w -]+: \d+%, [\d:]+ left( \(.*\))?")
TINY_GAME_RUN = {
    "threads": 1,
    "max_moves": 20,
    "loop": {"iterations": 2, "games": 2},
    "self_play": {"simulations": 2, "considered": 2},
    "network": {"filters": 4, "blocks": 1, "units": 4, "steps": 2, "batch": 8, "curve_points": 1},
    "evaluate": {"games": 2, "simulations": 2},
}


def diagram(text, to_move=BLACK, komi=7.5):
    """A game from rows of X (Black), O (White) and dots. Other letters name empty points."""
    rows = [line.split() for line in text.strip().splitlines()]
    assert all(len(row) == len(rows) for row in rows)
    cells = {point_at(r, c): cell for r, row in enumerate(rows) for c, cell in enumerate(row)}
    setup = [{"X": BLACK, "O": WHITE}[cell] * p for p, cell in cells.items() if cell in "XO"]
    game = GoGame(len(rows), komi, setup).turned_to(to_move)
    return game, {cell: point for point, cell in cells.items() if cell not in "XO."}


def game_of(size, vertices, black="", white=""):
    setup = [from_vertex(v, size) for v in black.split()] + [
        -from_vertex(v, size) for v in white.split()
    ]
    game = GoGame(size, setup=setup).turned_to(BLACK)
    for vertex in vertices.split():
        game.play(from_vertex(vertex, size))
    return game


def vertices(game, points):
    return sorted(to_vertex(point, game.size) for point in points)


def random_positions(size, seed, moves=None):
    """The same game after each of its random moves, a few of which pass or fill an eye."""
    rng, game = np.random.default_rng(seed), GoGame(size)
    for _ in range(moves or 2 * size * size):
        careless = rng.random() < 0.03
        points = (
            [p for p in board_points(size) if is_legal(game.board, p)]
            if careless
            else game.sensible_points()
        )
        game.play(int(rng.choice(points)) if points and rng.random() > 0.02 else PASS)
        yield game


def random_game(size, seed, moves=None):
    return list(random_positions(size, seed, moves))[-1]


def alphago(*arguments, **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
        **options,
    )


def assert_refused(result, *words):
    """Exit status 2 and, apart from progress, one line that holds these words."""
    lines = [line for line in result.stderr.splitlines() if not PROGRESS.fullmatch(line)]
    assert (result.returncode, len(lines), result.stdout) == (2, 1, ""), result.stderr
    for word in words:
        assert str(word) in lines[0]


def outputs_of(network, planes, **how):
    """All of a network's outputs side by side, in the order of their names."""
    return side_by_side(network_runner(network, **how)(planes))


def side_by_side(outputs):
    return np.hstack([np.asarray(outputs[name]) for name in sorted(outputs)])


def wait_until(condition, seconds=300):
    """The limit only keeps a failing test from hanging."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
