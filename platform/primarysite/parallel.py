"""Threads for work that releases the GIL. Celery's children may not start processes."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each thread holds a block of data, so this bounds memory on a large machine.
THREADS = min(4, os.cpu_count() or 1)


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int = THREADS
) -> Iterator[Result]:
    """Like `Executor.map`, but takes only a few items ahead of its consumer."""
    rest = iter(items)
    first = list(islice(rest, 2))
    if len(first) < 2:  # Thousands of small files would each start a thread.
        yield from map(function, first)
        return
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in chain(first, rest):
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
