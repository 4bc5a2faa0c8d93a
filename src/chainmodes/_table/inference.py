"""Deciding each column's kind and levels, from what it holds and what the user said."""

import math
from dataclasses import replace

from .._errors import MAX_LEVELS, InputError
from .._wording import listed
from .columns import Column, Kind, Name, find_column, holds_infinity
from .guessing import holds_codes, is_count, is_scale, looks_continuous, why_useless
from .levels import Key, canonical_order, key_of, loosely, plain
from .options import ColumnOptions
from .profile import Profile, Profiles
from .raw import TOO_MANY_VALUES
from .schema import Schema

BLANK = "is blank"
_ABSENT = {0, "f", "no", "n", "absent", "none", "negative", "neg", "-"}


def infer_schema(profiles: Profiles, options: ColumnOptions) -> Schema:
    if profiles.n_rows == 0:
        raise InputError("The table has no rows (n_samples=0).")
    if profiles.n_weighted_rows == 0:
        raise InputError("Every row weight is zero. Give at least one row a positive weight.")
    names = list(profiles.columns)
    kinds = options.kinds_of(names)
    orders = {
        find_column(wanted, names): [plain(level) for level in given]
        for wanted, given in options.kinds.items()
        if not isinstance(given, str)
    }
    reasons = {
        name: _reason_to_leave_out(name, p, kinds.get(name), options) for name, p in profiles.columns.items()
    }
    if all(reasons.values()):  # a table of nothing but running numbers is meant to be clustered
        reasons |= {name: "" for name, p in profiles.columns.items() if p.text is None and p.n_filled}
    if all(reasons.values()):
        found = "; ".join(f"{name!r} {reason}" for name, reason in list(reasons.items())[:8])
        raise InputError(f"No column is left to cluster: {found}. Give a column a kind to use it.")

    columns = []
    for name, profile in profiles.columns.items():
        if reasons[name]:
            columns.append(Column(name, Kind.IGNORED, reason=reasons[name]))
            continue
        kind = kinds.get(name) or _guess_kind(name, profile, options)
        if kind.is_numeric and not options.all_categorical:
            columns.append(_numeric_column(name, kind, profile))
        else:
            profile = replace(profile, order=orders[name]) if name in orders else profile
            profile = profile.with_spellings_merged() if options.merge_spellings else profile
            kind = kind if kind.is_categorical else Kind.NOMINAL
            columns.append(_categorical_column(name, kind, profile, options.missing == "level"))
    used = (column for column in columns if column.kind is not Kind.IGNORED)
    features = tuple(sorted(used, key=lambda column: canonical_order(column.name)))
    return Schema(tuple(columns), profiles.library, features=features)


def _reason_to_leave_out(name: Name, profile: Profile, kind: Kind | None, options: ColumnOptions) -> str:
    if profile.unread:
        if kind not in (None, Kind.IGNORED):
            raise InputError(f"Column {name!r} {profile.unread}, so it cannot be {kind}. Ignore it.")
        return profile.unread
    if profile.n_filled == 0:
        return BLANK
    if kind or profile.order or (profile.text is None and options.categorical is not None):
        return ""
    if profile.text is not None and profile.weights is None:
        if profile.n_filled <= MAX_LEVELS:  # one part held too many numbers to keep as levels
            raise _stray_text(name, profile.text)
        return TOO_MANY_VALUES.reason
    return why_useless(name, profile)


def _guess_kind(name: Name, profile: Profile, options: ColumnOptions) -> Kind:
    if profile.order:
        return Kind.ORDINAL
    if options.all_categorical or holds_codes(name, profile):
        return Kind.NOMINAL
    if profile.text is None and options.categorical is not None:
        return Kind.INTERVAL
    if looks_continuous(profile) or is_count(name, profile):
        return Kind.INTERVAL
    return Kind.ORDINAL if is_scale(profile) else Kind.NOMINAL


def _stray_text(name: Name, text: Key) -> InputError:
    return InputError(
        f"Column {name!r} is taken as numbers, but holds {text!r}. Make that a blank or a number (in a "
        "file, with --na), or make the column nominal or ignored."
    )


def _numeric_column(name: Name, kind: Kind, profile: Profile) -> Column:
    if profile.text is not None:
        raise _stray_text(name, profile.text)
    span = profile.numbers()
    low, high, floor = span.low, span.high, 1.0
    if not math.isfinite(high - low):
        raise holds_infinity(name)
    if kind is Kind.RATIO:
        floor = span.least_positive / 2 if math.isfinite(span.least_positive) else 1.0
        low, high = math.log(max(low, floor)), math.log(max(high, floor))
    # The point nearest zero leaves single precision the most digits, for years as for balances.
    origin = low if kind is Kind.RATIO else min(max(0.0, low), high)
    return Column(name, kind, origin=origin, unit=max(high - origin, origin - low) or 1.0, floor=floor)


def _categorical_column(name: Name, kind: Kind, profile: Profile, blank_is_level: bool) -> Column:
    if profile.weights is None:
        raise InputError(
            f"Column {name!r} has too many values to be categories; the limit is {MAX_LEVELS:,}. "
            "Ignore it, or treat it as a number with a method for mixed tables."
        )
    keys = sorted((key for key in profile.weights if key is not None), key=canonical_order)
    if kind is Kind.ASYMMETRIC:
        return _asymmetric_column(name, keys, profile)
    levels = [profile.spellings[key] for key in keys]
    if kind is Kind.ORDINAL and profile.order:
        ordered = Column(name, kind, tuple(profile.order))
        if len({key_of(level) for level in profile.order} - {None}) < len(profile.order):
            raise InputError(f"The order of column {name!r} repeats a level or has a blank.")
        if strays := [level for level in levels if not ordered.code_of(level)]:
            raise InputError(f"Column {name!r} holds {listed(strays)}, which its order lacks. Add it there.")
        levels = list(profile.order)
    elif kind is Kind.ORDINAL and profile.text is None:
        levels.sort(key=lambda level: float(level or 0))
    elif kind is Kind.ORDINAL and len(levels) > 2:
        raise InputError(
            f"Column {name!r} is ordinal, but the order of {listed(levels)} is unknown. "
            "Give its levels from the lowest up."
        )
    if blank_is_level and None in profile.weights:
        levels.append(None)
    return Column(name, kind, tuple(levels))


def _asymmetric_column(name: Name, keys: list[Key], profile: Profile) -> Column:
    """Absence is the level that says no; failing that, a blank beside a lone level, or the commoner one."""
    if len(keys) > 2:
        raise InputError(
            f"Column {name!r} is asymmetric, but has more than two values: {listed(keys)}. Make it nominal."
        )
    weights = profile.weights or {}
    keys.sort(key=lambda key: (loosely(key) not in _ABSENT, -weights[key]))
    levels = tuple(profile.spellings[key] for key in keys)
    is_tick_box = len(keys) == 1 and loosely(keys[0]) not in _ABSENT
    return Column(name, Kind.ASYMMETRIC, (None, *levels) if is_tick_box else levels)
