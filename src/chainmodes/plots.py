"""The report's plots, one at a time. Each returns a matplotlib figure, which a notebook shows as it is.

>>> from chainmodes import KModes, plots
>>> model = KModes(2, random_state=0).fit([["tea", "home"]] * 6 + [["beer", "pub"]] * 4)
>>> plots.heat_map(model).savefig("heat_map.png", dpi=200)

Where a plot takes `X`, it shows that table instead of the fitted one.
"""

from typing import TYPE_CHECKING, Any

from ._errors import InputError, import_extra

import_extra("matplotlib", "report", "A plot")

from ._describe.findings import RowMap, merge_history  # noqa: E402
from ._describe.latent import exhibits_of  # noqa: E402
from ._report import evidence as _evidence  # noqa: E402
from ._report import latent, profiles, solutions, spaces  # noqa: E402
from ._report.figure import Plot  # noqa: E402

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ._estimators.base import Clusterer
    from ._selection.selection import Selection

__all__ = ["chain_diagram", "evidence", "flows", "heat_map", "importance", "merge_tree", "profile", "row_map"]


def heat_map(model: "Clusterer", X: Any = None) -> "Figure":
    """The share of each cluster that has each leading trait, coloured by its excess over the table's."""
    return Plot(profiles.heat_map(model.describe(X)))


def importance(model: "Clusterer", X: Any = None) -> "Figure":
    """How much each of the leading columns says about a row's cluster."""
    return Plot(profiles.importance(model.describe(X)))


def chain_diagram(model: "Clusterer", X: Any = None) -> "Figure":
    """For each cluster, the pairs of traits that mark it."""
    return Plot(profiles.chain_diagram(list(model.describe(X))[: profiles.MOST_CLUSTERS]))


def profile(model: "Clusterer") -> "Figure":
    """For a `LatentClassAnalysis`, each class's probability of each answer: the 60 that differ most."""
    if not (found := [table for table in exhibits_of(model._model) if table.key == "probabilities"]):
        raise InputError("A profile plot shows the categories of a LatentClassAnalysis. Try heat_map.")
    return Plot(latent.profile(found[0]))


def row_map(model: "Clusterer", X: Any = None) -> "Figure":
    """A sample of the rows on their first two principal components, coloured by cluster."""
    with model._table(X) as table:
        return Plot(spaces.row_map(RowMap.of(model._model, table)))


def merge_tree(model: "Clusterer") -> "Figure":
    """The merges that led to the clusters of a `ChainKModes`."""
    if (history := merge_history(model._model)) is None:
        raise InputError("This model has no merges to draw. Only ChainKModes finds its clusters by merging.")
    return Plot(spaces.merge_tree(history))


def evidence(selection: "Selection") -> "Figure":
    """The criterion, silhouette and stability for each number of clusters that `select_k` tried."""
    return Plot(_evidence.evidence(selection))


def flows(selection: "Selection") -> "Figure":
    """The solutions that `select_k` tried side by side, and how rows move from each to the next."""
    if len(solutions.compared(selection, selection.best_k)) < 2:
        raise InputError("There are no two solutions to compare. Give select_k more numbers above 1.")
    return Plot(solutions.flows(selection))
