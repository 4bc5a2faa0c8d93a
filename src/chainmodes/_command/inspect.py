"""`chainmodes inspect`."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._engines import Threads
from .._methods.influence import MIN_SHARE, influential
from .._table import Column, Form, Name, Rows, Table
from .._table.remarks import gathered
from .._wording import date, grid, listed, number, printable
from .console import as_json
from .inputs import column_options, open_file, shape_of

Details = dict[str, Any]


def run(args: Namespace) -> str:
    source = open_file(args)
    with Threads(args.jobs) as threads, source.table(column_options(args), threads) as table:
        details = _details(table)
    guesses = gathered(remark for remark in table.remarks if remark.is_guess)
    notes = [*source.notes, *(f"In {phrase}." for phrase in guesses), *filter(None, [table.sparse_rows])]
    if args.json:
        columns = {column.name: column.kind for column in table.schema.columns}
        return as_json({"n_rows": table.n_rows, "notes": notes, "columns": columns, "details": details})
    rows = (
        [name, detail["kind"], *_cells(detail)] for name, detail in details.items() if "read_as" not in detail
    )
    header = ["column", "kind", "levels", "blank", "influential", "values"]
    lines = [*map(printable, notes), shape_of(table), "", grid(header, rows, (2, 3)), ""]
    lines.append(
        f"Influential: two or more levels each hold {MIN_SHARE:.0%} of the rows. Others are fitted too."
    )
    if table.sparse_rows:
        lines.append("Blank: as a share of the rows that answered enough.")
    return "\n".join(lines)


def _details(table: Table) -> dict[Name, Details]:
    """For each of the user's columns, followed by any that are made from it."""
    schema = table.schema
    made: dict[Name, list[Column]] = {}
    for column in schema.used:
        for name in column.inputs if column.form in (Form.CHOICE, Form.ONE_HOT) else ():
            made.setdefault(name, []).append(column)
    details = {c.name: dict(_facts(c)) for own in schema.columns for c in (own, *made.get(own.name, ()))}
    for name, columns in made.items():
        details[name]["read_as"] = [column.name for column in columns]
    for remark in table.remarks:
        details[remark.column].setdefault("remarks", []).append(remark.text)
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
        ends = column.decode_numbers(np.array([extents[:, 0, j].min(), extents[:, 1, j].max()]))
        low, high = map(date, ends) if column.is_date else ends
        details[column.name] |= {"min": low, "max": high, "blank": extents[:, 2, j].sum() / table.weight}
    return details


def _facts(column: Column) -> Iterator[tuple[str, Any]]:
    facts = {
        "kind": column.kind,
        "reason": column.reason,
        "question": column.question,
        "label": column.label,
        "form": column.form if column.sources else "",
        "unit": column.notation and column.notation.unit,
    }
    return ((key, fact) for key, fact in facts.items() if fact)


def _extents(rows: Rows) -> list[Any]:
    """The lowest and highest of each numeric column, and the weight of its blanks."""
    numbers = rows.numbers
    return [
        np.fmin.reduce(numbers, axis=1, initial=np.inf),
        np.fmax.reduce(numbers, axis=1, initial=-np.inf),
        (np.isnan(numbers) * rows.weights).sum(axis=1),
    ]


def _cells(detail: Details) -> list[str]:
    if "reason" in detail:
        return ["", "", "", detail["reason"]]
    judged = [f"{detail['blank']:.1%}" if detail["blank"] else "", "yes" if detail["influential"] else "no"]
    if "levels" not in detail:
        low, high = (
            end if isinstance(end, str) else number(end, 6) for end in (detail["min"], detail["max"])
        )
        return ["", *judged, f"{low} to {high} {detail.get('unit', '')}".rstrip()]
    if detail.get("form") in (Form.BOX, Form.CHOICE):
        return [f"{detail['n_levels']:,}", *judged, "ticked or not"]
    more = ", …" if detail["n_levels"] > 5 else ""
    return [f"{detail['n_levels']:,}", *judged, listed(detail["levels"][:5], most=5) + more]
