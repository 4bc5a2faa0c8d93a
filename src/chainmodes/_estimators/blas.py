"""BLAS on one thread.

Its threads spin while they wait for each other. On our small matrices they gain little on an idle machine,
and beside any other work they make a call many times slower.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)  # finding the libraries takes milliseconds
_lock, _limit = Lock(), ExitStack()
_n_calls = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so the last of overlapping calls is the one to lift it."""
    global _n_calls
    with _lock:
        if not _n_calls:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _n_calls += 1
    try:
        yield
    finally:
        with _lock:
            _n_calls -= 1
            if not _n_calls:
                _limit.close()
