"""Numbers that say what another column does: age and its band or year of birth, a plan and its price."""

import numpy as np
from numpy.typing import NDArray

from ..._table import Rows
from .projection import middle_ranks

_N_ROWS = 1024
_MOST_WORK = 500_000  # numbers times levels, or times numbers
_ROWS_PER_LEVEL = 4
_LEAST_EVIDENCE = 30.0  # nats in the category, below which rows may line up by chance
_NEARLY_ALL = 0.97
_FEWEST_ROWS = 30
_SAME_ORDER = 0.9995  # as a rank correlation


def restated(rows: Rows, among: list[int]) -> dict[int, int]:
    """Each number that another column fixes, and each category of bands, with the column that it repeats."""
    numeric = [j for j in among if j >= len(rows.codes)]
    if not numeric or len(numeric) == len(among) > _MOST_WORK**0.5:
        return {}
    rows = rows.thin(_N_ROWS)
    numbers = rows.numbers[np.subtract(numeric, len(rows.codes))]
    ranks, work = _standard_ranks(numbers), 0
    found: dict[int, int] = {}
    if len(rows) >= _FEWEST_ROWS and len(numeric) ** 2 <= _MOST_WORK:
        for later, earlier in np.argwhere(np.tril(np.abs(ranks @ ranks.T) > _SAME_ORDER, -1)).tolist():
            found.setdefault(numeric[later], numeric[earlier])
    for j in among[: -len(numeric)]:
        levels, sizes = np.unique(rows.codes[j][rows.codes[j] > 0], return_counts=True)
        if not 1 < len(levels) <= sizes.sum() / _ROWS_PER_LEVEL:
            continue
        if (work := work + len(levels) * len(numeric)) > _MOST_WORK:
            break
        # Bands explain a known share of the variance of their number's ranks, which screens the pairs.
        sums = (rows.codes[j] == levels[:, None]).astype(np.float32) @ ranks.T
        explained, of_bands = (sums**2 / sizes[:, None]).sum(axis=0), 1 - ((sizes / sizes.sum()) ** 3).sum()
        for at in np.flatnonzero(explained > 0.6 * of_bands).tolist():
            if j in found or numeric[at] in found:
                continue
            has_level, has_number = rows.codes[j] > 0, numbers[at] == numbers[at]
            both = has_level & has_number
            codes, values = rows.codes[j][both], numbers[at][both]
            if both.sum() > _NEARLY_ALL * has_number.sum() and _is_fixed(values, codes):
                found[numeric[at]] = j
            elif both.sum() > 0.9 * has_level.sum() and _are_bands(codes, values):
                found[j] = numeric[at]
    return found


def with_common_least(rows: Rows, numeric: list[int]) -> list[int]:
    """The numbers that are at their least in just the rows where another is, as orders and spend are."""
    if not 1 < len(numeric) <= _MOST_WORK**0.5:
        return []
    numbers = rows.thin(_N_ROWS).numbers[np.subtract(numeric, len(rows.codes))]
    is_least = (numbers == np.fmin.reduce(numbers, axis=1, keepdims=True)).astype(np.float32)
    both = is_least @ is_least.T
    sizes = both.diagonal().copy()
    np.fill_diagonal(both, 0)
    are_same = both > np.maximum(_NEARLY_ALL * np.maximum.outer(sizes, sizes), _FEWEST_ROWS)
    return np.compress(are_same.any(axis=1), numeric).tolist()


def _standard_ranks(numbers: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each line's middle ranks, centred and of length 1. A blank is 0."""
    n_known = (numbers == numbers).sum(axis=1, keepdims=True, dtype=np.float32)
    ranks = np.nan_to_num(2 * middle_ranks(numbers) - n_known)
    return ranks / (np.linalg.norm(ranks, axis=1, keepdims=True) + 1e-30)


def _is_fixed(values: NDArray, codes: NDArray) -> bool:
    order = np.lexsort((values, codes))
    codes, values = codes[order], values[order]
    return _agree(values, values[middle_ranks(codes[None])[0].astype(np.intp)])


def _are_bands(codes: NDArray, values: NDArray) -> bool:
    """Whether the levels cut the number into ranges that adjoin. Ranges with wide gaps are true groups."""
    levels, sizes = np.unique(codes, return_counts=True)
    lows, middles, highs = np.array([np.quantile(values[codes == c], [0.1, 0.5, 0.9]) for c in levels]).T
    order = np.argsort(middles, kind="stable")
    cuts = np.sort(values)[sizes[order].cumsum()[:-1] - 1]
    gaps, widths = lows[order][1:] - highs[order][:-1], (highs - lows)[order]
    are_adjoining = gaps <= np.maximum(widths[1:], widths[:-1])
    return are_adjoining.mean() >= 0.5 and _agree(codes, levels[order][np.searchsorted(cuts, values)])


def _agree(cells: NDArray, expected: NDArray) -> bool:
    """By Cohen's kappa, so that a column of nearly one value does not agree with everything."""
    shares = np.unique(cells, return_counts=True)[1] / len(cells)
    is_telling = -len(cells) * (shares * np.log(shares)).sum() > _LEAST_EVIDENCE
    return bool(is_telling and np.mean(cells != expected) < (1 - _NEARLY_ALL) * (1 - (shares**2).sum()))
