"""A download that resumes, and that does not mistake a web page for the archive."""

import re
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from codbench.data.fetch_unpack import check_archive_size, check_room
from codbench.errors import CodbenchError
from codbench.progress import say, track

CHUNK = 2**20
TIMEOUT_SECONDS = 60
ATTEMPTS = 5


def download(url: str, partial: Path, advice: str) -> None:
    """Complete the file `partial` from `url`. `advice` ends any error that the server causes."""
    if not url.lower().startswith(("http://", "https://")):
        raise CodbenchError(f"{url} is not an http(s) address. For a file, use --archive.")
    for attempts_left in reversed(range(ATTEMPTS)):
        had = _size(partial)
        try:
            return _continue(url, partial, advice)
        except (OSError, HTTPException, ValueError) as error:
            if not attempts_left or _size(partial) <= had:
                kept = " The same command resumes it." if _size(partial) else ""
                reason = getattr(error, "reason", error)
                raise CodbenchError(f"The download failed: {reason}.{kept} {advice}") from error
            say("The connection broke. Resuming.")


def _continue(url: str, partial: Path, advice: str) -> None:
    start = _size(partial)
    request = Request(url, headers={"Range": f"bytes={start}-"} if start else {})
    try:
        response = urlopen(request, timeout=TIMEOUT_SECONDS)
    except HTTPError as error:
        with error:
            if start and error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                return  # nothing is left to get; the checksum and the archive's own judge it
            raise _refusal(error.read(CHUNK), f"status {error.code}", advice) from error
    with response:
        if response.headers.get_content_type() == "text/html":
            raise _refusal(response.read(CHUNK), "a web page", advice)
        if response.status != HTTPStatus.PARTIAL_CONTENT:
            start = 0
        elif not response.headers.get("Content-Range", "").startswith(f"bytes {start}-"):
            raise _refusal(b"", "another part of the file", advice)
        _save(response, partial, start)


def _save(response: HTTPResponse, partial: Path, start: int) -> None:
    stated = response.length or 0
    check_archive_size(start + stated, "The download")
    check_room(stated, partial.parent)
    chunks = iter(lambda: response.read(CHUNK), b"")
    with partial.open("ab" if start else "wb") as file:
        for chunk in track(chunks, "Downloading (MB)", -(-stated // CHUNK)):
            check_archive_size(file.tell() + len(chunk), "The download")
            file.write(chunk)
    if _size(partial) < start + stated:  # http.client lets a short body pass
        raise ConnectionError("the connection closed early")


def _refusal(page: bytes, answer: str, advice: str) -> CodbenchError:
    if re.search(rb"quota|too many users", page, re.IGNORECASE):
        answer = "a page that says its download quota is used up, which can last a day"
    elif re.search(rb"sign[- ]?in", page, re.IGNORECASE):
        answer = "a sign-in page"
    return CodbenchError(f"Instead of the archive, the server answered with {answer}. {advice}")


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
