"""What every source of rows offers, and the simplest one: a frame in memory."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from .._engines import MemoryParts, Parts, Threads
from .._errors import InputError
from .._table import ColumnOptions, Name, RawTable, Table
from .._table.frames import names_of

Reader = Callable[[Any, Threads], RawTable]


class Source(ABC):
    is_lazy = False
    """Whether results per row should wait until the user computes them."""

    @abstractmethod
    def names(self) -> list[Name]:
        """The names of the columns."""

    @abstractmethod
    def read(self, reader: Reader, threads: Threads, cleanup: ExitStack) -> Parts[RawTable]:
        """Read every frame once, and keep the results on the right engine until `cleanup`."""

    @abstractmethod
    def per_row(self, function: Callable[[Any, Threads], NDArray], threads: Threads) -> Any:
        """Apply `function` to each frame, and join the results in the order of the rows."""

    def check_weights(self, weights: Any) -> None:
        if not isinstance(weights, str | None):
            raise InputError("For a file or a lazy frame, sample_weight must name one of its columns.")

    @contextmanager
    def table(self, options: ColumnOptions, threads: Threads) -> Iterator[Table]:
        self.check_weights(options.weights)
        with ExitStack() as cleanup:
            yield Table.from_parts(self.read(options.read, threads, cleanup), options)


@dataclass(frozen=True, eq=False)
class FrameSource(Source):
    frame: Any

    def check_weights(self, weights: Any) -> None:
        """Weights of any form will do."""

    def names(self) -> list[Name]:
        return names_of(self.frame)

    def read(self, reader: Reader, threads: Threads, cleanup: ExitStack) -> Parts[RawTable]:
        return MemoryParts([reader(self.frame, threads)], threads)

    def per_row(self, function: Callable[[Any, Threads], NDArray], threads: Threads) -> NDArray:
        return function(self.frame, threads)
