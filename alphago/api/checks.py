"""Checks of what a caller gives. Each raises an InputError that names the cause."""

import numbers
from typing import Any

import numpy as np

from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.games.go.records.store import SPLITS, Split


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    if not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} = {value!r}: must be a whole number from {least} to {most}")
    return int(value)


def finite_array(name: str, given: Any, shape: tuple[int, ...]) -> Array:
    try:
        array = np.asarray(given, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name}: must be an array of numbers, of shape {shape}") from None
    if array.shape != shape:
        raise InputError(f"{name}: has the shape {array.shape}, but must have {shape}")
    if not np.isfinite(array).all():
        raise InputError(f"{name}: holds NaN or an infinity")
    return array


def split_named(split: str) -> Split | None:
    """None stands for "all"."""
    part = next((name for name in SPLITS if name == split), None)
    if not part and split != "all":
        raise InputError(f"split = {split!r}: must be all, {', '.join(SPLITS)}")
    return part
