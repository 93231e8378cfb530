"""Ctrl-C must end a GTP engine that is waiting for a command."""

import io
import signal
import threading
import time
from types import SimpleNamespace

import pytest

from alphago.play.gtp.server import GtpEngine


class Heard(Exception):
    pass


def test_a_signal_that_does_not_wake_the_wait_is_heard_before_the_input_ends():
    heard, ended = threading.Event(), threading.Event()

    def hear(number, frame):
        raise Heard

    def lines():
        time.sleep(0.1)  # The engine is now waiting, on another thread than gets the signal.
        signal.pthread_kill(threading.get_ident(), signal.SIGUSR1)
        heard.wait(20)
        ended.set()
        yield from ()

    before = signal.signal(signal.SIGUSR1, hear)
    try:
        with pytest.raises(Heard):
            GtpEngine(SimpleNamespace(rest=lambda: None)).serve(lines(), io.StringIO())
        assert not ended.is_set()
    finally:
        heard.set()
        signal.signal(signal.SIGUSR1, before)
