"""The one pass that decides what columns mean, from their census and what the user said."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from .._engines import Parts
from .._errors import MAX_COLUMNS, MAX_LEVELS, InputError
from .._wording import counted, listed, quoted
from . import people
from . import vocabulary as known
from .census import take_census
from .choices import find_choices
from .columns import YES_OR_NO, Column, Form, Kind
from .guessing import (
    FREE_TEXT,
    IDENTIFIER,
    earlier_results,
    holds_codes,
    is_count,
    is_scale,
    is_weight,
    looks_continuous,
    missing_codes,
    names_periods,
    tool_columns,
    unanswered_words,
    why_useless,
    words_among_numbers,
)
from .kinds import categorical_column, numeric_column, stray_text
from .levels import Key, Name, canonical_order, key_of, words_of
from .options import ColumnOptions, Hint
from .profile import Profile
from .questions import find_boxes, find_one_hot, find_skips, is_lone_box, question_texts
from .raw import AS_ASKED, BLANK, DATES, TOO_MANY_VALUES, FileSettings, Heading, RawTable
from .remarks import Remark, remarks_on_cells
from .scales import find_scale
from .schema import Schema

METADATA, WEIGHT = "is the survey tool's own", "looks like a survey weight"
RESULT = "is the result of an earlier fit"
_MANY_TEXTS = 1000
_NO_HEADING = Heading()


class Inference:
    """The decisions, in the order in which they are taken. Each narrows `profiles` for the next."""

    def __init__(self, raw: Parts[RawTable], options: ColumnOptions, may_be_empty: bool = False) -> None:
        self.options, self.census = options, take_census(raw, options)
        self.profiles = dict(self.census.profiles)
        self.remarks: list[Remark] = []
        self._headings = self.census.file.headings if self.census.file else {}
        self._texts = question_texts(list(self.profiles), self._headings)
        self._blanks: dict[Name, list[Key]] = defaultdict(list)
        self._aliases: dict[Name, dict[Key, Key | None]] = {}
        self._choices: dict[Name, tuple[str, list[str]]] = {}

        reasons = self._reasons(may_be_empty)
        used = [name for name in self.profiles if not reasons[name]]
        # Only columns of which the user said nothing are read as parts of a question.
        free = [name for name in used if self.census.given[name].is_open and name not in self._choices]
        for name, text in find_skips({name: self.profiles[name] for name in free}, raw, self.census.reading):
            self._make_blank(name, [text], "{} means not asked")
        columns = {name: Column(name, Kind.IGNORED, reason=why) for name, why in reasons.items() if why}
        columns |= {name: self._column(name) for name in used}
        derived = [*self._several_choices(columns), *self._one_hot(free, raw)]
        for name in dict.fromkeys(name for column in derived for name in column.inputs):
            columns[name] = replace(columns[name], kind=Kind.NOMINAL, levels=(), aliases=(), form=Form.PART)
        remaining = [columns[name] for name in free if columns[name].form is Form.PLAIN]
        for box in find_boxes(remaining, self.profiles):
            columns[box.name] = replace(box, levels=box.levels + self._blank_level())
            self._remark(box.name, "a blank is an unticked box, for those who ticked another")
        for name, heading in self._headings.items():
            if heading.header and name in columns:
                columns[name] = replace(columns[name], header=heading.header)
        self.remarks = [remark for remark in self.remarks if not reasons[remark.column]]
        self.schema = self._schema(columns, derived)

    def _schema(self, columns: dict[Name, Column], derived: list[Column]) -> Schema:
        features = [c for c in columns.values() if c.kind is not Kind.IGNORED and c.form is not Form.PART]
        features = sorted(features + derived, key=lambda c: (c.kind.is_numeric, canonical_order(c.name)))
        if len(features) > MAX_COLUMNS:
            raise InputError(
                f"With a column for each choice, there are more than {MAX_COLUMNS:,}. Keep fewer."
            )
        spacers = {
            n
            for n, heading in self._headings.items()
            if heading.is_unnamed and n in columns and columns[n].reason == BLANK
        }
        file = self.census.file
        settings = (
            FileSettings(file.na, file.decimal, file.encoding, file.subheaders) if file else FileSettings()
        )
        inputs = tuple(columns[name] for name in self.profiles if name not in spacers)
        return Schema(inputs, self.census.library, settings, tuple(features))

    def _reasons(self, may_be_empty: bool) -> dict[Name, str]:
        """Why each column is left out, or ""."""
        own = tool_columns({name: self._texts.get(name, ("", "")) for name in self.profiles})
        added = dict.fromkeys(own, METADATA) | dict.fromkeys(earlier_results(self.profiles), RESULT)
        reasons = {name: self._reason(name, added.get(name, "")) for name in self.profiles}
        if not set(people.REASONS).isdisjoint(reasons.values()):
            for name, profile in self.profiles.items():
                is_guessed = not (reasons[name] or self.census.given[name].kind)
                if is_guessed and people.may_be_names(words_of(name), profile):
                    reasons[name] = people.NAMES
        if all(reasons.values()) and not may_be_empty:
            # A table of nothing but running numbers is meant to be clustered.
            reasons |= {
                n: ""
                for n, p in self.profiles.items()
                if reasons[n] in (IDENTIFIER, WEIGHT) and p.text is None
            }
            if all(reasons.values()):
                found = sorted(reasons.items(), key=lambda item: item[1] == AS_ASKED)[:8]
                why = "; ".join(f"{name!r} {reason}" for name, reason in found)
                raise InputError(f"No column is left to cluster: {why}. Give a column a kind to use it.")
        return reasons

    def _reason(self, name: Name, if_added: str) -> str:
        """`if_added` is the reason for a column that a program added to the answers."""
        profile, given, words = self.profiles[name], self.census.given[name], words_of(name)
        if profile.unread:
            if given.kind not in (None, Kind.IGNORED):
                raise InputError(
                    f"Column {name!r} {profile.unread}, so it cannot be {given.kind}. Ignore it."
                )
            return profile.unread
        if profile.n_filled == 0:
            return BLANK
        label = words_of(self._texts[name][1]) if name in self._texts else ""
        if not given.kind:
            if profile.text is not None and profile.weights is None:
                if profile.n_filled <= MAX_LEVELS:  # one part held too many numbers to keep as levels
                    raise stray_text(name, profile.text)
                return TOO_MANY_VALUES.reason
            if self._headings.get(name, _NO_HEADING).is_index:
                return IDENTIFIER
            for heading in (words, label) if label else (words,):
                if personal := people.why_personal(heading, profile):
                    return personal
            if not given.is_wanted:
                if if_added or profile.is_date:
                    return if_added or DATES
                if people.are_staff(words, profile):
                    return people.NAMES
                if self.options.categorical is None and is_weight(words, profile):
                    return WEIGHT
        # Judging a column of identifiers first spares it the search for spellings.
        is_varied = profile.text is not None and len(profile.keys) > _MANY_TEXTS and not given.kind
        if is_varied and (useless := why_useless(words, profile)) and not self._find_choices(name):
            return useless
        profile = self._tidied(name, words)
        if profile.n_filled == 0:
            return BLANK
        if self._find_choices(name) or given.kind or profile.order or self._is_date(name):
            return ""
        if profile.text is None and self.options.categorical is not None:
            return ""
        if not given.is_wanted and names_periods(words, profile):
            return DATES
        if not given.is_wanted and self._is_write_in(name, f"{words} {label}".strip()):
            return FREE_TEXT
        return why_useless(words, profile)

    def _is_date(self, name: Name) -> bool:
        notation = self.census.reading.notations.get(name)
        return self.profiles[name].is_date or bool(notation and notation.date_order)

    def _is_write_in(self, name: Name, words: str) -> bool:
        """What a few people typed beside "Other": named so, mostly blank, and hardly ever the same."""
        profile = self.profiles[name]
        if profile.text is None or not (weights := profile.weights) or None not in weights:
            return False
        is_varied = len(profile.keys) > profile.n_filled / 4 and (
            len(profile.keys) > 1 or profile.n_filled == 1
        )
        return is_varied and 2 * weights[None] > sum(weights.values()) and bool(known.WRITE_IN.search(words))

    def _tidied(self, name: Name, words: str) -> Profile:
        """Merge a column's spellings, and make blanks of what is no answer."""
        profile, given = self.profiles[name], self.census.given[name]
        if profile.text is not None:
            self._aliases[name] = profile.other_spellings()
            profile = self.profiles[name] = profile.substituted(self._aliases[name])
            # An address typed in among the answers must not become a level.
            contacts = [key for key in profile.keys if isinstance(key, str) and people.is_contact(key)]
            if given.hint is not Hint.AS_IS and not (given.kind and 2 * len(contacts) >= len(profile.keys)):
                profile = self.profiles[name] = profile.substituted(dict.fromkeys(contacts))
        if given.hint is Hint.AS_IS or given.kind in (Kind.NOMINAL, Kind.ASYMMETRIC) or self._is_date(name):
            return profile
        listed_levels = set(map(key_of, given.order or ()))
        if profile.text is not None:
            found = unanswered_words(words, profile)
            self._make_blank(name, [key for key in found if key not in listed_levels], "{} is a blank")
        if not holds_codes(words, self.profiles[name]):
            found = missing_codes(self.profiles[name])
            self._make_blank(
                name, [key for key in found if key not in listed_levels], "{} is a code for a blank"
            )
        return self.profiles[name]

    def _remark(self, name: Name, text: str) -> None:
        self.remarks.append(Remark(name, text, question=self._texts.get(name, ("", ""))[0]))

    def _make_blank(self, name: Name, keys: list[Key], remark: str) -> None:
        if keys:
            self.profiles[name] = self.profiles[name].substituted(dict.fromkeys(keys))
            self._blanks[name] += keys
            self._remark(name, remark.format(listed(sorted(keys, key=canonical_order))))

    def _find_choices(self, name: Name) -> bool:
        profile, given = self.profiles[name], self.census.given[name]
        is_sure = given.hint is Hint.MULTI_SELECT
        may_be_lists = profile.text is not None and len(profile.keys) > 4 and not profile.order
        if is_sure or (given.is_open and may_be_lists):
            weights = {str(key): (profile.weights or {})[key] for key in profile.keys}
            if weights and (found := find_choices(weights, profile.n_filled, is_sure)):
                self._choices[name] = found
            elif is_sure:
                raise InputError(
                    f"Column {name!r} is given as multi-select, but lists no choices that recur."
                )
        return name in self._choices

    def _order(self, name: Name) -> bool:
        """Give a column the order that was stated or that its words have; and say if it is a rating."""
        given, profile = self.census.given[name], self.profiles[name]
        order = given.order or profile.order
        may_be_scale = (
            profile.text is not None and given.kind in (None, Kind.ORDINAL) and name not in self._choices
        )
        scale = (
            find_scale(order or [profile.spellings[key] for key in profile.keys]) if may_be_scale else None
        )
        if scale and not given.order and not (scale.off_scale and given.hint is Hint.AS_IS):
            self._make_blank(name, list(map(str, scale.off_scale)), "{} is off the scale, and so a blank")
            order = [level for level in order if level in scale.order] if order else scale.order
        if order:
            self.profiles[name] = replace(self.profiles[name], order=order)
        return scale.is_rating if scale else profile.text is None

    def _column(self, name: Name) -> Column:
        is_rating, heading = self._order(name), self._headings.get(name, _NO_HEADING)
        profile, notation = self.profiles[name], self.census.reading.notations[name]
        kind = self.census.given[name].kind or self._guess_kind(name, heading)
        question, label = self._texts.get(name, ("", ""))
        blanks = (*self.options.blanks.get(name, ()), *self._blanks.get(name, ()))
        spellings = self._aliases.get(name, {})
        blanks += tuple(alias for alias, key in (spellings | dict(heading.codes)).items() if key in blanks)
        fields = {
            "label": label,
            "question": question,
            "notation": notation,
            "blanks": tuple(sorted(set(blanks), key=str)),
        }
        if self.census.writings[name].has_text or profile.text is not None:
            self.remarks += remarks_on_cells(self.census, name, spellings)
        if kind.is_numeric and not self.options.all_categorical:
            return numeric_column(name, kind, profile, is_date=self._is_date(name), **fields)
        # A declared code stands for its label, unless it is a level itself.
        codes = {code: text for code, text in heading.codes.items() if key_of(code) not in profile.spellings}
        aliases = [
            (alias, profile.spellings[key])
            for alias, key in (spellings | codes).items()
            if key in profile.spellings
        ]
        return categorical_column(
            name,
            kind if kind.is_categorical else Kind.NOMINAL,
            profile,
            self.options.missing == "level",
            aliases=tuple(sorted(aliases, key=str)),
            is_rating=kind is Kind.ORDINAL and is_rating,
            **fields,
        )

    def _guess_kind(self, name: Name, heading: Heading) -> Kind:
        profile, words = self.profiles[name], words_of(name)
        if name in self._choices:
            return Kind.NOMINAL
        label = self._texts[name][1] if name in self._texts else str(name)
        if self.census.given[name].is_open and is_lone_box(label, profile):
            return Kind.ASYMMETRIC
        if profile.order or (heading.measure == "ordinal" and profile.text is None):
            return Kind.ORDINAL
        is_listed = (
            known.LISTED_NAME.search(words_of(label)) and profile.whole_levels and not is_scale(profile)
        )
        if self.options.all_categorical or is_listed or holds_codes(words, profile):
            return Kind.NOMINAL
        if self._is_date(name) or (profile.text is None and self.options.categorical is not None):
            return Kind.INTERVAL
        if looks_continuous(profile) or is_count(words, profile):
            if profile.text is not None:
                raise stray_text(name, words_among_numbers(profile)[0])
            return Kind.INTERVAL
        return Kind.ORDINAL if is_scale(profile) else Kind.NOMINAL

    def _blank_level(self) -> tuple[None, ...]:
        return (None,) if self.options.missing == "level" else ()

    def _several_choices(self, columns: dict[Name, Column]) -> Iterator[Column]:
        for name, (separator, choices) in self._choices.items():
            self.remarks.append(Remark(name, f"each cell lists some of {counted(len(choices), 'choice')}"))
            for choice in choices:
                yield Column(
                    f"{name}: {choice}" + "*" * (f"{name}: {choice}" in columns),
                    Kind.NOMINAL,
                    YES_OR_NO + self._blank_level(),
                    label=choice,
                    question=columns[name].label or str(name),
                    blanks=columns[name].blanks,
                    form=Form.CHOICE,
                    sources=(name,),
                    choice=choice,
                    separator=separator,
                )

    def _one_hot(self, names: list[Name], raw: Parts[RawTable]) -> Iterator[Column]:
        for column in find_one_hot(names, self.profiles, raw, self.census.reading):
            self.remarks += [
                Remark(n, f"the 1s are the levels of {quoted(column.name)}") for n in column.inputs
            ]
            yield replace(column, levels=column.levels + self._blank_level())
