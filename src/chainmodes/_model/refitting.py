"""A later table's clusters under the numbers and names of an earlier model's."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .._errors import InputError
from .._methods import Centres, Run
from .._methods.centres import total_cost
from .._methods.loop import converge, converge_on
from .._table import ColumnOptions, Kind, Name, Rows, Schema, Table
from .._wording import grid, listed, percent
from .drift import Drift
from .labelling import labels_of
from .model import Model

_WORTH_A_CHANGE = 0.05  # of all that the clusters gain over a single one
_KEPT, _DISSOLVED = 0.75, 0.5  # Jaccard overlaps, after Hennig (2007)


@dataclass(frozen=True)
class Change:
    """What became of one cluster."""

    number: int
    name: str
    status: Literal["kept", "moved", "born", "vanished"]
    earlier_share: float | None
    """Of the rows that the earlier model was fitted on."""
    share: float | None
    stayed: float | None
    """Of the new rows that the earlier model puts in this cluster, the share that the new one does too."""
    came_from: int | None
    """The other earlier cluster that gave it most rows, unless that was under a twentieth of it."""
    went_to: int | None
    """Likewise, the other new cluster that took most of its rows."""


class Changes(tuple[Change, ...]):
    """The new clusters in order, and then the vanished ones. It prints as a table."""

    def to_list(self) -> list[dict[str, Any]]:
        return list(map(asdict, self))

    def __repr__(self) -> str:
        def cells(change: Change) -> list[str]:
            shares = (change.earlier_share, change.share, change.stayed)
            words = ["" if share is None else percent(share) for share in shares]
            flows = {"from": change.came_from, "to": change.went_to}.items()
            rows = [
                f"rows {way} {other}" for way, other in flows if other is not None and change.status != "kept"
            ]
            return [f"{change.number} {change.name}", *words, ", ".join([change.status, *rows])]

        return grid(["cluster", "before", "now", "rows that stayed", ""], map(cells, self), (1, 2, 3))


def options_like(earlier: Model, names: Sequence[Name], given: ColumnOptions) -> ColumnOptions:
    """Every column as the earlier model took it, and new ones left out, unless `given` says otherwise."""
    schema, ignored = earlier.schema, [name for name in earlier.ignored if name in names]
    kinds = {**dict.fromkeys(ignored, Kind.IGNORED), **given.kinds}
    if schema.inputs.keys().isdisjoint(names):
        raise InputError(
            f"The table has none of the fitted columns, {listed(schema.inputs)}. Its own are {listed(names)}."
        )
    return replace(given, kinds=kinds, categorical=None).like(schema, names)


def column_weights_like(earlier: Model, schema: Schema) -> Any:
    """The earlier column weights by name, since a later table may have other columns or another order."""
    given, used = earlier.method.column_weights, {column.name for column in schema.used}
    if given is None or isinstance(given, str):
        return given
    pairs = zip(earlier.schema.used, earlier.schema.weights_of(given).tolist(), strict=True)
    return {column.name: weight for column, weight in pairs if weight != 1 and column.name in used}


def changed_columns(earlier: Model, schema: Schema, rows: Rows) -> list[Drift]:
    """The columns in which the earlier model cannot read these rows of another schema."""
    return earlier.unusable_in(_recoded(rows, schema, earlier.schema))


def earlier_labels(earlier: Model, table: Table, without: Sequence[Name] = ()) -> NDArray[np.int32]:
    """The earlier model's cluster for each row of the table's sample."""
    return labels_of(earlier.centres, _recoded(table.sample, table.schema, earlier.schema, without))


def continued(fresh: Run, labels: NDArray[np.int32], table: Table, max_iter: int) -> Run:
    """The fit that goes on from `labels`, unless the fresh one is clearly better.

    A table has many optima that are nearly as good, and analysts would rather keep the segments they have.
    """
    centres, sample = fresh.centres, table.sample
    if labels.max() >= len(centres):  # the table holds fewer clusters than the earlier model
        return fresh
    start = centres.update(centres.count(sample, labels, len(centres)))
    warm = converge(start, sample, max_iter, centres.tolerance)
    single = centres.update(centres.count(sample, np.zeros_like(labels), 1))
    costs = [each.assign(sample)[1].astype(np.float64) for each in (single, warm.centres, centres)]
    gain, loss = (total_cost(sample, each - costs[2]) for each in costs[:2])
    # Vuong's (1989) test, in which a drawn row is one observation however many it stands for.
    mean = loss / sample.weights.sum()
    variance = np.average((costs[1] - costs[2] - mean) ** 2, weights=sample.weights)
    is_sure = mean > 3 * np.sqrt(variance / (table.weight if table.is_small else len(sample)))
    if (is_sure and loss > _WORTH_A_CHANGE * gain) or not warm.statistics.sizes.all():
        return fresh
    return converge_on(table, warm.centres, max_iter, centres.tolerance)


def matched(
    earlier: Model, labels: NDArray[np.int32], centres: Centres, table: Table
) -> tuple[NDArray[np.intp], Changes]:
    """The order of the new clusters that best keeps the earlier numbers, and what has changed."""
    from scipy.optimize import linear_sum_assignment

    sample, n_earlier, k = table.sample, len(earlier.centres), len(centres)
    pairs = labels.astype(np.int64) * k + labels_of(centres, sample)
    both = np.bincount(pairs, sample.weights, n_earlier * k).reshape(n_earlier, k) / sample.weights.sum()
    landed = labels_of(centres, _recoded(earlier.centres.centroids(), earlier.schema, table.schema))
    holds_centre = landed[:, None] == np.arange(k)
    # A group that takes the place of a deserted cluster was lumped with another, which it may outnumber.
    # The part that holds that cluster's centre is then the one to keep its number.
    has_room = k > n_earlier or (both.sum(axis=1) < earlier.sizes / earlier.sizes.sum() / 2).any()
    numbers, partners = linear_sum_assignment(both * (1 + 2 * has_room * holds_centre), maximize=True)
    order = np.append(partners, np.setdiff1d(np.arange(k), partners))
    return order, _changes(earlier, both[:, order], holds_centre[:, order], numbers.tolist())


def _changes(earlier: Model, both: NDArray, holds_centre: NDArray, numbers: list[int]) -> Changes:
    """`both` has the share of rows in each earlier and new cluster; new cluster c took over `numbers[c]`."""
    sent, shares = both.sum(axis=1) + 1e-300, both.sum(axis=0) + 1e-300
    before, names = (earlier.sizes / earlier.sizes.sum()).tolist(), earlier.names or [""] * len(both)
    changes, gone = [], set(range(len(both)))
    for c, share in enumerate(shares.tolist()):
        old = numbers[c] if c < len(numbers) else 0
        common = both[old, c] if c < len(numbers) else 0.0
        overlap = common / (sent[old] + share - common)
        if overlap < _DISSOLVED and not (holds_centre[old, c] and common > share / 4):
            name = f"New cluster {c}" if earlier.names else ""
            while name and name in names:  # one that was born in an earlier refit may have had this name
                name += "*"
            changes.append(Change(c, name, "born", None, share, None, _main_flow(both[:, c]), None))
            continue
        gone.remove(old)
        status: Any = "kept" if overlap >= _KEPT else "moved"
        flows = _main_flow(both[:, c], but=old), _main_flow(both[old], but=c)
        changes.append(Change(c, names[old], status, before[old], share, float(common / sent[old]), *flows))
    for old in sorted(gone):
        changes.append(
            Change(old, names[old], "vanished", before[old], None, None, None, _main_flow(both[old]))
        )
    return Changes(changes)


def _main_flow(shares: NDArray[np.float64], but: int = -1) -> int | None:
    others = shares * (np.arange(len(shares)) != but)
    return int(others.argmax()) if others.max() > shares.sum() / 20 else None


def _recoded(rows: Rows, source: Schema, target: Schema, blanked: Sequence[Name] = ()) -> Rows:
    """The rows under another schema. A column or level that either lacks is blank."""
    codes = np.zeros((len(target.categorical), len(rows)), target.dtype)
    numbers = np.full((len(target.numeric), len(rows)), np.nan, np.float32)
    found = {
        str(c.name): (c, held) for c, held in zip(source.used, (*rows.codes, *rows.numbers), strict=True)
    }
    for column, out in zip(target.used, (*codes, *numbers), strict=True):
        if str(column.name) not in found or column.name in blanked:
            continue
        own, held = found[str(column.name)]
        if own.kind.is_categorical and column.kind.is_categorical:
            out[:] = np.array([column.code_of(level) for level in (None, *own.levels)])[held]
        elif own.kind.is_numeric and column.kind.is_numeric:
            values = own.unscale(held.astype(np.float64))
            out[:] = column.encode_numbers(values.clip(0) if column.kind is Kind.RATIO else values)
    return Rows(codes, numbers, rows.given_weights)
