"""Lock-free queues of positions that wait for a network, or for a remote rollout.

A slot goes FREE, WRITING, WAITING, TAKEN, FREE; whoever wins the compare-and-swap owns it.
"""

from typing import Any, NamedTuple

import numpy as np

from alphago.core.arrays import Array
from alphago.core.jit import atomic_load, compare_and_swap, inline, kernel
from alphago.games.go.board import BOARD
from alphago.games.go.features.planes import Workspace, encode
from alphago.games.go.scoring import komi_at
from alphago.mcts.tree import TRAIL

FREE, WRITING, WAITING, TAKEN = range(4)

Request = Any
REQUEST = np.dtype(
    [
        ("state", "i8"),
        ("ticket", "i8"),  # The lowest is served first.
        ("symmetry", "i8"),
        ("node", "i8"),  # That wants priors.
        *TRAIL,  # The edges that want the value.
        ("board", BOARD),
    ],
    align=True,
)


class Queues(NamedTuple):
    """Arrays of REQUEST."""

    policy: Array
    value: Array
    rollout: Array  # Empty where each thread plays its own rollouts.


def new_queues(networks: int, rollouts: int = 0) -> Queues:
    return Queues(*(np.zeros(capacity, REQUEST) for capacity in (networks, networks, rollouts)))


@kernel
def claim_slot(queue: Array) -> int:
    """A slot to write a request in, or -1 if the queue is full."""
    for slot in range(len(queue)):
        if queue[slot].state == FREE and compare_and_swap(queue[slot], "state", FREE, WRITING):
            return slot
    return -1


@inline
def post(request: Request) -> None:
    """Offer a request that has been written."""
    compare_and_swap(request, "state", WRITING, WAITING)


@inline
def release(request: Request) -> None:
    """Free a request's slot."""
    compare_and_swap(request, "state", request.state, FREE)


@kernel
def waiting(queue: Array) -> int:
    """How many requests have been posted and not yet taken."""
    count = 0
    for slot in range(len(queue)):
        count += atomic_load(queue[slot], "state") == WAITING
    return count


@kernel
def take(queue: Array, slots: Array, images: Array, work: Workspace, planes: Array) -> int:
    """Take the oldest requests, up to `len(slots)`, and compute their planes. Returns how many."""
    count = 0
    while count < len(slots):
        oldest = -1
        for slot in range(len(queue)):
            if atomic_load(queue[slot], "state") == WAITING and (
                oldest < 0 or queue[slot].ticket < queue[oldest].ticket
            ):
                oldest = slot
        if oldest < 0:
            break
        if compare_and_swap(queue[oldest], "state", WAITING, TAKEN):
            encode(queue[oldest].board, images[queue[oldest].symmetry], work, planes[count])
            slots[count] = oldest
            count += 1
    return count


@kernel
def find_komis(queue: Array, slots: Array, komi: float, komis: Array) -> None:
    """Fill `komis` with what the game's komi comes to at each of these requests."""
    for i in range(len(komis)):
        komis[i] = komi_at(queue[slots[i]].board, komi)
