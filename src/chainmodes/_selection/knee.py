"""How many clusters to take, by where the criterion stops rising."""

import numpy as np

from .._methods.mixture.humps import overlaps
from .path import Path
from .selection import Selection, Verdict

DEFAULT_KS = range(1, 11)
_KNEE = 0.1  # a number is natural if all further clusters add less than this share of what its last did
_WORTH = 0.15
"""The share that a cluster must add: of the average one's gain or, with no knee, of the whole."""
_PEER = 0.4  # a cluster that adds this share of what the best one did is worth it, however many there are
_APART = 0.03  # the overlap below which a cluster counts however little it adds


def natural_k(path: Path) -> int:
    """The number at which the criterion stops rising all at once, or 0 if it only tails off."""
    criteria, search = path.criteria(), path.search
    best = max(criteria.values())
    for k in (k for k in criteria if k - 1 in criteria and (k + 1 in criteria or k == len(search.rows))):
        step, beyond = criteria[k] - criteria[k - 1], best - criteria[k]
        if step <= 0 or beyond > _KNEE * step + search.noise(path.fits[2]):
            continue
        # Where a gentle slope merely sinks below the penalty, the next cluster gains nearly as much.
        before, here, after = (search.gain(path.fits.get(n, path.fits[k])) for n in (k - 1, k, k + 1))
        is_sharp = step > _WORTH * best / (k - 1) and after - here < (here - before) / 2
        if not is_sharp and not _stand_apart(path, k):
            return 0
        while criteria.get(k + 1, 0) > criteria[k] and _stand_apart(path, k + 1):
            k += 1
        return k
    return 0


def best_of(path: Path, offered: list[int], peak: int) -> Selection:
    """The choice for a table that holds groups. `peak` is its `natural_k`."""
    criteria, ks, most = path.criteria(), fitted_ks(path, offered), offered[-1]
    finest = max(criteria, key=criteria.__getitem__)
    # The share suits a choice among ten. Among fifty, each cluster is due a fifth as much.
    due = _WORTH * criteria[finest] * min(1, DEFAULT_KS[-1] / most)
    due = min(due, _PEER * np.diff(list(criteria.values())).max())
    ranked = sorted(
        (k for k in criteria if k > 1), key=lambda k: abs(k - peak - 0.1) if peak else due * k - criteria[k]
    )
    best, *others = [k for k in ranked if k in ks] or ks
    if ranked[0] > most or (not peak and finest > best == max(most, DEFAULT_KS[-1])):
        verdict = Verdict.RANGE_END
    else:
        verdict = Verdict.GROUPS if peak or best >= finest else Verdict.SUMMARY
    runners_up = tuple(k for k in others[:2] if criteria[k] > 0)
    return Selection(best, verdict, runners_up, round(path.search.n_rows), (), finest)


def fitted_ks(path: Path, offered: list[int]) -> list[int]:
    """Those of the offered numbers that the path has reached, or else its largest."""
    return [k for k in offered if k in path.fits] or [max(path.fits)]


def _stand_apart(path: Path, k: int) -> bool:
    return bool(overlaps(path.search, path.fits[k]).max() < _APART)
