"""`chainmodes fit`."""

from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _progress
from .._describe.describing import cluster_names
from .._describe.findings import Findings, ViewLine
from .._describe.latent import Exhibit
from .._describe.naming import renamed
from .._engines import Threads
from .._errors import InputError
from .._files import FileTable
from .._model import Fit, Model, save_model
from .._model.aggregates import Aggregates
from .._model.scoring import Scorer
from .._report import require_extra
from .._report.text import findings_text
from .._sources.streams import FileSource
from .._table import Table
from . import handover, latent
from .console import as_json, say
from .inputs import open_file
from .labelling import Labelling, check_outputs, labeller
from .plan import Outlines, Plan


def run(args: Namespace) -> str:
    plan, source = Plan.of(args), open_file(args)
    check_outputs(args, source, filter(None, [args.like]), save=args.save, report=args.report)
    if args.report:
        require_extra()
    with Threads(args.jobs) as threads, ExitStack() as open_tables:
        fit, views = plan.fit(source, threads, open_tables)
        say(*fit.notices())
        fit = fit.placed() if args.out or args.label else fit
        _progress.report("Describing the clusters")
        model, table = _counted(fit.model, fit.table), fit.table
        if args.names:
            model = replace(model, names=renamed(cluster_names(model), args.names))
        described = model
        if args.profile:
            table = open_tables.enter_context(model.read(source, threads, args.profile))
            described = _counted(replace(model, names=cluster_names(model), counted=None), table)
        exhibits = latent.exhibits(args, model, table, plan.compared)
        findings = _findings(args, fit, described, table, source, views, exhibits)
        handed_over = handover.write(args, model, table, exhibits)
        labelling = Labelling(model, args)
        if args.out or args.label:
            labelling.run(source, _records(args, model, fit.table, threads))
        if args.save:
            save_model(model, args.save)
        if args.json:
            return as_json(_result(fit, findings, labelling) | handed_over)
        changes = [f"Against {args.like}:\n{fit.changes}"] if fit.changes else []
        return "\n\n".join([findings_text(findings), *changes, *labelling.agreement()])


def _counted(model: Model, table: Table) -> Model:
    return replace(model, counted=model.counted or Aggregates.of(model.centres, model.schema, table))


def _findings(
    args: Namespace,
    fit: Fit,
    model: Model,
    table: Table,
    source: FileSource,
    views: Outlines,
    exhibits: list[Exhibit],
) -> Findings:
    """Describe the clusters, and write the report if one is wanted."""
    chosen, is_compared = None, isinstance(args.k, range)
    if fit.chooser:  # the evidence for other numbers takes most of the time
        chosen = fit.chooser.selection() if is_compared or args.json or args.report else fit.chooser.choice
    used = {column.name: column for column in model.schema.used}

    def lines() -> list[ViewLine]:
        return [
            ViewLine(n, [used[name] for name in columns], k, n == (args.view or 1))
            for n, (columns, k) in enumerate(views(), 1)
        ]

    notes = (*source.notes, *fit.table.notices)
    findings = Findings(
        model, table, chosen, args.seed, notes, is_compared=is_compared, find_views=lines, exhibits=exhibits
    )
    if args.report:
        from .._report.page import write_report

        title = "Standard input" if args.file == "-" else Path(args.file).name
        write_report(findings, args.report, title, args.typical_rows)
    return findings


def _records(args: Namespace, model: Model, table: Table, threads: Threads) -> Callable[[FileTable], NDArray]:
    """What gives the records of each batch in turn, from rows that are encoded already if they are here."""
    measure = labeller(args, model.schema)
    if args.scheduler:
        scorer = Scorer(model, measure, is_checked=False)
        return lambda batch: scorer(batch, threads)
    chunks, waiting = table.parts.each(partial(measure, model.centres)), list[NDArray]()

    def next_records(batch: FileTable) -> NDArray:
        while not waiting or sum(map(len, waiting)) < batch.cells.height:
            if (chunk := next(chunks, None)) is None:
                raise InputError(f"{args.file} has grown since it was fitted. Run again once it is complete.")
            waiting.append(chunk)
        records, *waiting[:] = np.split(np.concatenate(waiting), [batch.cells.height])
        return records

    return next_records


def _result(fit: Fit, findings: Findings, labelling: Labelling) -> dict[str, Any]:
    model, description = fit.model, findings.description
    centroids = model.schema.decode(model.centres.centroids())
    is_plain = not model.weights and model.row_counts.sum() == model.n_rows
    return {
        "method": model.method.name,
        "n_rows": model.n_rows,
        "n_clusters": len(model.centres),
        "sizes": model.row_counts.astype(int) if is_plain else fit.count_rows(),
        "shares": model.sizes / model.sizes.sum(),
        "weights": model.weights.state() if model.weights else None,
        "effective_size": model.effective_size,
        "names": description.names,
        "columns": {column.name: column.kind for column in model.schema.columns},
        "centroids": {name: [None if v != v else v for v in values] for name, values in centroids.items()},
        "cost": model.cost,
        "n_iter": model.n_iter,
        **labelling.scores(),
        "description": description.to_dict(),
        "selection": findings.chosen and findings.chosen.to_dict(),
        "views": [
            {
                "columns": model.inputs_of(*(column.name for column in line.columns)),
                "best_k": line.n_clusters,
                "is_described": line.is_described,
            }
            for line in findings.views
        ],
        "latent": {exhibit.key: exhibit.records() for exhibit in findings.exhibits} or None,
        "changes": fit.changes and fit.changes.to_list(),
    }
