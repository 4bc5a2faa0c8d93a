"""The command as a process of its own, which may cut corners on starting and stopping."""

import gc
import os

from ._command import main


def start() -> int:
    # Imports and the compiler make a million objects and little garbage. None needs collecting at the end.
    gc.set_threshold(2_000_000)
    # Our matrices are small, and BLAS's idle threads would spin on the cores that ours need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    status = main(may_fork=True)
    gc.freeze()
    return status


if __name__ == "__main__":
    raise SystemExit(start())
