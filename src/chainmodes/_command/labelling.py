"""The pass that labels a file: writes its rows with their clusters, and counts what it sees."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from .. import _progress
from .._engines import Threads
from .._errors import InputError
from .._evaluation.scores import adjusted_rand, matched_share
from .._files import FileTable, check_writable, write_table
from .._methods import Centres
from .._model import Model
from .._model.labelling import Scorer, confidence_of
from .._sources.streams import FileSource
from .._table import Rows
from .._table.columns import find_column
from .._table.levels import key_of, plain
from .._table.raw import checked_weights

_LABELLED = np.dtype([("cluster", np.int32), ("confidence", np.float32)])


def check_outputs(
    args: Namespace, source: FileSource, inputs: Iterable[str] = (), **others: str | None
) -> None:
    """Refuse, before any long work, an output that cannot be written or would destroy something."""
    taken = {Path(path).resolve(): "an input" for path in [*map(str, source.parts), *inputs]}
    for flag, path in {"out": args.out, **others}.items():
        if path is None:
            continue
        if path == "-" and flag != "out":
            raise InputError(f"--{flag} needs the name of a file; only --out can go to standard output.")
        check_writable(path, table=flag == "out")
        if path != "-" and (use := taken.setdefault(Path(path).expanduser().resolve(), flag)) != flag:
            what = use if use == "an input" else f"the output of --{use}"
            raise InputError(f"--{flag} {path} would overwrite {what}. Choose another name.")


def check_new_columns(args: Namespace, names: Iterable[Any]) -> None:
    added = (args.out_column, f"{args.out_column}_confidence", f"{args.out_column}_name")
    if args.out and (clash := next((name for name in names if name in added), None)):
        raise InputError(
            f"The table already has a column {clash!r}. Give the new one another name, as in: "
            "--out-column segment"
        )


class Labelling:
    def __init__(self, model: Model, source: FileSource, args: Namespace, threads: Threads) -> None:
        self._model, self._args, self._threads = model, args, threads
        self._scorer = Scorer(model.schema, model.centres, _labelled)
        self._by_class: Counter[tuple[Any, int]] = Counter()
        self.sizes = np.zeros(len(model.centres), np.int64)
        self.weights = np.zeros(len(model.centres))
        _progress.report("Labelling the rows")
        frames = _progress.counted(map(self._label, source.batches()))
        if args.out:
            write_table(args.out, frames)
        else:
            for _ in frames:
                pass
        self.unknowns = self._scorer.unknowns

    def _label(self, batch: FileTable) -> pl.DataFrame:
        args, values = self._args, batch.values
        check_new_columns(args, batch.cells.columns)
        labelled = self._scorer(values, self._threads)
        clusters = pl.Series(args.out_column, labelled["cluster"])
        weights = checked_weights(args.weight and self._column(values, args.weight), len(values))
        self.sizes += np.bincount(labelled["cluster"], minlength=len(self.sizes))
        self.weights += np.bincount(labelled["cluster"], weights, len(self.sizes))
        if args.label:
            for pair, count in _pair_counts(self._column(values, args.label), clusters):
                self._by_class[pair] += count

        added = [clusters, pl.Series(f"{args.out_column}_confidence", labelled["confidence"]).round(3)]
        if self._model.names:
            added.insert(1, pl.Series(f"{args.out_column}_name", self._model.names).gather(clusters))
        return batch.cells.with_columns(added)

    @staticmethod
    def _column(values: pl.DataFrame, name: str) -> pl.Series:
        return values.get_column(str(find_column(name, values.columns)))

    def scores(self) -> dict[str, float]:
        """Agreement with `--label`, on the rows that have one."""
        if not self._by_class:
            return {}
        row_of = {name: row for row, name in enumerate({name for name, _ in self._by_class})}
        counts = np.zeros((len(row_of), len(self.sizes)))
        for (name, cluster), count in self._by_class.items():
            counts[row_of[name], cluster] = count
        return {"accuracy": matched_share(counts), "adjusted_rand_index": adjusted_rand(counts)}

    def agreement(self) -> list[str]:
        scores = self.scores()
        template = "Against {!r}: accuracy {accuracy:.1%}, adjusted Rand index {adjusted_rand_index:.3f}."
        return [template.format(self._args.label, **scores)] if scores else []


def _labelled(centres: Centres, rows: Rows) -> NDArray:
    labelled = np.empty(len(rows), _LABELLED)
    labelled["cluster"], labelled["confidence"] = centres.assign(rows)[0], confidence_of(centres, rows)
    return labelled


def _pair_counts(classes: pl.Series, clusters: pl.Series) -> Iterator[tuple[tuple[Any, int], int]]:
    pairs = pl.DataFrame({"class": classes, "cluster": clusters}).drop_nulls()
    for name, cluster, count in pairs.group_by("class", "cluster").len().iter_rows():
        yield (key_of(plain(name)), cluster), count
