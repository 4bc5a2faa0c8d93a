"""Drawing new rows from a mixture."""

import numpy as np
from numpy.typing import NDArray

from ..._table import Rows
from ..starts import Rng, draw
from .model import Link, Mixture
from .scale import Scale


def sample(mixture: Mixture, n_rows: int, rng: Rng) -> tuple[Rows, NDArray[np.int32]]:
    """Rows without blanks, and the cluster that each came from."""
    coding, n_categorical = mixture.binning, len(mixture.schema.categorical)
    labels = draw(mixture.proportions, rng, n_rows).astype(np.int32)
    codes = np.empty((coding.n_lone, n_rows), mixture.schema.dtype)
    for cluster in range(len(mixture)):
        members = labels == cluster
        codes[:, members] = _draw_codes(mixture, cluster, int(members.sum()), rng)
    numbers = np.empty((len(coding.scales), n_rows), np.float32)
    for out, scale, bins in zip(numbers, coding.scales, codes[n_categorical:], strict=True):
        out[:] = _draw_numbers(scale, bins.astype(np.intp), rng)
    return Rows(codes[:n_categorical], numbers), labels


def _draw_codes(mixture: Mixture, cluster: int, n_rows: int, rng: Rng) -> NDArray[np.int64]:
    """Roots first, then each child once its parent is known."""
    coding = mixture.binning
    codes = np.zeros((coding.n_lone, n_rows), np.int64)
    waiting = {link.child: link for link in mixture.forest(cluster)}
    for root in (j for j in range(coding.n_lone) if j not in waiting):
        codes[root] = 1 + draw(mixture.cells.of_chain(mixture.factors[cluster], root)[1:], rng, n_rows)
    while waiting:
        link = waiting.pop(next(child for child, link in waiting.items() if link.parent not in waiting))
        parents = coding.chain_codes(link.parent)[codes[link.parent]]
        conditionals = _conditionals(mixture, cluster, link)
        for level in np.unique(parents):
            rows = np.flatnonzero(parents == level)
            codes[link.child, rows] = 1 + draw(conditionals[level, 1:], rng, len(rows))
    return codes


def _conditionals(mixture: Mixture, cluster: int, link: Link) -> NDArray[np.float64]:
    """The child's distribution for each code that the chain reads of its parent."""
    alone = mixture.cells.of_chain(mixture.factors[cluster], link.child)
    return alone * mixture.of_link(mixture.factors, cluster, link)[:, mixture.binning.chain_codes(link.child)]


def _draw_numbers(scale: Scale, codes: NDArray[np.intp], rng: Rng) -> NDArray[np.float32]:
    """Evenly within each bin, and within the range that the fit saw. A spike's bin holds one number."""
    lower = np.concatenate([[-np.inf], np.nextafter(scale.edges, np.inf)]).clip(*scale.extent)
    upper = np.concatenate([scale.edges, [np.inf]]).clip(*scale.extent)
    return (lower[codes - 1] + rng.random(len(codes)) * (upper - lower)[codes - 1]).astype(np.float32)
