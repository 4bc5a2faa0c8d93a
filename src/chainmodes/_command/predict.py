"""`chainmodes predict`."""

import shlex
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._describe.describing import cluster_names
from .._engines import Threads
from .._errors import InputError
from .._files import FileTable
from .._model import Model, Weights, load_model
from .._model.drift import Drift, shifted_clusters
from .._model.scoring import Scorer, refuse_unusable
from .._sources.streams import FileSource
from .._table import Name
from .._wording import counted, grid, printable
from . import handover
from .console import as_json, say
from .inputs import read_options
from .labelling import Labelling, check_counts, check_mixture, check_outputs, labeller, weights_of


def run(args: Namespace) -> str:
    if args.profile and not args.tables:
        raise InputError("--profile adds a column to --tables. Give that a file.")
    model = load_model(args.model).ignoring(args.ignore)
    source = FileSource(args.file, read_options(args), model.schema)
    check_mixture(args, model.method)
    check_outputs(args, source, [args.model])
    weights = model.weights_for(source, weights_of(args))
    new_scorer = partial(Scorer, model, labeller(args, model.schema), weights)
    with Threads(args.jobs) as threads:
        if args.out == "-" and source.is_streamed:  # what has gone down a pipe cannot be taken back
            _label(Namespace(**vars(args) | {"out": None}), source, new_scorer(), threads)
        labelling, drift = _label(args, source, scorer := new_scorer(), threads)
        assert scorer.batch
        weights = weights if scorer.batch.is_weighted else Weights()
        handed_over = handover.write_for_file(args, model, source, threads, weights)
    say(*source.notes, *scorer.batch.notices())

    sizes, n_counted = labelling.totals[:2].astype(int)
    before, now, is_shifted = _shares(model, labelling, weights)
    if args.json:
        unseen = scorer.batch.unseen
        return as_json(
            {
                "n_rows": scorer.batch.n_rows,
                "n_clusters": len(now),
                "sizes": sizes,
                "shares": now,
                "fitted_shares": before,
                "weight_column": weights.column,
                "shifted_clusters": np.flatnonzero(is_shifted),
                "drift": [vars(each) for each in drift],
                "unseen_levels": {name: dict(counts.most_common(100)) for name, counts in unseen.items()},
                "n_unknown_rows": scorer.batch.n_sparse,
                **labelling.scores(),
                **handed_over,
            }
        )
    names = [f"{c} {name}" for c, name in enumerate(cluster_names(model))]
    words = np.where(is_shifted, np.where(now > before, "grew", "shrank"), "")
    rows = (
        (name, f"{size:,}", f"{share:.1%}", f"{fitted:.1%}", word)
        for name, size, share, fitted, word in zip(names, n_counted, now, before, words, strict=True)
    )
    paragraphs = [
        grid(["cluster", "rows", "share", "at fit", "drift"], rows, (1, 2, 3)),
        " ".join(_basis(model, weights, scorer.batch.n_sparse)),
        "\n".join(map(printable, drift)),
        *labelling.agreement(),
    ]
    return "\n\n".join(filter(None, paragraphs))


def _label(
    args: Namespace, source: FileSource, scorer: Scorer, threads: Threads
) -> tuple[Labelling, list[Drift]]:
    labelling, drift = Labelling(scorer.model, args), list[Drift]()

    def records_of(batch: FileTable) -> NDArray:
        records = scorer(batch, threads)
        check_counts(args, not args.counts or not (records["weight"] % 1).any())
        return records

    def check() -> None:
        assert scorer.batch
        drift.extend(refuse_unusable(scorer.model, scorer.batch.drift(scorer.model), _remedy))

    labelling.run(source, records_of, check)
    return labelling, drift


def _remedy(columns: list[Name]) -> str:
    return " ".join(f"--ignore {shlex.quote(str(column))}" for column in columns)


def _shares(model: Model, labelling: Labelling, weights: Weights) -> tuple[Any, ...]:
    """Each cluster's share at the fit and now, and whether that shifted.

    Weighted shares are compared with weighted ones, and rows with rows.
    """
    _, n_rows, totals, squares = labelling.totals
    before, n_before = model.sizes, model.effective_size
    if not weights:
        before, n_before, totals = model.row_counts, model.row_counts.sum(), n_rows
    n_now = totals.sum() ** 2 / (squares.sum() or 1) if weights.is_survey else totals.sum()
    before, now = before / (before.sum() or 1), totals / (totals.sum() or 1)
    return before, now, shifted_clusters(before, n_before, now, n_now)


def _basis(model: Model, weights: Weights, n_sparse: int) -> Iterator[str]:
    if weights:
        yield printable(f"Shares are weighted by {weights.column!r}.")
    elif model.weights.is_survey:
        yield "Both shares are unweighted, since not every row of this file has a weight."
    if n_sparse:
        yield f"Labelled but not counted: {counted(n_sparse, 'row')} with too few answers."
