import hashlib
import socket
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from survutil.datasets import store
from survutil.datasets.fetch import fetch
from survutil.errors import InputError

WORKBOOK = b"a made-up workbook" * 100


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.rsplit("/", 1)[-1]
        self.server.asked.append(self.path)
        if name not in self.server.files:
            self.send_error(404)
            return
        body = self.server.files[name]
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if name in self.server.cut else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(empty_store, made_up_nhanes, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(store, "WORKBOOK_SHA256", hashlib.sha256(WORKBOOK).hexdigest())
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {store.WORKBOOK: WORKBOOK, **made_up_nhanes}
        server.cut, server.asked = set(), []
        root = f"http://127.0.0.1:{server.server_port}"
        server.urls = (f"{root}/{store.WORKBOOK}", root + "/{year}/{name}")
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def present(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_file_arrives_once(server, empty_store, capsys):
    fetch(*server.urls)
    assert present(empty_store) == server.files
    assert len(store.fetched_files()) == 46
    assert {"/2001/L40_B.xpt", "/2005/BIOPRO_D.xpt", "/2017/CBC_J.xpt"} <= set(server.asked)
    assert "46/46" in capsys.readouterr().err
    fetch(*server.urls)
    assert len(server.asked) == 46


def test_bad_downloads_are_named_leave_nothing_and_lose_no_others(server, empty_store):
    whole = dict(server.files)
    server.cut = {"DEMO_C.xpt"}
    del server.files["BMX_D.xpt"]
    damaged = {
        store.WORKBOOK: WORKBOOK + b"!",
        "CBC_E.xpt": b"<html>Page not found</html>",
        "BIOPRO_F.xpt": whole["BIOPRO_F.xpt"][:-8000],
        "BIOPRO_G.xpt": whole["BIOPRO_G.xpt"][:-7],
        "KIQ_U_H.xpt": whole["DEMO_H.xpt"],
        "BMX_I.xpt": whole["BMX_J.xpt"],
        "BMX_J.xpt": b"",
    }
    server.files |= damaged
    bad = {*damaged, "DEMO_C.xpt", "BMX_D.xpt"}
    with pytest.raises(InputError) as raised:
        fetch(*server.urls)
    for words in (*bad, "cut short", "404", "SHA-256", "no column KIQ022", "SURVUTIL_DATA"):
        assert words in str(raised.value)
    assert set(present(empty_store)) == set(whole) - bad

    server.files, server.cut, server.asked = whole, set(), []
    fetch(*server.urls)
    assert len(server.asked) == len(bad)


def test_an_unreachable_server_does_not_stop_the_other(server, empty_store):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match=r"(?s)could not be reached.*drop them"):
            fetch(server.urls[0], f"http://127.0.0.1:{closed.getsockname()[1]}/{{name}}")
    assert present(empty_store) == {store.WORKBOOK: WORKBOOK}


def test_a_users_own_copy_is_never_overwritten(server, empty_store):
    empty_store.mkdir()
    store.workbook_file().write_bytes(b"with my notes")
    with pytest.raises(InputError, match="must be removed"):
        fetch(*server.urls)
    assert store.workbook_file().read_bytes() == b"with my notes"


def test_a_folder_that_cannot_be_written_is_named(server, empty_store):
    empty_store.write_text("a file in the folder's place")
    with pytest.raises(InputError, match=r"Cannot write.*SURVUTIL_DATA"):
        fetch(*server.urls)


def test_the_store_imports_no_heavy_library():
    code = "import sys, survutil.datasets.store; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
