"""The sums and tests behind tables and typing tools, against plain references."""

import numpy as np
import pytest
from scipy import linalg, stats

from chainmodes._handover.design import Design
from chainmodes._handover.significance import adjusted, share_p_values


@pytest.mark.parametrize("k", [1, 4, 7])
@pytest.mark.parametrize("shapes", [[], [(3, 2), (2, 0), (5, 4)]])
def test_a_design_multiplies_as_its_matrix_does(k, shapes):
    rng = np.random.default_rng(0)
    bases = [rng.normal(size=shape) for shape in shapes]
    answers = np.array([rng.integers(len(basis), size=50) for basis in bases], np.uint8).reshape(-1, 50)
    matrix = np.hstack([np.ones((50, 1)), *(basis[own] for basis, own in zip(bases, answers, strict=True))])
    design, terms, values = (
        Design.of(answers, bases),
        rng.normal(size=(matrix.shape[1], k)),
        rng.random((k, 50)),
    )
    assert design.basis.toarray() == pytest.approx(linalg.block_diag(1, *bases))
    assert design.totals(terms) == pytest.approx((matrix @ terms).T)
    assert design.sums(values) == pytest.approx((values @ matrix).T)
    assert design.sums_of_squares(values) == pytest.approx((values @ matrix**2).T)


@pytest.mark.parametrize(("n", "m"), [(1, 1), (7, 30), (39, 39), (600, 20_000), (5000, 10**8)])
def test_few_rows_get_the_exact_test(n, m):
    a, c = np.meshgrid(
        *(np.unique([*range(min(size, 45) + 1), size // 2, size - 1, size]) for size in (n, m))
    )
    is_few = min(n, m) * np.minimum(a + c, n + m - a - c) < 19.9 * (n + m)
    a, c, sizes = a[is_few], c[is_few], np.array([n, m], float)
    count = stats.hypergeom(n + m, a + c, n)
    expected = np.minimum(2 * np.minimum(count.cdf(a), count.sf(a - 1)), 1)
    assert share_p_values(np.array([a, c], float), sizes, sizes)[0] == pytest.approx(
        expected, rel=1e-5, abs=1e-300
    )


def test_the_false_discovery_rate_passes_over_what_was_not_tested():
    p_values = np.random.default_rng(0).random(60).round(2) ** 3
    first, second = adjusted([np.append(np.nan, p_values[:20]), p_values[20:].reshape(4, 10)])
    assert np.isnan(first[0]) and np.isnan(adjusted([np.full(2, np.nan)])).all()
    assert np.append(first[1:], second) == pytest.approx(stats.false_discovery_control(p_values))
