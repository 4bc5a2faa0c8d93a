"""Choosing the number of clusters. docs/number-of-clusters.md gives the rule and its reasons.

The number is taken to be a property of the table, so the mixture judges it for every method: costs such as
that of k-modes fall with every cluster added, and cannot say when to stop.
"""

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from .. import _progress
from .._errors import InputError
from .._methods import Centres, Method, Run
from .._methods.method import check_count
from .._methods.mixture import MixtureMethod
from .._methods.mixture.association import by_association
from .._methods.mixture.chance import beats_chance, beyond_shuffled, shuffled
from .._methods.mixture.humps import MOST_PAVED
from .._methods.mixture.method import SEARCH_ROWS, rows_for
from .._methods.mixture.redundancy import with_repeats
from .._methods.mixture.search import Fit, Search
from .._table import Rows, Table
from .continuum import Scores
from .geometry import points, silhouette
from .knee import DEFAULT_KS, best_of, fitted_ks, natural_k
from .path import Path
from .resampling import observations
from .selection import Candidate, Selection, Verdict
from .stability import stabilities, with_clusters
from .ties import Ties

MOST_K = 100
_BEYOND = 2  # numbers fitted past the largest candidate, to see whether the criterion has stopped rising
_NEARLY_ALL = 0.95
_TELLING = 0.15  # of what the strongest column says of the clusters
_N_RESAMPLES = 3


def candidates_of(ks: Iterable[int]) -> list[int]:
    if not isinstance(ks, Iterable) or not (ks := list(ks)):
        raise InputError(f"Give the numbers of clusters to try, as in range(1, 11); got {ks!r}.")
    for k in ks:
        check_count("Each number of clusters", k, most=MOST_K)
    return sorted(set(map(int, ks)))


