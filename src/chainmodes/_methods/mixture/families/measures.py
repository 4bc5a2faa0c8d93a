"""Numbers as the points that the Gaussian family reads.

A cell is straightened, the columns are standardised, a
wide table is projected on its principal axes, and what categories explain is taken off. All of these are
fixed before the search, so every fit of a table models the same points.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...._kernels.gaussian import Points
from ...._saved import Saved
from ...._table import Rows, Schema

DEGREES = 12.0  # of freedom: tails heavy enough that an odd row neither moves nor widens a cluster


class Scale(NamedTuple):
    """How one column's cells become numbers. A rating's cell is its rank, from 1."""

    source: int
    """Its position among the schema's `used` columns."""
    low: float
    high: float
    """Cells beyond these are outliers, and are taken as blanks."""
    origin: float = 0.0
    unit: float = 0.0
    """A cell x becomes asinh((x − origin) / unit), a logarithm that goes on below zero; or x − origin."""
    spikes: tuple[float, ...] = ()
    """Values that are categories of their own, and so blanks here."""

    def cells(self, rows: Rows) -> NDArray[np.float32]:
        if self.source >= len(rows.codes):
            return rows.numbers[self.source - len(rows.codes)]
        ranks = rows.codes[self.source].astype(np.float32)
        return np.where((ranks > 0) & (ranks <= self.high), ranks, np.nan)

    def straightened(self, cells: NDArray) -> NDArray:
        return np.arcsinh((cells - self.origin) / self.unit) if self.unit else cells - self.origin

    def ordinary(self, rows: Rows) -> NDArray[np.float32]:
        """The straightened cells that are neither spikes nor outliers."""
        cells = self.cells(rows)
        is_ordinary = (cells >= self.low) & (cells <= self.high)
        for spike in self.spikes:
            is_ordinary &= cells != spike
        return np.where(is_ordinary, self.straightened(cells), np.nan)

    def write(self, numbers: NDArray[np.float64], out: Rows) -> None:
        cells = ((np.sinh(numbers) * self.unit if self.unit else numbers) + self.origin).clip(
            self.low, self.high
        )
        if self.source < len(out.codes):
            out.codes[self.source] = np.rint(cells)
        else:
            line = out.numbers[self.source - len(out.codes)]
            np.copyto(line, cells, where=np.isnan(line))  # a spike has been drawn already


class Offset(NamedTuple):
    """What the level of a category adds to each coordinate, in every cluster."""

    source: int
    shifts: NDArray[np.float32]
    """Shape (n_coordinates, n_codes)."""


