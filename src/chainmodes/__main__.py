"""The command as a process of its own, which may cut corners on starting and stopping."""

import atexit
import gc
import os
import sys
from contextlib import suppress

from ._command import main


def start() -> int:
    # Imports and the compiler make a million objects and little garbage. None needs taking apart at the end.
    gc.set_threshold(2_000_000)
    status: int | None = None

    @atexit.register  # first, so that it runs after every library's own cleaning up
    def leave() -> None:
        if status is not None:
            for stream in filter(None, (sys.stdout, sys.stderr)):
                with suppress(OSError):  # which `main` has met and told already
                    stream.flush()
            os._exit(status)

    # Our matrices are small, and BLAS's idle threads would spin on the cores that ours need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    status = main(may_fork=True)
    return status


if __name__ == "__main__":
    raise SystemExit(start())
