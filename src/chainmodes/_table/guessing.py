"""Rules of thumb for what a column is, where the user has not said. None depends on the order of rows."""

import re
from collections.abc import Collection
from heapq import nlargest

import numpy as np
from numpy.typing import NDArray

from . import vocabulary as known
from .cells import FEW_VALUES, is_no_opinion, is_placeholder
from .levels import Key, Name, as_number, folded, words_of
from .notation import looks_like_date
from .profile import Profile
from .raw import DATES

MANY_VALUES = 30
_ENOUGH_ROWS = 20  # among fewer rows, distinct values are no sign of an identifier
_NEARLY_ALL = 0.9
_FIRST_DAY, _LAST_DAY = 10_000, 80_000  # as spreadsheets count them; other dates and serials are larger still
_MOST_PHRASES = 2000  # the ways of saying nothing are among the commonest
_PERIOD = re.compile(
    r"(19|20)\d\d([-/.](0[1-9]|1[0-2])|[- ]?q[1-4]|년 ?\d\d?월|년 ?[1-4]분기)"
    rf"|(q[1-4]|0[1-9]|1[0-2])[-/ ](19|20)\d\d|({'|'.join(known.MONTHS)})[a-z]*[- ](19|20)\d\d",
    re.IGNORECASE,
)
_MONTH_NUMBER = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])")
# What a program makes up to tell records apart: one long word in which letters and digits take turns.
_TOKEN = re.compile(r"^(?=[\w-]{12,64}$).*(\d-?[a-z].*[a-z]-?\d|[a-z]-?\d.*\d-?[a-z])", re.IGNORECASE)
_RESULT_SUFFIX = re.compile(r"_(confidence|name|probability_\d+|outlier_score)$")
_CLOCK = re.compile(r"\d{1,3}(:[0-5]\d){1,2}(\.\d+)?( ?[ap]m)?", re.IGNORECASE)

IDENTIFIER, FREE_TEXT = "looks like an identifier", "looks like free text"


def why_useless(words: str, profile: Profile) -> str:
    """Why a column, whose name has these `words`, would only add noise; or "" if it would not."""
    return _judge_numbers(words, profile) if profile.text is None else _judge_text(words, profile)


def _judge_text(words: str, profile: Profile) -> str:
    texts, n_texts = profile.some_texts, len(profile.keys)
    if sum(len(text) > 5 and looks_like_date(text) for text in texts) >= _NEARLY_ALL * len(texts):
        return DATES
    if n_texts > MANY_VALUES and all(map(_CLOCK.fullmatch, texts)):
        return DATES
    if n_texts > MANY_VALUES and sum(bool(_TOKEN.search(t)) for t in texts) >= _NEARLY_ALL * len(texts):
        return IDENTIFIER
    if known.BIRTH_NAME.search(words) and n_texts > MANY_VALUES:
        return DATES
    if _are_comments(words, profile):
        return FREE_TEXT
    distinct_share = n_texts / profile.n_filled
    if distinct_share < 0.5:
        return ""
    is_named = _is_named_identifier(words)
    if is_named and (distinct_share == 1 or (distinct_share >= _NEARLY_ALL and n_texts >= _ENOUGH_ROWS)):
        return IDENTIFIER
    if looks_continuous(profile):
        return ""
    if n_texts >= _ENOUGH_ROWS // 2 and sum(text.count(" ") for text in texts) >= 3 * len(texts):
        return FREE_TEXT
    return IDENTIFIER if distinct_share >= _NEARLY_ALL and profile.n_filled >= _ENOUGH_ROWS else ""


def _are_comments(words: str, profile: Profile) -> bool:
    """Phrases that one person each wrote, beside "No" and "Thanks" from those who had nothing to say."""
    weights = {str(key): (profile.weights or {})[key] for key in profile.keys}
    row = sum(weights.values()) / profile.n_filled
    n_own = sum(weight < 1.5 * row and text.count(" ") >= 2 for text, weight in weights.items())
    if n_own < 5:
        return False
    if known.COMMENT_NAME.search(words):
        return 2 * n_own >= len(weights)
    commonest = nlargest(_MOST_PHRASES, zip(weights.values(), weights, strict=True))
    said = sum(weights.values()) - sum(n for n, text in commonest if known.NO_COMMENT.search(folded(text)))
    return n_own >= _ENOUGH_ROWS // 2 and said < 0.9 * sum(weights.values()) and 2 * n_own * row >= said


