"""The k-modes family's centres in model format 1, brought to format 2.

Format 1 held counts, and derived the costs on loading. Those formulas are kept here as they were.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._saved import Saved
from .._table import Schema
from .binning import Binning
from .cells import Cells
from .chain.centres import saved_cells
from .fences import no_fences


def upgraded_centres(method: str, schema: Schema, n_clusters: int, saved: Saved) -> dict[str, Any]:
    """The format-2 `centres` of a "kmodes", "kprototypes", "krepresentatives" or "chain" model."""
    state = dict(saved.of_type(dict))
    if method in ("kmodes", "kprototypes"):
        return state | {"fences": no_fences(len(schema.numeric)).tolist()}

    def frequencies(cells: Cells, smoothing: float) -> NDArray[np.float32]:
        return cells.frequencies(saved["counts"].array(np.float64, (n_clusters, len(cells)), 0), smoothing)

    if method == "chain":
        state["pools"] = saved["folds"].value
        cells = saved_cells(schema, n_clusters, Saved(state, saved.path))[1]
        costs = -np.log(frequencies(cells, saved["smoothing"].number(1e-300)) + np.float32(1e-37))
        # A similarity was the sum of both directions, and is now their mean.
        merges = saved["history"]["merges"].array(np.float64, (None, 3)) - [0, 0, np.log(2)]
        state["history"] = {"merges": merges.tolist(), "nodes": saved["history"]["nodes"].value}
        del state["folds"], state["smoothing"]
    else:
        cells = Cells.of_columns(Binning.restore(schema, saved["edges"]).n_levels)
        costs = 1 - frequencies(cells, 1e-30)
    weights = saved["weights"].array(np.float32, (len(cells.chains),), 0, 1e30)
    return state | {"costs": (np.maximum(costs, 0) * cells.spread(weights)).tolist()}
