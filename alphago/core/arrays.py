"""The array type, and what NumPy lacks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def softmax(logits: Array) -> Array:
    """Along the last axis. A row with no move at all gives zeros."""
    top = logits.max(axis=-1, keepdims=True)
    weights = np.exp(logits - np.where(np.isfinite(top), top, 0))
    return weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-30)


def cross_entropy(first: Array, second: Array) -> float:
    """The rows' mean of -Σ first · log second, in nats. With both the same, the entropy."""
    return float(-(first * np.log(np.maximum(second, 1e-30))).sum(axis=-1).mean())
