"""Questions that span columns: their texts, tick boxes, one-hot columns, and blocks skipped by a filter.

Columns are grouped by name and content, never by position, so that their order changes nothing.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from .._engines import Parts
from . import vocabulary as known
from .census import Reading
from .columns import YES_OR_NO, Column, Form, Kind
from .forms import is_on
from .levels import Key, Level, Name, canonical_order, folded, key_of, loosely, words_of
from .profile import Profile
from .raw import Heading, RawTable, Unread
from .scales import find_scale

_ITEM = re.compile(r"(.+?) ?\[(.+)\]|(.+?)(?: - |(?<=[?.)]): |: )(?:Selected Choice - )?(.+)", re.DOTALL)
_STEM = re.compile(r"(.+?)(?:[_./ ]+\d+|[_./]+[^_./]+|(?<=\d)[a-z]\d*)")
_JOINT = re.compile(r"[_=:./ ]+")
_NONE_OF_THEM = "(other)"


def question_texts(names: Sequence[Name], headings: Mapping[Name, Heading]) -> dict[Name, tuple[str, str]]:
    """Each column's question and label. Where texts start alike, the label is the part that differs."""
    texts: dict[Name, tuple[str, str]] = {}
    items: dict[Name, tuple[str, str]] = {}
    for name in names:
        heading = headings.get(name)
        label = (
            "" if not heading or heading.label == name else heading.label.removesuffix(" - Selected Choice")
        )
        if heading and heading.question:
            texts[name] = heading.question, heading.label
            continue
        if label:
            texts[name] = "", label
        text = label or str(name)
        if (" " in text or "[" in text) and (match := _ITEM.fullmatch(text)):
            items[name] = match[1] or match[3], match[2] or match[4]
    n_items = Counter(question for question, _ in items.values())
    return texts | {name: item for name, item in items.items() if n_items[item[0]] > 1}


def find_boxes(columns: Sequence[Column], profiles: Mapping[Name, Profile]) -> Iterator[Column]:
    """Columns that hold one text or nothing, where most columns of their question do."""
    ticks = {
        c.name: profiles[c.name].spellings[keys[0]]
        for c in columns
        if len(keys := profiles[c.name].keys) == 1
    }
    if len(ticks) < 2:
        return
    groups: dict[str, list[Column]] = defaultdict(list)
    for column in columns:
        stem = _STEM.fullmatch(str(column.name))
        groups[column.question or (stem[1] if stem else "")].append(column)

    def has_blanks(column: Column) -> bool:
        return None in (profiles[column.name].weights or {})

    loose: list[Column] = []
    for question, group in groups.items():
        boxes = [c for c in group if c.name in ticks and (c.question or has_blanks(c))]
        if question and sum(map(has_blanks, boxes)) >= 2 and 2 * len(boxes) > len(group):
            yield from _boxes(question, boxes, ticks)
        elif not question or len(group) == 1:
            loose += filter(has_blanks, boxes)
    # With no question to go by, the cells must say for themselves that they are ticks.
    loose = [
        c
        for c in loose
        if _is_tick(ticks[c.name]) or words_of(str(ticks[c.name])) in words_of(c.label or c.name)
    ]
    if len(loose) >= 3:
        yield from _boxes("", loose, ticks)


def is_lone_box(text: str, profile: Profile) -> bool:
    """Whether a column headed "Question - Choice" holds that choice or nothing."""
    if len(profile.keys) != 1 or None not in (profile.weights or {}):
        return False
    match = _ITEM.fullmatch(text)
    return bool(match and (match[2] or match[4]) == profile.keys[0])


def _is_tick(value: Level) -> bool:
    return folded(str(key_of(value))) in known.TICKS


def _boxes(question: str, columns: list[Column], ticks: Mapping[Name, Level]) -> Iterator[Column]:
    sources = tuple(sorted((column.name for column in columns), key=canonical_order))
    for column in columns:
        tick = ticks[column.name]
        says_which = isinstance(tick, str) and not _is_tick(tick)
        yield Column(
            column.name,
            Kind.NOMINAL,
            YES_OR_NO,
            label=str(tick) if says_which and not column.question else column.label,
            question=question if says_which or column.question else "",
            notation=column.notation,
            blanks=column.blanks,
            form=Form.BOX,
            sources=sources,
            choice=tick,
        )


