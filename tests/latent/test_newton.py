"""Newton's linear algebra, against NumPy's general routines."""

import numpy as np
import pytest

from chainmodes._kernels.latent import solve_factored
from chainmodes._methods.latent.newton import Quadratic


@pytest.mark.parametrize("size", [1, 5, 131])
def test_steps_and_covariance(size):
    rng = np.random.default_rng(0)
    scores, gradient = rng.normal(size=(size, 3 * size)), rng.normal(size=size)
    here = Quadratic(0.0, gradient, information := scores @ scores.T, np.ones(size), np.copy)
    assert solve_factored(next(here.factors()), gradient.copy()) == pytest.approx(
        np.linalg.solve(information, gradient)
    )
    inverse, is_curved = here.covariance()
    assert is_curved and inverse == pytest.approx(np.linalg.inv(information))


def test_a_saddle_has_no_covariance():
    inverse, is_curved = Quadratic(
        0.0, np.ones(2), np.array([[1.0, 2], [2, 1]]), np.ones(2), np.copy
    ).covariance()
    assert not is_curved and np.isnan(inverse).all()
