"""Ties between columns are Pearson's χ²."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

from chainmodes._selection.ties import Ties
from chainmodes._table import Table


@pytest.fixture
def tied():
    rng = np.random.default_rng(0)
    a, b = rng.integers(3, size=(2, 900))

    def near(groups, n_levels):
        return np.array(list("uvwxyz"))[
            np.where(rng.random(900) < 0.5, groups % n_levels, rng.integers(n_levels, size=900))
        ]

    columns = {"a1": near(a, 2), "a2": near(a, 6), "b1": near(b, 3), "b2": near(b, 4), "c": near(0 * a, 3)}
    table = Table.from_frame(
        pd.DataFrame(columns | {"x": a + rng.normal(size=900), "y": rng.normal(size=900)})
    )
    return Ties(table.sample, table.schema, list(range(7))), table.sample


def test_blocks_are_the_dependent_columns(tied):
    ties, _ = tied
    assert ties.blocks(list(range(7))) == [[0, 1, 5], [2, 3]]
    assert ties.blocks([6, 3, 0, 2]) == [[3, 2]]


def test_known_clusters_explain_a_tie_away(tied):
    ties, rows = tied
    assert ties.blocks(list(range(7)), np.eye(3)[rows.codes[2] - 1].T) == [[0, 1, 5]]


def test_what_clusters_explain_is_chi_squared(tied):
    ties, rows = tied
    squares, freedom = ties.explained(np.eye(3)[rows.codes[2] - 1].T, [1, 3])
    for j, square, n_free in zip([1, 3], squares, freedom, strict=True):
        test = chi2_contingency(pd.crosstab(rows.codes[2], rows.codes[j]))
        assert (900 * square, n_free) == pytest.approx((test.statistic, test.dof), rel=1e-4)
