"""The pass that writes a file's rows with their clusters, and scores them against known classes."""

from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from .. import _progress
from .._errors import InputError
from .._evaluation.scores import adjusted_rand, matched_share
from .._files import FileTable, check_writable, write_beside
from .._files.batches import RawBatch
from .._methods import Method
from .._model import Model, Weights
from .._model.labelling import Measure, confidence_of, labels_of, probabilities_of
from .._sources.streams import FileSource
from .._table import Rows, Schema
from .._table.columns import find_column
from .._table.levels import key_of, plain
from . import handover


def check_outputs(
    args: Namespace, source: FileSource, inputs: Iterable[str] = (), **others: str | None
) -> None:
    """Refuse, before any long work, an output that cannot be written or would destroy something."""
    for flag in ("probabilities", "outliers"):
        if getattr(args, flag) and not args.out:
            raise InputError(f"--{flag} adds to --out. Give that a file.")
    taken = {Path(path).resolve(): "an input" for path in [*map(str, source.parts), *inputs]}
    for flag, path in [("out", args.out), *others.items(), *handover.checked_outputs(args)]:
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
    stems = (f"{args.out_column}_probability_",) * args.probabilities + (
        f"{args.out_column}_outlier_score",
    ) * args.outliers
    clashes = (name for name in map(str, names) if name in added or name.startswith(stems))
    if args.out and (clash := next(clashes, None)):
        raise InputError(
            f"The table already has a column {clash!r}. Give the new one another name, as in: "
            "--out-column segment"
        )


def weights_of(args: Namespace) -> Weights:
    return Weights.of(args.counts, args.weight)


def check_counts(args: Namespace, are_whole: bool) -> None:
    if args.counts and not are_whole:
        raise InputError(
            f"--counts says how many rows each row stands for, but {args.counts!r} is not all whole numbers. "
            "For survey weights, use --weight."
        )


def check_mixture(args: Namespace, method: Method) -> None:
    for flag, suited in (("outliers", ("mixture", "lca")), ("independent", ("mixture",))):
        if getattr(args, flag, False) and method.name not in suited:
            raise InputError(f"--{flag} is for the mixture, and this model's method is {method.name}.")


def labeller(args: Namespace, schema: Schema) -> Measure:
    return partial(_labelled, schema=schema, probabilities=args.probabilities, outliers=args.outliers)


def _labelled(centres: Any, rows: Rows, schema: Schema, probabilities: bool, outliers: bool) -> NDArray:
    """A record for each row, of all that the command writes or counts."""
    fields: dict[str, NDArray] = {
        "cluster": labels_of(centres, rows),
        "confidence": confidence_of(centres, rows, schema),
        "weight": rows.weights,
        "is_counted": ~schema.is_sparse(rows),
    }
    if outliers:
        fields["outlier_score"] = centres.outlier_scores(rows)
    if probabilities:
        fields["probabilities"] = probabilities_of(centres, rows).astype(np.float32)
    records = np.empty(len(rows), [(name, values.dtype, values.shape[1:]) for name, values in fields.items()])
    for name, values in fields.items():
        records[name] = values
    return records


@dataclass(eq=False)
class Labelling:
    model: Model
    args: Namespace
    totals: Any = 0
    """For each cluster: its rows; and the number, weight and squared weight of those that are counted."""
    _by_class: Counter[tuple[Any, int]] = field(default_factory=Counter)

    def run(
        self, source: FileSource, records_of: Callable[[FileTable], NDArray], check: Callable[[], Any] = tuple
    ) -> None:
        """Label every batch. `check` may refuse the whole before the output appears."""

        def batches() -> Iterator[tuple[RawBatch, pl.DataFrame]]:
            for batch in _progress.counted(source.batches()):
                yield batch.raw, self._added(batch, records_of(batch))
            check()

        _progress.report("Labelling the rows")
        if self.args.out:
            write_beside(self.args.out, batches() if source.is_streamed else list(batches()))
        else:
            for _ in batches():
                pass

    def _added(self, batch: FileTable, records: NDArray) -> pl.DataFrame:
        args, stem, k = self.args, self.args.out_column, len(self.model.centres)
        check_new_columns(args, batch.cells.columns)
        labels, weights = np.ascontiguousarray(records["cluster"]), records["weight"] * records["is_counted"]
        addends = (None, records["is_counted"], weights, weights**2)
        self.totals += np.array([np.bincount(labels, each, k) for each in addends])
        clusters = pl.Series(stem, labels)
        if args.label:
            classes = batch.column(str(find_column(args.label, batch.cells.columns)))
            for pair, count in _pair_counts(classes, clusters):
                self._by_class[pair] += count

        added = [clusters, pl.Series(f"{stem}_confidence", records["confidence"]).round(3)]
        if self.model.names:
            added.insert(1, pl.Series(f"{stem}_name", self.model.names).gather(clusters))
        if args.outliers:
            added.append(pl.Series(f"{stem}_outlier_score", records["outlier_score"]).round(2))
        for c in range(k if args.probabilities else 0):
            added.append(pl.Series(f"{stem}_probability_{c}", records["probabilities"][:, c]).round(4))
        return pl.DataFrame(added)

    def scores(self) -> dict[str, float]:
        """Agreement with `--label`, on the rows that have one."""
        if not self._by_class:
            return {}
        row_of = {name: row for row, name in enumerate({name for name, _ in self._by_class})}
        counts = np.zeros((len(row_of), len(self.model.centres)))
        for (name, cluster), count in self._by_class.items():
            counts[row_of[name], cluster] = count
        return {"accuracy": matched_share(counts), "adjusted_rand_index": adjusted_rand(counts)}

    def agreement(self) -> list[str]:
        scores = self.scores()
        template = "Against {!r}: accuracy {accuracy:.1%}, adjusted Rand index {adjusted_rand_index:.3f}."
        return [template.format(self.args.label, **scores)] if scores else []


def _pair_counts(classes: pl.Series, clusters: pl.Series) -> Iterator[tuple[tuple[Any, int], int]]:
    pairs = pl.DataFrame({"class": classes, "cluster": clusters}).drop_nulls()
    for name, cluster, count in pairs.group_by("class", "cluster").len().iter_rows():
        yield (key_of(plain(name)), cluster), count
