"""The engine for tables spread over machines. Dask schedules, transports and retries."""

import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import dask
from dask.graph_manipulation import clone

from .parts import Parts, T, U
from .threads import SERIAL, Threads

_FAN_IN = 8


@dataclass(frozen=True)
class DaskParts(Parts[T]):
    partitions: list[Any]
    """Each is a `Delayed` list of parts, never empty, which stays on its worker."""

    @classmethod
    def of(cls, parts: Iterable[T]) -> "DaskParts[T]":
        """A partition for each of these parts, which travel to the workers."""
        return cls([dask.delayed([part], traverse=False) for part in parts])

    def each(self, function: Callable[[T], U]) -> Iterator[U]:
        for results in dask.compute(*self._apply(partial(_each, function))):
            yield from results

    def convert(self, function: Callable[[T, Threads], Iterable[U]]) -> Parts[U]:
        return DaskParts(list(dask.persist(*self._apply(partial(_convert, function)))))

    def total(self, function: Callable[[T], U]) -> U:
        return summed(self.partitions, partial(_total, function)).compute()

    def _apply(self, work: Callable[[list[T]], Any]) -> list[Any]:
        """One task per partition. The work, centres and all, is one more task that the others share."""
        shared = dask.delayed(_Work(work), traverse=False)
        return [dask.delayed(_Work.run)(shared, partition) for partition in self.partitions]


def summed(partitions: list[Any], summarise: Callable[[Any], U]) -> Any:
    """The sum of the summaries of some `Delayed` partitions, itself delayed."""
    shared = dask.delayed(_Work(summarise), traverse=False)
    sums = [dask.delayed(_Work.run)(shared, partition) for partition in partitions]
    while len(sums) > 1:
        sums = [dask.delayed(_add)(sums[i : i + _FAN_IN]) for i in range(0, len(sums), _FAN_IN)]
    return sums[0]


def guarded(frame: Any, summarise: Callable[[Any], U], check: Callable[[U], None]) -> Any:
    """The same Dask DataFrame, of which no partition comes before `check` has seen the sum of all summaries.

    The summaries read a copy of the graph. Sharing its partitions would keep them all in memory meanwhile.
    """
    total = summed(clone(frame.to_delayed()), summarise)
    verdict = dask.delayed(_Work.run)(dask.delayed(_Work(check), traverse=False), total)
    return frame.map_partitions(_after, verdict, meta=frame._meta, enforce_metadata=False)


def _after(partition: T, _: None) -> T:
    return partition


class _Work:
    """A function as data, which Dask neither calls nor looks inside."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function

    def run(self, parts: Any) -> Any:
        return self._function(parts)


def _each(function: Callable[[T], U], parts: list[T]) -> list[U]:
    return [function(part) for part in parts]


def _convert(function: Callable[[T, Threads], Iterable[U]], parts: list[T]) -> list[U]:
    return [new for part in parts for new in function(part, SERIAL)]


def _total(function: Callable[[T], U], parts: list[T]) -> U:
    return _add(map(function, parts))


def _add(addends: Iterable[U]) -> U:
    return reduce(operator.add, addends)
