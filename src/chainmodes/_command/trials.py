"""`chainmodes trials`."""

from argparse import Namespace
from functools import partial

from .._engines import Threads
from .._evaluation.trials import run_trials, variant
from .._table.columns import find_column
from .console import as_json, say
from .inputs import column_options, column_weights, open_file


def run(args: Namespace) -> str:
    source = open_file(args)
    names = args.method or ("classical", "improved")
    methods = {name: variant(name, args.k, **column_weights(args)) for name in names}
    label = str(find_column(args.label, source.names()))
    classes = [cell for batch in source.batches() for cell in batch.column(label)]
    say(*source.notes)
    with Threads(args.jobs) as threads:
        results = run_trials(
            source, classes, methods, partial(column_options, args), args.runs, args.seed, threads
        )
    if not args.json:
        return "\n\n\n".join(map(str, results.values()))
    keys = ("perfect", "good", "good_and_fast", "classes", "confusion")
    return as_json(
        {
            name: {"runs": args.runs, **{key: getattr(result, key) for key in keys}, "table": result.table()}
            for name, result in results.items()
        }
    )
