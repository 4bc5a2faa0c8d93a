"""polars' threads do not survive a fork, and a child that needs them waits for ever."""

import os
import sys

_has_lost_polars = False


def _note_fork() -> None:
    global _has_lost_polars
    _has_lost_polars = "polars" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def check_not_forked() -> None:
    """Call this before any work in polars."""
    if _has_lost_polars:
        raise RuntimeError(
            "This process was forked from one that had loaded polars, which would hang here. Start it with "
            'spawn, as in multiprocessing.get_context("spawn"), or pass a pandas frame or an array.'
        )
