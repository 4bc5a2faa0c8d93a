"""The choice of a number of clusters and the evidence for it, as data."""

from dataclasses import dataclass, field
from enum import StrEnum
from html import escape
from typing import Any, NamedTuple

from .._phrases import aligned, joined


class Verdict(StrEnum):
    """What the table showed."""

    PEAK = "peak"
    SPLINTERS = "splinters"
    CLOUD = "cloud"
    INDEPENDENT = "independent"


class Candidate(NamedTuple):
    """The evidence for one number of clusters."""

    k: int
    criterion: float
    """The log-likelihood gained over no clusters, less the price of the parameters. Higher is better."""
    shuffled: float
    """The criterion on the same table with each column shuffled, which holds no clusters."""
    silhouette: float | None
    stability: float | None
    """The mean overlap of the clusters with those of resampled rows, from 0 to 1."""


@dataclass(frozen=True, repr=False)
class Selection:
    best_k: int
    """1 means that no clusters were found."""
    verdict: Verdict
    runners_up: tuple[int, ...]
    n_rows: int
    """The rows on which the numbers were compared."""
    evidence: tuple[Candidate, ...] = ()
    model: Any = field(default=None, compare=False)
    """The estimator with `best_k` clusters, fitted on the whole table."""

    @property
    def has_clusters(self) -> bool:
        return self.verdict in (Verdict.PEAK, Verdict.SPLINTERS)

    @property
    def finding(self) -> str:
        """The choice and its reason, in plain words."""
        others = joined(list(map(str, self.runners_up)))
        others = others and f" Runner{'s' * (len(self.runners_up) > 1)}-up: {others}."
        return _FINDINGS[self.verdict].format(k=self.best_k) + others

    def to_dict(self) -> dict[str, Any]:
        """Plain values that JSON can hold."""
        return {
            "best_k": self.best_k,
            "verdict": str(self.verdict),
            "finding": self.finding,
            "runners_up": list(self.runners_up),
            "n_rows": self.n_rows,
            "evidence": [candidate._asdict() for candidate in self.evidence],
        }

    def __repr__(self) -> str:
        lines = [["k", *Candidate._fields[1:]]]
        for k, criterion, shuffled, *scores in self.evidence:
            figures = ["" if score is None else f"{score:.2f}" for score in scores]
            lines.append(
                [f"{k}{' *' * (k == self.best_k)}", f"{criterion:,.0f}", f"{shuffled:,.0f}", *figures]
            )
        return "\n".join([self.finding, "", *map(str.rstrip, aligned(lines))])

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


_FINDINGS = {
    Verdict.PEAK: "Chose {k} clusters: fewer explain the table less well, and more add too little.",
    Verdict.SPLINTERS: (
        "Chose {k} clusters as a usable summary: no number tried is a natural one, since more clusters go "
        "on splitting off finer groups."
    ),
    Verdict.CLOUD: (
        "No clusters found: the numbers are correlated, but they form one cloud, which clusters would only "
        "cut into slices."
    ),
    Verdict.INDEPENDENT: (
        "No clusters found: no grouping explains the table clearly better than it would if each column were "
        "shuffled on its own."
    ),
}
