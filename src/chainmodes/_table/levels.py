"""When two values are the same level, and in what order levels stand."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from functools import lru_cache
from typing import Any

from .notation import Notation

Name = str | int
Key = int | float | str
Level = bool | int | float | str | None

_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff")) | dict.fromkeys(map(ord, "\xa0\u202f"), " ")
_PLAIN_PUNCTUATION = str.maketrans("‘’“”–—−", "''\"\"---")
_WORD = re.compile(r"[^\W\d_]{3}|^(?:no|ok|ja|s[iíì]|да)\.?$")
_GENOTYPE = re.compile(r"(?:([a-z])\1[ /]?)+")
_NAME_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_PRINTED_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?(?:e[+-][0-9]+)?")
_BARE = Notation()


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
    if isinstance(level, str):
        if level[:1] not in "-0123456789" or not _PRINTED_NUMBER.fullmatch(level):
            return level
        number = float(level)
        if math.isinf(number) or level not in (repr(number), str(int(number))):
            return level
        level = number
    if isinstance(level, bool):
        return str(level).lower()
    if isinstance(level, float):
        return int(level) if level.is_integer() else str(level) if math.isinf(level) else level
    return level


def as_number(key: Key) -> float | None:
    """The number that a key spells, if any. Text such as `007` is a code, not a number."""
    number = _BARE.read(key) if isinstance(key, str) else key
    return None if number is None else float(number)


def tidy(text: str) -> str:
    """Remove what nobody can see: stray spaces, and accents stored apart from their letters."""
    if text.isascii() and "\0" not in text:
        return text.strip()
    return unicodedata.normalize("NFC", text.translate(_INVISIBLE).strip())


@lru_cache(4096)
def spelling_key(text: str) -> str:
    """What all spellings of an answer share. Case is ignored in words, but kept in codes."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN_PUNCTUATION)
    spaced = " ".join(text.split())
    folded = spaced.casefold()
    return folded.removesuffix(".") if _WORD.search(folded) and not _GENOTYPE.fullmatch(folded) else spaced


def may_be_respelled(texts: list[str]) -> list[str]:
    """Those texts that may share a `spelling_key`, found several times faster than by the keys themselves."""
    keys = [
        (" ".join(text.split()) if text.isascii() else spelling_key(text)).casefold().rstrip(".")
        for text in texts
    ]
    counts = Counter(keys)
    return [text for text, key in zip(texts, keys, strict=True) if counts[key] > 1]


def folded(text: str) -> str:
    """A text as the vocabulary spells it."""
    return spelling_key(text).casefold()


def loosely(key: Key) -> Key:
    """A key without regard to case, spacing, the style of punctuation or trailing zeros."""
    if not isinstance(key, str):
        return key
    number, text = as_number(key), folded(key)
    return {"false": 0, "true": 1}.get(text, text) if number is None else number


@lru_cache(4096)
def words_of(name: Name) -> str:
    """A column's name as words in lower case."""
    return _NAME_BREAK.sub(" ", name).strip().lower() if isinstance(name, str) else ""


def in_canonical_order(keys: Collection[Key]) -> list[Key]:
    """`sorted(keys, key=canonical_order)`, several times as fast."""
    texts = sorted([key for key in keys if isinstance(key, str)])
    if not texts:
        return sorted(keys)
    return [*sorted([key for key in keys if not isinstance(key, str)]), *sorted(texts, key=str.casefold)]


def canonical_order(key: Key) -> tuple[bool, Any, Key]:
    """Numbers by value, then text by letter. One order everywhere makes ties break alike."""
    return (True, key.casefold(), key) if isinstance(key, str) else (False, key, key)
