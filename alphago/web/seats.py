"""Searches on behalf of tabs: each has its own, and it ends when nobody is listening."""

import atexit
import json
import queue
import threading
from collections.abc import Callable, Hashable, Iterator
from typing import Any, TypeVar

from alphago.core.errors import InputError

MAX_SEATS = 8
_HEARTBEAT_SECONDS = 0.1  # A write is the only way to learn that the page has gone.

Kept = TypeVar("Kept")
Message = dict[str, Any]
#: Sends a message, or with None only checks that it is still wanted. Raises if it is not.
Emit = Callable[[Message | None], None]


class _Unwanted(Exception):
    pass


class Seat:
    """Does one piece of work at a time, and keeps its engine for the next."""

    def __init__(self) -> None:
        self.turn = threading.Lock()
        self.latest = threading.Event()  # Set once the latest work is done or no longer wanted.
        self._key: Hashable = None
        self._kept: Any = None

    def kept(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        if key != self._key:
            self._kept, self._key = make(), key
        return self._kept


class Seats:
    """A `Seat` for each tab and kind of work, up to MAX_SEATS."""

    def __init__(self) -> None:
        self._seats: dict[Hashable, Seat] = {}  # The one used longest ago comes first.
        self._lock, self._closed = threading.Lock(), False
        atexit.register(self.close)  # A thread that is inside a network would abort the process.

    def close(self) -> None:
        """End all work, and wait for that. No more can start."""
        with self._lock:
            self._closed = True
        for seat in self._seats.values():
            seat.latest.set()
            with seat.turn:
                pass

    def _take(self, name: Hashable, ended: threading.Event) -> Seat:
        with self._lock:
            if self._closed:
                raise InputError("the server is stopping")
            seat = self._seats.pop(name, None) or Seat()
            if len(self._seats) >= MAX_SEATS:
                idle = [key for key, other in self._seats.items() if other.latest.is_set()]
                if not idle:
                    raise InputError("too many searches are running: close a tab")
                del self._seats[idle[0]]
            seat.latest.set()
            seat.latest, self._seats[name] = ended, seat
            return seat

    def stream(self, name: Hashable, work: Callable[[Seat, Emit], None]) -> Iterator[str]:
        """Lines of JSON from `work`, which replaces whatever that seat was doing."""
        ended = threading.Event()
        seat, messages = self._take(name, ended), queue.SimpleQueue[Message | None]()

        def emit(message: Message | None) -> None:
            if ended.is_set():
                raise _Unwanted
            if message:
                messages.put(message)

        def run() -> None:
            try:
                with seat.turn:
                    emit(None)
                    work(seat, emit)
                    emit({"done": True})  # Without it, the page knows that it was cut off.
            except _Unwanted:
                pass
            except InputError as error:
                messages.put({"error": str(error)})
            except Exception:
                messages.put({"error": "the engine failed: see the terminal"})
                raise
            finally:
                messages.put(None)

        def lines() -> Iterator[str]:
            threading.Thread(target=run, name="seat", daemon=True).start()
            try:
                while True:
                    try:
                        message = messages.get(timeout=_HEARTBEAT_SECONDS)
                    except queue.Empty:
                        yield "\n"
                        continue
                    if message is None:
                        return
                    yield json.dumps(message) + "\n"
            finally:
                ended.set()

        return lines()
