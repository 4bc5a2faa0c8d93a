"""Side jobs in forked copies of the process, for a program that owns it.

A search is thousands of short kernels with Python between them, so threads would mostly wait for each other.
A fork shares the table and the loaded kernels, and starts within milliseconds. But it leaves every other
thread behind, so a library must not make one unasked, and a side job may use nothing but NumPy and the
kernels.
"""

import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import Any, NoReturn, TypeVar

from .. import _progress

T = TypeVar("T")
U = TypeVar("U")

_MOST_SHARES = 4  # of one job, beyond which forking takes longer than it saves
_n_cores: ContextVar[int] = ContextVar("forks", default=1)


@contextmanager
def forking(n_cores: int) -> Iterator[None]:
    """Let side jobs use so many cores. Only on Linux are NumPy's libraries sure to survive a fork."""
    token = _n_cores.set(n_cores if sys.platform == "linux" else 1)
    try:
        yield
    finally:
        _n_cores.reset(token)


@contextmanager
def aside(job: Callable[[], T]) -> Iterator[Callable[[], T]]:
    """Start `job` on another core if that is allowed, and give what waits for its result, once.

    The job must change nothing. Where it has not run, or has failed, it is run by whoever asks for the
    result.
    """
    if _n_cores.get() == 1:
        yield job
        return
    (reading, writing), parent = os.pipe(), os.getpid()
    try:
        child = os.fork()
    except OSError:  # no memory or process to spare
        child = None
    if child == 0:
        os.close(reading)
        _serve(job, writing, parent)
    os.close(writing)

    def result() -> T:
        with suppress(EOFError, pickle.UnpicklingError):
            return pickle.load(pipe)
        return job()

    try:
        with os.fdopen(reading, "rb") as pipe:
            yield result
    finally:
        if child:
            # Where SIGCHLD is ignored, it may be gone already.
            with suppress(ProcessLookupError, ChildProcessError):
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


def shared_out(function: Callable[[T], U], items: Sequence[T]) -> list[U]:
    """`function` of each item, with all but the first run of items set `aside`."""

    def run(share: int) -> list[U]:
        own = items[share * len(items) // n_shares : (share + 1) * len(items) // n_shares]
        return list(_progress.counted(map(function, own), len(own)))

    n_shares = max(min(_n_cores.get(), _MOST_SHARES, len(items)), 1)
    with ExitStack() as stack:
        others = [stack.enter_context(aside(partial(run, share))) for share in range(1, n_shares)]
        return run(0) + [each for result in others for each in result()]


def _end_with(parent: int) -> None:
    """Have this process end soon after its parent, which may be killed with no chance to say so."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def _serve(job: Callable[[], Any], writing: int, parent: int) -> NoReturn:
    try:
        _end_with(parent)
        from threadpoolctl import threadpool_limits

        threadpool_limits(1)  # a BLAS that stands on OpenMP would wait for ever for the threads left behind
        with forking(1), _progress.listening(None), os.fdopen(writing, "wb") as pipe:
            warnings.simplefilter("error")  # so that the parent is the one to give them
            pickle.dump(job(), pipe)
    finally:
        os._exit(0)  # without unwinding, since all that is open belongs to the parent
