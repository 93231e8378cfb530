import gzip
import http.server
import random
import threading
from types import SimpleNamespace

import pytest

from alphago import api
from tests.helpers import alphago, assert_refused

ARCHIVE = gzip.compress(random.Random(0).randbytes(300_000))


@pytest.fixture
def server(monkeypatch):
    """A loopback server that follows `script`, one behaviour to a request, and then behaves."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            behaviour = httpd.script.pop(0) if httpd.script else "whole"
            httpd.requests.append(self.path)
            if isinstance(behaviour, int):
                self.send_error(behaviour)
                return
            body = b"<html>Please log in</html>" if behaviour == "page" else ARCHIVE
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:100_000] if behaviour == "cut" else body)

        def log_message(self, *_):
            pass

    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.script, httpd.requests, httpd.url = [], [], f"http://127.0.0.1:{httpd.server_port}"
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield httpd
        httpd.shutdown()


def test_a_download_is_tried_again_and_is_not_repeated(server, tmp_path):
    server.script = [503, "cut", "cut"]
    assert api.download("pro", out=tmp_path, mirror=server.url)["downloaded"] == 1
    assert (tmp_path / "pro/games.tgz").read_bytes() == ARCHIVE
    assert api.download("pro", out=tmp_path, mirror=server.url)["downloaded"] == 0
    assert server.requests == ["/games.tgz"] * 4


@pytest.mark.parametrize(
    ("script", "cause"),
    [(["page"], "not an archive"), ([404] * 9, "Not Found"), ([500] * 9, "Error")],
)
def test_a_failure_says_which_file_to_put_where(server, tmp_path, script, cause):
    server.script = list(script)
    with pytest.raises(api.InputError, match=cause) as error:
        api.download("pro", out=tmp_path, mirror=server.url)
    assert f"{server.url}/games.tgz" in str(error.value)
    assert str(tmp_path / "pro/games.tgz") in str(error.value)
    assert [file.name for file in (tmp_path / "pro").iterdir()] in ([], [".lock"])


def test_the_list_gives_terms_and_bad_names_are_refused(server, tmp_path):
    assert "by permission of KGS" in alphago("download").stdout
    options = ["--mirror", server.url, "--out", tmp_path]
    assert_refused(alphago("download", "ksg", *options), "did you mean 'kgs'")
    assert_refused(alphago("download", "kgs", "--file", "../x", *options), "not a plain file name")
    assert_refused(alphago("download", "tygem", *options), "by hand")
    assert server.requests == []


def test_a_file_that_is_no_archive_is_not_replaced(server, tmp_path):
    (tmp_path / "pro").mkdir()
    (tmp_path / "pro/games.tgz").write_text("mine")
    with pytest.raises(api.InputError, match="--force"):
        api.download("pro", out=tmp_path, mirror=server.url)
    assert api.download("pro", out=tmp_path, mirror=server.url, force=True)["downloaded"] == 1
