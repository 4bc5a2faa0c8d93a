"""The choice of a number of clusters and the evidence for it, as data."""

from dataclasses import dataclass, field
from enum import StrEnum
from html import escape
from typing import Any, NamedTuple

from .._table import Name
from .._wording import grid, joined, listed


class Verdict(StrEnum):
    """What the table showed."""

    GROUPS = "groups"
    """So many separate groups, and no more."""
    SUMMARY = "summary"
    """Groups within groups: the number is the one that a person can use."""
    RANGE_END = "range end"
    """More clusters than were on offer would have been chosen."""
    CONTINUUM = "continuum"
    NOTHING = "nothing"


class Candidate(NamedTuple):
    """The evidence for one number of clusters."""

    k: int
    criterion: float
    """The log-likelihood gained over one cluster, less the penalty for the parameters. Higher is better."""
    shuffled: float
    """The criterion that the same columns reach when each is shuffled, and so holds no clusters."""
    silhouette: float | None
    stability: float | None
    """The mean overlap of the clusters with those of resampled rows, from 0 to 1."""
    shares: tuple[float, ...] = ()
    """Each cluster's share of the rows, largest first."""
    flows: tuple[tuple[float, ...], ...] = ()
    """For each cluster of the candidate before this one, the share of all rows that goes to each of these."""

    @property
    def parents(self) -> tuple[int, ...]:
        """For each cluster, the one of the candidate before that it mostly subdivides."""
        return tuple(sources.index(max(sources)) for sources in zip(*self.flows, strict=True))


@dataclass(frozen=True, repr=False)
class Selection:
    best_k: int
    """1 means that no separate groups were found."""
    verdict: Verdict
    runners_up: tuple[int, ...]
    n_rows: int
    """The rows on which the numbers were compared."""
    along: tuple[Name, ...] = ()
    """The columns along a continuum, strongest first."""
    finest_k: int = 0
    """The most clusters, of the numbers tried, that still pay for themselves."""
    evidence: tuple[Candidate, ...] = ()
    model: Any = field(default=None, compare=False)
    """The estimator with `best_k` clusters, fitted on the whole table."""

    @property
    def has_clusters(self) -> bool:
        return self.verdict not in (Verdict.CONTINUUM, Verdict.NOTHING)

    @property
    def finding(self) -> str:
        """The choice and its reason, in plain words."""
        others = joined(list(map(str, self.runners_up)))
        others = others and f" Runner{'s' * (len(self.runners_up) > 1)}-up: {others}."
        finding = _FINDINGS[self.verdict].format(
            k=self.best_k, finest=self.finest_k, along=listed(self.along)
        )
        return finding + others

    def to_dict(self) -> dict[str, Any]:
        """Plain values that JSON can hold."""
        return {
            "best_k": self.best_k,
            "verdict": str(self.verdict),
            "finding": self.finding,
            "runners_up": list(self.runners_up),
            "n_rows": self.n_rows,
            "along": list(self.along),
            "evidence": [candidate._asdict() for candidate in self.evidence],
        }

    def __repr__(self) -> str:
        lines = (
            [
                f"{each.k}{' *' * (each.k == self.best_k)}",
                *(f"{figure:,.0f}" for figure in (each.criterion, each.shuffled)),
                *("" if score is None else f"{score:.2f}" for score in (each.silhouette, each.stability)),
            ]
            for each in self.evidence
        )
        return f"{self.finding}\n\n{grid(Candidate._fields[:5], lines, range(1, 5))}"

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


_FINDINGS = {
    Verdict.GROUPS: "Chose {k} clusters: fewer explain the table less well, and more add too little.",
    Verdict.SUMMARY: (
        "Chose {k} clusters as a usable summary. No number is a natural one: finer groups go on splitting "
        "off, up to {finest} at least."
    ),
    Verdict.RANGE_END: "Chose {k} clusters, the most on offer. More would explain the table better.",
    Verdict.CONTINUUM: (
        "No clusters found: the rows lie along one continuum, which shows in {along}. Any segments are bands "
        "of it."
    ),
    Verdict.NOTHING: (
        "No clusters found: no grouping explains the table clearly better than its columns do without one."
    ),
}
