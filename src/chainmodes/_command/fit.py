"""`chainmodes fit`."""

from argparse import Namespace
from dataclasses import replace

import numpy as np

from .._engines import Threads
from .._errors import InputError
from .._methods import METHODS
from .._model import Model, fit_model, save_model
from .._sources.streams import FileSource
from .._table import Table
from .._text import grid
from .console import as_json, say
from .inputs import column_options, column_weights, open_file, shape_of
from .labelling import Labelling, check_new_columns, check_outputs


def run(args: Namespace) -> str:
    source, method_type = _open(args), METHODS[args.method]
    check_outputs(args, source, save=args.save, report=args.report)
    options = column_options(args, method_type.all_categorical)
    with Threads(args.jobs) as threads:
        with source.table(options, threads) as table:
            check_new_columns(args, (column.name for column in table.schema.columns))
            say(*source.notes, shape_of(table))
            model = _fit(args, table)
            model = replace(
                model, parameters={"kinds": options.kinds, "missing": args.missing, "random_state": args.seed}
            )
            say(*model.notices(table))
        labelling = Labelling(model, source, args, threads) if args.out or args.label or args.weight else None
    if args.save:
        save_model(model, args.save)

    sizes = labelling.sizes if labelling else np.rint(model.sizes).astype(int)
    if not args.json:
        rows = ((c, f"{size:,}") for c, size in enumerate(sizes))
        return "\n\n".join([grid(["cluster", "rows"], rows), *(labelling.agreement() if labelling else [])])
    return as_json(
        {
            "method": args.method,
            "n_rows": table.n_rows,
            "n_clusters": len(sizes),
            "sizes": sizes,
            "columns": {column.name: column.kind for column in model.schema.columns},
            "centroids": model.schema.decode(model.centres.centroids()),
            "cost": model.cost,
            "n_iter": model.n_iter,
            **(labelling.scores() if labelling else {}),
        }
    )


def _open(args: Namespace) -> FileSource:
    return open_file(args)


def _fit(args: Namespace, table: Table) -> Model:
    method = METHODS[args.method](args.k, **column_weights(args))
    model = fit_model(method, table, np.random.default_rng(args.seed))
    if args.names and len(args.names) != len(model.centres):
        raise InputError(f"--names gives {len(args.names)} names for {len(model.centres)} clusters.")
    return replace(model, names=tuple(args.names or ()))
