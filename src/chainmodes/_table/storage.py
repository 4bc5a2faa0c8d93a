"""A schema as part of a model file."""

from dataclasses import MISSING, asdict, fields
from typing import Any

from .._errors import MAX_COLUMNS, MAX_LEVELS
from .._saved import Saved
from .columns import YES_OR_NO, Column, Form, Kind
from .levels import Level, Name, key_of, plain
from .notation import DATE_ORDERS, Notation
from .raw import FileSettings
from .schema import Schema


def schema_document(schema: Schema) -> dict[str, Any]:
    derived = [column for column in schema.used if column.form in (Form.CHOICE, Form.ONE_HOT)]
    questions = list(dict.fromkeys(column.sources for column in schema.used if column.sources))
    number_of = {sources: number for number, sources in enumerate(questions)}

    def document(column: Column) -> dict[str, Any]:
        found = _changed_fields(column)
        found |= {"notation": _changed_fields(column.notation)} if column.notation else {}
        return found | ({"sources": number_of[column.sources]} if column.sources else {})

    return {
        "library": schema.library,
        "columns": list(map(document, schema.columns)),
        "derived": list(map(document, derived)),
        "sources": questions,
        "order": [column.name for column in schema.used],
        "reading": asdict(schema.file)
        | {"least_answers": schema.least_answers, "cleans_frames": schema.cleans_frames},
    }


def _changed_fields(record: Any) -> dict[str, Any]:
    values = ((field, getattr(record, field.name)) for field in fields(record))
    return {
        field.name: value for field, value in values if field.default is MISSING or value != field.default
    }


def migrate_schema(document: dict[str, Any]) -> dict[str, Any]:
    """The schema's entries of a format-1 document, as format 2 has them.

    Format 1 used columns in the table's order, took the cells of frames as they stood, and read a file's
    column as numbers unless it had a level in text, as #### then was.
    """
    saved, columns = Saved(document), []
    notations = saved["reading"]["notations"]
    for column in saved["columns"].entries():
        name, levels = str(read_name(column["name"])), column.value.get("levels", [])
        has_words = isinstance(levels, list) and any(isinstance(level, str | bool) for level in levels)
        notation: dict[str, Any] | None = None if has_words else {}
        if name in notations.of_type(dict) and not has_words:
            decimal, unit, is_padded = notations[name].entries(3)
            notation = {
                "decimal": decimal.value,
                "unit": Notation.unit_of(unit.of_type(str)),
                "is_padded": is_padded.value,
            }
        hashes = [[level, level] for level in levels if str(level).startswith("##")] if has_words else []
        columns.append(
            column.value | {"aliases": hashes} | ({} if notation is None else {"notation": notation})
        )
    return {
        "columns": columns,
        "derived": [],
        "sources": [],
        "order": [column["name"] for column in columns if column.get("kind") != Kind.IGNORED],
        "reading": saved["reading"].value | {"encoding": None, "least_answers": 1, "cleans_frames": False},
    }


def read_name(saved: Saved) -> Name:
    saved.require(isinstance(saved.value, str | int), "is not a column name")
    return saved.value


def read_schema(saved: Saved) -> Schema:
    sources = [tuple(map(read_name, names.entries())) for names in saved["sources"].entries()]
    columns, derived = (
        [_read_column(c, sources) for c in saved[key].entries()] for key in ("columns", "derived")
    )
    named = {column.name: column for column in columns + derived}
    saved["columns"].require(len(named) == len(columns + derived), "repeats a name")
    used = {name: c for name, c in named.items() if c.kind is not Kind.IGNORED and c.form is not Form.PART}
    saved["columns"].require(
        used and max(len(columns), len(used)) <= MAX_COLUMNS, "has too few or too many entries"
    )
    order = list(map(read_name, saved["order"].entries(len(used))))
    saved["order"].require(used.keys() == set(order), "does not list the columns in use")
    inputs = {column.name for column in columns if column.kind is not Kind.IGNORED}
    saved["sources"].require(
        all(inputs.issuperset(c.inputs) for c in used.values()), "names an unknown column"
    )

    reading = saved["reading"]
    reading["decimal"].require(reading["decimal"].value in (None, ".", ","), "is not a decimal mark")
    encoding = None if reading["encoding"].value is None else reading["encoding"].of_type(str)
    subheaders = tuple(map(_texts, reading["subheaders"].entries()))
    return Schema(
        tuple(columns),
        saved["library"].of_type(str),
        FileSettings(_texts(reading["na"]), reading["decimal"].value, encoding, subheaders),
        tuple(used[name] for name in order),
        int(reading["least_answers"].number(1, MAX_COLUMNS)),
        reading["cleans_frames"].of_type(bool),
    )


def _texts(saved: Saved) -> tuple[str, ...]:
    return tuple(entry.of_type(str) for entry in saved.entries())


def _level(saved: Saved) -> Level:
    saved.require(
        not isinstance(saved.value, list | dict) and plain(saved.value) == saved.value, "is not a value"
    )
    return saved.value


def _simple_fields(saved: Saved, record: Any) -> dict[str, Any]:
    """Those texts and flags of a dataclass that are given."""
    simple = (f for f in fields(record) if type(f.default) in (str, bool) and f.name in saved.of_type(dict))
    return {field.name: saved[field.name].of_type(type(field.default)) for field in simple}


def _read_notation(saved: Saved) -> Notation:
    found = _simple_fields(saved, Notation)
    notation = Notation(
        **found, other_units=_texts(saved["other_units"]) if "other_units" in saved.value else ()
    )
    saved.require(
        notation.decimal in (".", ",") and notation.date_order in ("", *DATE_ORDERS), "is not a notation"
    )
    return notation


def _read_column(saved: Saved, sources: list[tuple[Name, ...]]) -> Column:
    readers: dict[str, Any] = {
        "levels": lambda levels: tuple(map(_level, levels.entries())),
        "origin": Saved.number,
        "unit": lambda unit: unit.number(1e-320),
        "floor": lambda floor: floor.number(1e-320),
        "notation": _read_notation,
        "blanks": lambda blanks: tuple(map(_level, blanks.entries())),
        "aliases": lambda pairs: tuple(tuple(map(_level, pair.entries(2))) for pair in pairs.entries()),
        "sources": lambda number: sources[int(number.number(0, len(sources) - 1))],
        "choice": _level,
    }
    found = _simple_fields(saved, Column) | {
        key: read(saved[key]) for key, read in readers.items() if key in saved.value
    }
    kind, form = saved["kind"].of_type(str), saved.value.get("form", Form.PLAIN)
    saved.require(kind in tuple(Kind) and form in tuple(Form), "is not of a known kind")
    column = Column(read_name(saved["name"]), Kind(kind), form=Form(form), **found)
    if column.kind.is_categorical and column.form is not Form.PART:
        levels, most = column.levels, 2 if column.kind is Kind.ASYMMETRIC else MAX_LEVELS + 1
        saved["levels"].require(len(set(map(key_of, levels))) == len(levels), "are not distinct values")
        saved["levels"].require(set(levels) - {None} and len(levels) <= most, "are too few or too many")
    is_yes_or_no = column.kind is Kind.NOMINAL and column.levels[:2] == YES_OR_NO
    is_whole = {
        Form.BOX: is_yes_or_no and column.name in column.sources,
        Form.CHOICE: is_yes_or_no and len(column.sources) == 1 and column.separator,
        Form.ONE_HOT: column.kind is Kind.NOMINAL
        and 0 < len(column.sources) <= len(set(column.levels) - {None}),
    }
    saved.require(is_whole.get(column.form, not column.sources), "does not say how it is read")
    return column
