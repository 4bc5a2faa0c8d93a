"""Several choices in one cell, as in "Baking, Chess" or "Fruit, fresh;Bread"."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

from .levels import canonical_order, folded

SEPARATORS = (";", "|", "\n", ",", "/", " ")
_MOST_CHOICES = 200
_MOST_CELLS = 5_000  # the commonest distinct cells are evidence enough
_MOST_PARTS = 12  # of one choice
_LETTER, _CODES = re.compile(r"[^\W\d]"), re.compile(r"\d\d?([,;| ]+\d\d?)*")

Parts = tuple[str, ...]


def split(text: str, separator: str) -> Parts:
    """The parts of a cell. A separator inside brackets, or inside a number such as 10,000, parts nothing."""
    text = text.strip()
    if text[:1] + text[-1:] in ("[]", "{}"):  # a list as a program prints it
        text = re.sub(r"""(?<!\w)['"]|['"](?!\w)""", "", text[1:-1])
    pattern = rf"{re.escape(separator)}(?![^()]{{0,200}}\))" + (r"(?!000)" if separator == "," else "")
    parts = re.split(pattern, text) if "(" in text or "000" in text else text.split(separator)
    return tuple(part for part in map(str.strip, parts) if part)


def choice_reader(choices: Sequence[str], separator: str) -> Callable[[str], set[int] | None]:
    """Gives the positions of the choices that a cell lists, or None for codes in place of their words.

    A later file may part them otherwise, as Google Forms and Google Sheets do.
    """
    marks = dict.fromkeys([separator, *SEPARATORS[:4]])
    keys = {mark: {key_of_choice(c, mark): i for i, c in enumerate(choices)} for mark in marks}
    are_words = all(map(_LETTER.search, choices))

    def read(text: str) -> set[int] | None:
        for mark in marks:
            if found := _chosen(text, keys[mark], mark):
                return found
        return None if are_words and _CODES.fullmatch(text) else set()

    return read


def _chosen(text: str, choices: Mapping[Parts, int], separator: str) -> set[int]:
    """Which of `choices`, each given by `key_of_choice`, a cell holds. The longest match goes first."""
    parts, found, start = key_of_choice(text, separator), set(), 0
    while start < len(parts):
        stop = next(
            (i for i in range(min(len(parts), start + _MOST_PARTS), start, -1) if parts[start:i] in choices),
            None,
        )
        if stop:
            found.add(choices[parts[start:stop]])
        start = stop or start + 1
    return found


def key_of_choice(choice: str, separator: str) -> Parts:
    return tuple(map(folded, split(choice, separator)))


def find_choices(
    weights: Mapping[str, float], n_rows: int, is_sure: bool = False
) -> tuple[str, list[str]] | None:
    """The separator and the choices, if the cells are sets drawn from one short list.

    Addresses and "Yes, often" have separators too, but each of their parts keeps to its own place.
    """
    texts = sorted(sorted(weights), key=weights.__getitem__, reverse=True)[:_MOST_CELLS]
    everything = "".join(texts)
    for separator in SEPARATORS:
        if separator not in everything:
            continue
        cells = _rejoined([split(text, separator) for text in texts], separator)
        uses, rows = Counter[str](), defaultdict[str, float](float)
        for text, cell in zip(texts, cells, strict=True):
            for part in set(cell):
                uses[part] += 1
                rows[part] += weights[text]
        # What one or two people wrote under "Other" is no choice.
        least = sum(weights.values()) * max(2.5 / n_rows, 0.005)
        choices = sorted((part for part in rows if rows[part] >= least), key=canonical_order)
        if not 2 <= len(choices) <= _MOST_CHOICES:
            continue
        first, later = {cell[0] for cell in cells if cell}, {part for cell in cells for part in cell[1:]}
        free = [choice for choice in choices if choice in first and choice in later and uses[choice] > 1]
        # Counted in rows too, since "None" never follows another choice, and what is written in never leads.
        move_about = 2 * len(free) >= len(choices) or (
            len(free) > 1 and 2 * sum(rows[choice] for choice in free) >= sum(rows.values())
        )
        covered = sum(rows[choice] for choice in choices) / sum(rows.values())
        if separator in "/ ":  # these turn up in any text, so they need more proof
            is_short = len(choices) <= 30 and all(len(set(cell)) == len(cell) for cell in cells)
            is_set = is_short and covered > 0.999 and len(texts) > 2 * len(choices) and _keep_order(cells)
        else:
            is_set = covered >= 0.85 and len(texts) > len(choices) + 1
        is_ranking = all(len(cell) >= len(choices) for cell in cells)
        if is_sure or (is_set and not is_ranking and len(choices) >= 3 and move_about):
            return separator, list({key_of_choice(c, separator): c for c in reversed(choices)}.values())[::-1]
    return None


def _keep_order(cells: Sequence[Parts]) -> bool:
    """A form lists the ticked choices in its own order, whereas words come in any."""
    pairs = {pair for cell in cells for pair in pairwise(cell)}
    return not any((second, first) in pairs for first, second in pairs)


def _rejoined(cells: list[Parts], separator: str) -> list[Parts]:
    """Put back together the choices that hold a comma: their later part only ever follows the earlier."""
    if separator != ",":
        return cells
    before, after = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for cell in cells:
        for first, second in pairwise(("", *cell, "")):
            after[first].add(second)
            before[second].add(first)
    uses = Counter(part for cell in cells for part in cell)
    has_capitals = any(cell[0][0].isupper() for cell in cells if cell)

    def continues(first: str, second: str) -> bool:
        if has_capitals and second[0].islower() and "" not in before[second] and uses[second] > 1:
            return True
        return before[second] == {first} and after[first] == {second}

    joined = []
    for cell in cells:
        parts = list(cell[:1])
        for first, second in pairwise(cell):
            if continues(first, second):
                parts[-1] += f", {second}"
            else:
                parts.append(second)
        joined.append(tuple(parts))
    return joined
