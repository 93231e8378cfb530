"""AlphaGo Zero and AlphaZero, learning Go."""

import math
from pathlib import Path

from alphago.games.go.coords import MAX_AREA
from alphago.games.go.features.history import HISTORY_PLANES
from alphago.games.go.features.planes import PLANE_NAMES
from alphago.games.go.interface import Go
from alphago.play.matches.match import MatchSettings, run_match
from alphago.stages.pipeline import Results
from alphago.stages.settings import ZeroSettings
from alphago.stages.zero import costs
from alphago.stages.zero.migration import upgraded_window
from alphago.stages.zero.stages import SelfPlayPipeline
from alphago.training.context import WorkContext
from alphago.zero.selfplay import SelfPlay


def self_play_of(run: ZeroSettings) -> SelfPlay:
    """Go on this board, with the settings that are given for 19x19 scaled to it."""
    how, area = run.self_play, run.size**2
    planes = HISTORY_PLANES if run.network.planes == len(HISTORY_PLANES) else PLANE_NAMES
    scaled_to_board = {
        "alpha": how.alpha * MAX_AREA / area,
        "sampled_moves": math.ceil(how.sampled_moves * area / MAX_AREA),
    }
    go = Go(run.size, run.komi, planes, how.fill_eyes)
    return SelfPlay(go, run.search, how.model_copy(update=scaled_to_board))


class ZeroPipeline(SelfPlayPipeline[ZeroSettings]):
    """Its model goes wherever one of 2016 does."""

    settings_kind = ZeroSettings

    def __init__(self, name: str, run: ZeroSettings, folder: Path) -> None:
        super().__init__(name, run, folder, self_play_of(run))

    def _train(self, context: WorkContext) -> Results:
        for file in context.folder.glob("window/*.h5"):
            upgraded_window(file, file)
        return super()._train(context)

    def _against_random(self, terms: Results, out: Path, model: Path, search: Results) -> Results:
        settings = MatchSettings.parse({**terms, **self.settings.what_it_plays()}, "evaluate")
        return run_match(["vp", "random"], settings, out, model, search)

    def measure_rates(self) -> costs.Rates:
        """A game is taken to have a move for each point: long at first, and then shorter."""
        return costs.measure_rates(self.settings, self.self_play, self.settings.size**2)
