"""`chainmodes inspect`."""

from argparse import Namespace
from typing import Any

import numpy as np

from .._engines import Threads
from .._methods.influence import influential
from .._table import Rows, Table
from .._wording import grid, listed, printable
from .console import as_json
from .inputs import column_options, open_file, shape_of


def run(args: Namespace) -> str:
    source = open_file(args)
    with Threads(args.jobs) as threads, source.table(column_options(args), threads) as table:
        details = _details(table)
    if args.json:
        columns = {name: detail["kind"] for name, detail in details.items()}
        return as_json(
            {"n_rows": table.n_rows, "notes": list(source.notes), "columns": columns, "details": details}
        )
    rows = ([name, detail["kind"], *_cells(detail)] for name, detail in details.items())
    header = ["column", "kind", "levels", "blank", "influential", "values"]
    return "\n".join([*map(printable, source.notes), shape_of(table), "", grid(header, rows, (2, 3))])


def _details(table: Table) -> dict[Any, dict[str, Any]]:
    schema = table.schema
    details: dict[Any, dict[str, Any]] = {column.name: {"kind": column.kind} for column in schema.columns}
    for column in schema.columns:
        if column.reason:
            details[column.name]["reason"] = column.reason
    for column, is_influential in zip(schema.used, influential(table), strict=True):
        details[column.name]["influential"] = bool(is_influential)
    for column, weights in zip(schema.categorical, table.level_weights, strict=True):
        blank = weights[column.code_of(None)] / table.weight
        details[column.name] |= {
            "n_levels": len(column.levels),
            "levels": column.levels[:100],
            "blank": blank,
        }
    extents = np.array(list(table.parts.each(_extents)))
    for j, column in enumerate(schema.numeric):
        low, high = column.decode_numbers(np.array([extents[:, 0, j].min(), extents[:, 1, j].max()]))
        details[column.name] |= {"min": low, "max": high, "blank": extents[:, 2, j].sum() / table.weight}
    return details


def _extents(rows: Rows) -> list[Any]:
    """The lowest and highest of each numeric column, and the weight of its blanks."""
    numbers = rows.numbers
    return [
        np.fmin.reduce(numbers, axis=1, initial=np.inf),
        np.fmax.reduce(numbers, axis=1, initial=-np.inf),
        (np.isnan(numbers) * rows.weights).sum(axis=1),
    ]


def _cells(detail: dict[str, Any]) -> list[str]:
    if "reason" in detail:
        return ["", "", "", detail["reason"]]
    judged = [f"{detail['blank']:.1%}" if detail["blank"] else "", "yes" if detail["influential"] else "no"]
    if "levels" not in detail:
        return ["", *judged, f"{detail['min']:g} to {detail['max']:g}"]
    more = ", …" if detail["n_levels"] > 5 else ""
    return [f"{detail['n_levels']:,}", *judged, listed(detail["levels"][:5], most=5) + more]
