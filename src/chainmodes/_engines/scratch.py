"""The engine for tables larger than memory: parts wait in a scratch file between passes."""

import pickle
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _progress
from .parts import Parts, T, U
from .threads import Threads


@dataclass(frozen=True)
class _Entry:
    """Where a part lies: its pickled outline, and then the contents of its arrays."""

    offset: int
    sizes: list[int]


class ScratchParts(Parts[T]):
    """Parts in a file that has no name, so that it is gone however the process ends.

    `cleanup` closes the file. Parts are read rather than mapped, which keeps them out of resident memory.
    """

    def __init__(self, parts: Iterable[T], threads: Threads, cleanup: ExitStack) -> None:
        self._threads, self._cleanup, self._lock = threads, cleanup, threading.Lock()
        self._file = cleanup.enter_context(tempfile.TemporaryFile(prefix="chainmodes-"))  # noqa: SIM115
        self._entries = list(map(self._write, parts))

    def _write(self, part: T) -> _Entry:
        buffers: list[pickle.PickleBuffer] = []
        outline, offset = pickle.dumps(part, 5, buffer_callback=buffers.append), self._file.tell()
        pieces = [memoryview(outline), *(buffer.raw() for buffer in buffers)]
        try:
            return _Entry(offset, [self._file.write(piece) for piece in pieces])
        except OSError as error:
            advice = f"{error.strerror} in the scratch folder {tempfile.gettempdir()}. Set TMPDIR to another"
            raise OSError(error.errno, advice) from None

    def _read(self, entry: _Entry) -> T:
        outline, *buffers = pieces = [np.empty(size, np.uint8).data for size in entry.sizes]
        with self._lock:
            self._file.seek(entry.offset)
            for piece in pieces:
                self._file.readinto(piece)
        return pickle.loads(outline, buffers=buffers)

    def each(self, function: Callable[[T], U]) -> Iterator[U]:
        results = self._threads.map(lambda entry: function(self._read(entry)), self._entries)
        return _progress.counted(results, len(self._entries))

    def convert(self, function: Callable[[T, Threads], Iterable[U]]) -> Parts[U]:
        entries = _progress.counted(self._entries, len(self._entries))
        with self._file:
            new_parts = (new for entry in entries for new in function(self._read(entry), self._threads))
            return ScratchParts(new_parts, self._threads, self._cleanup)

    def gather(self, function: Callable[[T], NDArray]) -> NDArray:
        return spooled(self.each(function))


def spooled(pieces: Iterable[NDArray]) -> Any:
    """The pieces end to end, in an array whose pages are read from disk only when they are touched."""
    with tempfile.TemporaryFile(prefix="chainmodes-") as file:
        n_rows = 0
        for piece in pieces:
            file.write(piece.tobytes())
            n_rows += len(piece)
        file.flush()
        return (
            np.asarray(np.memmap(file, piece.dtype, "c", shape=(n_rows, *piece.shape[1:])))
            if n_rows
            else piece
        )
