"""The command as a process of its own, which may cut corners on starting and stopping."""

import gc

from ._command import main


def start() -> int:
    # Imports and the compiler make a million objects and little garbage. None needs collecting at the end.
    gc.set_threshold(2_000_000)
    status = main()
    gc.freeze()
    return status


if __name__ == "__main__":
    raise SystemExit(start())
