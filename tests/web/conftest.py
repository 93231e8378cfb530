import contextlib
import socket
import threading

import pytest
from playwright.sync_api import expect, sync_playwright
from werkzeug.serving import make_server

from alphago.play.models.opening import open_model
from alphago.play.models.twenty48 import TileModel
from alphago.web.app import HOST, create_app
from tests.web.helpers import searches, until

expect.set_options(timeout=60_000)


class Server:
    """The real routes. Stopping it cuts every connection, and a new start remembers nothing."""

    def __init__(self):
        self.port, self.is_up = 0, False
        self._models = {name: open_model(name) for name in ("9x9", "19x19", "zero-9x9")}
        self._tile_models = {name: TileModel(name) for name in ("2048", "2048-best")}

    def start(self):
        app, self._sockets = create_app(self._models, self._tile_models), []
        self._server = make_server(HOST, self.port, app, threaded=True)
        self._server.verify_request = lambda request, _: self._sockets.append(request) or True
        self.port, self.is_up = self._server.port, True
        self._thread = threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True)
        self._thread.start()

    def stop(self):
        self._server.shutdown()
        self._thread.join()
        for connection in self._sockets:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.is_up = False


@pytest.fixture(scope="module")
def server():
    server = Server()
    server.start()
    yield server
    server.stop()


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def tab(server, browser):
    """Its `questions` are those that it was asked, which it answered by `agrees`."""
    faults, context = [], browser.new_context(has_touch=True)
    tab = context.new_page()
    tab.home, tab.questions, tab.agrees = f"http://{HOST}:{server.port}/", [], True

    def answer(dialog):
        tab.questions += [dialog.message] * (dialog.type == "confirm")
        dialog.accept() if tab.agrees else dialog.dismiss()

    tab.set_default_timeout(60_000)
    tab.on("dialog", answer)
    tab.on("pageerror", faults.append)
    tab.on("request", lambda request: tab.home in request.url or faults.append(request.url))
    yield tab
    context.close()
    if not server.is_up:
        server.start()
    assert not faults
    until(lambda: searches() == 0)


@pytest.fixture
def page(tab):
    """The Go page."""
    tab.goto(tab.home)
    expect(tab.locator("#status")).to_contain_text("Move 0")
    return tab
