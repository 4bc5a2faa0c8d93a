"""The tables that speed is measured on: generated round planted modes, or public ones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from quality import public_table


@dataclass(frozen=True)
class Shape:
    n_rows: int
    n_columns: int
    k: int
    n_levels: int = 5
    noise: float = 0.3
    """The share of cells redrawn."""
    skew: float = 0.0
    """Level i is drawn in proportion to (i + 1) ** -skew."""
    n_distinct: int | None = None
    public: str | None = None
    """A public table to draw the rows from, with `noise` of its cells swapped between rows."""

    def __str__(self) -> str:
        traits = [
            f"{self.public or 'planted'} {self.n_rows:,} × {self.n_columns}, k = {self.k}",
            f"{self.n_levels:,} levels" * (self.n_levels != 5),
            f"{self.noise:.0%} noise" * (self.noise not in (0, 0.3)),
            "skewed" * bool(self.skew),
            f"{self.n_distinct or 0:,} distinct rows" * bool(self.n_distinct),
        ]
        return ", ".join(filter(None, traits))

    def planted(self, seed: int = 2027) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Codes in C order, each row's cluster, and the modes."""
        rng = np.random.default_rng(seed)
        shares = np.arange(1.0, self.n_levels + 1) ** -self.skew
        pool = rng.choice(self.n_levels, 2**20, p=shares / shares.sum()).astype(
            np.min_scalar_type(self.n_levels - 1)
        )
        modes = rng.choice(pool, (self.k, self.n_columns))
        truth = rng.integers(self.k, size=self.n_distinct or self.n_rows)
        codes = self._redrawn(modes[truth], [pool] * self.n_columns, rng)
        rows = rng.integers(len(codes), size=self.n_rows) if self.n_distinct else slice(None)
        return codes[rows], truth[rows], modes

    def codes(self, seed: int = 2027) -> np.ndarray:
        if not self.public:
            return self.planted(seed)[0]
        frame, rng = public_table(self.public, 0).frame, np.random.default_rng(seed)
        frame = frame.select_dtypes(exclude="number")
        codes = np.column_stack([pd.factorize(frame[name], use_na_sentinel=False)[0] for name in frame])
        codes = codes.astype(np.uint8)
        rows = (
            np.arange(self.n_rows)
            if self.n_rows == len(codes)
            else rng.integers(len(codes), size=self.n_rows)
        )
        return self._redrawn(codes[rows], list(codes.T), rng)

    def text(self) -> pd.DataFrame:
        words = pd.array([f"level {i}" for i in range(self.n_levels)], dtype="str")
        return pd.DataFrame({f"q{j}": words.take(column) for j, column in enumerate(self.codes().T)})

    def mixed(self, n_numeric: int) -> pd.DataFrame:
        """Categorical columns, then numeric ones whose clusters overlap."""
        codes, truth, _ = self.planted()
        rng = np.random.default_rng(1)
        columns = {f"q{j}": pd.Categorical(column) for j, column in enumerate(codes.T[n_numeric:])}
        columns |= {
            f"x{j}": rng.normal(size=self.k)[truth] + rng.normal(size=len(truth)) for j in range(n_numeric)
        }
        return pd.DataFrame(columns)

    def _redrawn(self, codes: np.ndarray, pools: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
        for j, pool in enumerate(pools):
            rows = np.flatnonzero(rng.random(len(codes), np.float32) < self.noise)
            codes[rows, j] = rng.choice(pool, len(rows))
        return codes


def mismatches(codes: np.ndarray, labels: np.ndarray) -> int:
    """The plain k-modes cost of a labelling, whichever tool made it."""
    labels, total = np.asarray(labels, np.int64), codes.size
    for column in codes.T:
        width = int(column.max()) + 1
        counts = np.bincount(labels * width + column, minlength=(labels.max() + 1) * width)
        total -= counts.reshape(-1, width).max(axis=1).sum()
    return int(total)
