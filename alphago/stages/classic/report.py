"""`report.html`: one page that needs no other file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from alphago.core.files import write_bytes
from alphago.games.go.coords import COLOUR_NAME, colour_of
from alphago.games.go.game import GoGame
from alphago.games.go.records.store import Games
from alphago.play.models.model import Model
from alphago.play.models.opening import open_model
from alphago.stages.charts import TEMPLATES
from alphago.stages.classic.curves import plot
from alphago.stages.settings import ClassicSettings
from alphago.views.board import Overlay, board_svg, heat_of, legend_svg
from alphago.views.pages import render

#: Each metric: what it is, what its sample counts, and the paper's figure.
_FIGURES = {
    "policy_accuracy": ("SL policy accuracy", "positions", "55.4%"),
    "rollout_accuracy": ("Rollout policy accuracy", "positions", "24.2%"),
    "tree_accuracy": ("Tree policy accuracy", "positions", "not given"),
    "rl_win_rate": ("RL policy against SL policy, both sampling", "games", "over 80%"),
    "value_mse": ("Value network MSE on self-play", "positions", "0.234, on an unstated scale"),
    "value_mse_constant": ("MSE of the best constant", "positions", "not given"),
    "search_win_rate": ("Search against its own greedy policy", "games", "+1,373 Elo"),
}


def _example(model: Model, games: Games) -> dict[str, Any]:
    """A test game if there is one, a third of the way through."""
    held_out = games.split("test")
    positions = (held_out or games).positions()
    first = positions[positions.game_numbers == 0]
    position = first[len(first) // 3 : len(first) // 3 + 1]
    setup, moves = (
        first.games.table["setup"][0],
        first.games.moves[: position.offsets[0] + 1].tolist(),
    )
    game = GoGame(model.size, model.komi, moves[:setup]).after(moves[setup:-1])
    game.to_move = colour_of(moves[-1])
    heat = heat_of(game.size, model.policies([game])[0])
    overlay = Overlay(heat=heat, played=abs(moves[-1]))
    return {
        "svg": board_svg(game, overlay) + legend_svg(overlay),
        "split": "test" if held_out else "training",
        "move": len(game.moves) + 1,
        "colour": COLOUR_NAME[game.to_move],
    }


def write_report(
    path: Path,
    name: str,
    run: ClassicSettings,
    receipts: Mapping[str, Any],
    model: Path,
    games: Games,
) -> None:
    results = {stage: receipt["results"] for stage, receipt in receipts.items()}
    page = render(
        TEMPLATES / "classic.html",
        name=name,
        pipeline=run.as_dict(),
        receipts=receipts,
        games=results["ingest"],
        figures=_FIGURES,
        estimates=results["evaluate"]["intervals"],
        plots=[
            plot(stage, result["curve"])
            for stage, result in results.items()
            if len(result.get("curve", [{}])[0]) > 1
        ],
        example=_example(open_model(model), games),
    )
    write_bytes(path, page)
