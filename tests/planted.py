"""Generated tables with known clusters."""

import numpy as np


def planted(n_rows=600, n_columns=10, k=3, n_levels=5, noise=0.2, seed=0):
    """Byte codes around k random modes, with a share of the cells redrawn; the clusters; the modes."""
    rng = np.random.default_rng(seed)
    modes = rng.integers(n_levels, size=(k, n_columns), dtype=np.uint8)
    truth = rng.integers(k, size=n_rows)
    redrawn = rng.integers(n_levels, size=(n_rows, n_columns), dtype=np.uint8)
    return np.where(rng.random((n_rows, n_columns)) < noise, redrawn, modes[truth]), truth, modes


def mixed(n_rows=400, k=3, seed=0, numbers=True):
    """A dict of lists with text, blanks and, if asked, two numeric columns; and the clusters."""
    codes, truth, _ = planted(n_rows, 8, k, seed=seed)
    rng = np.random.default_rng(seed + 1)
    words = np.array(["north", "south", "east", "west", "centre"], object)
    columns = {
        f"q{j}": np.where(rng.random(n_rows) < 0.05, None, words[codes[:, j]]).tolist() for j in range(8)
    }
    if numbers:
        columns["spend"] = (rng.normal(size=n_rows) + 4 * truth).tolist()
        columns["age"] = np.rint(rng.normal(30 + 10 * truth, 4)).astype(int).tolist()
    return columns, truth


def same_clusters(a, b):
    """Whether two labellings are one partition."""
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))
