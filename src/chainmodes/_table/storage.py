"""A schema as part of a model file."""

from dataclasses import asdict
from typing import Any

from .._errors import MAX_COLUMNS, MAX_LEVELS
from .._precedent import Notation, Precedent
from .._saved import Saved
from .columns import Column, Kind
from .levels import key_of, plain
from .schema import Schema


def schema_document(schema: Schema) -> dict[str, Any]:
    return {
        "library": schema.library,
        "columns": [_column_document(column) for column in schema.columns],
        "reading": asdict(schema.precedent),
        "order": [column.name for column in schema.used],
    }


def migrate_schema(document: dict[str, Any]) -> dict[str, Any]:
    """The schema's entries of a format-1 document, as format 2 has them."""
    return {key: document[key] for key in ("library", "columns", "reading") if key in document}


def _column_document(column: Column) -> dict[str, Any]:
    document: dict[str, Any] = {"name": column.name, "kind": column.kind}
    if column.kind.is_categorical:
        return document | {"levels": column.levels}
    if column.kind.is_numeric:
        return document | {"origin": column.origin, "unit": column.unit, "floor": column.floor}
    return document | {"reason": column.reason}


def read_name(saved: Saved) -> str | int:
    saved.require(isinstance(saved.value, str | int), "is not a column name")
    return saved.value


def read_schema(saved: Saved) -> Schema:
    columns = tuple(_read_column(column) for column in saved["columns"].entries())
    used = {column.name: column for column in columns if column.kind is not Kind.IGNORED}
    order = [*map(read_name, saved["order"].entries(len(used)))] if "order" in saved.value else list(used)
    saved.require(used.keys() == set(order), "does not order the columns in use")
    features = tuple(used[name] for name in order)
    schema = Schema(columns, saved["library"].of_type(str), _read_precedent(saved["reading"]), features)
    saved["columns"].require(schema.used and len(columns) <= MAX_COLUMNS, "has too few or too many entries")
    saved["columns"].require(len({column.name for column in columns}) == len(columns), "repeats a name")
    return schema


def _read_precedent(saved: Saved) -> Precedent:
    def texts(entries: Saved) -> tuple[str, ...]:
        return tuple(entry.of_type(str) for entry in entries.entries())

    notations = {}
    for name in saved["notations"].of_type(dict):
        decimal, unit, padded = saved["notations"][name].entries(3)
        decimal.require(decimal.value in (".", ","), "is not a decimal mark")
        notations[name] = Notation(decimal.value, unit.of_type(str), padded.of_type(bool))
    saved["decimal"].require(saved["decimal"].value in (None, ".", ","), "is not a decimal mark")
    subheaders = tuple(map(texts, saved["subheaders"].entries()))
    return Precedent(texts(saved["na"]), saved["decimal"].value, notations, subheaders)


def _read_column(saved: Saved) -> Column:
    name = read_name(saved["name"])
    saved["kind"].require(saved["kind"].of_type(str) in tuple(Kind), "is not a known kind")
    kind = Kind(saved["kind"].value)
    if kind is Kind.IGNORED:
        return Column(name, kind, reason=saved["reason"].of_type(str))
    if kind.is_numeric:
        origin, unit, floor = (
            saved["origin"].number(),
            saved["unit"].number(1e-320),
            saved["floor"].number(1e-320),
        )
        return Column(name, kind, origin=origin, unit=unit, floor=floor)
    levels = tuple(saved["levels"].of_type(list))
    are_plain = all(not isinstance(level, list | dict) and plain(level) == level for level in levels)
    saved["levels"].require(
        are_plain and len(set(map(key_of, levels))) == len(levels), "are not distinct values"
    )
    most = 2 if kind is Kind.ASYMMETRIC else MAX_LEVELS + 1
    saved["levels"].require(set(levels) - {None} and len(levels) <= most, "are too few or too many")
    return Column(name, kind, levels)
