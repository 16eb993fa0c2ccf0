"""Writes that leave either the old file or the whole new one, whatever interrupts them."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from codbench.errors import CodbenchError

PARTIAL_SUFFIX = ".partial"


@contextmanager
def atomic_path(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a hidden sibling of `path` to write; it replaces `path` if the block succeeds.

    `durable` also flushes it to the disk first, so that it survives a power cut.
    """
    partial = path.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            if durable:
                with partial.open("rb+") as written:
                    os.fsync(written.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise CodbenchError(f"Cannot write {path}: {error.strerror or error}.") from error


def remove_leftovers(folder: Path) -> None:
    """Delete what a killed writer left. Only the folder's one writer may call this."""
    for partial in folder.glob(f".*{PARTIAL_SUFFIX}"):
        partial.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes, durable: bool = True) -> None:
    with atomic_path(path, durable) as partial:
        partial.write_bytes(content)


def write_text(path: Path, text: str, durable: bool = True) -> None:
    write_bytes(path, text.encode(), durable)
