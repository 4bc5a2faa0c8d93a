"""Time and peak memory of a call, and tables of them."""

import ctypes
import gc
import re
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

patience = 1.0
"""The factor on every budget of time."""


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float
    """The most resident memory that the first call added."""
    result: Any

    def __str__(self) -> str:
        return duration(self.seconds)


def resident(field: str) -> float:
    """Megabytes, as Linux reports them."""
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure(call: Callable[[], Any], budget: float = 1.0) -> Measured:
    """The median of up to nine calls, as many as start within `budget` seconds. Warm the call first."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    before, times, peak = resident("VmRSS"), [], None
    while len(times) < 9 and sum(times) < patience * budget:
        started = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - started)
        peak = resident("VmHWM") - before if peak is None else peak
    return Measured(median(times), peak, result)


def warmed(call: Callable[[], Any], budget: float = 1.0) -> Measured:
    call()
    return measure(call, budget)


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def ratio(peer: Measured, ours: Measured) -> str:
    times = peer.seconds / ours.seconds
    return f"{times:.0f}×" if times >= 10 else f"{times:.2g}×"


def markdown(header: list[str], lines: Iterable[list[str]]) -> str:
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in (header, rule, *lines))
