"""`map` on threads, in order, with only a few items in memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    workers: int | None = None,
    ahead: int | None = None,
    in_turns: bool = False,
) -> Iterator[Result]:
    """Like `map`. An error or Ctrl-C cancels the work that has not begun.

    Args:
        workers: by default, one for each core.
        ahead: how many items are taken before the caller needs them; by default 16 a worker.
        in_turns: the threads rest while the caller works, and while `items` makes the next ones.
    """
    workers = workers or available_cores()
    ahead = ahead or 16 * workers
    pool, items = ThreadPoolExecutor(workers), iter(items)
    queued: deque[Future[Result]] = deque()
    try:
        while in_turns and (turn := list(islice(items, ahead))):
            yield from list(pool.map(work, turn))
        for item in items:
            queued.append(pool.submit(work, item))
            if len(queued) > ahead:
                yield queued.popleft().result()
        yield from (future.result() for future in queued)
    finally:
        pool.shutdown(cancel_futures=True)
