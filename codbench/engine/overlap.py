"""Reading and writing files while the model works, with only a few images in memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

DEPTH = 2  # threads on each side of the model, and the images that wait there


def read_ahead(read: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, a few items ahead of the caller."""
    with ThreadPoolExecutor(DEPTH) as pool:
        waiting: deque[Future[Result]] = deque()
        for item in items:
            waiting.append(pool.submit(read, item))
            if len(waiting) > DEPTH:
                yield waiting.popleft().result()
        yield from (each.result() for each in waiting)


@contextmanager
def working_behind(work: Callable[..., object]) -> Iterator[Callable[..., None]]:
    """Yields `work` as a call that returns early. Errors come in a later call, or at the end."""
    with ThreadPoolExecutor(DEPTH) as pool:
        waiting: deque[Future[object]] = deque()

        def start(*arguments: Any) -> None:
            waiting.append(pool.submit(work, *arguments))
            if len(waiting) > DEPTH:
                waiting.popleft().result()

        yield start
        for each in waiting:
            each.result()
