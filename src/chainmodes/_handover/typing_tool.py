"""A points table that puts a row in its cluster from a few answers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engines import Threads
from .._errors import InputError
from .._files import atomic_path
from .._sources import source_of
from .._table import Name, read_frame, write_frame
from .._wording import counted, grid, listed, percent
from .scorecard import Agreement, Scorecard
from .sql import select

SUFFIXES = (".xlsx", ".sql")


@dataclass(frozen=True, eq=False, repr=False)
class TypingTool:
    """Points for each answer and cluster. A row goes to the cluster with the highest total.

    Every agreement is with the model's own labels, on rows that took no part in choosing the questions or
    their points.
    """

    _card: Scorecard
    _agreement: Agreement

    @property
    def columns(self) -> list[Name]:
        """The columns of your table that the tool reads, in the order in which it chose them."""
        return self._card.inputs

    @property
    def agreement(self) -> float:
        """The share of rows that get the model's cluster."""
        return self._agreement.overall

    @property
    def agreement_by_cluster(self) -> NDArray[np.float64]:
        """The share of each cluster's rows that the tool finds."""
        return self._agreement.by_cluster

    @property
    def agreement_by_size(self) -> dict[int, float]:
        """The agreement of the best tool with one question, with two, and so on."""
        return dict(self._agreement.by_size)

    @property
    def points(self) -> Any:
        """A frame with a row for each answer, after one with the points that each cluster starts from."""
        card = self._card
        lines = [(None, None), *((item.column.name, value) for item in card.items for value in item.values)]
        points = np.vstack([card.start, *(table[1:] for table in card.tables)])
        columns: dict[Name, Any] = dict(
            zip(("column", "level"), map(list, zip(*lines, strict=True)), strict=True)
        )
        columns |= {f"points_{c}": each.tolist() for c, each in enumerate(points.T)}
        return write_frame(
            columns, "polars" if self._card.schema.library == "numpy" else self._card.schema.library
        )

    def predict(self, X: Any) -> Any:
        """The cluster of each row of a table that has the tool's columns. Unseen levels count as blanks."""
        with Threads() as threads:
            return source_of(X, self._card.schema).per_row(self._labels, threads)

    def to_sql(
        self, table: str | Sequence[str], *, keep: Iterable[str] | None = None, name: str = "cluster"
    ) -> str:
        """One SELECT that adds each row's cluster to a table in a database.

        Parameters
        ----------
        table : str, or a sequence such as ("sales", "customers") for a table in a schema
        keep : list of columns, optional
            The columns to give beside the cluster. By default: all the table's, then the working ones.
        name : str
            What to call the new column.
        """
        parts = [table] if isinstance(table, str) else list(table)
        return select(self._card, parts, [keep] if isinstance(keep, str) else keep, name)

    def save(
        self, path: str | PathLike[str], *, table: str | Sequence[str] | None = None, name: str = "cluster"
    ) -> Path:
        """Write a workbook (.xlsx) in which typed answers give the cluster, or the query (.sql).

        `table` and `name` are those of `to_sql`; by default the table is called what the file is.
        """
        path = check_suffix(path)
        if path.suffix.lower() == ".xlsx":
            from .typing_book import write_typing_book

            write_typing_book(path, self._card, self._agreement)
        else:
            with atomic_path(path) as draft:
                draft.write_bytes(f"{self.to_sql(table or path.stem, name=name)};\n".encode())
        return path

    @property
    def summary(self) -> str:
        least = percent(np.nanmin(self.agreement_by_cluster))
        return (
            f"A typing tool of {counted(self._agreement.size, 'question')} gives {percent(self.agreement)} "
            f"of held-out rows their cluster ({least} in the hardest cluster)."
        )

    def __repr__(self) -> str:
        sizes = [(n, f"{share:.1%}") for n, share in self._agreement.by_size.items()]
        columns = f"It reads {listed(self.columns, most=30)}."
        return f"{self.summary}\n{columns}\n\n{grid(['questions', 'agreement'], sizes, (0, 1))}"

    def _labels(self, frame: Any, threads: Threads) -> NDArray[np.int32]:
        raw = read_frame(frame, partial(self._card.schema.kinds_of, who="the typing tool"), threads)
        return np.concatenate(threads.run(self._card.labels, self._card.schema.encode(raw, threads)))


def check_suffix(path: str | PathLike[str]) -> Path:
    if Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(f"A typing tool is saved as .xlsx or .sql, and {path} is neither.")
    return Path(path)
