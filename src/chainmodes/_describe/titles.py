"""What a column is called in a description: its question, shortened so that the part that differs survives.

Only English questions lose their stock phrases. Every other step suits any language.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from os.path import commonprefix

from .._table import Column, Name
from .._wording import one_line, shortened, width

_BEFORE_ITEM = re.compile(r"(?<=[?.])\s*[-–:]\s|\s[-–]\s|:\s|\s\[(?=.*\]$)")
_INSTRUCTION = re.compile(
    r"\s*\(?(please )?(select|tick|check|choose|mark) (all|one|up to)\b[^.?)]*[.)]*", re.I
)
_CHOICE_OF = re.compile(
    r"(?:which|what)(?: of)?(?: these| the following)? (?!is |are )(.+?) "
    r"(?:is |are|do |does |did |ha[sv]|w[io])",
    re.I,
)
_LAST_VERB = re.compile(r" (have|do|did) you (?:ever )?(?!have)(\w+)\?")
_OPENING = re.compile(
    r"(please )?((state|indicate|say|tell us) (whether|if) you |(do|did|have|are|were|will|would) you |"
    r"what('s| is| are| was) |how would you )?((ever|your|the|consider yourself to be) )*",
    re.I,
)
_FURTHER_CLAUSE = re.compile(r"(?<=.{12})(,| in order | on a scale | using | where | with 1 | \().*")
_AGREEMENT = re.compile(r"\bagree.*(following|statements?|these)|(다음|아래).*동의", re.I)
_TOPIC = 32  # the width of a question before an item, so that it reads alike before each
_WHOLE = 200
_LEAST_QUESTION = 15  # letters; a shorter start is a prefix, such as "Q2", and no question


@dataclass(frozen=True)
class Wording:
    """One text, and what other texts of its table begin with."""

    full: str
    gist: str
    """Without instructions and stock phrases."""
    n_shared: int = 0
    """How many letters the gist has in common with the start of another."""

    def text(self, most: int) -> str:
        return self.full if width(self.full) <= most else self.brief(most)

    def brief(self, most: int) -> str:
        """The gist. If that is too long, what it shares with others goes first, and then its end."""
        shared, own = self.gist[: self.n_shared], self.gist[self.n_shared :]
        if width(self.gist) <= most or width(shared) <= most // 3:
            return shortened(self.gist, most)
        own = shortened(own, most - 1)
        room = most - width(own) - 1
        return f"{shortened(shared, room)} {own}" if room >= 10 else f"…{own}"


@dataclass(frozen=True)
class Title:
    question: Wording
    item: Wording | None = None
    """The choice or statement, where several columns share a question."""
    needs_question: bool = False
    """Whether another question has the same item."""
    unit: str = ""

    @property
    def is_none(self) -> bool:
        """Whether it is the box for those who tick no other."""
        return bool(self.item and re.fullmatch(r"none( of (these|them|the above))?", self.item.gist, re.I))

    @property
    def is_asked(self) -> bool:
        """Whether it is a question by itself, rather than a name, a statement or an item."""
        return self.item is None and "?" in self.question.full

    def text(self, most: int = _WHOLE, before_item: str = "") -> str:
        """In about `most` columns of a terminal. The item has the first claim on them."""
        if self.item is None:
            return before_item + self.question.text(most)
        item = before_item + self.item.brief(most * 2 // 3 if self.needs_question else most)
        room = most - width(item) - 2
        is_idle = most < _WHOLE and _AGREEMENT.search(self.question.full)  # a statement stands on its own
        if not self.needs_question and (is_idle or room < min(width(self.question.gist), _TOPIC)):
            return item
        is_whole = most >= _WHOLE and room >= width(self.question.full)
        question = self.question.full if is_whole else self.question.text(min(max(room, 12), _TOPIC))
        return f"{question} {item}" if question.endswith("?") else f"{question.rstrip('.:')}: {item}"


def titles_of(columns: Sequence[Column]) -> dict[Name, Title]:
    parts = [_parts(column) for column in columns]
    n_columns = Counter(question for question, _ in parts)
    # A colon or a dash in a lone column's name is no sign of an item.
    parts = [
        (question, item)
        if column.question or n_columns[question] > 1 or "?" in question
        else (_text(column), "")
        for column, (question, item) in zip(columns, parts, strict=True)
    ]
    questions = _wordings({question: _gist(question, bool(item)) for question, item in parts})
    items, n_questions = (
        _wordings(_item_gists([item for _, item in parts])),
        Counter(item for _, item in parts),
    )
    return {
        column.name: Title(
            questions[question],
            items[item] if item else None,
            n_questions[item] > 1,
            one_line(column.notation.unit) if column.notation else "",
        )
        for column, (question, item) in zip(columns, parts, strict=True)
    }


def _text(column: Column) -> str:
    """The columns of an array have only positions, and "3 > 5" would read as nonsense."""
    text = column.label or column.name
    return f"column {text}" if isinstance(text, int) else one_line(re.sub(r"<br ?/?>", " ", text))


def _parts(column: Column) -> tuple[str, str]:
    """The question and the item, which exports often join in one text."""
    text = _text(column)
    if question := one_line(column.question):
        return question, text.removeprefix(question).lstrip(" -–:")
    if found := _BEFORE_ITEM.search(text, _LEAST_QUESTION):
        return text[: found.start()].rstrip(), text[found.end() :].removesuffix("]" * ("[" in found[0]))
    return text, ""


def _gist(question: str, has_items: bool) -> str:
    if question.isidentifier():
        return question
    text = _INSTRUCTION.sub("", question).strip() or question
    asked = re.findall(r"(?:^|(?<=[.!?] ))[^.!?]{12,}\?[\"”]?", text)
    text = re.sub(r" (typically|usually)\b", "", asked[-1] if asked else text)
    if found := _CHOICE_OF.match(text):
        # "Which of these films have you seen?" gives "films seen", and "…do you buy?" "films you buy".
        verb = _LAST_VERB.fullmatch(text, found.end(1))
        return found[1] + (f"{' you' * (verb[1] != 'have')} {verb[2]}" if verb else "")
    if has_items:
        text = _FURTHER_CLAUSE.sub("", text).replace("the following ", "")
    if len(text.split()) < 3:
        return text
    return _OPENING.sub("", text, count=1).replace("?", "").rstrip(".:") or text


def _item_gists(items: list[str]) -> dict[str, str]:
    """Without a heading that several share, such as a series before each of its films."""
    n_items = Counter(item.partition(": ")[0] for item in set(items))
    return {item: item.partition(": ")[2] if n_items[item.partition(": ")[0]] > 2 else item for item in items}


def _wordings(gists: dict[str, str]) -> dict[str, Wording]:
    """A text keeps all its words if its gist is another's too."""
    n_texts = Counter(gists.values())
    gists = {full: gist if n_texts[gist] == 1 else full for full, gist in gists.items()}
    shared = _shared_starts(gists.values())
    return {full: Wording(full, gist, shared[gist]) for full, gist in gists.items()}


def _shared_starts(texts: Iterable[str]) -> Counter[str]:
    """The longest start that each text shares with another, in whole words if it has any."""
    longest = Counter[str]()
    for pair in pairwise(sorted(texts)):
        start = commonprefix(pair)  # noqa: RUF071  (these are no paths)
        length = max(map(start.rfind, " _")) + 1 or max(len(start) - 4, 0)
        for text in pair:
            longest[text] = max(longest[text], length)
    return longest