@dataclass(frozen=True, eq=False)
class Measures:
    scales: tuple[Scale, ...]
    means: NDArray[np.float32]
    deviations: NDArray[np.float32]
    floors: NDArray[np.float64]
    """The least variance of each coordinate, which keeps a cluster from closing in on one value."""
    axes: NDArray[np.float64]
    """Shape (n_coordinates, n_scales); or no lines, where each column is a coordinate."""
    least_known: float = 0.0
    """The share of an axis that a row's known columns must hold, for the axis to be read from them."""
    offsets: tuple[Offset, ...] = ()

    def standardised(self, rows: Rows) -> NDArray[np.float32]:
        """`Scale.ordinary` of every column, as standard scores."""
        cells, is_outlier = self._cells(rows)
        numbers = self._straightened(cells)
        numbers[is_outlier] = np.nan
        for j, scale in enumerate(self.scales):
            for spike in scale.spikes:
                numbers[j, cells[j] == spike] = np.nan
        numbers -= self.means[:, None]
        numbers /= self.deviations[:, None]
        return numbers

    def coordinates(self, rows: Rows) -> NDArray[np.float32]:
        """Shape (n_coordinates, n_rows), with NaN for a blank."""
        numbers = self.standardised(rows)
        if len(self.axes):
            known = self.loadings @ (numbers == numbers) if np.isnan(numbers).any() else 1.0
            numbers = (
                self.axes @ np.nan_to_num(numbers) / np.where(known <= self.least_known, np.nan, known)
            ).astype(np.float32)
        for source, shifts in self.offsets:
            numbers -= shifts.take(rows.codes[source], axis=1)
        return numbers

    def points(self, rows: Rows) -> Points:
        return Points.of(self.coordinates(rows))

    def outlier_costs(self, rows: Rows) -> NDArray[np.float32]:
        """An outlier is a blank to the clusters, and costs the same in all: more the farther it lies."""
        cells, is_outlier = self._cells(rows)
        costs, odd = np.zeros(len(rows), np.float32), np.flatnonzero(is_outlier.any(axis=0))
        distances = (self._straightened(cells[:, odd].astype(np.float64)).T - self.means) / self.deviations
        costs[odd] = (DEGREES + 1) / 2 * np.log1p(distances**2 / DEGREES).sum(axis=1, where=is_outlier.T[odd])
        return costs

    def _cells(self, rows: Rows) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        cells, (low, high, _, _) = np.array([scale.cells(rows) for scale in self.scales]), self._settings
        return cells, (cells < low) | (cells > high)

    def _straightened(self, cells: NDArray) -> NDArray:
        _, _, origins, units = self._settings
        numbers, logs = cells - origins, np.flatnonzero(units)
        numbers[logs] = np.arcsinh(numbers[logs] / units[logs])
        return numbers

    @cached_property
    def _settings(self) -> NDArray[np.float32]:
        """The scales' fences, origins and units, each as a column."""
        return np.array([(s.low, s.high, s.origin, s.unit) for s in self.scales], np.float32).T[..., None]

    def write(self, coordinates: NDArray[np.float64], rng: np.random.Generator, out: Rows) -> None:
        """The inverse of `coordinates`. What lies off the axes is drawn as independent noise."""
        numbers = coordinates + sum(shifts.take(out.codes[source], axis=1) for source, shifts in self.offsets)
        if len(self.axes):
            back = np.linalg.pinv(self.axes)
            left = np.sqrt(np.maximum(1 - (back**2).sum(axis=1, keepdims=True), 0))
            numbers = back @ numbers + left * rng.normal(size=(len(back), len(out)))
        for scale, line in zip(
            self.scales, numbers * self.deviations[:, None] + self.means[:, None], strict=True
        ):
            scale.write(line, out)

    @cached_property
    def loadings(self) -> NDArray[np.float64]:
        """Each column's share of each coordinate, shape (n_coordinates, n_scales)."""
        squares = self.axes**2 if len(self.axes) else np.eye(len(self.scales))
        return squares / (squares.sum(axis=1, keepdims=True) + 1e-300)

    def state(self) -> dict[str, Any]:
        state = {field.name: getattr(self, field.name) for field in fields(self)}
        return state | {key: [each._asdict() for each in state[key]] for key in ("scales", "offsets")}

    @classmethod
    def restore(cls, schema: Schema, saved: Saved) -> Self:
        scales = tuple(_restore_scale(schema, scale) for scale in saved["scales"].entries())
        floors, p = saved["floors"].array(np.float64, (None,), 1e-12, 1e12), len(scales)
        axes = saved["axes"].array(np.float64, (None, p), -1e6, 1e6)
        saved["floors"].require(0 < len(floors) == (len(axes) or p), "do not match the coordinates")
        offsets = []
        for offset in saved["offsets"].entries():
            source = int(offset["source"].array(np.int64, (), 0, len(schema.categorical) - 1))
            shape = (len(floors), int(schema.n_levels[source]) + 1)
            offsets.append(Offset(source, offset["shifts"].array(np.float32, shape, -1e6, 1e6)))
        means, deviations = (
            saved["means"].array(np.float32, (p,)),
            saved["deviations"].array(np.float32, (p,), 1e-30),
        )
        return cls(scales, means, deviations, floors, axes, saved["least_known"].number(0, 1), tuple(offsets))


def _restore_scale(schema: Schema, saved: Saved) -> Scale:
    source = int(saved["source"].array(np.int64, (), 0, len(schema.used) - 1))
    reach = (1, schema.n_levels[source]) if source < len(schema.categorical) else (-1e30, 1e30)
    bounds = (saved[key].number(*reach) for key in ("low", "high"))
    warp = (saved[key].number(-1e30, 1e30) for key in ("origin", "unit"))
    return Scale._make((source, *bounds, *warp, tuple(saved["spikes"].array(np.float32, (None,)).tolist())))
