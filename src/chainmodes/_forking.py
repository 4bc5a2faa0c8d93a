"""polars' threads do not survive a fork, and a child that needs them waits for ever."""

import os
import sys
import threading
from typing import Any

_PATIENCE_SECONDS = 2.0

_origin = os.getpid()
_working_in: int | None = None


def check_not_forked() -> None:
    """Call this before any work in polars. A fork is harmless if the parent never started the threads."""
    global _working_in
    if _working_in == os.getpid():
        return
    multiprocessing: Any = sys.modules.get("multiprocessing")
    is_child = os.getpid() != _origin or (
        multiprocessing and multiprocessing.parent_process() and multiprocessing.get_start_method() != "spawn"
    )
    if is_child and (_working_in or not _polars_answers()):
        raise RuntimeError(
            "This process was forked from one that had used polars, which would hang here. "
            'Start it with spawn, as in multiprocessing.get_context("spawn").Pool().'
        )
    _working_in = os.getpid()


def _polars_answers() -> bool:
    """polars does not tell whether its threads were started, so give them a moment's work."""
    import polars as pl

    trial = threading.Thread(target=lambda: pl.read_csv(b"a\n1\n2\n").group_by("a").len(), daemon=True)
    trial.start()
    trial.join(_PATIENCE_SECONDS)
    return not trial.is_alive()