@dataclass(frozen=True, eq=False)
class Chooser:
    """Makes the choice on a bounded sample. The fuller evidence is worked out only if it is asked for."""

    method: Method
    table: Table
    ks: list[int]
    seed: Generator
    """Every fit starts from a copy, so that the chosen model is the one that its number would have given."""
    known: dict[int, Centres] = field(default_factory=dict)
    """Fits made beforehand, by their number of clusters."""
    is_side_view: bool = False
    """Whether the whole table is judged already, so that fewer rows will do, and no chains."""

    @cached_property
    def choice(self) -> Selection:
        """The selection without its evidence."""
        return self._found[0]

    @property
    def path(self) -> Path:
        return self._found[1]

    @cached_property
    def run(self) -> Run:
        """The fit of the chosen number on the whole table."""
        method, rng = with_clusters(self.method, self.choice.best_k), deepcopy(self.seed)
        is_same_search = (
            self._judge is self.method and self.ks[-1] <= DEFAULT_KS[-1] and not self.is_side_view
        )
        if isinstance(method, MixtureMethod) and is_same_search:
            return method.fit_with(replace(self.search, rng=rng), self.table)  # which it would build again
        return method.fit(self.table, rng)

    @cached_property
    def solutions(self) -> dict[int, Centres]:
        """The method's own clusters for each number, largest first."""
        ks = [k for k in self.ks if k <= self._top] or [self.choice.best_k]
        _progress.report("Fitting each number of clusters")
        with _progress.listening(None):
            self.path.extend(ks[-1])
            return {k: self.known.get(k) or self._solution(k) for k in ks}

    def selection(self) -> Selection:
        choice, path, solutions, rows = self.choice, self.path, self.solutions, self._rows.sample
        _progress.report("Weighing each number of clusters")
        # The path's own families stand for all, since the chosen fit may have refined them.
        resampled = dict(sorted(solutions.items(), key=lambda item: item[0] in (choice.best_k, *self.known)))
        stability = stabilities(self.method, resampled, self.table, self._rng(1), _N_RESAMPLES)
        placed, chance, evidence, before = points(rows), shuffled(path.search), [], None
        for k, centres in solutions.items():
            labels = centres.assign(rows)[0]
            criterion, by_chance = beyond_shuffled(path.search, chance, path.fits[k]) if k > 1 else (0.0, 0.0)
            members = np.eye(len(centres))[labels]
            flows: list[list[float]] = [] if before is None else (before.T @ members / len(rows)).tolist()
            evidence.append(
                Candidate(
                    k,
                    criterion,
                    shuffled=max(by_chance, -path.search.penalty(path.fits[k])),
                    silhouette=silhouette(placed, labels) if k > 1 else None,
                    stability=float(stability[k].mean()) if k > 1 else None,
                    shares=tuple(members.mean(axis=0).tolist()),
                    flows=tuple(map(tuple, flows)),
                )
            )
            before = members
        return replace(choice, evidence=tuple(evidence))

    @cached_property
    def _found(self) -> tuple[Selection, Path]:
        """The choice and its path: by the usual families, or else with chains, or with repeats."""
        _progress.report("Choosing the number of clusters")
        search = self.search
        choice, path = self._explore(Path(search))
        if not self._judge.chains or self._top == 1:
            return choice, path
        if self._judge is self.method and not self.is_side_view:
            # Many clusters without chains can imitate a few with them, so the probe has few.
            k = min(2 if choice.has_clusters else 3, self._top)
            path.extend(k)
            with _progress.listening(None):
                found = by_association(search, path.fits[k])
            # Chains can in turn imitate many clusters, but not as well as the clusters themselves do.
            if found and _whole_cost(*found) < min(_whole_cost(search, fit) for fit in path.fits.values()):
                (chained := Path(found[0])).adopt(search.labels(found[1]), k)
                return self._explore(chained)
        repeated = {
            j for remark in search.unfitted.remarks() if remark.kind == "redundant" for j in remark.columns
        }
        if not choice.has_clusters and 2 * len(repeated) >= self.weights.astype(bool).sum():
            return self._explore(Path(with_repeats(search) or search))
        return choice, path

    def _explore(self, path: Path) -> tuple[Selection, Path]:
        path.explore(max(self.ks[0], *path.fits), self._top)
        criteria, search = path.criteria(), path.search
        peak, finest = natural_k(path), max(criteria, key=criteria.__getitem__)
        # The last few clusters to pay may be odd rows, which would blur the line of a continuum.
        nearly = next(k for k in criteria if criteria[k] >= _NEARLY_ALL * criteria[finest])
        scores, judged = Scores(search, self.weights), path.fits[peak or max(nearly, min(finest, 2))]
        with _progress.listening(None):
            are_groups = finest > 1 and beats_chance(search, judged)
        # Any two clusters lie in a line, so a third that pays for itself is asked too.
        finer = 3 if peak == 2 and criteria.get(3, 0) > criteria[2] else peak or finest
        are_groups = are_groups and not any(map(scores.are_bands, {judged, path.fits[finer]}))
        are_groups = are_groups and self._stand_on_their_own(judged)
        if not are_groups:
            along = tuple(self.table.schema.used[j].name for j in scores.along())
            verdict = Verdict.CONTINUUM if along else Verdict.NOTHING
            return Selection(fitted_ks(path, self.ks)[0], verdict, (), round(search.n_rows), along), path
        return best_of(path, self.ks, peak), path

    def _stand_on_their_own(self, fit: Fit) -> bool:
        """Whether clusters that show in only a few numbers are groups by those numbers alone.

        Idle columns raise the price of a cluster, and so hide that finer ones would go on paving a smooth
        shape.
        """
        rows, among = self.search_rows, np.flatnonzero(self.weights).tolist()
        if among[-1] < len(rows.codes):
            return True
        told = self.ties.explained(fit.centres.posteriors(rows).T, among)[0]
        telling = np.compress(told >= _TELLING * told.max(), among).tolist()
        if telling[0] < len(rows.codes) or not 1 < len(telling) <= min(MOST_PAVED, len(among) - 1):
            return True
        return self.on(telling, self.is_side_view).choice.has_clusters

    def on(self, columns: list[int], is_side_view: bool = False) -> "Chooser":
        """The chooser for which only these used columns have a say."""
        used, has_say = self.table.schema.used, np.isin(np.arange(len(self.weights)), columns)
        weights = dict(zip((column.name for column in used), (self.weights * has_say).tolist(), strict=True))
        method = replace(self.method, column_weights=weights)
        return Chooser(method, self.table, self.ks, self.seed, is_side_view=is_side_view)

    @cached_property
    def ties(self) -> Ties:
        return Ties(self.search_rows, self.table.schema, np.flatnonzero(self.weights).tolist())

    def _solution(self, k: int) -> Centres:
        if k == self.choice.best_k and not self.known:
            run = self.run
        elif self._judge is self.method and self.choice.verdict is not Verdict.CONTINUUM:
            run = self.path.fits[k]
        else:
            run = with_clusters(self.method, k).fit(self._rows, self._rng(k))
        sizes = run.statistics.sizes
        return run.centres.take(np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)])

    @cached_property
    def weights(self) -> NDArray[np.float64]:
        """Those of the used columns."""
        weights = self.method.column_weights
        return self.table.schema.weights_of(None if isinstance(weights, str) else weights)

    @cached_property
    def _judge(self) -> MixtureMethod:
        """The method itself if it can judge, which needs shrinkage, and each column once or not at all."""
        method, has_say = self.method, self.weights > 0
        if isinstance(method, MixtureMethod) and method.smoothing == 1 and (self.weights == has_say).all():
            return method
        weights = {
            column.name: float(each) for column, each in zip(self.table.schema.used, has_say, strict=True)
        }
        return MixtureMethod(
            column_weights=weights, chains=method.chains if isinstance(method, MixtureMethod) else "auto"
        )

    @cached_property
    def search(self) -> Search:
        """That with the table's usual families."""
        return self._judge.search(self.table, self._most_clusters, self._rng(0), self.search_rows)

    @cached_property
    def search_rows(self) -> Rows:
        return rows_for(
            self.table, self._most_clusters, SEARCH_ROWS // 3 if self.is_side_view else SEARCH_ROWS
        )

    @property
    def _most_clusters(self) -> int:
        return max(self.ks[-1], DEFAULT_KS[-1])

    @cached_property
    def _rows(self) -> Table:
        return observations(self.table)

    @property
    def _top(self) -> int:
        return min(self.ks[-1] + _BEYOND, len(self.search.rows))

    def _rng(self, purpose: int) -> Generator:
        """A stream for each purpose, so that asking for evidence changes nothing else."""
        return np.random.default_rng([int(deepcopy(self.seed).integers(2**63)), purpose])


def _whole_cost(search: Search, fit: Fit) -> float:
    return search.rank(fit)[1] + search.penalty(fit)
