"""`chainmodes predict`."""

from argparse import Namespace

import numpy as np
from numpy.typing import NDArray

from .._engines import Threads
from .._model import load_model
from .._sources.streams import FileSource
from .._wording import grid
from .console import as_json, say
from .inputs import read_options
from .labelling import Labelling, check_outputs

_LEAST_SHIFT = 0.1  # of a cluster's own share


def run(args: Namespace) -> str:
    model = load_model(args.model)
    source = FileSource(args.file, read_options(args).following(model.schema.full_precedent()))
    check_outputs(args, source, [args.model])
    with Threads(args.jobs) as threads:
        labelling = Labelling(model, source, args, threads)
    say(*source.notes, *labelling.unknowns.notices())

    n_rows = int(labelling.sizes.sum())
    before, now = model.sizes / model.sizes.sum(), labelling.weights / (labelling.weights.sum() or 1)
    shifted = _shifted(before, max(model.sizes.sum(), len(before)), now, n_rows)
    if args.json:
        unseen = labelling.unknowns.unseen
        return as_json(
            {
                "n_rows": n_rows,
                "n_clusters": len(now),
                "sizes": labelling.sizes,
                "shares": now,
                "fitted_shares": before,
                "shifted_clusters": np.flatnonzero(shifted),
                "unseen_levels": {name: dict(counts.most_common(100)) for name, counts in unseen.items()},
                "n_unknown_rows": labelling.unknowns.n_unknown_rows,
                **labelling.scores(),
            }
        )
    names = [f"{c} {name}" for c, name in enumerate(model.names or [""] * len(now))]
    drift = np.where(shifted, np.where(now > before, "grew", "shrank"), "")
    rows = (
        (name, f"{size:,}", f"{share:.1%}", f"{fitted:.1%}", word)
        for name, size, share, fitted, word in zip(names, labelling.sizes, now, before, drift, strict=True)
    )
    return "\n\n".join(
        [grid(["cluster", "rows", "share", "at fit", "drift"], rows, (1, 2, 3)), *labelling.agreement()]
    )


def _shifted(before: NDArray, n_before: float, now: NDArray, n_now: int) -> NDArray[np.bool_]:
    """Clusters whose share moved by more than three standard errors, and by enough to matter."""
    error = np.sqrt(before * (1 - before) * (1 / n_before + 1 / n_now))
    return np.abs(now - before) > np.maximum(3 * error, _LEAST_SHIFT * before)
