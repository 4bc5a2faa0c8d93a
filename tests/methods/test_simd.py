"""Vectors in kernels, against NumPy."""

import numba
import numpy as np
import pytest

from chainmodes._kernels.simd import WIDTH, exp, if_known, if_less, load, log, padded, read, total, write


def lanewise(function):
    compiled = numba.njit(function, no_cpython_wrapper=True, no_cfunc_wrapper=True)

    @numba.njit
    def apply(values, out):
        for i in range(0, len(out), WIDTH):
            write(out, (i,), compiled(read(values, (i,))))

    def applied(values):
        apply(values, out := np.empty_like(values))
        return out

    return applied


def test_exp_and_log_are_right_to_the_last_digits():
    powers = np.linspace(-85, 85, 100_001, dtype=np.float32)
    np.testing.assert_allclose(lanewise(lambda x: exp(x))(powers), np.exp(powers.astype(float)), rtol=2e-7)
    numbers = np.append(np.exp(powers), np.linspace(0.5, 2, 10_001, dtype=np.float32))
    np.testing.assert_allclose(lanewise(lambda x: log(x))(numbers), np.log(numbers.astype(float)), rtol=4e-7)


def test_choices_and_plain_numbers():
    values = np.array([-2, 0.5, np.nan, 4], np.float32)
    chosen = lanewise(lambda x: if_known(x, 1 - x / 2) + if_less(x, 1, 10, 20))(values)
    assert chosen.tolist() == [12, 10.75, 20, 19]


@pytest.mark.parametrize("n", [1, 15, 16, 17])
def test_the_end_of_a_line_is_respected(n):
    lines = np.ones((2, n), np.float32)
    assert add_first_to_itself(lines) == n
    assert lines.tolist() == [[2] * n, [1] * n]


@numba.njit
def add_first_to_itself(lines):
    found = 0.0
    for i in range(0, lines.shape[1], WIDTH):
        lanes = read(lines, (0, i))
        found += total(lanes)
        write(lines, (0, i), lanes + lanes)
    return found


def test_padded_lines_are_whole_aligned_vectors():
    for n in (0, 1, 16, 17, 1024):
        lines = padded(3, n)
        assert lines.shape[1] >= n
        assert (lines.shape[1] % (2 * WIDTH), lines.ctypes.data % 64) == (WIDTH, 0)


def test_no_vector_is_loaded_from_other_numbers():
    with pytest.raises(TypeError, match="cannot lie in"):
        numba.njit(lambda values: total(load(values, (0,))))(np.zeros(WIDTH))
