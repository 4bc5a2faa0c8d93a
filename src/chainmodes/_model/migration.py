"""Model files of earlier formats, brought to the present one before anything else reads them."""

from typing import Any

import numpy as np

from .._methods.format_1 import upgraded_centres
from .._methods.mixture.format_1 import upgraded_mixture
from .._saved import Saved
from .._table import Schema
from .._table.storage import migrate_schema, read_schema
from . import aggregates
from .aggregates import Aggregates
from .baseline import magnitude_sums, usual_range


def from_format_1(saved: Saved) -> dict[str, Any]:
    """The format-2 document of a format-1 one. Each part is turned by the code that reads it."""
    document = saved.value | {"version": 2} | migrate_schema(saved.value) | _rows_and_weights(saved)
    schema, method, k = read_schema(Saved(document)), saved["method"].of_type(str), len(document["sizes"])
    if method in ("kmodes", "kprototypes", "krepresentatives", "chain"):
        document["centres"] = upgraded_centres(method, schema, k, saved["centres"])
    elif method == "mixture":
        document["centres"] = upgraded_mixture(schema, k, saved["centres"])
    document |= {"aggregates": aggregates.from_format_1(saved), "baseline": None, "ignored": []}
    if document["aggregates"] is not None:
        document["baseline"] = _baseline(schema, Aggregates.restore(schema, k, Saved(document)["aggregates"]))
    return document


def _baseline(schema: Schema, counted: Aggregates) -> dict[str, Any]:
    """What the aggregates tell of each column. A range of numbers is taken to lie on its upper bound."""
    grouping, n_categorical = counted.grouping, len(schema.categorical)
    totals = [counted.tables[j,].sum(axis=0) for j in range(len(schema.used))]
    counts, ranges, magnitudes = [], [], []
    for total, kept, n_levels in zip(totals, grouping.kept, schema.n_levels, strict=False):
        # The levels that were pooled are rare. Sharing their rows evenly says how rare.
        by_code = np.full(n_levels + 1, total[-1] / max(n_levels - len(kept), 1))
        by_code[[0, *kept]] = total[: len(kept) + 1]
        counts += by_code.tolist()
    for total, bounds, quartiles in zip(
        totals[n_categorical:], grouping.bounds, counted.quartiles[-1], strict=True
    ):
        marks = np.append(np.nan_to_num(quartiles[1]), bounds)[-2:]
        values = np.abs(np.append(bounds, marks[-1] + abs(marks[-1] - marks[0])))
        is_kept = (values > 0) & (total[1:] > 0)
        # A bound of zero may be a code such as -1, rounded. Then no number is too small to be usual.
        ranges.append(usual_range(values[is_kept], total[1:][is_kept]) * [bounds.all(), 1])
        *sums, _ = magnitude_sums(values.clip(1e-300), is_kept, total[1:], ranges[-1])
        # Bounds give the range too roughly to tell how many numbers lay outside it. All of them may have.
        magnitudes.append([*sums, sums[0]])
        counts += total.tolist()
    edges = [
        column.encode_numbers(bounds).tolist()
        for column, bounds in zip(schema.numeric, grouping.bounds, strict=True)
    ]
    return {"edges": edges, "ranges": ranges, "counts": counts, "magnitudes": magnitudes, "row_weight": 1}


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