def _judge_numbers(words: str, profile: Profile) -> str:
    keys = profile.keys
    repeats = bool(keys) and len(keys) < _NEARLY_ALL * profile.n_filled
    if repeats and (len(keys) <= FEW_VALUES or max(profile.whole_levels, default=np.inf) <= _FIRST_DAY):
        return ""
    span = profile.numbers
    if span.high > 100_000 and known.BIRTH_NAME.search(words):  # as in 850312
        return DATES
    if _FIRST_DAY < span.low <= span.high < _LAST_DAY and known.DATE_NAME.search(words):
        return DATES
    if span.sketch is None or not 0 <= span.low <= span.high < np.inf:
        return ""
    distinct = np.unique(span.sketch)
    if _are_dates(distinct):
        return DATES
    is_serial = _are_serial(distinct) and not known.AMOUNT_NAME.search(words)
    if repeats or (not keys and len(distinct) < _NEARLY_ALL * len(span.sketch)):
        return (
            IDENTIFIER
            if (not keys and known.CODE_NAME.search(words)) or (is_serial and span.low >= 1e8)
            else ""
        )
    if _is_named_identifier(words):
        return IDENTIFIER
    if profile.n_filled < _ENOUGH_ROWS:
        return ""
    is_unique = len(distinct) == len(span.sketch)
    counts_off = is_unique and span.high - span.low < profile.n_filled / _NEARLY_ALL
    # A first column that its file leaves unnamed is, by custom, the row's label.
    labels_rows = words == "column 1" and (is_unique or np.median(distinct) >= 1e6)
    return IDENTIFIER if counts_off or labels_rows or is_serial else ""


def _is_named_identifier(words: str) -> bool:
    return bool(known.CODE_NAME.search(words) or known.IDENTIFIER_NAME.search(words))


def _are_dates(numbers: NDArray[np.float64]) -> bool:
    """Whether all read as YYYYMMDD."""
    if not 19_000_101 <= numbers[0] <= numbers[-1] <= 21_001_231:
        return False
    month, day = numbers // 100 % 100, numbers % 100
    return bool(np.all((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)))


