"""Rules of thumb for what a column is, where the user has not said. None depends on the order of rows."""

import re

import numpy as np
from numpy.typing import NDArray

from .columns import Name
from .levels import Key, as_number
from .profile import Profile

FEW_VALUES = 12  # enough for a 0-10 scale or for months
_MANY_VALUES = 30
_ENOUGH_ROWS = 20  # among fewer rows, distinct values are no sign of an identifier
_NEARLY_ALL = 0.9
_REFUSAL_CODES = {-999, -99, -9, -8, 77, 88, 97, 98, 99, 997, 998, 999}

_IDENTIFIER, _DATES = "looks like an identifier", "holds dates or times"
# Numbers under such a name are labels even if they repeat.
_CODE_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uid|zip|zipcode|postcode|postal|plz|fips|code|phone|telephone)($|[\W_]))|[a-z](ID|Id)$"
)
# These are labels if they hardly repeat: "caseid" and "Respondent No.", but not "paid", "acid" or "casino".
_IDENTIFIER_NAME = re.compile(
    r"(?<![abo])(?<!ac|ip|lu|qu|ol)id$|[\W_](no|nr|number|key)\.?$|번호$"
    r"|^(index|unnamed: 0|__index_level_\d+__)$",
    re.IGNORECASE,
)
_COUNT_NAME = re.compile(
    r"(^|[\W_])(counts?|cnt|times|(number|num|no)[\W_]+of)($|[\W_])|^(n|num|nb)_|how many|횟수", re.I
)
_DATE = re.compile(
    r"(\d{4}([-/.]) ?\d\d?\2 ?\d\d?\.?|\d\d?([-/. ])(\d\d?|[A-Za-z]{3,9})\3(\d\d|\d{4}))([ T,].*)?"
    r"|[A-Za-z]{3,9}\.? \d\d?, \d{4}.*"
)


def why_useless(name: Name, profile: Profile) -> str:
    """Why a column would only add noise, or "" if it would not."""
    return _judge_numbers(name, profile) if profile.text is None else _judge_text(name, profile)


