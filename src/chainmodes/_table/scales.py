"""Words that have an order: ratings, numbered answers, and ranges such as "25-34"."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple
from unicodedata import normalize

from . import vocabulary as known
from .cells import is_no_opinion
from .levels import Level, folded
from .notation import Notation, figure_of

_MOST_STEPS = 30
_DEGREE = re.compile(rf"(?<!\w)({'|'.join(sorted(known.DEGREES, key=len, reverse=True))})(?![^\W가-힣])")
_NUMBERED = re.compile(r"\(?(-?\d\d?)(?:$|\)|\.(?!\d)|(?: ?[-=:] ?| )(?=[^\W\d])| \(|점)|\D+\(?(\d\d?)\)?$")
_NUMBER = r"\d+(?:[.,' ]\d{3})*(?:[.,]\d+)?"

Ranks = Sequence[float | tuple[float, float]] | None


class Scale(NamedTuple):
    order: list[Level]
    off_scale: list[Level]
    """Answers such as "Don't know"."""
    is_rating: bool


def find_scale(levels: Sequence[Level]) -> Scale | None:
    """The order of the levels, if one kind of scale gives each of them a step of its own."""
    if not 3 <= len(levels) <= _MOST_STEPS or (
        all(len(str(level)) == 1 for level in levels) and str(levels[0]).isascii()
    ):
        return None
    steps = sorted((level for level in levels if not is_no_opinion(str(level))), key=str)
    if len(steps) < 3 or not (found := _ranked(tuple(folded(str(level)) for level in steps))):
        return None
    return Scale([steps[i] for i in found[0]], [level for level in levels if level not in steps], found[1])


@lru_cache(1024)  # the columns of a survey share a few scales
def _ranked(texts: tuple[str, ...]) -> tuple[list[int], bool] | None:
    """The positions of the texts from the lowest up, and whether they are ratings."""
    rank_by: Callable[[list[str]], Ranks]
    for rank_by in (_by_ladder, _by_degree, _by_number, _by_range, _by_rate):
        if (ranks := rank_by(list(texts))) and len(set(ranks)) == len(texts):
            return sorted(range(len(texts)), key=ranks.__getitem__), rank_by is not _by_range
    return None


def _by_ladder(texts: list[str]) -> Ranks:
    for ladder in known.LADDERS:
        if texts[0] in ladder and all(text in ladder for text in texts):
            return [ladder[text] for text in texts]
    return None


def _by_degree(texts: list[str]) -> Ranks:
    """Degrees of one adjective or of two opposites, perhaps with a neutral step between them."""
    if not any(map(_DEGREE.search, texts)) and not any(map(known.NEUTRAL.search, texts)):
        return None
    ranks: list[float] = []
    adjectives: dict[bool, set[str]] = {False: set(), True: set()}
    for text in texts:
        if known.NEUTRAL.search(text):
            ranks.append(0)
            continue
        degree = _DEGREE.search(text)
        adjective = " ".join(_DEGREE.sub("", text, 1).split())
        is_negative = bool(known.NEGATIVE.search(adjective))
        adjectives[is_negative].add(adjective)
        ranks.append(
            (known.DEGREES[degree[1]] if degree else known.PLAIN_DEGREE) * (-1 if is_negative else 1)
        )
    positives, negatives = adjectives[False] - {""}, adjectives[True]
    if not positives and len(negatives) == 1:  # "not at all difficult" up to "very difficult"
        return [-rank for rank in ranks] if max(ranks) > 0 else ranks
    are_known = bool(positives) and all(map(known.POSITIVE.search, positives))
    is_one_word = len(positives) == 1 and all(n.endswith(min(positives)) for n in negatives)
    # Korean endings vary within a scale; other languages have one word for each side.
    has_two_sides = max(len(positives), len(negatives)) == 1 or not "".join(texts).isascii()
    return ranks if is_one_word or (are_known and has_two_sides) else None


def _by_number(texts: list[str]) -> Ranks:
    """Such as "1 - Not at all", "2", "3", "4 - Very much". A numbered list of things has no bare numbers."""
    matches = [match for text in texts if (match := _NUMBERED.match(normalize("NFKC", text)))]
    if len(matches) < len(texts):
        return None
    ranks = [int(match[1] or match[2]) for match in matches]
    words = [
        re.sub(r"^[\W\d]+(점|stars?$)?| ?\(?\d+\)?$", "", match.string).strip("() ") for match in matches
    ]
    is_scale = words.count("") >= 2 or _by_ladder(words) or _by_degree(words)
    return ranks if is_scale and max(ranks) - min(ranks) < 2 * len(ranks) else None


def _by_range(texts: list[str]) -> Ranks:
    return _bounds(texts, known.MULTIPLES) or _bounds(texts, known.PERIODS)


def _by_rate(texts: list[str]) -> Ranks:
    """Answers to "How often?", in times a day."""
    rates = [rate for text in texts if (rate := _rate(text)) is not None]
    return rates if len(rates) == len(texts) else None


def _rate(text: str) -> float | None:
    if known.SELDOM.search(text):
        return 1e-6
    if known.NEVER.search(text):
        return 0
    days = next((days for period, days in known.DAYS_IN.items() if period.search(text)), None)
    if not days or not known.RATE.search(text) or re.search(r"\b(bi|semi|other)", text):
        return None
    for word, number in known.TIMES.items():
        text = re.sub(rf"\b{word}", str(number), text)
    # "Every 2-3 months" and "3개월에 1회" count periods.
    periods = re.search(r"(?:every|in) (?:\d+\D{1,4})?(\d\d?)|(\d\d?) ?(?:개월|달|주|년|일)에", text)
    if periods:
        days, text = days * int(periods[1] or periods[2]), text.replace(periods[0], "")
    times = [float(number) for number in re.findall(r"\d+", text)] or [1]
    less, more = re.search(r"less|fewer|almost|nearly|거의|미만", text), re.search(r"more|\+|이상", text)
    return sum(times) / len(times) / (days or 1) * (0.9 if less else 1.1 if more else 1)


def _bounds(texts: list[str], multiples: Mapping[str, float]) -> Ranks:
    """Ranges that do not overlap, among which may be single amounts."""
    bounds: list[tuple[float, float]] = []
    wordings, n_ranges = set(), 0
    for text in texts:
        found = re.findall(rf"({_NUMBER}) ?(?:({'|'.join(multiples)})s?(?![a-z만]))?", text)
        if text in known.NOTHING:
            bounds.append((-1e300, -1e300))
            continue
        if not 1 <= len(found) <= 2:
            return None
        amounts = [_amount(digits) * multiples.get(multiple, 1) for digits, multiple in found]
        low, high = amounts[0], amounts[-1]
        if text[0] == "-":
            low, high = -low, high if len(found) == 2 else -high
        if len(found) == 2 and not found[0][1] and low * multiples.get(found[1][1], 1) < high:
            low *= multiples.get(found[1][1], 1)  # as in 25-50k
        if known.BETWEEN.search(text):
            n_ranges += 1
        elif len(found) == 2:
            return None
        elif known.BELOW.search(text):
            low, n_ranges = -1e299, n_ranges + 1
        elif known.ABOVE.search(text):
            high, n_ranges = 1e300, n_ranges + 1
        else:
            figure = figure_of(text)
            wordings.add(figure.unit.removesuffix("s") if figure else text)
        bounds.append((low, high))
    are_apart = all(a[1] <= b[0] for a, b in pairwise(sorted(bounds))) and all(a <= b for a, b in bounds)
    are_amounts = len(wordings - {""}) <= 1 and (n_ranges or wordings <= known.UNITS.keys())
    return bounds if are_apart and are_amounts else None


def _amount(digits: str) -> float:
    """In the name of a range, a mark before three digits separates thousands."""
    is_grouped_by_points = re.fullmatch(r"[1-9]\d*(\.\d{3})+", digits)
    return Notation("," if is_grouped_by_points else ".", is_padded=True).read(digits) or 0
