"""v_resign: the threshold is as high as it can be while few resignations are false."""

import numpy as np

from alphago.core.arrays import Array

NEVER = -2.0  # A threshold that no value falls below.
_LEAST_EVIDENCE = 20  # Games that would have been resigned.


def false_share(lowest: Array, threshold: float) -> float:
    """Of the played-out games that a threshold would have ended, those that the winner gave up."""
    below = lowest < threshold
    return float(below[:, 0].sum() / max(below.any(axis=1).sum(), 1))


def resignation_threshold(lowest: Array, most_false: float) -> float:
    """The highest that the evidence allows."""
    for threshold in np.arange(-50, -100, -1) / 100:
        enough = (lowest < threshold).any(axis=1).sum() >= _LEAST_EVIDENCE
        if enough and false_share(lowest, threshold) < most_false:
            return float(threshold)
    return NEVER
