"""Downloads, from a server on loopback."""

import gzip
import hashlib
import io
import random
import socket
import threading
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
import requests

from miml_core import MIMLError
from miml_core._runtime.progress import watching
from miml_core.catalog import addresses, download
from miml_core.catalog.download import Download, members_digest
from tests.datasets.check_downloads import catalog_downloads, check

CONTENT = random.Random(0).randbytes(200_000).hex().encode()
FILE = Download(
    "set one.mat", "http://127.0.0.1/unused", len(CONTENT), hashlib.sha256(CONTENT).hexdigest()
)
PIECE = 2**14


@dataclass(frozen=True)
class Reply:
    status: int = 200
    body: bytes = CONTENT
    headers: dict = field(default_factory=dict)
    chunked: bool = False
    cut_at: int | None = None


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        replies, asked = self.server.replies, self.server.asked
        reply = replies[min(len(asked), len(replies) - 1)]
        asked.append(self.path)
        body, length = reply.body, {"Content-Length": len(reply.body)}
        if reply.chunked:
            pieces = [body[at : at + PIECE] for at in range(0, len(body), PIECE)]
            body = b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in (*pieces, b""))
            length = {"Transfer-Encoding": "chunked"}
        self.send_response(reply.status)
        for name, value in (length | reply.headers | {"Connection": "close"}).items():
            self.send_header(name, str(value))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body[: reply.cut_at])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """Gives its `replies` in turn, and the last one from then on."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.asked = [Reply()], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("MIML_MIRROR", f"{server.url}/mirror/")
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def saved(tmp_path, monkeypatch):
    """Lists what lies in the data folder."""
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path / "data"))
    return lambda: [path.name for path in tmp_path.glob("data/*")]


@pytest.fixture(autouse=True)
def slept(monkeypatch):
    pauses = []
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=pauses.append))
    return pauses


def shares_of(file):
    shares = []
    with watching(lambda task, share: shares.append(share) if file.name in task else None):
        file.ensure()
    return shares


def test_a_download_is_verified_and_saved(server, saved):
    FILE.ensure()
    assert server.asked == ["/mirror/set%20one.mat"]
    assert (FILE.read(), saved()) == ({FILE.name: CONTENT}, [FILE.name])


def test_progress_counts_the_bytes_of_a_chunked_reply(server):
    server.replies = [Reply(chunked=True)]
    expected = [count / len(CONTENT) for count in range(0, len(CONTENT), PIECE)]
    assert list(dict.fromkeys(shares_of(FILE))) == [*expected, 0.99, 1]


@pytest.mark.parametrize(
    ("reply", "listed_size"),
    [
        (Reply(), 10),
        (Reply(body=gzip.compress(CONTENT), headers={"Content-Encoding": "gzip"}), len(CONTENT)),
    ],
    ids=["the stated length wins", "but not a compressed one"],
)
def test_progress_rises_evenly(server, reply, listed_size):
    server.replies = [reply]
    shares = shares_of(replace(FILE, size=listed_size))
    assert shares == sorted(shares) and shares[-2:] == [0.99, 1]
    assert shares[len(shares) // 2] == pytest.approx(0.5, abs=0.15)


def test_a_file_larger_than_listed_is_not_done_early(server):
    server.replies = [Reply(chunked=True)]
    *before, last = shares_of(replace(FILE, size=len(CONTENT) // 2))
    assert max(before) < last == 1


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply(404), "404 Not Found: the file is not at this address"),
        (Reply(403), "403 Forbidden. Check whether a proxy"),
        (Reply(429), "429 Too Many Requests: it limits the downloads.*in a few minutes"),
        (Reply(503), "503 Service Unavailable: it is busy or down. Try again"),
        (Reply(cut_at=100), "broke off"),
        (Reply(chunked=True, cut_at=5000), "broke off"),
        (Reply(body=CONTENT[::-1]), "cut off or changed"),
    ],
)
def test_a_failure_leaves_nothing_and_says_what_to_do(server, saved, slept, reply, words):
    server.replies = [reply]
    with pytest.raises(MIMLError, match=rf"{words}.*MIML_MIRROR.*by hand as .*set one\.mat"):
        FILE.ensure()
    assert (len(server.asked), sum(slept), saved()) == (3, 3, [])


@pytest.mark.parametrize("fault", [Reply(503), Reply(429), Reply(cut_at=100_000)])
def test_a_transient_fault_is_tried_again(server, slept, fault):
    server.replies = [fault, Reply()]
    FILE.ensure()
    assert (FILE.is_intact(), len(server.asked), sum(slept)) == (True, 2, 1)


@pytest.mark.parametrize("listens", [False, True], ids=["refusing", "silent"])
def test_a_server_that_does_not_answer(monkeypatch, slept, listens):
    monkeypatch.setattr(download, "_TIMEOUT_SECONDS", 0.05)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        monkeypatch.setenv("MIML_MIRROR", f"http://127.0.0.1:{port.getsockname()[1]}")
        with pytest.raises(MIMLError, match="Check your connection"):
            FILE.ensure()
    assert sum(slept) == 3


@pytest.mark.parametrize(
    "stop", [KeyboardInterrupt(), BrokenPipeError(), requests.ConnectionError(), MIMLError("Stop")]
)
@pytest.mark.parametrize("first_reply", [Reply(), Reply(503)], ids=["receiving", "waiting"])
def test_what_progress_raises_ends_the_download_at_once(server, saved, slept, stop, first_reply):
    server.replies = [first_reply, Reply()]
    calls = []

    def progress(task, share):
        calls.append(share)
        if server.asked:
            raise stop

    with pytest.raises(type(stop)) as caught, watching(progress):
        FILE.ensure()
    assert caught.value is stop
    assert (len(calls), len(server.asked), saved()) == (3, 1, []) and sum(slept) <= 1


def test_a_saved_file_is_as_readable_as_any_other(server, tmp_path):
    FILE.ensure()
    (tmp_path / "other").touch()
    assert FILE.path.stat().st_mode == (tmp_path / "other").stat().st_mode


def test_a_mirror_folder_without_the_file(monkeypatch, tmp_path):
    monkeypatch.setenv("MIML_MIRROR", str(tmp_path))
    with pytest.raises(MIMLError, match=r"No such file.*MIML_MIRROR"):
        FILE.ensure()


def test_a_data_folder_that_cannot_be_written(server, tmp_path):
    (tmp_path / "data").write_text("a file in the folder's place")
    with pytest.raises(MIMLError, match=r"cannot be written.*MIML_DATA_DIR"):
        FILE.ensure()


def test_an_archive_is_judged_by_the_members_that_we_use(server):
    def serve(members):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        server.replies = [Reply(body=buffer.getvalue())]

    used = {"images/1.jpg": b"one"}
    file = replace(FILE, sha256=members_digest(used), members=r"images/\d+\.jpg")
    serve({"any-top/images/1.jpg": b"two"})
    with pytest.raises(MIMLError, match="cut off or changed"):
        file.ensure()
    serve({"any-top/README": b"extra", "any-top/images/1.jpg": b"one"})
    file.ensure()
    assert file.read() == used
    file.path.write_bytes(b"damaged")
    file.ensure()
    assert file.read() == used


def test_the_maintainers_check_asks_each_public_address(server, saved, capsys):
    files = [replace(FILE, name=name, url=f"{server.url}/public/{name}") for name in "abc"]
    server.replies = [*[Reply(404)] * 3, *[Reply(body=b"other")] * 3, Reply()]
    assert check(files) == 1
    assert server.asked == [*["/public/a"] * 3, *["/public/b"] * 3, "/public/c"]
    gone, changed, whole = capsys.readouterr().out.splitlines()
    assert gone.startswith("FAILED a") and "404" in gone
    assert changed.startswith("FAILED b") and "changed" in changed
    assert whole.startswith("ok")
    assert (check(files), saved()) == (0, [])


def test_the_maintainers_check_covers_every_address():
    listed = [value for value in vars(addresses).values() if isinstance(value, Download)]
    assert sorted(catalog_downloads(), key=str) == sorted(listed, key=str)
