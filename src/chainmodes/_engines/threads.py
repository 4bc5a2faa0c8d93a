"""A thread pool owned by one call.

A pool that outlived the call would hang forked children, and numba's own `parallel=True` aborts when
two fits run at once.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from numbers import Integral
from typing import Self, TypeVar

from .._errors import InputError

T = TypeVar("T")
U = TypeVar("U")


class Threads:
    """`n_jobs` threads: `None` or -1 for every core, -2 for all but one, and so on."""

    def __init__(self, n_jobs: int | None = None) -> None:
        n_jobs = -1 if n_jobs is None else n_jobs
        if not isinstance(n_jobs, Integral) or n_jobs == 0:
            raise InputError(f"n_jobs must be a whole number other than 0, or None; got {n_jobs!r}.")
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self.count: int = int(n_jobs) if n_jobs > 0 else max(1, cores + 1 + int(n_jobs))
        self._pool: ThreadPoolExecutor | None = None

    def __enter__(self) -> Self:
        if self.count > 1:
            self._pool = ThreadPoolExecutor(self.count, "chainmodes")
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
            self._pool = None

    def map(self, function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
        """Yield results in order, with only a few waiting at any time so that memory stays bounded."""
        if self._pool is None or (isinstance(items, Sized) and len(items) < 2):
            yield from map(function, items)
            return
        waiting: deque[Future[U]] = deque()
        for item in items:
            waiting.append(self._pool.submit(function, item))
            if len(waiting) > 2 * self.count:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()

    def run(self, function: Callable[[T], U], items: Iterable[T]) -> list[U]:
        return list(self.map(function, items))

    def for_work(self, n_cells: int) -> "Threads":
        """These threads, or none when the work is too small to pay for waking them."""
        return self if n_cells >= 500_000 else SERIAL

    def for_columns(self, n_rows: int, n_columns: int) -> "Threads":
        """Likewise for work by column, which on short columns is mostly Python's and so gains nothing."""
        return self.for_work(n_rows * n_columns) if n_rows >= 5000 else SERIAL


SERIAL = Threads(1)
