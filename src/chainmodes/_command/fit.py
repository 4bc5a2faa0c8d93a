"""`chainmodes fit`."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np

from .. import _progress
from .._describe.clusters import Clusters
from .._describe.describing import cluster_names, recounted
from .._describe.findings import Findings
from .._describe.naming import renamed
from .._engines import Threads
from .._methods import METHODS
from .._model import Fit, Model, Weights, save_model
from .._model.aggregates import Aggregates
from .._report import require_extra
from .._report.text import findings_text
from .._selection.choosing import DEFAULT_KS
from .._selection.selection import Selection
from .._sources.streams import FileSource
from .._table import Table
from .._table.columns import find_column
from .console import as_json, say
from .inputs import column_options, column_weights, open_file, shape_of
from .labelling import Labelling, check_new_columns, check_outputs


def run(args: Namespace) -> str:
    source, method_type = open_file(args), METHODS[args.method]
    check_outputs(args, source, save=args.save, report=args.report)
    if args.report:
        require_extra()
    options = column_options(args, method_type.all_categorical)
    with Threads(args.jobs) as threads:
        with source.table(options, threads) as table:
            check_new_columns(args, (column.name for column in table.schema.columns))
            for name in args.profile:
                find_column(name, [column.name for column in table.schema.columns])
            say(*source.notes, shape_of(table))
            model, selection = _fit(args, table)
            _progress.report("Describing the clusters")
            parameters = {"kinds": options.kinds, "missing": args.missing, "random_state": args.seed}
            counted = model.counted or Aggregates.of(model.centres, model.schema, table)
            model = replace(model, parameters=parameters, counted=counted)
        if args.names:
            model = replace(model, names=renamed(cluster_names(model), args.names))
        findings = _explain(args, source, threads, model, table, selection)
        labelling = Labelling(model, source, args, threads) if args.out or args.label or args.weight else None
    if args.save:
        save_model(model, args.save)
    if args.json:
        return _as_json(args, model, findings.description, selection, labelling)
    return "\n\n".join([findings_text(findings), *(labelling.agreement() if labelling else [])])


def _fit(args: Namespace, table: Table) -> tuple[Model, Selection | None]:
    is_auto, rng = args.k == "auto", np.random.default_rng(args.seed)
    method = METHODS[args.method](**column_weights(args), **({} if is_auto else {"n_clusters": args.k}))
    fit = Fit.of(method, table, rng, list(DEFAULT_KS) if is_auto else None, Weights(args.weight))
    say(*fit.notices())
    # Text shows the choice alone, and the evidence for every other number takes most of the time.
    return fit.model, fit.chooser and (
        fit.chooser.selection() if args.json or args.report else fit.chooser.choice
    )


def _explain(
    args: Namespace,
    source: FileSource,
    threads: Threads,
    model: Model,
    table: Table,
    chosen: Selection | None,
) -> Findings:
    """Describe the clusters, and write the report if one is wanted."""
    notes = (*source.notes, *table.notices)
    if args.profile:
        with model.read(source, threads, args.profile) as table:
            model = recounted(model, table)
    findings = Findings(model, table, chosen, args.seed, notes)
    if args.report:
        from .._report.page import write_report

        title = "Standard input" if args.file == "-" else Path(args.file).name
        write_report(findings, args.report, title, args.typical_rows)
    return findings


def _as_json(
    args: Namespace,
    model: Model,
    description: Clusters,
    selection: Selection | None,
    labelling: Labelling | None,
) -> str:
    sizes = labelling.sizes if labelling else np.rint(model.sizes).astype(int)
    centroids = model.schema.decode(model.centres.centroids())
    return as_json(
        {
            "method": args.method,
            "n_rows": model.n_rows,
            "n_clusters": len(sizes),
            "sizes": sizes,
            "names": description.names,
            "columns": {column.name: column.kind for column in model.schema.columns},
            "centroids": {
                name: [None if v != v else v for v in values] for name, values in centroids.items()
            },
            "cost": model.cost,
            "n_iter": model.n_iter,
            **(labelling.scores() if labelling else {}),
            "description": description.to_dict(),
            "selection": selection and selection.to_dict(),
        }
    )
