"""Which of the planes a network reads. A stored network names them, in the order of its inputs."""

import functools
from collections.abc import Iterable

import numpy as np

from alphago.core.arrays import Array
from alphago.core.errors import InputError
from alphago.core.settings import suggestion
from alphago.games.go.features.planes import FEATURES, PLANE_NAMES

PlaneNames = tuple[str, ...]

POLICY_PLANES = tuple(name for row in FEATURES if row.for_policy for name in row.plane_names)


def _buckets(feature: str, least: int) -> list[str]:
    return [*(f"{feature}_{least + bucket}" for bucket in range(7)), f"{feature}_{least + 7}+"]


#: Files that name no planes read the first so many of these, whatever becomes of the table.
UNNAMED_PLANES = (
    *("own_stones", "opponent_stones", "empty", "ones"),
    *_buckets("turns_since", 0),
    *_buckets("liberties", 1),
    *_buckets("capture_size", 0),
    *_buckets("self_atari_size", 1),
    *_buckets("liberties_after_move", 1),
    *("ladder_capture", "ladder_escape", "sensibleness", "zeros", "black_to_move"),
)

_NAMED = {name: [name] for name in PLANE_NAMES} | {row.name: row.plane_names for row in FEATURES}


def planes_without(planes: PlaneNames, names: Iterable[str]) -> PlaneNames:
    """Each name is a feature's or a single plane's. Raises ValueError if one is neither."""
    left_out = set()
    for name in names:
        if name not in _NAMED:
            features = ", ".join(row.name for row in FEATURES)
            hint = suggestion(name, _NAMED) or f" (the features are {features})"
            raise ValueError(f"no plane is called {name!r}{hint}")
        left_out.update(_NAMED[name])
    if left_out.issuperset(planes):
        raise ValueError("`without` leaves no plane to read")
    return tuple(plane for plane in planes if plane not in left_out)


@functools.cache
def plane_runs(names: PlaneNames) -> list[slice]:
    """Where these planes are among all of them, as few runs of neighbours as there can be."""
    numbers = np.array([PLANE_NAMES.index(name) for name in names])
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) != 1) + 1)
    return [slice(int(run[0]), int(run[-1]) + 1) for run in runs]


def picked(planes: Array, names: PlaneNames) -> Array:
    """These planes, out of an array of all of them."""
    runs = [planes[..., run] for run in plane_runs(names)]
    return runs[0] if len(runs) == 1 else np.concatenate(runs, axis=-1)


def check_known(names: PlaneNames, source: object) -> None:
    """Refuse a network that was trained with a row that this table does not have."""
    for name in names:
        if name not in PLANE_NAMES:
            raise InputError(f"{source}: reads the plane {name!r}, which this alphago lacks")
