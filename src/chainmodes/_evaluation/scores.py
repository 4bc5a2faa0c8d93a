"""Agreement between clusters and known classes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import InputError
from .._table import ColumnOptions, Kind, Table
from .._table.levels import Level


def class_codes(classes: Any) -> tuple[NDArray[np.intp], tuple[Level, ...]]:
    """Each row's class as a number from 0, or -1 where it is blank; and the classes."""
    cells = classes.to_pylist() if hasattr(classes, "to_pylist") else list(classes)
    table = Table.from_frame([[cell] for cell in cells], ColumnOptions({0: Kind.NOMINAL}))
    return table.parts.gather(lambda rows: rows.codes[0]).astype(np.intp) - 1, table.schema.columns[0].levels


def confusion(classes: NDArray[np.integer], clusters: NDArray[np.integer]) -> NDArray[np.int64]:
    """Rows per class and cluster, both numbered from 0. Rows of class -1 are left out."""
    if len(classes) != len(clusters):
        raise InputError(f"There are {len(classes)} known classes for {len(clusters)} rows.")
    known = (classes >= 0) & (clusters >= 0)
    shape = int(classes.max()) + 1, int(clusters.max()) + 1
    return np.bincount(classes[known] * shape[1] + clusters[known], minlength=shape[0] * shape[1]).reshape(
        shape
    )


def matched_share(counts: NDArray) -> float:
    """The share of a confusion matrix on its best one-to-one matching."""
    for lines in (counts, counts.T):
        if len(set(lines.argmax(axis=1).tolist())) == len(lines):  # every line can have its first choice
            return float(lines.max(axis=1).sum() / counts.sum())
    from scipy.optimize import linear_sum_assignment  # takes most of a second to import

    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / counts.sum())


def adjusted_rand(counts: NDArray) -> float:
    """The adjusted Rand index of a confusion matrix (Hubert and Arabie, 1985)."""

    def pairs(sizes: NDArray) -> float:
        return float((sizes * (sizes - 1.0)).sum() / 2)

    in_classes, in_clusters = pairs(counts.sum(axis=1)), pairs(counts.sum(axis=0))
    expected = in_classes * in_clusters / max(pairs(counts.sum()), 1)
    most = (in_classes + in_clusters) / 2
    return (pairs(counts) - expected) / (most - expected) if most != expected else 1.0


def accuracy(classes: Any, clusters: Any) -> float:
    """The share of rows that are right under the best one-to-one matching of clusters to classes.

    Either argument may hold values of any type. Rows whose class is blank are left out.

    >>> accuracy(["cat", "cat", "dog", "dog"], [1, 1, 0, 1])
    0.75
    """
    return matched_share(confusion(class_codes(classes)[0], class_codes(clusters)[0]))
