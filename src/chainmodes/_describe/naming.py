"""Short names for clusters, made from their traits or given by the user."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from .._errors import InputError
from .._phrases import shortened, width
from .._table import Schema
from .._wording import listed
from .traits import Condition, Range, Trait

SharesOf = Callable[[Condition], tuple[float, ...]]

_MOST = 0.6  # a name should be true of most members...
_N_LEADING = 5  # ...and rest on traits that a reader is shown
_WIDTH = 52
_PART_WIDTH = 32
# Words that answer a question, and mean nothing without it.
_ANSWERS = {
    "true", "false", "none", "other", "unknown", "absent", "present", "normal", "good", "medium", "high",
    "small", "large", "never", "rarely", "sometimes", "often", "always", "daily", "weekly", "monthly",
    "agree", "disagree", "neutral",
}  # fmt: skip
_RANGE_DISCOUNT = 0.5  # a word makes a better name than a range of numbers does


def made_names(schema: Schema, traits: Sequence[Sequence[Trait]], shares_of: SharesOf) -> list[str]:
    """A distinct name for each cluster, from its traits in order of strength."""
    if len(traits) == 1:
        return ["All rows"]
    n_columns = Counter(level for column in schema.categorical for level in column.levels)
    names: list[str] = []
    for cluster, own in enumerate(traits):
        ranked, is_ambiguous = _ranked(cluster, own, shares_of)
        parts = [" & ".join(_part(c, n_columns) for c in trait.conditions) for trait in ranked]
        if ranked and ranked[0].share < _MOST:
            parts[0] = f"Often {parts[0]}"
        n_parts = 2 if is_ambiguous or width(", ".join(parts[:2])) <= _WIDTH else 1
        options = [", ".join(parts[:n]) for n in range(n_parts, 4) if parts] + [f"Cluster {cluster}"]
        names.append(next(name for name in options if name not in names))
    return names


def _ranked(cluster: int, traits: Sequence[Trait], shares_of: SharesOf) -> tuple[list[Trait], bool]:
    """The traits fit for a name, best first; and whether the first is true of another cluster as well."""
    common = [trait for trait in traits[:_N_LEADING] if trait.share >= _MOST] or traits[:1]
    if not common:
        return [], False
    first, *others = sorted(common, key=_aptness, reverse=True)
    if len(first.conditions) == 1:
        elsewhere = np.array(shares_of(first.conditions[0]))
        elsewhere[cluster] = 0
        if elsewhere.max() >= _MOST:
            rival = elsewhere.argmax()
            others.sort(key=lambda trait: shares_of(trait.conditions[0])[rival] - trait.share)
            return [first, *others], True
    return [first, *(trait for trait in others if trait.strength >= first.strength / 4)], False


def _aptness(trait: Trait) -> float:
    return trait.strength * (_RANGE_DISCOUNT if isinstance(trait.conditions[0].value, Range) else 1)


def _part(condition: Condition, n_columns: Counter[Any]) -> str:
    """A level on its own if it speaks for itself, as "Married" does and "yes" or "3" do not."""
    value = condition.value
    is_word = isinstance(value, str) and width(value) > 3 and value[0].isalpha() and not value[-1].isdigit()
    if is_word and n_columns[value] == 1 and value.casefold() not in _ANSWERS:
        return shortened(value, _PART_WIDTH)
    return condition.text(_PART_WIDTH)


def renamed(current: Sequence[str], names: Mapping[Any, str] | Iterable[str]) -> tuple[str, ...]:
    """Names for all clusters, from a list of them or a mapping from some clusters' numbers or names."""
    if isinstance(names, Mapping):
        new = list(current)
        for cluster, name in names.items():
            new[_position(cluster, current)] = name
    else:
        new = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if len(new) != len(current):
        raise InputError(f"There are {len(new)} names for {len(current)} clusters. Give one for each.")
    if not all(isinstance(name, str) and name.strip() for name in new) or len(set(new)) < len(new):
        raise InputError(f"Names must be distinct text that is not blank; got {listed(new)}.")
    return tuple(map(str, new))


def _position(cluster: Any, names: Sequence[str]) -> int:
    if isinstance(cluster, Integral) and 0 <= int(cluster) < len(names):
        return int(cluster)
    if cluster in names:
        return names.index(cluster)
    raise InputError(f"There is no cluster {cluster!r}. Give its number from 0, or one of {listed(names)}.")
