"""Input past a stated limit is refused in a process that has too little memory to hold it."""

import struct
import subprocess
import sys
import zlib

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps memory with RLIMIT_AS")

# Whatever the imports took, the work gets 200 MB more.
CAPPED = """
import resource, sys
from pathlib import Path
from codbench.errors import CodbenchError
{imports}
used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 200 * 2**20, -1))
path = Path(sys.argv[1])
try:
    {work}
except CodbenchError as error:
    print(error)
"""


def refusal(imports, work, path):
    code = CAPPED.format(imports=imports, work=work)
    done = subprocess.run(
        [sys.executable, "-c", code, path], capture_output=True, text=True, timeout=100
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def sparse(path, size):
    with path.open("wb") as file:
        file.truncate(size)
    return path


@pytest.mark.parametrize("side", [13_000, 60_000])
@pytest.mark.parametrize("reader", ["read_image", "read_mask", "read_prediction"])
def test_pixels(tmp_path, reader, side):
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0),
        b"IDAT" + zlib.compress(b"0"),
        b"IEND",
    ]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    (tmp_path / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))
    message = refusal(
        f"from codbench.io.images import {reader}", f"{reader}(path)", tmp_path / "huge.png"
    )
    assert "huge.png" in message and "160,000,000 pixels" in message


def test_prompt_file(tmp_path):
    imports = "import codbench.prompts.prompt_file\nfrom codbench.prompts import read_prompts"
    message = refusal(imports, "read_prompts(path)", sparse(tmp_path / "huge.json", 2**30))
    assert "huge.json" in message and "256" in message


def test_prompt_points(tmp_path):
    work = "codbench.prompts.Prompt.of(sketch=[[[1, 2]] * 300_000])"
    assert "200,000" in refusal("import codbench.prompts", work, tmp_path)


def test_archive(tmp_path):
    words = ["data", "fetch", "NC4K", "--yes", "--data", str(tmp_path), "--archive"]
    imports = "import codbench.data.fetch\nfrom codbench.cli import build_app\napp = build_app()"
    archive = sparse(tmp_path / "huge.zip", 21 * 2**30)
    message = refusal(imports, f"app([*{words}, str(path)])", archive)
    archive.unlink()
    assert "huge.zip" in message and "20 GB" in message


REQUEST = """
import asyncio
from codbench.annotate.guards import Guard

async def receive():
    return {"type": "http.request", "body": bytes(2**30)}

async def send(message):
    print(message)

headers = [(b"host", b"localhost"), (b"origin", b"http://localhost")]
headers.append((b"content-length", b"%d" % 2**30))
scope = dict(type="http", method="POST", path="/api/save", query_string=b"", headers=headers)
guard = Guard(lambda scope, receive, send: receive(), None)
"""


def test_request(tmp_path):
    pytest.importorskip("starlette")
    message = refusal(REQUEST, "asyncio.run(guard(scope, receive, send))", tmp_path)
    assert "413" in message and "16 MB" in message