def _are_serial(numbers: NDArray[np.float64]) -> bool:
    """Serial numbers are long, not round, and start alike or have one length. Amounts spread more."""
    if numbers[-1] < 1e7 or np.mean(numbers % 10 == 0) > 0.5:
        return False
    if numbers[0] >= 1e9 and len(str(int(numbers[0]))) == len(str(int(numbers[-1]))):
        return True
    long = numbers[numbers >= 1e7]
    magnitudes = 10 ** (np.floor(np.log10(long)) - 1)
    return bool(np.unique(long // magnitudes * magnitudes, return_counts=True)[1].max() > 0.55 * len(numbers))


def names_periods(words: str, profile: Profile) -> bool:
    """Whether the levels are such as 2026-03 or 2026-Q1, which next month's file will not repeat."""
    if profile.text is not None:
        return all(map(_PERIOD.fullmatch, profile.some_texts))
    keys = profile.keys if known.PERIOD_NAME.search(words) else []
    return bool(keys) and all(_MONTH_NUMBER.fullmatch(str(key)) for key in keys)


def is_weight(words: str, profile: Profile) -> bool:
    """Whether a column holds survey weights. Under a plain `weight` they must average 1, as bodies do not."""
    is_named = known.WEIGHT_NAME.search(words)
    if profile.text is not None or not (is_named or known.WEIGHT_OR_MASS.search(words)):
        return False
    span = profile.numbers
    return span.low >= 0 and (
        bool(is_named) or (span.sketch is None and abs(span.total / profile.n_filled - 1) < 0.1)
    )


def holds_codes(words: str, profile: Profile) -> bool:
    """Whether numbers are labels, as their categorical type or a name such as `zip` or `store_id` says."""
    if profile.text is not None or profile.weights is None:
        return False
    return profile.is_declared or (bool(known.CODE_NAME.search(words)) and bool(profile.whole_levels))


def looks_continuous(profile: Profile) -> bool:
    """Whether the levels are measurements, with at most three words among them."""
    if profile.text is None:
        return not _is_few_whole_numbers(profile)
    return len(profile.keys) > MANY_VALUES and 0 < len(words_among_numbers(profile)) <= 3


def words_among_numbers(profile: Profile, most: int = 6) -> list[Key]:
    """The few levels that are not numbers, in a column where many are."""
    words: list[Key] = []
    for key in profile.keys if profile.text is not None and len(profile.keys) > FEW_VALUES else []:
        if as_number(key) is None:
            words.append(key)
            if len(words) > most or len(profile.keys) - len(words) <= FEW_VALUES:
                return []
    are_padded_codes = any(str(word).isdecimal() for word in words)
    return [] if are_padded_codes else sorted(words, key=str)


def is_scale(profile: Profile) -> bool:
    """Whether the levels are three or more whole numbers in a row, give or take a few that nobody chose."""
    numbers = profile.whole_levels
    repeats = profile.n_filled > len(numbers) >= 3
    return repeats and max(numbers) - min(numbers) < min(2 * len(numbers), FEW_VALUES)


def is_count(words: str, profile: Profile) -> bool:
    """Whether whole numbers count something, and so have no top: by name, or as they tail off from zero."""
    numbers = profile.whole_levels
    if profile.text is not None or len(numbers) < 3 or min(numbers) < 0:
        return False
    if known.COUNT_NAME.search(words):
        return True
    if min(numbers) > 0 or len(numbers) <= 5:
        return False
    weights = [numbers[number] for number in sorted(numbers)]
    return sum(weights[-2:]) < 0.05 * sum(weights) and weights.index(max(weights)) < len(weights) / 3


def _is_few_whole_numbers(profile: Profile) -> bool:
    if not (numbers := profile.whole_levels) or len(numbers) > FEW_VALUES:
        return False
    # Values far apart are codes if they repeat a good deal, unless they are round amounts.
    return max(numbers) - min(numbers) < FEW_VALUES or (
        profile.n_filled >= 3 * len(numbers) and any(number % 1000 for number in numbers)
    )


def missing_codes(profile: Profile) -> list[Key]:
    """Codes such as -99 and 999 that lie far outside the other numbers."""
    keys = profile.keys
    if profile.text is not None or profile.n_filled < _ENOUGH_ROWS or profile.is_date or profile.order:
        return []
    if keys and known.MISSING_CODES.isdisjoint(keys):
        return []
    if (numbers := profile.whole_levels) and max(numbers) - min(numbers) < len(numbers):  # without a gap
        return []
    span = profile.parted
    if span.low > span.high:
        return []
    answers = [float(key) for key in keys if key not in span.codes]
    # From the nearest outwards, since a code that proves to be a number brings the next one nearer.
    for code in sorted(span.codes, key=lambda code: max(code - span.high, span.low - code)):
        if not _is_far(code, span.low, span.high, answers, span.codes[code] / profile.n_filled):
            span = span.with_codes([code])
            answers += [code] if keys else []
    return sorted(int(code) for code in span.codes)


def _is_far(code: float, low: float, high: float, answers: list[float], share: float) -> bool:
    """`answers` are the distinct numbers from `low` to `high`, unless they are very many."""
    gap, width = max(code - high, low - code), high - low
    if code < 0 <= low:  # no distance is needed from numbers that are never negative
        return code <= -7 or (low >= 1 and len(answers) not in (1, 2) and share < 0.5)
    if abs(code) < 10:  # 8 and 9 beside a full scale of at most five steps from 1
        return (
            code > 0
            and low == 1
            and 2 <= high <= 5
            and sorted(answers) == list(range(1, int(high) + 1))
            and share > 0.005
        )
    are_prices = sum(int(answer) % 10 == 9 for answer in answers) > len(answers) / 2  # 199, 299 and 999
    return width > 0 and gap >= 2 * width and gap > abs(code) / 2 and not are_prices


def unanswered_words(words: str, profile: Profile) -> list[Key]:
    """Levels such as N/A. Beside EU and APAC, or under a name such as `country`, NA is a place."""
    texts = [key for key in profile.keys if isinstance(key, str)]
    found = [text for text in texts if len(text) < 14 and text.lower() in known.NOT_ASKED]
    if "NA" in texts:
        others = [text for text in texts if text != "NA" and text not in found]
        are_codes = [
            text.isupper() and 2 <= len(text) <= 5 and text not in ("YES", "NO", "TRUE", "FALSE")
            for text in others
        ]
        is_place = known.PLACE_NAME.search(words) and not all(len(text) > 4 for text in others)
        if others and not (
            is_place or 2 * sum(are_codes) > len(others) or known.REGIONS & set(map(folded, others))
        ):
            found.append("NA")
    if len(texts) <= 6 and len(profile.keys) - len(texts) >= 3 and all(map(is_no_opinion, texts)):
        return (
            list(texts)
            if is_scale(profile.substituted(dict.fromkeys(texts)))
            else [*filter(is_placeholder, texts)]
        )
    return list(found)


def earlier_results(names: Collection[Name]) -> set[Name]:
    """The columns that labelling added to a file. Fitted again, they would bring back the same clusters."""
    texts = [name for name in names if isinstance(name, str)]
    stems = {name.removesuffix("_confidence") for name in texts if name.endswith("_confidence")}
    stems = {stem for stem in stems & set(texts) if known.RESULT_NAME.search(stem)}
    return {name for name in texts if _RESULT_SUFFIX.sub("", name) in stems}


def tool_columns(texts: dict[Name, tuple[str, str]]) -> set[Name]:
    """Names such as `status` and `duration` count only beside two that leave no doubt of an export."""
    words = {n: (words_of(n), words_of(" ".join(text))) for n, text in texts.items() if isinstance(n, str)}
    own: set[Name] = {
        name for name, pair in words.items() if any(w and known.TOOL_COLUMNS.search(w) for w in pair)
    }
    if len(own) < 2:
        return {name for name in own if not known.TOOL_COLUMNS_OR_ANSWERS.search(words[str(name)][0])}
    return own | {name for name, pair in words.items() if known.TOOL_COLUMNS_IN_EXPORTS.search(pair[0])}
