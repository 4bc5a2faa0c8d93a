"""When two values are the same level, and in what order levels stand."""

import math
import re
from typing import Any

from .._spelling import spelling_key

Key = int | float | str
Level = bool | int | float | str | None

_NUMBER = re.compile(r"[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d{1,2})?|-?inf", re.ASCII)


def plain(value: Any) -> Level:
    """The value as a plain Python one that JSON can hold; `None` for any kind of blank."""
    if type(value) is str:
        return value if value.strip() else None
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return None if math.isnan(value) else float(value) if math.isfinite(value) else str(value)
    if type(value).__name__ in ("NAType", "NaTType"):  # pandas' own blanks, known without importing it
        return None
    if hasattr(value, "item"):  # a NumPy scalar
        return plain(value.item())
    return plain(value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value))


def key_of(level: Level) -> Key | None:
    """What identifies a level: `1`, `1.0` and `"1"` share a key, while `"01"` and `"1.10"` keep theirs."""
    if type(level) is int:
        return level
    if isinstance(level, bool):
        return str(level).lower()
    if isinstance(level, str):
        number = as_number(level)
        if number is None or math.isinf(number) or level not in (repr(number), str(int(number))):
            return level
        level = number
    return int(level) if isinstance(level, float) and level.is_integer() else level


def as_number(key: Key) -> float | None:
    """The number that a key spells, if any. Text such as `007` is a code, not a number."""
    return None if isinstance(key, str) and not _NUMBER.fullmatch(key) else float(key)


def loosely(key: Key) -> Key:
    """A key without regard to case, spacing, the style of punctuation or trailing zeros."""
    if not isinstance(key, str):
        return key
    number, folded = as_number(key), spelling_key(key).casefold()
    return {"false": 0, "true": 1}.get(folded, folded) if number is None else number


def canonical_order(key: Key) -> tuple[bool, Any, Key]:
    """Numbers by value, then text by letter. One order everywhere makes ties break alike."""
    return (True, key.casefold(), key) if isinstance(key, str) else (False, key, key)
