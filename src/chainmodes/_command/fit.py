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
from .._describe.findings import Findings
from .._describe.naming import renamed
from .._engines import Threads
from .._errors import InputError
from .._files import FileTable
from .._methods import METHODS, Method
from .._model import Fit, Fitter, Model, load_model, save_model
from .._model.aggregates import Aggregates
from .._model.refitting import options_like
from .._model.scoring import Scorer
from .._report import require_extra
from .._report.text import findings_text
from .._selection.choosing import DEFAULT_KS
from .._sources.streams import FileSource
from .._table import Kind, Table
from . import handover
from .console import as_json, say
from .inputs import column_options, column_weights, open_file, shape_of
from .labelling import Labelling, check_counts, check_new_columns, check_outputs, labelled, weights_of


def run(args: Namespace) -> str:
    earlier = _earlier_model(args)
    method, source = _method(args, earlier), open_file(args)
    check_outputs(args, source, filter(None, [args.like]), save=args.save, report=args.report)
    _check_names(args, method, earlier)
    if args.report:
        require_extra()
    with Threads(args.jobs) as threads, ExitStack() as open_tables:
        fit = _fit(args, source, method, earlier, threads, open_tables)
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
        findings = _findings(args, fit, described, table, source)
        handed_over = handover.write(args, model, table)
        labelling = Labelling(model, args)
        if args.out or args.label:
            labelling.run(source, _records(args, model, fit.table, threads))
        if args.save:
            save_model(model, args.save)
        if args.json:
            return as_json(_result(fit, findings, labelling) | handed_over)
    changes = [f"Against {args.like}:\n{fit.changes}"] if fit.changes else []
    return "\n\n".join([findings_text(findings), *changes, *labelling.agreement()])


def _earlier_model(args: Namespace) -> Model | None:
    if not args.like:
        return None
    model = load_model(args.like)
    kept = {"-k": (args.k, len(model.centres)), "--method": (args.method, model.method.name)}
    for flag, (given, fitted) in kept.items():
        if given not in (None, fitted):
            raise InputError(f"--like keeps the earlier model's {flag} {fitted}. Leave out one of the two.")
    return replace(model, names=cluster_names(model))


def _method(args: Namespace, earlier: Model | None) -> Method:
    if earlier:
        return earlier.method
    count: dict[str, Any] = {"n_clusters": args.k} if isinstance(args.k, int) else {}
    return METHODS[args.method or "mixture"](**count, **column_weights(args))


def _candidates(args: Namespace) -> list[int] | None:
    """The numbers of clusters to choose from, unless one is settled."""
    return None if args.like or isinstance(args.k, int) else list(DEFAULT_KS)


def _check_names(args: Namespace, method: Method, earlier: Model | None) -> None:
    if args.names:
        ks = _candidates(args) or [len(earlier.centres) if earlier else method.n_clusters]
        renamed([""] * min(ks, key=lambda k: abs(k - len(args.names))), args.names)


def _fit(
    args: Namespace,
    source: FileSource,
    method: Method,
    earlier: Model | None,
    threads: Threads,
    open_tables: ExitStack,
) -> Fit:
    weights, options = weights_of(args), column_options(args, method.all_categorical)
    if earlier:
        source.options = source.options.following(earlier.schema.file)
        weights = earlier.weights_for(source, weights)
        missing = "level" if earlier.parameters.get("missing") == "level" else args.missing
        options = options_like(earlier, source.names(), replace(options, missing=missing))
    options = replace(options, weights=weights.given, is_survey=weights.is_survey)
    table = open_tables.enter_context(source.table(options, threads))
    check_counts(args, not table.is_survey)
    check_new_columns(args, (column.name for column in table.schema.columns))
    say(*source.notes, shape_of(table))
    kinds = {**options.kinds, **dict.fromkeys(args.profile, Kind.IGNORED)}
    parameters = {"kinds": kinds, "use": options.use, "missing": options.missing, "random_state": args.seed}
    fitter = Fitter(method, np.random.default_rng(args.seed), weights, parameters)
    if earlier:
        return fitter.refit(table, earlier, **column_weights(args))
    return fitter.choose(table, ks) if (ks := _candidates(args)) else fitter.fit(table)


def _counted(model: Model, table: Table) -> Model:
    return replace(model, counted=model.counted or Aggregates.of(model.centres, model.schema, table))


def _findings(args: Namespace, fit: Fit, model: Model, table: Table, source: FileSource) -> Findings:
    """Describe the clusters, and write the report if one is wanted."""
    chosen = None
    if fit.chooser:  # text shows the choice alone, and the evidence for other numbers takes most of the time
        chosen = fit.chooser.selection() if args.json or args.report else fit.chooser.choice
    findings = Findings(model, table, chosen, args.seed, (*source.notes, *fit.table.notices))
    if args.report:
        from .._report.page import write_report

        title = "Standard input" if args.file == "-" else Path(args.file).name
        write_report(findings, args.report, title, args.typical_rows)
    return findings


def _records(args: Namespace, model: Model, table: Table, threads: Threads) -> Callable[[FileTable], NDArray]:
    """What gives the records of each batch in turn, from rows that are encoded already if they are here."""
    measure = partial(labelled, schema=model.schema, with_probabilities=args.probabilities)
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
        "changes": fit.changes and fit.changes.to_list(),
    }
