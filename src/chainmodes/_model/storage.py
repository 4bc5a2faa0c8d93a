"""Models as JSON, in the format that docs/model-format.md describes. Loading runs no code from the file."""

import json
from collections.abc import Mapping
from dataclasses import asdict, fields
from os import PathLike
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np

from .._errors import MAX_COLUMNS, MAX_LEVELS, InputError
from .._methods import METHODS
from .._methods.method import MAX_CLUSTERS
from .._methods.saved import Saved
from .._precedent import Notation, Precedent
from .._table import Column, Kind, Schema
from .._table.levels import key_of, plain
from .aggregates import Aggregates
from .model import Model

FORMAT = "chainmodes-model"
VERSION = 1


def save_model(model: Model, path: str | PathLike[str]) -> None:
    from .._files import atomic_path  # imports polars, which a fit on other frames does without

    document = {
        "format": FORMAT,
        "version": VERSION,
        "method": model.method.name,
        "settings": {name: _setting(value) for name, value in model.method.settings.items()},
        "parameters": {name: _setting(value) for name, value in model.parameters.items()},
        "library": model.schema.library,
        "columns": [_column_document(column) for column in model.schema.columns],
        "reading": asdict(model.schema.precedent),
        "sizes": model.sizes,
        "names": model.names,
        "cost": model.cost,
        "n_iter": model.n_iter,
        "centres": model.centres.state(),
        "aggregates": model.aggregates and model.aggregates.state(),
    }
    text = json.dumps(document, ensure_ascii=False, allow_nan=False, default=lambda array: array.tolist())
    with atomic_path(path) as temporary:
        temporary.write_text(text + "\n", encoding="utf-8")


def _setting(value: Any) -> Any:
    """A parameter in JSON. Mappings become pairs, because their keys may be positions."""
    frame = nw.from_native(value, eager_only=True, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        return _setting(frame.rows())
    if hasattr(value, "items"):
        return {"pairs": [[_setting(key), _setting(entry)] for key, entry in value.items()]}
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None
    if hasattr(value, "__iter__") and not isinstance(value, str):
        return [_setting(entry) for entry in value]
    return plain(value)


def _column_document(column: Column) -> dict[str, Any]:
    document: dict[str, Any] = {"name": column.name, "kind": column.kind}
    if column.kind.is_categorical:
        return document | {"levels": column.levels}
    if column.kind.is_numeric:
        return document | {"origin": column.origin, "unit": column.unit, "floor": column.floor}
    return document | {"reason": column.reason}


def load_model(path: str | PathLike[str]) -> Model:
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a chainmodes model, or it is damaged: {error}.") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a chainmodes model. Make one with save() or with --save.")
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"{path} has model format {version}, but this chainmodes reads formats up to {VERSION}. "
            "Upgrade chainmodes."
        )
    try:
        return _read_model(Saved(document))
    except (InputError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {str(error).rstrip('.')}. Save the model again.") from None


def _read_model(saved: Saved) -> Model:
    saved["version"].number(1, VERSION)
    saved["method"].require(saved["method"].of_type(str) in METHODS, "is not a known method")
    method_type = METHODS[saved["method"].value]
    schema = _read_schema(saved)
    sizes = saved["sizes"].array(np.float64, (None,), 1e-300)
    saved["sizes"].require(1 <= len(sizes) <= MAX_CLUSTERS, "does not list the clusters")
    names = tuple(name.of_type(str) for name in saved["names"].entries())
    saved["names"].require(len(names) in (0, len(sizes)), "does not name every cluster")
    settings = {field.name: _read_setting(saved["settings"][field.name]) for field in fields(method_type)}
    has_aggregates = saved.value.get("aggregates") is not None
    return Model(
        method=method_type(**settings),
        schema=schema,
        centres=method_type.restore(schema, len(sizes), saved["centres"]),
        sizes=sizes,
        cost=saved["cost"].number(),
        n_iter=int(saved["n_iter"].number(0)),
        names=names,
        counted=Aggregates.restore(schema, sizes, saved["aggregates"]) if has_aggregates else None,
        parameters={
            name: _read_setting(saved["parameters"][name]) for name in saved["parameters"].of_type(dict)
        },
    )


def _read_setting(saved: Saved) -> Any:
    if not isinstance(saved.value, Mapping):
        return saved.value
    pairs = (pair.entries(2) for pair in saved["pairs"].entries())
    return {_read_name(key): value.value for key, value in pairs}


def _read_name(saved: Saved) -> str | int:
    saved.require(isinstance(saved.value, str | int), "is not a column name")
    return saved.value


def _read_schema(saved: Saved) -> Schema:
    columns = tuple(_read_column(column) for column in saved["columns"].entries())
    schema = Schema(columns, saved["library"].of_type(str), _read_precedent(saved["reading"]))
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
    name = _read_name(saved["name"])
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
