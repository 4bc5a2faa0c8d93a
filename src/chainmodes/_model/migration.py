"""Model files of earlier formats, brought to the present one before anything else reads them."""

from typing import Any

import numpy as np

from .._methods.format_1 import upgraded_centres
from .._saved import Saved
from .._table.storage import migrate_schema, read_schema
from . import aggregates


def from_format_1(saved: Saved) -> dict[str, Any]:
    """The format-2 document of a format-1 one. Each part is turned by the code that reads it."""
    document = saved.value | {"version": 2} | migrate_schema(saved.value) | _rows_and_weights(saved)
    schema, method, k = read_schema(Saved(document)), saved["method"].of_type(str), len(document["sizes"])
    if method in ("kmodes", "kprototypes", "krepresentatives", "chain"):
        document["centres"] = upgraded_centres(method, schema, k, saved["centres"])
    return document | {"aggregates": aggregates.from_format_1(saved)}


def _rows_and_weights(saved: Saved) -> dict[str, Any]:
    """Format 1 kept only each cluster's total weight, which counted as so many rows."""
    sizes = saved["sizes"].array(np.float64, (None,), 0, 1e300)
    row_counts = np.rint(sizes).clip(1, 2**53).tolist()
    return {
        "weights": {"column": None, "is_survey": False},
        "row_counts": row_counts,
        "n_rows": sum(row_counts),
        "effective_size": float(sizes.sum()),
    }
