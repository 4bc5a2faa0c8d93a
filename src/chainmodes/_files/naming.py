"""From header rows to the names of columns, and to the questions behind them."""

from collections import Counter
from collections.abc import Sequence

from .batches import Variable
from .grid import Row, is_import_ids, tidy


def header_texts(headers: Sequence[Row], body: Sequence[Row], width: int) -> list[str]:
    """Make one text per column, empty where the file gives no name."""
    upper = _combine(*(_texts(row, width) for row in headers[:2])) if headers[1:] else _texts(headers[0])
    while len(upper) > width and not upper[-1]:
        upper.pop()
    if len(upper) < width and not any("".join(row.cells[len(upper) :]).strip() for row in body):
        return upper + [""] * (width - len(upper))
    if len(upper) == width - 1 and len({row.cells[0] for row in body}) == len(body) > 2:
        return ["", *upper]  # R writes row names, but no name for them
    return upper


def _texts(header: Row, width: int = 0) -> list[str]:
    return [" ".join(tidy(cell).split()) for cell in header.cells] + [""] * (width - len(header.cells))


def _combine(upper: list[str], lower: list[str]) -> list[str]:
    """Name columns from two rows."""
    named = [text for text in lower if text]
    covers_upper = all(below or not above for above, below in zip(upper, lower, strict=False))
    if covers_upper and len(set(named)) == len(named) > len(set(filter(None, upper))):
        return lower
    return [
        f"{group}: {below}" if group else above or below
        for above, below, group in zip(upper, lower, _groups(upper, lower), strict=False)
    ]


def _groups(upper: list[str], lower: list[str]) -> list[str]:
    """For each column, the upper cell that it shares with others by reaching over empty ones."""
    is_reached = [bool(below and not above) for above, below in zip(upper, lower, strict=False)]
    groups, group = [], ""
    for above, below, next_is_reached in zip(upper, lower, [*is_reached[1:], False], strict=False):
        group = above or group
        groups.append(group if below and (next_is_reached or not above) else "")
    return groups


def variables(headers: Sequence[Row], names: list[str]) -> list[Variable]:
    """What the header says of each column besides its name: its spelling, its question, or its choice."""
    if len(headers) < 2:
        written = {
            tidied: cell for row in headers for tidied, cell in zip(_texts(row), row.cells, strict=True)
        }
        return [Variable(header=written[name] if written.get(name, name) != name else "") for name in names]
    upper, lower = (_texts(row, len(names)) for row in headers[:2])
    pairs = list(zip(upper, lower, strict=False))
    # Unlike units, or "Response" under a question, questions fill their row and say more than the names.
    has_questions = (len(headers) > 2 and is_import_ids(headers[-1])) or (
        all(bool(above) == bool(below) for above, below in pairs)
        and sum(len(below) - len(above) for above, below in pairs) > 2 * len(pairs)
        and not is_import_ids(headers[1])
    )
    return [
        Variable(group=group, choice=below)
        if group
        else Variable(question=below if has_questions and below != above else "")
        for (above, below), group in zip(pairs, _groups(upper, lower), strict=False)
    ]


def unique_names(texts: Sequence[str]) -> list[str]:
    """Name blank columns by position, and number repeats without taking another column's name."""
    reserved = set(texts)
    names: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for position, text in enumerate(texts, start=1):
        name = stem = text or f"column_{position}"
        while name in names or (name != text and name in reserved):
            repeats[stem] += 1
            name = f"{stem}_{repeats[stem] + 1}"
        names[name] = None
    return list(names)
