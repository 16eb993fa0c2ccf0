import hashlib
import io
import random
import stat
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from filelock import FileLock

from codbench.data import fetch, fetch_unpack
from codbench.io.layouts import find_standard_split

FILES = {"Imgs/1.jpg": random.Random(0).randbytes(50_000), "GT/1.png": b"mask"}
QUOTA_PAGE = b"<html><title>Google Drive - Quota exceeded</title>Too many users have viewed"


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


ARCHIVE = zipped(FILES | {"__MACOSX/._1.jpg": b"litter"})


class Handler(BaseHTTPRequestHandler):
    """Serves ARCHIVE. Each request takes the next of the server's `troubles`, if any is left."""

    def do_GET(self):
        trouble = self.server.troubles.pop(0) if self.server.troubles else {}
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.starts.append(start)
        start = 0 if trouble.get("ignores_range") else start
        body = trouble.get("body", ARCHIVE[start:])
        self.send_response(trouble.get("status", 206 if start else 200))
        self.send_header("Content-Type", trouble.get("type", "application/zip"))
        self.send_header("Content-Range", f"bytes {start}-{len(ARCHIVE) - 1}/{len(ARCHIVE)}")
        if not trouble.get("no_length"):
            self.send_header("Content-Length", trouble.get("length", len(body)))
        self.end_headers()
        self.wfile.write(body[: trouble.get("cut")])

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """Every dataset's address is this local server's, so that no test can reach a publisher."""
    with HTTPServer(("127.0.0.1", 0), Handler) as local:
        local.troubles, local.starts = [], []
        url, digest = f"http://127.0.0.1:{local.server_port}/", hashlib.sha256(ARCHIVE).hexdigest()
        sources = [
            replace(each, url=each.url and url, sha256=each.sha256 and digest)
            for each in fetch.SOURCES
        ]
        monkeypatch.setattr(fetch, "SOURCES", sources)
        monkeypatch.setenv("no_proxy", "*")
        threading.Thread(target=local.serve_forever, args=(0.01,), daemon=True).start()
        yield local
        local.shutdown()


@pytest.fixture
def root(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def get(cli, root):
    def run(*options, name="nc4k", status=0):
        return cli("data", "fetch", name, "--data", root, "--yes", *options, status=status)

    return run


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def assert_installed(root):
    assert files_in(root) == {f"NC4K/{name}": content for name, content in FILES.items()}


def test_a_fetched_set_is_found_and_never_overwritten(get, root):
    assert "Terms: no licence" in get().out
    assert_installed(root)
    assert len(find_standard_split(root, "NC4K")) == 1
    (root / "NC4K/GT/1.png").write_bytes(b"mended")
    assert "already there" in get(status=1).err
    assert (root / "NC4K/GT/1.png").read_bytes() == b"mended"


@pytest.mark.parametrize(("answer", "status"), [("y\n", 0), ("n\n", 1), ("", 1)])
def test_nothing_is_downloaded_before_the_terms_are_accepted(
    cli, root, server, monkeypatch, answer, status
):
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    cli("data", "fetch", "NC4K", "--data", root, status=status)
    assert server.starts == ([] if status else [0])


@pytest.mark.parametrize("ignores_range", [False, True])
def test_a_broken_connection_resumes(get, root, server, ignores_range):
    server.troubles = [{"cut": 20_000}, {"ignores_range": ignores_range}]
    get()
    assert server.starts == [0, 20_000]
    assert_installed(root)


@pytest.mark.parametrize(
    ("trouble", "message"),
    [
        ({"body": QUOTA_PAGE, "type": "text/html; charset=utf-8", "status": 200}, "quota"),
        ({"body": QUOTA_PAGE, "type": "text/html", "status": 403}, "quota"),
        ({"body": b"<title>Sign in</title>", "type": "text/html", "status": 200}, "sign-in"),
        ({"body": b"", "status": 404}, "status 404"),
        ({"cut": 0}, "resumes"),
    ],
)
def test_a_refusal_is_explained_and_a_later_run_resumes(get, root, server, trouble, message):
    server.troubles = [{"cut": 20_000}, trouble]
    error = get(status=1).err
    assert message in error and "--archive" in error and not (root / "NC4K").exists()
    get()
    assert server.starts == [0, 20_000, 20_000]
    assert_installed(root)


def test_a_wrong_checksum_stops_unpacking_until_the_user_vouches(get, root, server):
    server.troubles = [{"body": (other := zipped(FILES))}]
    digest = hashlib.sha256(other).hexdigest()
    assert digest in get(status=1).err and not (root / "NC4K").exists()
    get("--archive", root / ".downloads/NC4K.zip", "--sha256", digest.upper())
    assert files_in(root / "NC4K") == FILES


def test_an_archive_of_the_users_is_unpacked_and_kept(get, root, tmp_path, server):
    assert "--archive" in get(name="CAMO", status=1).err
    (archive := tmp_path / "CAMO-V.1.0.zip").write_bytes(ARCHIVE)
    get("--archive", archive, name="CAMO")
    assert (files_in(root / "CAMO"), archive.read_bytes(), server.starts) == (FILES, ARCHIVE, [])


def link():
    member = zipfile.ZipInfo("link")
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda tmp: zipped(FILES | {"../../escaped": b"x"}), "lead out"),
        (lambda tmp: zipped({"a\\..\\..\\escaped": b"x"}), "lead out"),
        (lambda tmp: zipped({str(tmp / "escaped"): b"x"}), "lead out"),
        (lambda tmp: zipped({link(): b"Imgs"}), "a link"),
        (lambda tmp: zipped({"a/b": b"1", "a\\b": b"2"}), "twice"),
        (lambda tmp: zipped({}), "no files"),
        (lambda tmp: ARCHIVE[:30_000], "Cannot unpack"),
        (lambda tmp: ARCHIVE[:900] + b"damage" + ARCHIVE[906:], "CRC"),
        (lambda tmp: QUOTA_PAGE, "Cannot unpack"),
    ],
)
def test_a_bad_archive_leaves_nothing_behind(get, tmp_path, content, message):
    (archive := tmp_path / "bad.zip").write_bytes(content(tmp_path))
    assert message in get("--archive", archive, name="train-bundle", status=1).err
    assert list(files_in(tmp_path)) == ["bad.zip"]


@pytest.mark.parametrize(
    ("limit", "value", "trouble"),
    [
        ("MAX_FILES", 2, {}),
        ("MAX_UNPACKED_BYTES", 1000, {}),
        ("MAX_ARCHIVE_BYTES", 1000, {"no_length": True}),
        ("MAX_ARCHIVE_BYTES", 10**9, {"length": 10**12, "cut": 0}),
    ],
)
def test_limits(get, root, server, monkeypatch, limit, value, trouble):
    monkeypatch.setattr(fetch_unpack, limit, value)
    server.troubles = [trouble]
    assert "limit" in get(status=1).err and not (root / "NC4K").exists()


def test_two_fetches_do_not_share_a_download(get, root):
    (root / ".downloads").mkdir(parents=True)
    with FileLock(root / ".downloads/NC4K.lock"):
        assert "Another codbench" in get(status=1).err


def test_names_and_addresses_are_checked(cli, get, tmp_path):
    assert "train-bundle" in cli("data", "fetch").out
    assert "Did you mean COD10K" in get(name="cod10", status=1).err
    assert "--archive" in get("--url", tmp_path / "a.zip", status=1).err
