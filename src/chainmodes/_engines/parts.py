"""What every engine offers."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from .threads import Threads

T = TypeVar("T")
U = TypeVar("U")


class Parts(ABC, Generic[T]):
    """An ordered collection of the parts of a table, which can be passed over many times."""

    @abstractmethod
    def each(self, function: Callable[[T], U]) -> Iterator[U]:
        """Yield `function(part)` for every part, in order."""

    @abstractmethod
    def convert(self, function: Callable[[T, Threads], Iterable[U]]) -> "Parts[U]":
        """Keep the new parts that `function` makes of each part, with the threads that it is given.

        The old parts may be used up.
        """

    def total(self, function: Callable[[T], U]) -> U:
        """Add up `function(part)` over all parts."""
        return reduce(operator.add, self.each(function))

    def gather(self, function: Callable[[T], NDArray]) -> NDArray:
        """Join `function(part)` end to end."""
        return np.concatenate(list(self.each(function)))
