"""A search as its callers see it: move the root, run threads on the tree, and read the root."""

import atexit
import threading
import time
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from alphago.mcts.selection import action_value
from alphago.mcts.tree import LEAF, MAX_VISITS, Tree, edges_of, keep_subtree, root_edges

_POLL_SECONDS = 0.02
_searches: "weakref.WeakSet[TreeSearch]" = weakref.WeakSet()


@atexit.register
def _end_all_threads() -> None:
    """A thread that is inside a network when Python exits makes the process abort."""
    for search in list(_searches):
        search.tree.state["stop"] = 1
        search.wait()


@dataclass(frozen=True)
class RootMove:
    """What a search knows about one move."""

    action: int
    prior: float
    visits: int
    q: float  # For the player to move, from -1 to 1; 0 without a visit.
    q_value: float | None = None  # W_v / N_v, if there is any.
    q_rollouts: float | None = None  # W_r / N_r, likewise.


class TreeSearch(ABC):
    """With one thread and a fixed number of simulations, a seed gives exactly the same search."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._threads: list[threading.Thread] = []
        _searches.add(self)
        self._errors: list[BaseException] = []
        self._sound = True  # An error may leave a tree that is not worth keeping.

    @abstractmethod
    def _tasks(self) -> list[Callable[[], None]]:
        """What each thread does until the budget is spent, or the state says to stop."""

    @abstractmethod
    def _withdraw(self) -> None:
        """Give up whatever the threads have left waiting."""

    def _node_after(self, actions: Sequence[int]) -> int:
        node = int(self.tree.state["root"])
        for action in actions:
            edges = edges_of(self.tree, node)
            node = int(edges["child"][edges["action"] == action].max(initial=LEAF))
        return node

    def _move_root(self, actions: Sequence[int] | None) -> None:
        """Keep only the tree that these moves from the root lead to; with None, keep nothing."""
        tree = self.tree
        reuse = actions is not None and self._sound and tree.settings["tree_reuse"]
        node = self._node_after(actions or ()) if reuse else LEAF
        keep_subtree(tree, node if tree.nodes[node]["visits"] < MAX_VISITS // 2 else LEAF)
        self._sound = True

    def _allow_only(self, actions: Sequence[int]) -> None:
        edges = root_edges(self.tree)
        edges["barred"] = ~np.isin(edges["action"], actions)

    def start(self, simulations: int | None = None) -> None:
        """Search in the background until `stop`, or until that many more simulations are done."""
        self.stop()
        state = self.tree.state
        state["stop"] = state["simulations"] = 0
        state["budget"] = simulations or MAX_VISITS
        for task in self._tasks():
            self._threads.append(threading.Thread(target=self._work, args=(task,), daemon=True))
            self._threads[-1].start()

    def _work(self, task: Callable[[], None]) -> None:
        try:
            task()
        except BaseException as error:
            self._errors.append(error)
            self.tree.state["stop"] = 1

    def wait(self, seconds: float | None = None) -> bool:
        """Wait until the search ends by itself, or for so long. Says whether it still runs."""
        deadline = None if seconds is None else time.monotonic() + seconds
        for thread in self._threads:
            thread.join(None if deadline is None else max(deadline - time.monotonic(), 0))
        return any(thread.is_alive() for thread in self._threads)

    def stop(self) -> None:
        """End the threads, leaving no virtual loss behind. Raises any error that one met."""
        self.tree.state["stop"] = 1
        self.wait()
        self._threads.clear()
        self._withdraw()
        if self._errors:
            error, self._errors, self._sound = self._errors[0], [], False
            raise error

    def run(
        self,
        simulations: int | None = None,
        seconds: float | None = None,
        watch: Callable[[], None] | None = None,
    ) -> None:
        """Search until either limit is reached, calling `watch` now and then."""
        deadline = time.monotonic() + (np.inf if seconds is None else seconds)
        self.start(simulations)
        try:
            while (left := deadline - time.monotonic()) > 0:
                if not self.wait(min(left, _POLL_SECONDS if watch else 60)):
                    break
                if watch:
                    watch()
        finally:
            self.stop()

    @property
    def simulations(self) -> int:
        """Since the last start."""
        return int(self.tree.state["simulations"])

    @property
    def mixing(self) -> float:
        """λ, the rollouts' weight in Q."""
        return float(self.tree.state["mixing"])

    def moves(self, line: Sequence[int] = ()) -> list[RootMove]:
        """The moves that may be played, most visited first. May be read during a search.

        After a `line` of actions from the root there are none, unless the tree has a node there.
        """
        edges = edges_of(self.tree, self._node_after(line))
        edges = edges[edges["barred"] == 0]  # A copy.
        edges["virtual"] = 0
        rows = edges[["action", "P", "N", "N_r", "W_r", "N_v", "W_v"]].tolist()
        moves = [
            RootMove(
                action,
                prior,
                n,
                action_value(edges[i], self.tree.state) if n else 0.0,
                w_v / n_v if n_v else None,
                w_r / n_r if n_r else None,
            )
            for i, (action, prior, n, n_r, w_r, n_v, w_v) in enumerate(rows)
        ]
        return sorted(moves, key=lambda move: (move.visits, move.q, move.prior), reverse=True)

    def variation(self, action: int) -> list[int]:
        """The principal variation that starts with a move at the root."""
        edges = root_edges(self.tree)
        edge, line = edges[edges["action"] == action][0], [action]
        while edge["child"] > LEAF and (edges := edges_of(self.tree, edge["child"]))["N"].any():
            edge = edges[edges["N"].argmax()]
            line.append(int(edge["action"]))
        return line