def find_one_hot(
    names: Sequence[Name], profiles: Mapping[Name, Profile], raw: Parts[RawTable], reading: Reading
) -> Iterator[Column]:
    """Columns of 0 and 1 with the same start to their names, of which no row has two set."""
    shares: dict[Name, float] = {}
    groups: dict[str, list[Name]] = defaultdict(list)
    for name in names:
        keys, weights = profiles[name].keys, profiles[name].weights or {}
        if not (isinstance(name, str) and 0 < len(keys) <= 2 and _JOINT.search(name)):
            continue
        if all(loosely(key) in (0, 1) for key in keys):
            shares[name] = sum(weights[key] for key in keys if is_on(key)) / sum(weights[key] for key in keys)
            for joint in _JOINT.finditer(name, 1, len(name) - 1):
                groups[name[: joint.end()]].append(name)
    # Beside job_type_a, job_a is also tried with only its like. The longest stem of a group is its name.
    stems: dict[tuple[Name, ...], str] = {}
    for stem in sorted(groups, key=len):
        members = tuple(sorted(groups[stem], key=canonical_order))
        for group in (members, tuple(n for n in members if not _JOINT.search(str(n), len(stem)))):
            if len(group) > 1 and sum(shares[name] for name in group) < 1 + 1e-9:
                stems[group] = stem
    candidates = sorted(stems, key=lambda group: (-len(group), group))
    if not candidates:
        return
    counts = raw.total(partial(_count_set, groups=candidates, reading=reading))
    taken: set[Name] = set()
    for group, (n_none, n_one, n_more) in zip(candidates, counts, strict=True):
        # Where a first level was dropped, it takes many rows to show that the rest exclude each other.
        set_shares = np.array([shares[name] for name in group])
        n_by_chance = (n_none + n_one) * (set_shares.sum() ** 2 - np.square(set_shares).sum()) / 2
        if n_more or taken.intersection(group) or (n_by_chance < 10 if n_none else n_one < 10):
            continue
        stem = stems[group]
        taken.update(group)
        levels = [str(name).removeprefix(stem) for name in group] + [_NONE_OF_THEM] * bool(n_none)
        name = stem.rstrip("_=:./ ")
        name = f"{stem}*" if name in profiles or name in taken else name
        taken.add(name)
        yield Column(name, Kind.NOMINAL, tuple(levels), form=Form.ONE_HOT, sources=group)


def _count_set(raw: RawTable, groups: list[tuple[Name, ...]], reading: Reading) -> NDArray:
    """For each group, the weight of the rows that answered and have none, one, or more of its columns set."""
    raw, counts = raw.without_weightless_rows(), []
    for group in groups:
        n_set, is_answered = np.zeros(raw.n_rows, np.int16), np.zeros(raw.n_rows, bool)
        for name in group:
            if not isinstance(column := reading.values(raw, name), Unread):
                n_set += column.categories.where(is_on)
                is_answered |= column.categories.where(lambda value: value is not None)
        counts.append(np.bincount(np.where(is_answered, n_set.clip(max=2), 3), raw.weights, 4)[:3])
    return np.array(counts)


def find_skips(
    profiles: Mapping[Name, Profile], raw: Parts[RawTable], reading: Reading
) -> Iterator[tuple[Name, Key]]:
    """Answers such as "No internet service" that the same rows have in a block of columns.

    They are blanks, except in one column if no other column holds the filter: the block then counts once.
    """
    blocks: dict[tuple[str, float], list[Name]] = defaultdict(list)
    for name in sorted(profiles, key=canonical_order):
        if 3 <= len(profiles[name].keys) <= 50:
            for key, weight in (profiles[name].weights or {}).items():
                if isinstance(key, str) and len(key) > 3 and known.NEGATION.search(folded(key)):
                    blocks[key, round(weight, 6)].append(name)
    for (text, weight), block in blocks.items():
        if len(block) < 2 or _is_on_a_scale(text, profiles[block[0]]):
            continue
        filters = [
            (name, key)
            for name, profile in profiles.items()
            if name not in block and len(profile.keys) <= 50
            for key in profile.keys
            if round((profile.weights or {})[key], 6) == weight
        ]
        cells: list[tuple[Name, Key]] = [*((name, text) for name in block), *filters]
        n_rows, *n_differing = raw.total(partial(_count_differing, cells=cells, reading=reading))
        same = [cell for cell, n in zip(cells, n_differing, strict=True) if n == 0]
        skipped = [cell for cell in same if cell[0] in block]
        if len(skipped) > 1 and n_rows >= 5:
            yield from skipped[len(same) == len(skipped) :]


def _is_on_a_scale(text: str, profile: Profile) -> bool:
    scale = find_scale(profile.keys)
    return bool(scale and text in scale.order)


def _count_differing(raw: RawTable, cells: list[tuple[Name, Key]], reading: Reading) -> NDArray:
    """The weight of the rows that have the first cell, and then of those where each cell differs from it."""
    raw, masks = raw.without_weightless_rows(), []
    for name, key in cells:
        column = reading.values(raw, name)
        assert not isinstance(column, Unread)
        masks.append(column.categories.where(partial(_is_level, loosely(key))))
    weights = np.ones(raw.n_rows) if raw.weights is None else raw.weights
    return np.array([weights @ masks[0], *(weights @ (mask != masks[0]) for mask in masks)])


def _is_level(wanted: Key, value: Level) -> bool:
    return (key := key_of(value)) is not None and loosely(key) == wanted
