"""Progress of long work, on standard error."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

SECONDS_BETWEEN_LOG_LINES = 15


def track(items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
    """Yield `items` under a bar on a terminal, or with an occasional line in a log."""
    if sys.stderr.isatty():
        from rich import console, markup, progress

        yield from progress.track(
            items,
            markup.escape(description),
            total,
            transient=True,
            console=console.Console(stderr=True),
        )
        return
    last_line = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - last_line > SECONDS_BETWEEN_LOG_LINES:
            say(f"{description}: {done} of {total}")
            last_line = time.monotonic()


def say(message: str) -> None:
    """Tell the user something that is not part of the command's result."""
    print(message, file=sys.stderr, flush=True)
