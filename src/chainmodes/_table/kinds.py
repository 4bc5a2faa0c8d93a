"""A column of each kind, from its profile."""

import math
from typing import Any

from .._errors import MAX_LEVELS, InputError
from .._wording import listed, quoted
from .columns import Column, Kind, holds_infinity
from .levels import Key, Level, Name, as_number, in_canonical_order, key_of, loosely, plain
from .profile import Profile
from .vocabulary import ABSENT


def stray_text(name: Name, text: Key) -> InputError:
    return InputError(
        f"Column {name!r} is taken as numbers, but holds {quoted(text)}. Make that a blank or a number (in a "
        "file, with --na), or make the column nominal or ignored."
    )


def numeric_column(name: Name, kind: Kind, profile: Profile, **fields: Any) -> Column:
    if profile.text is not None:
        raise stray_text(name, profile.text)
    span = profile.numbers
    low, high, floor = span.low, span.high, 1.0
    if not math.isfinite(high - low):
        raise holds_infinity(name)
    if kind is Kind.RATIO:
        floor = span.least_positive / 2 if math.isfinite(span.least_positive) else 1.0
        low, high = math.log(max(low, floor)), math.log(max(high, floor))
    elif 0 < span.n_huge <= profile.n_filled / 20 and span.ordinary[0] < span.ordinary[1]:
        low, high = map(float, span.ordinary)  # such as 3.4e38, with which some programs fill a blank
    # The point nearest zero leaves single precision the most digits, for years as for balances.
    origin = low if kind is Kind.RATIO else min(max(0.0, low), high)
    mean = span.total / profile.n_filled
    if (
        kind is Kind.INTERVAL
        and low >= 0
        and 0 <= high - mean < min(0.02, 10 / profile.n_filled) * (high - low)
    ):
        origin = high  # unless nearly all lie far from it, as timestamps do beside one 0
    return Column(
        name, kind, origin=origin, unit=max(high - origin, origin - low) or 1.0, floor=floor, **fields
    )


def categorical_column(
    name: Name, kind: Kind, profile: Profile, blank_is_level: bool, **fields: Any
) -> Column:
    if profile.weights is None:
        raise InputError(
            f"Column {name!r} has too many values to be categories; the limit is {MAX_LEVELS:,}. "
            "Ignore it, or treat it as a number with a method for mixed tables."
        )
    keys = in_canonical_order(profile.keys)
    if kind is Kind.ASYMMETRIC:
        return Column(name, kind, _absent_first(name, keys, profile), **fields)
    levels = [plain(profile.spellings[key]) for key in keys]
    if kind is Kind.ORDINAL and profile.order:
        ordered = Column(name, kind, tuple(profile.order))
        if len({key_of(level) for level in profile.order} - {None}) < len(profile.order):
            raise InputError(f"The order of column {name!r} repeats a level or has a blank.")
        if strays := [level for level in levels if not ordered.code_of(level)]:
            raise InputError(f"Column {name!r} holds {listed(strays)}, which its order lacks. Add it there.")
        levels = list(profile.order)
    elif (
        kind is Kind.ORDINAL and profile.text is not None and all(as_number(key) is not None for key in keys)
    ):
        levels.sort(key=lambda level: as_number(level or 0) or 0)
    elif kind is Kind.ORDINAL and profile.text is not None and len(levels) > 2:
        raise InputError(
            f"Column {name!r} is ordinal, but the order of {listed(levels)} is unknown. "
            "Give its levels from the lowest up."
        )
    if blank_is_level and None in profile.weights:
        levels.append(None)
    return Column(name, kind, tuple(levels), **fields)


def _absent_first(name: Name, keys: list[Key], profile: Profile) -> tuple[Level, ...]:
    """Absence is the level that says no; failing that, a blank beside a lone level, or the commoner one."""
    if len(keys) > 2:
        raise InputError(
            f"Column {name!r} is asymmetric, but has more than two values: {listed(keys)}. Make it nominal."
        )
    weights = profile.weights or {}
    keys.sort(key=lambda key: (loosely(key) not in ABSENT, -weights[key]))
    levels = tuple(plain(profile.spellings[key]) for key in keys)
    return (None, *levels) if len(keys) == 1 and loosely(keys[0]) not in ABSENT else levels
