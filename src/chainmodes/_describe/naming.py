"""Short names for clusters, made from their traits or given by the user."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._errors import InputError
from .._wording import listed, shortened, width
from .conditions import TICKED, UNTICKED, Condition, Span
from .titles import Title
from .traits import Trait, Traits

_MOST = 0.5  # a name must be true of most members
_LEAST_STRENGTH = 0.04  # about that of 64% against 50%
_ALIKE = 0.75  # a cluster that has this much of another's share of a trait is not told apart by it
_SHORT, _LONG = 44, 64  # the width of a name, and of one that needs more to be told apart
_YES, _NO = {"yes", "y", "true"}, {"no", "n", "false"}
# Words that answer a question, and mean nothing without it.
_ANSWERS = re.compile(
    r"(very |somewhat |strongly )?(true|false|none|other|unknown|absent|present|normal|good|bad|poor|fair|"
    r"low|medium|high|small|large|short|long|never|rarely|sometimes|often|always|daily|weekly|monthly|"
    r"neutral|(dis)?agree|blank|no( opinion| answer| idea| response| change)?|"
    r"(yes|no,|not|other|neither|don.t|i)(\W.*)?)",
    re.I,
)
_YOU = re.compile(r"(do|did|have|are|were|will|would) you ", re.I)
_DEGREE = re.compile(r"^(very|somewhat|slightly|strongly|fairly|quite|mostly|tend to) ", re.I)


class _Phrase(NamedTuple):
    """A trait in words. Phrases with one verb are said together: "agrees: A, B"."""

    verb: str
    subject: str


class _Option(NamedTuple):
    phrase: _Phrase
    merit: float
    elsewhere: NDArray[np.float64]
    """How far the trait is true of each other cluster too, from 0 to 1."""


def made_names(found: Traits, traits: Sequence[Sequence[Trait]], sizes: NDArray[np.float64]) -> list[str]:
    """A name for each cluster from its traits. No two begin with the same phrase if that can be helped."""
    if len(traits) == 1:
        return ["All rows"]
    phrasing = _Phrasing(found)
    options = [list(_options(found, phrasing, cluster, own)) for cluster, own in enumerate(traits)]
    names, openings = {}, set[_Phrase]()
    for cluster in sorted(range(len(traits)), key=lambda c: -max((o.merit for o in options[c]), default=0)):
        chosen = _chosen(options[cluster], openings)
        openings.update(chosen[:1])
        name = _said(chosen)
        if sizes[cluster] > sizes.sum() / 2 and all(t.strength < _LEAST_STRENGTH for t in traits[cluster]):
            name = "mainstream"
        elif not name and traits[cluster]:
            name = f"leans {_said([phrasing.of(traits[cluster][0])])}"
        names[name if name and name not in names else f"Cluster {cluster}"] = cluster
    return sorted(names, key=names.__getitem__)


def _options(
    found: Traits, phrasing: "_Phrasing", cluster: int, traits: Sequence[Trait]
) -> Iterable[_Option]:
    for trait in traits:
        if trait.share * trait.answered >= _MOST and trait.strength >= _LEAST_STRENGTH:
            elsewhere = np.nan_to_num(found.shares(trait.conditions[0])[:-1]) * (len(trait.conditions) == 1)
            elsewhere[cluster], phrase = 0, phrasing.of(trait)
            brevity = min(1, 24 / width(phrase.subject or " ")) * (0.3 if "…" in phrase.subject else 1)
            # A middling amount or an empty box says little of who these are.
            is_pale = trait.conditions[0].side == 0 or trait.conditions[0].answer == UNTICKED
            merit = trait.strength * brevity / (1 + is_pale)
            yield _Option(phrase, merit, (elsewhere / trait.share).clip(0, 1))


def _chosen(options: list[_Option], openings: set[_Phrase]) -> list[_Phrase]:
    """Two phrases if they fit, and up to three while another cluster answers to the name as well."""
    if not options:
        return []
    first = max(options, key=lambda o: (o.phrase not in openings, o.merit * (1.05 - o.elsewhere.max())))
    chosen, confusion = [first.phrase], first.elsewhere
    while len(chosen) < 2 + (is_unclear := confusion.max() > _ALIKE):
        fitting = [
            option
            for option in options
            if option.phrase not in chosen
            and (is_unclear or option.merit >= first.merit / 5)
            and width(_said([*chosen, option.phrase])) <= (_LONG if is_unclear else _SHORT)
        ]
        if not fitting:
            break
        best = max(fitting, key=lambda o: o.merit * (1.05 - (confusion * o.elsewhere).max()))
        chosen, confusion = [*chosen, best.phrase], confusion * best.elsewhere
    return chosen


def _said(phrases: Sequence[_Phrase]) -> str:
    subjects: dict[str, list[str]] = {}
    for verb, subject in phrases:
        subjects.setdefault(verb, []).append(subject)
    parts = []
    for verb, each in subjects.items():
        if verb == "no" or (verb in ("high", "mid", "low") and len(each) == 1 and len(each[0].split()) <= 3):
            parts += [f"{verb} {subject}" for subject in each]
        else:
            parts.append(f"{verb.rstrip(':')}: " * bool(verb) + ", ".join(each))
    # After "no A", a comma would seem to deny what follows too.
    return ("; " if any(":" in part for part in parts) or "no" in [*subjects][:-1] else ", ").join(parts)


class _Phrasing:
    """Says a condition as a person would: "older", "high spend", "agrees: …", "no car" or "Married"."""

    def __init__(self, found: Traits) -> None:
        self._levels = {column.name: column.levels for column in found.columns}
        self._dates = {column.name for column in found.columns if column.is_date}
        self._of = cache(self._phrase)
        self._n_scales = Counter(self._levels.values())
        self._n_columns = Counter(level for levels in self._levels.values() for level in levels)

    def of(self, trait: Trait) -> _Phrase:
        first, *others = map(self._of, trait.conditions)
        return _Phrase("", " & ".join(_said([phrase]) for phrase in (first, *others))) if others else first

    def _phrase(self, condition: Condition) -> _Phrase:
        subject, answer, side = _subject(condition), condition.answer, condition.side
        levels = self._levels[condition.column]
        if answer in (TICKED, UNTICKED) and condition.title.is_none:
            return _Phrase(
                "", f"{'no' if answer == TICKED else 'some'} {condition.title.question.brief(_SHORT)}"
            )
        if condition.title.needs_question and answer in (TICKED, UNTICKED):
            return _Phrase("", condition.text(_LONG))
        if (
            side is not None
            and condition.title.item
            and re.search(r"\brank", condition.title.question.full, re.I)
        ):
            return _Phrase(f"ranked {answer}", condition.title.item.brief(_LONG))  # "low" could mean best
        if answer in (TICKED, UNTICKED) or answer.casefold() in _YES | _NO:
            return _yes_or_no(condition.title, subject, answer == TICKED or answer.casefold() in _YES)
        if side is not None:
            if condition.column in self._dates:
                return _Phrase("", f"{subject} {('midway', 'later', 'earlier')[side]}")
            if re.fullmatch(r"(what is )?(your )?age( group| band| range)?( \(?in years\)?)?", subject, re.I):
                return _Phrase("", ("mid age", "older", "younger")[side])
            verb = _rating(condition, levels)
            if not verb or self._n_scales[levels] > 1 or "agree" in verb:
                return _Phrase(verb or ("mid", "high", "low")[side], subject)
        inner = condition.value.levels[0] if isinstance(condition.value, Span) else condition.value
        is_word = isinstance(inner, str) and width(inner) > 2 and not re.search(r"\d", inner)
        # One word in lower case is likely to be a code, which needs its column.
        speaks = " " in answer or isinstance(condition.column, int) or not answer.islower()
        if is_word and speaks and self._n_columns[inner] == 1 and not _ANSWERS.fullmatch(answer):
            return _Phrase("", shortened(answer, _LONG))
        if width(subject) > 24 or condition.title.item:
            return _Phrase("answered " * (not is_word) + shortened(answer, _SHORT), subject)
        return _Phrase("", f"{subject}{':' if is_word else ' ='} {shortened(answer, _SHORT)}")


def _subject(condition: Condition) -> str:
    title = condition.title
    if title.item:
        return title.text(_LONG) if title.needs_question else title.item.brief(_LONG)
    return re.sub(r"(?<=[^\W\d])_(?=[^\W\d])", " ", title.question.brief(_LONG)).rstrip("?:")


def _yes_or_no(title: Title, subject: str, is_yes: bool) -> _Phrase:
    """As "a fan", "do not gamble", "have been abroad", "no car" or, failing those, "yes: Q7"."""
    if subject.startswith(("a ", "an ")):
        return _Phrase("", "not " * (not is_yes) + subject)
    if not title.item and (asked := _YOU.match(title.question.full)) and not _YOU.match(subject):
        verb = asked[1].lower() + " not" * (not is_yes)
        return _Phrase("", f"{verb} {subject}".removeprefix("do " * is_yes))
    if is_yes:
        return _Phrase(
            "yes" * (title.is_asked or (not title.item and bool(re.search(r"\d", subject)))), subject
        )
    return _Phrase("no:" if title.is_asked else "no", re.sub(r"^(has|is) ", "", subject))


def _rating(condition: Condition, scale: Sequence[Any]) -> str:
    """The word for one side of a scale, such as "agrees" or "often", if the condition keeps to it."""
    levels = condition.value.levels if isinstance(condition.value, Span) else (condition.value,)
    inner = levels[0 if condition.side == 1 else -1]
    if not isinstance(inner, str) or re.search(r"\d", inner) or 2 * len(levels) > len(scale):
        return ""
    if len(levels) > 1:
        inner = _DEGREE.sub("", inner) if condition.side else ""
    return re.sub(r"^(\w+ )?((dis)?agree)$", r"\1\2s", inner.lower())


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
