"""Models as JSON, in the format that docs/model-format.md describes. Loading runs no code from the file."""

import json
from collections.abc import Mapping
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from .._errors import InputError
from .._methods import METHODS
from .._methods.method import MAX_CLUSTERS
from .._saved import Saved
from .._table.levels import plain
from .._table.storage import read_name, read_schema, schema_document
from .aggregates import Aggregates
from .baseline import Baseline
from .migration import from_format_1
from .model import Model
from .weights import Weights

FORMAT = "chainmodes-model"
VERSION = 2


def save_model(model: Model, path: str | PathLike[str]) -> None:
    from .._files import atomic_path  # imports polars, which a fit on other frames does without

    document = {
        "format": FORMAT,
        "version": VERSION,
        "method": model.method.name,
        "settings": {name: _setting(value) for name, value in model.method.settings.items()},
        "parameters": {name: _setting(value) for name, value in model.parameters.items()},
        **schema_document(model.schema),
        "sizes": model.sizes,
        "row_counts": model.row_counts,
        "n_rows": model.n_rows,
        "effective_size": model.effective_size,
        "weights": model.weights.state(),
        "names": model.names,
        "cost": model.cost,
        "n_iter": model.n_iter,
        "centres": model.centres.state(),
        "baseline": model.baseline and model.baseline.state(),
        "ignored": model.ignored,
        "aggregates": model.aggregates and model.aggregates.state(),
    }
    text = json.dumps(document, ensure_ascii=False, allow_nan=False, default=lambda array: array.tolist())
    with atomic_path(path) as temporary:
        temporary.write_text(text + "\n", encoding="utf-8")


def _setting(value: Any) -> Any:
    """A parameter in JSON. Mappings become pairs, because their keys may be positions."""
    import narwhals as nw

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
        return _read_model(Saved(from_format_1(Saved(document)) if version == 1 else document))
    except (InputError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {str(error).rstrip('.')}. Save the model again.") from None


def _read_model(saved: Saved) -> Model:
    saved["version"].number(VERSION, VERSION)
    saved["method"].require(saved["method"].of_type(str) in METHODS, "is not a known method")
    method_type = METHODS[saved["method"].value]
    schema = read_schema(saved)
    sizes = saved["sizes"].array(np.float64, (None,), 0, 1e300)
    saved["sizes"].require(sizes.any() and len(sizes) <= MAX_CLUSTERS, "does not list the clusters")
    names = tuple(name.of_type(str) for name in saved["names"].entries())
    saved["names"].require(len(names) in (0, len(sizes)), "does not name every cluster")
    settings = {field.name: _read_setting(saved["settings"][field.name]) for field in fields(method_type)}
    has_aggregates = saved.value.get("aggregates") is not None
    model = Model(
        method=method_type(**settings),
        schema=schema,
        centres=method_type.restore(schema, len(sizes), saved["centres"]),
        sizes=sizes,
        row_counts=saved["row_counts"].array(np.float64, sizes.shape, 0),
        n_rows=int(saved["n_rows"].number(0)),
        effective_size=saved["effective_size"].number(1e-300),
        weights=Weights.restore(saved["weights"]),
        cost=saved["cost"].number(),
        n_iter=int(saved["n_iter"].number(0)),
        names=names,
        counted=Aggregates.restore(schema, len(sizes), saved["aggregates"]) if has_aggregates else None,
        tallied=None if saved["baseline"].value is None else Baseline.restore(schema, saved["baseline"]),
        parameters={
            name: _read_setting(saved["parameters"][name]) for name in saved["parameters"].of_type(dict)
        },
    )
    ignored = tuple(map(read_name, saved["ignored"].entries()))
    saved["ignored"].require(set(ignored) < schema.inputs.keys(), "are not used columns")
    return replace(model, ignored=ignored)


def _read_setting(saved: Saved) -> Any:
    if not isinstance(saved.value, Mapping):
        return saved.value
    pairs = (pair.entries(2) for pair in saved["pairs"].entries())
    return {read_name(key): value.value for key, value in pairs}
