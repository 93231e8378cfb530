"""Telling when a trained part is no better than one that knows nothing about the position."""

from alphago.core.statistics import Estimate
from alphago.play.models.model import PARTS

_ADVICE = "try a lower learning_rate, or train for longer"


def accuracy_warning(part: str, found: Estimate | None, constant: Estimate | None) -> str | None:
    """A ruined policy still learns which points are popular, so it must clearly do better."""
    if not (found and constant) or found["low"] > constant["high"]:
        return None
    return (
        f"the {PARTS[part]} predicts {found['value']:.1%} of held-out moves, which is not clearly "
        f"more than the {constant['value']:.1%} of always choosing the most popular free point; "
        f"{_ADVICE}"
    )


def error_warning(found: Estimate | None, constant: Estimate | None) -> str | None:
    if not (found and constant) or found["value"] < constant["value"]:
        return None
    return (
        f"the value network's held-out MSE is {found['value']:.3g}, which is no better than a "
        f"constant's {constant['value']:.3g}; {_ADVICE}"
    )


def match_warning(part: str, win_rate: float, opponent: str) -> str | None:
    if win_rate > 0.5:
        return None
    return f"the {PARTS[part]} wins only {win_rate:.0%} of its games against {opponent}; {_ADVICE}"


def as_result(*warnings: str | None) -> dict[str, str]:
    """What a stage adds to its results: "warning", if there is any."""
    found = [warning for warning in warnings if warning]
    return {"warning": found[0]} if found else {}
