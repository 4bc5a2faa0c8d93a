"""The command as a process of its own, which may cut corners on starting and stopping."""

import gc

from ._command import main


def start() -> int:
    # Imports make a million objects and no garbage, and nothing needs collecting on the way out.
    gc.set_threshold(500_000)
    status = main()
    gc.freeze()
    return status


if __name__ == "__main__":
    raise SystemExit(start())