def _judge_text(name: Name, profile: Profile) -> str:
    texts = [str(key) for key in _keys(profile)]
    are_dates = [bool(_DATE.fullmatch(text)) for text in sorted(texts)[:: 1 + len(texts) // 200]]
    if np.mean(are_dates) >= _NEARLY_ALL:
        return _DATES
    distinct_share = len(texts) / profile.n_filled
    if distinct_share < 0.5 or looks_continuous(profile):
        return ""
    if len(texts) >= _ENOUGH_ROWS // 2 and sum(text.count(" ") for text in texts) >= 3 * len(texts):
        return "looks like free text"
    is_unique = distinct_share >= _NEARLY_ALL and profile.n_filled >= _ENOUGH_ROWS
    return _IDENTIFIER if is_unique or (distinct_share == 1 and _is_named_identifier(name)) else ""


def _judge_numbers(name: Name, profile: Profile) -> str:
    keys = _keys(profile)
    repeats = bool(keys) and len(keys) < _NEARLY_ALL * profile.n_filled
    if repeats and len(keys) <= FEW_VALUES:
        return ""
    span = profile.numbers()
    if span.sketch is None or not 0 <= span.low <= span.high < np.inf:
        return ""
    distinct = np.unique(span.sketch)
    if _are_dates(distinct):
        return _DATES
    if repeats or (not keys and len(distinct) < _NEARLY_ALL * len(span.sketch)):
        return _IDENTIFIER if not keys and _CODE_NAME.search(str(name)) else ""
    if _is_named_identifier(name):
        return _IDENTIFIER
    if profile.n_filled < _ENOUGH_ROWS:
        return ""
    is_unique = len(distinct) == len(span.sketch)
    counts_off = is_unique and span.high - span.low < profile.n_filled / _NEARLY_ALL
    # A first column that its file leaves unnamed is, by custom, the row's label.
    labels_rows = name == "column_1" and (is_unique or np.median(distinct) >= 1e6)
    return _IDENTIFIER if counts_off or labels_rows or _are_serial(distinct) else ""


def _is_named_identifier(name: Name) -> bool:
    return bool(_CODE_NAME.search(str(name)) or _IDENTIFIER_NAME.search(str(name)))


def _are_dates(numbers: NDArray[np.float64]) -> bool:
    """Whether all read as YYYYMMDD."""
    year, month, day = numbers // 10_000, numbers // 100 % 100, numbers % 100
    return bool(
        np.all((year >= 1900) & (year <= 2100) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31))
    )


def _are_serial(numbers: NDArray[np.float64]) -> bool:
    """Serial numbers are long, and most share their first two digits. Amounts of that size spread more."""
    long = numbers[numbers >= 1e6]
    magnitudes = 10 ** (np.floor(np.log10(long)) - 1)
    return bool(
        np.unique(long // magnitudes * magnitudes, return_counts=True)[1].max(initial=0) > 0.55 * len(numbers)
    )


def holds_codes(name: Name, profile: Profile) -> bool:
    """Whether numbers are labels, as their categorical type or a name such as `zip` or `store_id` says."""
    if profile.text is not None or profile.weights is None:
        return False
    return profile.is_declared or (
        bool(_CODE_NAME.search(str(name))) and profile.numbers().sketch is not None
    )


def looks_continuous(profile: Profile) -> bool:
    """Whether the levels are measurements, with at most three words among them."""
    if profile.text is None:
        return not _is_few_whole_numbers(profile)
    return len(profile.spellings) > _MANY_VALUES and 0 < len(words_among_numbers(profile)) <= 3


def is_scale(profile: Profile) -> bool:
    """Whether the levels are three or more whole numbers in a row, give or take a few that nobody chose."""
    numbers = _whole_levels(profile)
    return len(numbers) >= 3 and max(numbers) - min(numbers) < min(2 * len(numbers), FEW_VALUES)


def is_count(name: Name, profile: Profile) -> bool:
    """Whether whole numbers count something, and so have no top: by name, or as they tail off from zero."""
    numbers = _whole_levels(profile)
    if len(numbers) < 3 or min(numbers) < 0 or numbers.keys() & _REFUSAL_CODES:
        return False
    if _COUNT_NAME.search(str(name)):
        return True
    shares = np.array([numbers[number] for number in sorted(numbers)]) / sum(numbers.values())
    tails_off = shares[-2:].sum() < 0.05 and shares.argmax() < len(shares) / 3
    return min(numbers) == 0 and len(numbers) > 5 and tails_off


def _whole_levels(profile: Profile) -> dict[int, float]:
    weights = {key: weight for key, weight in (profile.weights or {}).items() if key is not None}
    return weights if all(isinstance(key, int) for key in weights) else {}  # type: ignore[return-value]


def words_among_numbers(profile: Profile, most: int = 6) -> list[Key]:
    """The few levels that are not numbers, in a column where many are."""
    words: list[Key] = []
    for key in (keys := _keys(profile)) if profile.text is not None else []:
        if as_number(key) is None:
            words.append(key)
            if len(words) > most or len(keys) - len(words) <= FEW_VALUES:
                return []
    are_padded_codes = any(str(word).isdecimal() for word in words)
    return [] if are_padded_codes else words


def _is_few_whole_numbers(profile: Profile) -> bool:
    if profile.weights is None or len(profile.weights) > FEW_VALUES + 4:
        return False
    numbers = {float(key) for key in _keys(profile)}
    if not all(number.is_integer() for number in numbers):
        return False
    answers = numbers - _REFUSAL_CODES if profile.n_filled >= _ENOUGH_ROWS else numbers
    if not answers or max(answers) - min(answers) < FEW_VALUES:
        return True
    # Values far apart are codes if they repeat a good deal, unless they are round amounts.
    are_few = len(numbers) <= FEW_VALUES and profile.n_filled >= 3 * len(numbers)
    return are_few and any(number % 1000 for number in numbers)


def _keys(profile: Profile) -> list[Key]:
    """The levels, unless they were too many to keep."""
    return [key for key in profile.weights or () if key is not None]
