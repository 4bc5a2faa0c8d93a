"""The engine for tables that fit in memory."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from .parts import Parts, T, U
from .threads import SERIAL, Threads


@dataclass(frozen=True)
class MemoryParts(Parts[T]):
    parts: list[T]
    threads: Threads = SERIAL

    def each(self, function: Callable[[T], U]) -> Iterator[U]:
        return self.threads.map(function, self.parts)

    def convert(self, function: Callable[[T, Threads], Iterable[U]]) -> Parts[U]:
        new_parts = [new for part in self.parts for new in function(part, self.threads)]
        self.parts.clear()
        return MemoryParts(new_parts, self.threads)
