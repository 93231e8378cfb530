"""AlphaZero, learning one of OpenSpiel's games."""

from pathlib import Path

import numpy as np

from alphago.core.errors import InputError
from alphago.games.interface import Game
from alphago.stages.pipeline import Results
from alphago.stages.settings import GameSettings
from alphago.stages.zero import costs
from alphago.stages.zero.stages import SelfPlayPipeline
from alphago.zero.selfplay import SelfPlay

_TIMED_GAMES = 16


def _length_at_random(game: Game) -> float:
    """The mean length of some games of uniformly random moves."""
    rng, moves = np.random.default_rng(0), 0
    states, games = game.start(_TIMED_GAMES), np.arange(_TIMED_GAMES)
    for _ in range(game.max_moves):
        legal = game.legal(states, games)
        moves += len(games)
        actions = (rng.random(legal.shape) * legal).argmax(axis=1)
        if not len(games := games[~game.play(states, games, actions)]):
            break
    return moves / _TIMED_GAMES


def _start_file(run: GameSettings) -> Path | None:
    from alphago.play.models.game import GameModel

    if (name := run.network.start_from) == "random":
        return None
    model = GameModel.for_game(run.game, name)
    if model.game.history != run.open_game().history:
        raise InputError(f"{name}: to start from it, set history = {model.game.history}")
    return model.folder / "dual.h5"


class GamePipeline(SelfPlayPipeline[GameSettings]):
    """Its games are played on a process for each core."""

    settings_kind, in_python = GameSettings, True

    def __init__(self, name: str, run: GameSettings, folder: Path) -> None:
        self_play = SelfPlay(run.open_game(), run.search, run.self_play)
        super().__init__(name, run, folder, self_play, _start_file(run))

    def _against_random(self, terms: Results, out: Path, model: Path, search: Results) -> Results:
        from alphago.play.matches.game_match import GameMatchSettings, run_game_match

        settings = GameMatchSettings.parse({**terms, "game": self.settings.game}, "evaluate")
        return run_game_match(["vp", "random"], settings, out, model, search)

    def measure_rates(self) -> costs.Rates:
        """A game is taken to be as long as one of random moves."""
        length = _length_at_random(self.self_play.game)
        return costs.measure_rates(self.settings, self.self_play, length, self.in_python)
